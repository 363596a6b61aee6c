// The fixtures were written in a released format. They are never made again: each must open, whole, for good.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { History } from '../../src/store/history.ts';
import { privateFolder } from '../../src/store/home.ts';
import { FileSource } from '../../src/watch/file-source.ts';

const fixture = (name) => join(import.meta.dirname, 'fixtures', name);

function expectWhole(history) {
  const rows = [...history.allRows(undefined)];
  const revisions = rows.filter(({ resourceVersion }) => resourceVersion !== '');
  expect([rows.length, history.coverage.gaps(undefined).length]).toEqual([217, 7]);
  expect(revisions.map(({ id }) => history.revision(id).object.metadata.resourceVersion)).toEqual(
    revisions.map((row) => row.resourceVersion),
  );
  const menu = revisions.filter(({ object }) => object.name === 'menu');
  expect(menu.map(({ id }) => history.revision(id).object.spec.preload)).toEqual([false, true, true]);
  expect(history.findings.of({ scope: 'object', object: menu[0].object })).toMatchObject([
    { row: menu[1].id, finding: { rule: 'default-overwrite' } },
  ]);
}

test('a recording of format 1 opens', async () => {
  const source = new FileSource(fixture('format-1.linger'), {
    id: 'file',
    settings: DEFAULT_SETTINGS,
    emit() {},
  });
  onTestFinished(() => source.close());
  await source.loaded;
  expect(source.status.notices).toEqual([]);
  expectWhole(source.history);
});

test('a history of format 1 opens', () => {
  const file = join(privateFolder(), 'format-1.db');
  writeFileSync(file, gunzipSync(readFileSync(fixture('format-1.db.gz'))));
  const history = new History({ file });
  onTestFinished(() => history.close());
  expectWhole(history);
});
