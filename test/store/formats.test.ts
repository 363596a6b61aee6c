// The fixtures were written in a released format. They are never made again: each must open, whole, for good.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { History } from '../../src/store/history.ts';
import { privateFolder } from '../../src/store/home.ts';
import { linger } from '../lab/cli.ts';
import { openRecording } from '../run/puppet.ts';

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
  const { source } = await openRecording(fixture('format-1.linger'));
  expect(source.status.notices).toEqual([]);
  expectWhole(source.history);
});

test('a recording of format 2 opens, with its requests, faults, log and pauses', async () => {
  const { source, rows } = await openRecording(fixture('format-2.linger'));
  expect(source.status).toMatchObject({
    notices: [],
    run: { command: 'make run', pauses: [{ from: 1_798_721_916_041, to: 1_798_721_917_543 }] },
  });
  const proxied = { code: 200, contentType: 'application/json', warnings: ['unknown field "spec.colour"'] };
  expect(rows('menu')).toMatchObject([
    { type: 'created' },
    { type: 'fault', detail: { fault: 'conflict', change: 'finalizer-added' } },
    { type: 'changed', detail: { sent: { spec: { colour: 'red' } }, proxied } },
    { type: 'fault', detail: { fault: 'lost-reply' } },
    { type: 'request', detail: { refusal: { code: 409 } } },
    { type: 'changed' },
    { type: 'fault', detail: { change: 'finalizer-removed', finalizers: ['example.com/cleanup'] } },
    { type: 'log', alarming: true, detail: { isSubject: true } },
  ]);
  const { code, json } = await linger(['history', fixture('format-2.linger'), '-o', 'json']);
  expect([code, json.terminating]).toMatchObject([1, [{ name: 'menu', stuck: true }]]);
  expect(json.findings.map(({ rule, confidence }) => `${rule} ${confidence}`).sort()).toEqual([
    'cleanup-not-repeatable likely',
    'default-overwrite confirmed',
    'field-pruned confirmed',
  ]);
});

test('a recording of format 2 from envtest opens, with a placeholder that got its UID', async () => {
  const { source, rows } = await openRecording(fixture('format-2-envtest.linger'));
  const object = { uid: '24fbe128-d709-4908-9a34-c79441419e49' };
  expect([source.status.run.envtest, source.badLines.count]).toEqual([true, 0]);
  expect(rows('second-try')).toMatchObject([
    { type: 'request', object },
    { type: 'created', object },
  ]);
});

test('a history of format 1 opens', () => {
  const file = join(privateFolder(), 'format-1.db');
  writeFileSync(file, gunzipSync(readFileSync(fixture('format-1.db.gz'))));
  const history = new History({ file });
  onTestFinished(() => history.close());
  expectWhole(history);
});
