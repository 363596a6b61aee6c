import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { maskEntry } from '../../src/capture/mask-entry.ts';
import { readHistory } from '../../src/explain/read-history.ts';
import { applyDelta } from '../../src/model/delta.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { privateFolder } from '../../src/store/home.ts';
import { createHide } from '../../src/explain/create-hide.ts';
import { linger } from '../lab/cli.ts';
import { revision, widget } from '../model/objects.ts';
import { pathOf, RECORDINGS } from '../operators/recordings.ts';
import { event, status } from '../store/audit/log.ts';

function fileOf(lines) {
  const file = join(privateFolder('files'), `${crypto.randomUUID()}.linger`);
  writeFileSync(file, lines.map((line) => JSON.stringify(line)).join('\n'));
  return file;
}

/** Two writers fight over secrets, and the object then cannot be deleted. */
function leakyLog() {
  const spec = (turn) => ({
    password: `hunter${turn}`,
    env: [{ name: 'MODE', value: `hunter${turn}` }],
    args: ['--token', `hunter${turn}`],
    url: `postgres://app:hunter${turn}${'x'.repeat(90)}@db`,
    manifest: { kind: 'Secret', data: { a: `hunter${turn}` } },
    size: turn,
  });
  const fight = Array.from({ length: 30 }, (_, turn) =>
    event('update', widget(turn + 1, { spec: spec(turn % 2) }), { userAgent: turn % 2 ? 'left' : 'right' }),
  );
  const message = 'cannot delete: dial redis://:hunter2@db: denied';
  const stuck = widget(40, {
    metadata: { deletionTimestamp: '1970-01-01T00:00:02Z', finalizers: ['example.com/cleanup'] },
    spec: spec(1),
    status: { conditions: [{ type: 'Ready', status: 'False', reason: 'DeleteFailed', message }] },
  });
  const refusal = {
    ...status(422, 'Invalid'),
    message: 'spec.password: Invalid value: "hunter2": too short',
  };
  return fileOf([...fight, event('update', refusal), event('update', stuck)]);
}

test('--mask hides the secrets in changes, notes and findings, and changes no result', async () => {
  const file = leakyLog();
  const [plain, json, text, markdown] = await Promise.all(
    [['-o', 'json'], ['-o', 'json', '--mask'], ['--mask'], ['-o', 'markdown']].map((flags) =>
      linger(['history', file, ...flags]),
    ),
  );
  const results = ({ json }) => json.findings.map(({ rule, field }) => `${rule} ${field}`);
  expect(results(plain)).toEqual(
    expect.arrayContaining(['cleanup-failing undefined', 'field-fight spec.manifest.data.a']),
  );
  expect(plain.json.notes[0].summary).toContain('hunter2');
  expect(results(json)).toEqual(results(plain));
  for (const { code, stdout, stderr } of [json, text, markdown]) {
    expect(code).toBe(1);
    expect(stdout + stderr).not.toContain('hunter');
    expect(stdout).toMatch(/spec.password masked-(\w+) → masked-(?!\1)/);
    expect(stdout).toMatch(/redis:\/\/:masked-\w+@db: denied/);
    expect(stdout).toMatch(/keep overwriting each other on spec.password/);
    expect(stdout).toContain('sets it to 1.');
  }
  expect(markdown.stdout).toMatch(/^## History in .*\n\n( {4}.*\n|\n)+$/);
});

async function read(file, mask) {
  const history = await readHistory(file, {
    namespace: '',
    settings: DEFAULT_SETTINGS,
    mask,
    onProgress() {},
  });
  const { findings, terminating, badLines } = history;
  const rows = [...history.rows()].map(({ type, writer, phrases }) => ({ type, writer, phrases }));
  await history.close();
  return { rows, findings, terminating, badLines };
}

test('a change at deletion is masked too', async () => {
  const file = fileOf([
    { format: 'linger-recording', version: 1, context: 'lab', namespace: '' },
    revision(widget(1, { spec: { token: 'hunter1' } }), { event: 'added' }),
    revision(widget(2, { spec: { token: 'hunter2' } }), { event: 'deleted' }),
  ]);
  expect((await read(file, true)).rows[1].phrases).toEqual([
    'deleted',
    expect.stringMatching(/^spec.token masked-\w+ → masked-\w+$/),
  ]);
});

test.for([
  ...Object.keys(RECORDINGS).map(pathOf),
  join(import.meta.dirname, '../store/fixtures/format-1.linger'),
])('a masked copy of %s has the same rows and findings', async (file) => {
  const [hide, latest] = [createHide(), new Map()];
  const lines = gunzipSync(readFileSync(file)).toString().trim().split('\n');
  const copy = lines.map((text) => {
    const { uid, delta, ...line } = JSON.parse(text);
    if (line.format || line.type === 'end') return line;
    if (uid) line.object = applyDelta(latest.get(uid), delta);
    if (line.type === 'revision') latest.set(line.object.metadata.uid, line.object);
    return maskEntry(line, hide);
  });
  const plain = await read(file, false);
  expect(plain.rows.length).toBeGreaterThan(3);
  expect(await read(fileOf(copy), false)).toEqual(plain);
  expect(await read(file, true)).toEqual(plain);
});
