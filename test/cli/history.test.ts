import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readHistory } from '../../src/explain/read-history.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { privateFolder } from '../../src/store/home.ts';
import { openInput } from '../../src/store/input.ts';
import { readChunks } from '../../src/store/read-chunks.ts';
import { RecordingWriter } from '../../src/store/recording.ts';
import { writeRecording } from '../capture/recordings.ts';
import { linger } from '../lab/cli.ts';
import { revision, widget } from '../model/objects.ts';
import { event, status } from '../store/audit/log.ts';

const newFile = () => join(privateFolder('files'), `${crypto.randomUUID()}.linger`);

/** Five revisions, flushed one at a time, with the size of the file after each. */
function recording(spec = (version) => ({ version })) {
  const file = newFile();
  const writer = new RecordingWriter(file, () => {});
  writer.start({ context: 'lab', namespace: '', masked: false });
  const objects = [1, 2, 3, 4, 5].map((version) => widget(version, { spec: spec(version) }));
  const sizes = objects.map((object, index) => {
    writer.write(revision(object, { event: index === 0 ? 'added' : 'modified' }), objects[index - 1]);
    writer.flush();
    return statSync(file).size;
  });
  writer.close(6000, []);
  return { file, sizes, lines: gunzipSync(readFileSync(file)).toString().trimEnd().split('\n') };
}

function history(content, ...args) {
  const file = newFile();
  writeFileSync(file, content);
  return linger(['history', file, '-o', 'json', ...args]);
}
const versions = ({ json }) => json.changes.map(({ resourceVersion }) => resourceVersion);

test('prints each change as text and as JSON', async () => {
  const { file } = recording();
  const [text, json] = await Promise.all([
    linger(['history', file]),
    linger(['history', file, 'widgets.example.com/a', '-o', 'json']),
  ]);
  expect(text).toMatchObject({ code: 0, stderr: '' });
  expect(text.stdout).toContain(
    '1970-01-01T00:00:02.000Z  Widget shop/a  [writer unknown]  spec.version 1 → 2',
  );
  expect(json.json).toMatchObject({ gaps: [], findings: [] });
  expect(json.json.changes[1]).toMatchObject({
    object: { apiVersion: 'example.com/v1', kind: 'Widget', namespace: 'shop', name: 'a', uid: 'uid-a' },
    resourceVersion: '2',
    time: '1970-01-01T00:00:02.000Z',
    manager: null,
    inferred: false,
  });
});

test('a file cut in the middle of a write holds all before it, and says that it was cut', async () => {
  const { file, sizes } = recording();
  const result = await history(readFileSync(file).subarray(0, sizes[2] + 30));
  expect(versions(result)).toEqual(['1', '2', '3']);
  expect(result).toMatchObject({
    code: 2,
    json: { incomplete: true, skipped: [{ what: 'The rest of the file' }, { what: 'Part of the file' }] },
  });
  expect(result.stderr).toMatch(/cut short.*: 3 entries could be read, up to 1970-01-01T00:00:03/);
});

test('a recording that is cut at any byte never passes for a complete one', async () => {
  const { file, lines, sizes } = recording();
  const [zipped, plain] = [readFileSync(file), Buffer.from(lines.join('\n'))];
  const lineEnds = [...plain.keys()].filter((index) => plain[index] === 10);
  const near = (ends) => ends.flatMap((end) => [end - 1, end, end + 1]);
  const everyFew = (length) => Array.from({ length: length / 13 }, (_, index) => 13 * index);
  const options = { namespace: '', settings: DEFAULT_SETTINGS, mask: false, onProgress: () => {} };
  const outcome = async (bytes) => {
    writeFileSync(file, bytes);
    const read = await readHistory(file, options).catch((error) => error);
    await read.close?.();
    return read.problem ?? (read.incomplete ? 'incomplete' : 'complete');
  };
  for (const [bytes, cuts] of [
    [zipped, [...everyFew(zipped.length), ...near(sizes), zipped.length - 1]],
    [plain, [...near(lineEnds), plain.length - 1]],
  ]) {
    for (const cut of cuts)
      expect(await outcome(bytes.subarray(0, cut)), `cut at ${cut}`).toMatch(/^(incomplete|bad-input)$/);
    expect(await outcome(bytes)).toBe('complete');
  }
});

test('a cut file is named as the reason when an object is not in it, and under the summary', async () => {
  const { file, sizes } = recording();
  truncateSync(file, sizes[1]);
  const [all, one] = await Promise.all([linger(['history', file]), linger(['history', file, 'widget/b'])]);
  expect([all.code, one.code]).toEqual([2, 2]);
  expect(all.stdout).toMatch(/2 changes, 0 warnings.\nThere may be more: the rest of the file could not/);
  expect(one.stderr).toMatch(/has no widget\/b[^]*cut short/);
});

test.for([
  [
    'could not be read',
    { failed: true },
    2,
    'linger: The answer is incomplete: pods could not be read. Why\n',
  ],
  ['was forbidden or excluded', {}, 0, ''],
])('a kind that %s while recording', async ([, more, code, stderr]) => {
  const skipped = [{ what: 'pods', reason: 'Why', ...more }];
  const lines = recording().lines.with(-1, JSON.stringify({ type: 'end', time: 6000, skipped }));
  expect(await history(lines.join('\n'))).toMatchObject({ code, stderr, json: { skipped } });
});

test('the summary names the namespace, and one that is not in the file is no silent all-clear', async () => {
  const { file } = recording();
  const [known, typo] = await Promise.all(
    ['shop', 'shpo'].map((name) => linger(['history', file, '-n', name])),
  );
  expect(known).toMatchObject({
    stderr: '',
    stdout: expect.stringContaining('5 changes, 0 warnings in namespace shop.'),
  });
  expect(typo).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('has nothing in the namespace shpo'),
  });
});

test.for([100, 20_000])(
  'a gzip stream of %i lines that is cut gives all the text that it holds, then the damage',
  async (length) => {
    const zipped = gzipSync(Array.from({ length }, (_, index) => Math.sin(index)).join('\n'));
    const file = newFile();
    for (const cut of [
      Math.min(zipped.length >> 1, 66_000),
      zipped.length - 9,
      zipped.length - 1,
      zipped.length,
    ]) {
      writeFileSync(file, zipped.subarray(0, cut));
      // The reader is slow, so zlib finds the cut while text is still waiting to be read.
      const chunks = await Array.fromAsync(readChunks(await openInput(file)), (chunk) =>
        setTimeout(10, chunk),
      );
      const held = gunzipSync(zipped.subarray(0, cut), { finishFlush: constants.Z_SYNC_FLUSH });
      expect(Buffer.concat(chunks.map(({ bytes }) => bytes)).toString()).toBe(held.toString());
      expect(chunks.at(-1).damage).toBe(cut < zipped.length ? 'unexpected end of file' : undefined);
    }
  },
);

test('a gzipped audit log that stops between two lines is incomplete', async () => {
  const [first, second] = [event('create', widget(1)), event('update', widget(2))].map(
    (each) => `${JSON.stringify(each)}\n`,
  );
  const [whole, ...broken] = await Promise.all(
    [
      [gzipSync(first), gzipSync(second)],
      [gzipSync(first, { finishFlush: constants.Z_SYNC_FLUSH })],
      // A crash can leave zeros where a write was lost.
      [gzipSync(first), Buffer.alloc(512), gzipSync(second)],
    ].map((parts) => history(Buffer.concat(parts))),
  );
  expect([whole.code, versions(whole), whole.json.skipped]).toEqual([0, ['1', '2'], []]);
  for (const result of broken) {
    expect([result.code, versions(result)]).toEqual([2, ['1']]);
    expect(result.json.skipped).toMatchObject([{ what: 'Part of the file', failed: true }]);
    expect(result.stderr).toContain('damaged after line 1');
  }
});

test('an audit log with a cut last line fails, unless something was found before the cut', async () => {
  const log = (...events) => events.map((line) => JSON.stringify(line)).join('\n');
  const healthy = log(event('create', widget(1)), event('update', widget(2)));
  const refused = log(...Array.from({ length: 30 }, () => event('update', status(409, 'Conflict'))));
  const results = await Promise.all(
    [
      healthy,
      healthy.slice(0, -20),
      gzipSync(healthy).subarray(0, -20),
      `${healthy}\n${refused}`.slice(0, -20),
    ].map((content) => history(content)),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 2, 2, 1]);
  expect(results[1].stderr).toContain('line 2 (not JSON)');
});

test('a file damaged in the middle is read up to the block before the damage, and says so', async () => {
  const { file, sizes } = recording((version) => ({ filler: String(version).repeat(300_000) }));
  const result = await history(readFileSync(file).fill(0xff, sizes[2], sizes[2] + 40));
  expect(versions(result).slice(0, 2)).toEqual(['1', '2']);
  expect(result.stderr).toContain(`damaged after line ${versions(result).length + 1}`);
});

test('a lost line is named, and no later change is built on the wrong revision', async () => {
  const { lines } = recording();
  const result = await history(lines.with(3, '{"type":"revision"').join('\r\n'));
  expect(versions(result)).toEqual(['1', '2']);
  expect(result.json.badLines).toEqual({
    count: 3,
    first: [
      { line: 4, reason: 'not JSON' },
      ...[5, 6].map((line) => ({ line, reason: 'the revision that it builds on is missing' })),
    ],
  });
});

test('lines of the wrong shape are counted, and the rest is read', async () => {
  const { lines } = recording();
  const odd = [
    revision(widget(9, { metadata: { uid: 'b', finalizers: 'text' } })),
    revision(widget(9, { metadata: { uid: 'c' } }), { time: 1e300 }),
    {
      type: 'schema',
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      statusSubresource: true,
      schema: { properties: { spec: null } },
    },
  ].map((entry) => JSON.stringify(entry));
  const deep = JSON.stringify(revision(widget(9, { metadata: { uid: 'd' }, spec: 'DEEP' }))).replace(
    '"DEEP"',
    '['.repeat(100_000) + ']'.repeat(100_000),
  );
  const result = await history([lines[0], ...odd, deep, ...lines.slice(1)].join('\n'));
  expect(versions(result)).toEqual(['1', '2', '3', '4', '5']);
  expect(result.json.badLines.count).toBe(4);
});

test("a Secret's data in a file does not reach the screen", async () => {
  const secret = (version, data) =>
    JSON.stringify(revision({ ...widget(version), apiVersion: 'v1', kind: 'Secret', data }));
  const result = await history(
    [recording().lines[0], secret(1, { a: 'aHVudGVy' }), secret(2, { a: 'aHVudGVyMg' })].join('\n'),
  );
  expect(versions(result)).toEqual(['1', '2']);
  expect(result.stdout).not.toContain('aHVudGVy');
});

test.each(['text', 'json', 'markdown'])(
  'text from a file cannot drive the terminal, as %s',
  async (format) => {
    const { file } = recording((version) => ({ [`\x1b[2J${version}`]: '\x9b\u202e' }));
    const { stdout } = await linger(['history', file, '-o', format]);
    expect(stdout).toMatch(/spec\[.*\\u009b\\u202e/);
    expect(['\x1b', '\x9b', '\u202e'].filter((char) => stdout.includes(char))).toEqual([]);
  },
);

test.each([
  [
    'a newer format',
    gzipSync('{"format":"linger-recording","version":3}\n'),
    /recording format 3, and this Linger reads up to format 2\. Update Linger/,
  ],
  ['an empty file', '', /empty/],
  [
    'another kind of file',
    'kind: Pod\n'.repeat(1000),
    /neither a Linger recording nor a Kubernetes audit log/,
  ],
  ['one endless line', gzipSync(Buffer.alloc(40e6, 'x')), /neither a Linger recording/],
])('%s is refused', async (_name, content, message) => {
  expect(await history(content)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('UTF-16 is read with a byte order mark, and named as the cause without one', async () => {
  const text = recording().lines.join('\r\n');
  const marked = () => Buffer.from(`\ufeff${text}`, 'utf16le');
  const [unmarked, ...readable] = await Promise.all(
    [Buffer.from(text, 'utf16le'), marked(), marked().swap16(), `\ufeff${text}`].map((bytes) =>
      history(bytes),
    ),
  );
  expect(readable.map(versions)).toEqual(Array(3).fill(['1', '2', '3', '4', '5']));
  expect(unmarked).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('UTF-16 with no byte order mark'),
  });
});

test('a missing file or object is an error, not an empty history', async () => {
  expect(await linger(['history', newFile()])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Cannot read'),
  });
  expect(await linger(['history', recording().file, 'widget/b'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no widget/b'),
  });
});

const held = (finalizers, fields = {}) => ({
  ...widget(2, { metadata: { deletionTimestamp: '1970-01-01T00:00:02Z', finalizers } }),
  ...fields,
});
const rootCertificate = widget(1, {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'kube-root-ca.crt', uid: 'ca' },
});

/** A recording of these entries, which ends at `seconds`. */
function endingAt(seconds, ...entries) {
  const file = newFile();
  const writer = new RecordingWriter(file, () => {});
  writer.start({ context: 'lab', namespace: '', masked: false });
  for (const entry of entries) writer.write(entry.type ? entry : revision(entry, { event: 'added' }));
  writer.close(seconds * 1000, []);
  return file;
}

test('a deletion that is overdue at the end fails, with its cause', async () => {
  const conditions = [
    { type: 'Ready', status: 'False', reason: 'DeleteFailed', message: 'cannot delete: denied' },
  ];
  const file = endingAt(120, held(['example.com/cleanup'], { status: { conditions } }));
  const [text, { json }] = await Promise.all([
    linger(['history', file]),
    linger(['history', file, '-o', 'json']),
  ]);
  expect(text.code).toBe(1);
  expect(text.stdout).toContain('Widget shop/a (stuck for 1 min): cleanup for example.com/cleanup fails');
  expect(text.stdout).toContain('1 change, 0 warnings, 1 stuck.');
  expect(json).toMatchObject({
    terminating: [{ name: 'a', stuck: true }],
    findings: [{ rule: 'cleanup-failing' }],
  });
});

const gap = (seconds) => ({
  type: 'gap',
  kind: 'Widget.example.com',
  namespace: '',
  from: seconds * 1000,
  to: 120_000,
  reason: 'Outage',
});
const emptyNamespace = (status) => held(undefined, { apiVersion: 'v1', kind: 'Namespace', status });
const own = held(['example.com/cleanup']);

test.for([
  ['not overdue yet', endingAt(30, own), [], { code: 0, stuck: [false] }],
  ['overdue by --stuck-after', endingAt(30, own), ['--stuck-after', '10'], { code: 1, stuck: [true] }],
  ['finished', endingAt(120, own, revision(widget(3), { event: 'deleted' })), [], { code: 0, stuck: [] }],
  [
    'in another namespace',
    endingAt(120, own),
    ['-n', 'other'],
    { code: 0, stuck: [], says: 'has nothing in' },
  ],
  [
    'maybe finished in a gap',
    endingAt(120, own, gap(10)),
    [],
    { code: 2, stuck: [], says: 'ends with a gap' },
  ],
  ['overdue before a gap', endingAt(120, own, gap(100)), [], { code: 1, stuck: [true] }],
  ['a Namespace in envtest', endingAt(120, emptyNamespace({})), [], { code: 0, stuck: [], says: 'envtest' }],
  [
    'a foreground deletion in envtest',
    endingAt(120, held(['foregroundDeletion'])),
    [],
    { code: 0, stuck: [], says: 'envtest' },
  ],
  [
    'a foreground deletion in a cluster',
    endingAt(120, rootCertificate, held(['foregroundDeletion'])),
    [],
    { code: 1, stuck: [true] },
  ],
  [
    'a Namespace that its controller works on',
    endingAt(120, emptyNamespace({ conditions: [{ type: 'NamespaceContentRemaining', status: 'True' }] })),
    [],
    { code: 1, stuck: [true] },
  ],
])('a deletion at the end of a recording: %s', async ([, file, flags, { says = '^$', ...expected }]) => {
  const { code, json, stderr } = await linger(['history', file, '-o', 'json', ...flags]);
  expect({ code, stuck: json.terminating.map(({ stuck }) => stuck) }).toEqual(expected);
  expect(stderr).toMatch(new RegExp(says));
});

test.for([
  ['whose result the log lacks', {}, 2],
  ['that was refused', { responseStatus: status(403, 'Forbidden') }, 1],
  ['to the status', { ref: { subresource: 'status' } }, 1],
])('an overdue deletion in an audit log, and then a write %s', async ([, fields, code]) => {
  const lines = [event('delete', held(['example.com/cleanup'])), event('patch', undefined, fields)];
  expect((await history(lines.map((line) => JSON.stringify(line)).join('\n'))).code).toBe(code);
});

test.for([[[]], [['widgets/a']]])(
  'repeated refusals are one row and one finding, with the arguments %j',
  async ([args]) => {
    const file = newFile();
    const refused = Array.from({ length: 30 }, () => event('update', status(409, 'Conflict')));
    writeFileSync(
      file,
      [event('create', widget(1)), ...refused].map((line) => JSON.stringify(line)).join('\n'),
    );
    const { code, stdout } = await linger(['history', file, ...args]);
    expect([
      code,
      stdout.match(/^\d.*409.*\n.*/gm),
      stdout.match(/\[confirmed, writes-refused/g)?.length,
    ]).toEqual([1, [expect.stringContaining('… 29 more times')], 1]);
  },
);

test('of a name that was created again, scan gives the last warning and history gives each', async () => {
  const file = newFile();
  const life = (uid, version) => widget(version, { metadata: { uid, finalizers: ['a.io/x', 'a.io/x'] } });
  writeRecording(
    file,
    ['first', 'second', 'last'].flatMap((uid, index) => [
      revision(life(uid, 2 * index + 1), { event: 'added' }),
      revision(life(uid, 2 * index + 2), { event: 'deleted' }),
    ]),
  );
  const warned = async (...args) => {
    const { code, json } = await linger([...args, file, '-o', 'json']);
    return [code, json.findings.map(({ object }) => object.uid)];
  };
  expect(await warned('scan', '--from')).toEqual([1, ['last']]);
  expect(await warned('history')).toEqual([1, ['first', 'second', 'last']]);
});
