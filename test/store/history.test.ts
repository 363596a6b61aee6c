import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseJson } from '../../src/model/json.ts';
import { refOf } from '../../src/model/objects.ts';
import { History } from '../../src/store/history.ts';
import { privateFolder } from '../../src/store/home.ts';
import { clear, prune } from '../../src/store/retention.ts';
import { canonical, jsonText, revision, widget } from '../model/objects.ts';

const newFile = () => join(privateFolder('stores'), `${crypto.randomUUID()}.db`);
function open(file = newFile()) {
  const history = new History({ file });
  onTestFinished(() => history.close());
  return history;
}
const versions = (history, uid = 'uid-a') =>
  [...history.allRows({ scope: 'object', object: { uid } })].map((row) => row.resourceVersion);
const named = (uid, version, rest = {}) =>
  widget(version, { ...rest, metadata: { uid, name: uid, ...rest.metadata } });
const note = (kind, time) => ({
  kind,
  key: `${kind}${time}`,
  object: refOf(widget(1)),
  time,
  text: kind,
  writer: {},
  alarming: false,
});

test('a Namespace takes its UID back from a Project that was stored first', () => {
  const history = open();
  const as = (apiVersion, kind) => revision({ ...widget(1), apiVersion, kind }, { event: 'listed' });
  const project = as('project.openshift.io/v1', 'Project');
  for (const each of [project, as('v1', 'Namespace'), project]) history.revisions.append(each);
  expect([history.object('uid-a').kind, history.latest('uid-a').object.kind]).toEqual([
    'Namespace',
    'Namespace',
  ]);
});

test('any sequence of revisions is rebuilt exactly', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom('x', 'y'), jsonText, jsonText), { maxLength: 90, size: 'max' }),
      (steps) => {
        const file = newFile();
        const objects = steps.map(([uid, spec, status], index) => ({
          ...named(uid, index + 1),
          ...parseJson(`{"spec":${spec},"status":${status}}`),
        }));
        const writer = new History({ file });
        const rows = objects.map((object) => writer.revisions.append(revision(object)).row);
        writer.close();
        const reader = new History({ file });
        expect(rows.map((row) => canonical(reader.revision(row).object))).toEqual(objects.map(canonical));
        reader.close();
      },
    ),
    { numRuns: 25 },
  );
});

test('two windows store each revision once, whichever is ahead, and both learn what changed', () => {
  const file = newFile();
  const windows = [open(file), open(file)];
  const heard = [[], []];
  for (const [window, version] of [
    [0, 1],
    [0, 2],
    [1, 1],
    [0, 3],
    [1, 2],
    [1, 3],
    [1, 4],
    [0, 4],
  ]) {
    const { change } = windows[window].revisions.append(revision(widget(version, { spec: { version } })));
    windows[window].db.commit();
    heard[window].push(change.fields.map(({ from, to }) => [from, to]));
  }
  expect(versions(windows[0])).toEqual(['1', '2', '3', '4']);
  expect(heard[1]).toEqual([[], [[1, 2]], [[2, 3]], [[3, 4]]]);
  expect(heard[0]).toEqual(heard[1]);
});

test('a revision from a restored etcd is stored although its version is lower', () => {
  const history = open();
  history.revisions.append(revision(widget(900)));
  history.revisions.append(revision(widget(5), { event: 'listed', time: 86_400_000 }));
  expect(versions(history)).toEqual(['900', '5']);
});

test('reading an object whole fills in its metadata-only revision instead of adding one', () => {
  const history = open();
  history.revisions.append(revision(widget(1), { event: 'listed', partial: true }));
  history.revisions.append(revision(widget(1, { spec: { a: 1 } }), { event: 'listed' }));
  const { change } = history.revisions.append(revision(widget(2, { spec: { a: 2 } })));
  expect(versions(history)).toEqual(['1', '2']);
  expect(change.fields).toMatchObject([{ field: 'spec.a', from: 1, to: 2 }]);
});

test('a revision corrects what an earlier Event said of its object', () => {
  const history = open();
  history.revisions.note({ ...note('event', 1), object: { ...refOf(widget(1)), apiVersion: 'v1' } });
  history.revisions.append(revision(widget(1)));
  expect(history.objects({ kind: 'Widget.example.com' })).toMatchObject([{ apiVersion: 'example.com/v1' }]);
});

test('a family covers dependents at any depth, and ends at a cycle', () => {
  const history = open();
  for (const [uid, owner] of [
    ['a', 'c'],
    ['b', 'a'],
    ['c', 'b'],
    ['stranger', 'nobody'],
  ]) {
    history.revisions.append(revision(named(uid, 1, { metadata: { ownerReferences: [{ uid: owner }] } })));
  }
  expect(history.objectsOf({ scope: 'family', object: { uid: 'a' } }).map(({ uid }) => uid)).toEqual([
    'a',
    'b',
    'c',
  ]);
});

test('search takes its text as text', () => {
  const history = open();
  history.revisions.append(revision(widget(1, { spec: {} })));
  const { row } = history.revisions.append(revision(widget(2, { spec: { note: "100%' OR 1" } })));
  expect(history.search(undefined, "%' or")).toEqual([row]);
  expect(history.search(undefined, '_')).toEqual([]);
});

test('the contents of any rows come with the revision before each', () => {
  const history = open();
  const rows = Array.from(
    { length: 40 },
    (_, size) => history.revisions.append(revision(widget(size + 1, { spec: { size } }))).row,
  );
  const sizes = history
    .contents([0, 1, 20, 33, 34].map((index) => rows[index]))
    .map(({ before, revision }) => [before?.object.spec.size, revision.object.spec.size]);
  expect(sizes).toEqual([
    [undefined, 0],
    [0, 1],
    [19, 20],
    [32, 33],
    [33, 34],
  ]);
});

describe('retention', () => {
  test('by age keeps the last state, the journal, and a first row that says what went', () => {
    const history = open();
    for (let version = 1; version <= 50; version++) {
      history.revisions.append(revision(widget(version, { spec: { version } })));
      if (version === 5) for (const kind of ['journal', 'event']) history.revisions.note(note(kind, 5000));
    }
    history.revisions.append(revision(named('quiet', 2)));
    history.revisions.append(revision(named('gone', 3), { event: 'deleted' }));
    Array.from(prune(history, { before: 48_000, bytes: Infinity }));

    const rows = [...history.allRows(undefined)];
    expect(
      rows.map(({ object, type, resourceVersion }) => `${object.name} ${type} ${resourceVersion}`),
    ).toEqual([
      'a journal ',
      'a listed 47',
      'a changed 48',
      'a changed 49',
      'a changed 50',
      'quiet listed 2',
    ]);
    expect(rows[1].phrases).toContain('earlier history was pruned');
    expect(history.revision(rows[2].id).object.spec).toEqual({ version: 48 });
  });

  test("by size takes a looping object's rows, and nobody else's", () => {
    const history = open();
    for (let version = 1; version <= 100; version++)
      history.revisions.append(revision(named(`calm-${version % 10}`, version, { spec: { version } })));
    for (let version = 101; version <= 20_000; version++)
      history.revisions.append(revision(widget(version, { status: { version } })));
    expect(history.db.size()).toBeGreaterThan(2e6);
    Array.from(prune(history, { before: 0, bytes: 1e6 }));

    expect(history.db.size()).toBeLessThan(1e6);
    expect(versions(history, 'calm-1')).toHaveLength(10);
    expect(versions(history).length).toBeGreaterThan(1000);
    expect(history.latest('uid-a').object.status).toEqual({ version: 20_000 });
  });

  test('by size takes a large object’s few rows before a small one’s many', () => {
    const history = open();
    for (let version = 1; version <= 300; version++)
      history.revisions.append(revision(named('small', version, { spec: { version } })));
    for (let version = 301; version <= 340; version++)
      history.revisions.append(revision(widget(version, { spec: { blob: `${version}`.repeat(30_000) } })));
    Array.from(prune(history, { before: 0, bytes: 1e6 }));

    expect(history.db.size()).toBeLessThan(1e6);
    expect(versions(history, 'small')).toHaveLength(300);
    expect(versions(history).length).toBeGreaterThan(3);
  });

  test('by size takes the oldest rows when no object stands out', () => {
    const history = open();
    for (let version = 1; version <= 5000; version++)
      history.revisions.append(revision(named(`pod-${version}`, version), { event: 'deleted' }));
    Array.from(prune(history, { before: 0, bytes: 1e6 }));
    expect(history.db.size()).toBeLessThan(1e6);
    expect([history.object('pod-1'), history.object('pod-5000')?.name]).toEqual([undefined, 'pod-5000']);
  });

  test('clearing leaves no trace in the file', () => {
    const file = newFile();
    const history = open(file);
    history.revisions.append(revision(named('conspicuous', 1)));
    clear(history);
    expect(readFileSync(file, 'latin1') + readFileSync(`${file}-wal`, 'latin1')).not.toContain('conspicuous');
  });
});

describe('the file', () => {
  test.runIf(process.platform !== 'win32')('is private, side files too', () => {
    const file = newFile();
    open(file).revisions.append(revision(widget(1)));
    expect([file, `${file}-wal`].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
  });

  test('in a newer format is refused by name, and left as it is', () => {
    const file = newFile();
    const history = new History({ file });
    history.db.exec('PRAGMA user_version = 7');
    history.close();
    const bytes = readFileSync(file);
    expect(() => open(file)).toThrow(/has format 7, and this Linger reads up to format 1\. Update Linger/);
    expect(readFileSync(file).equals(bytes)).toBe(true);
  });

  test('that is damaged is named and kept', () => {
    const file = newFile();
    writeFileSync(file, 'not a database '.repeat(100));
    expect(() => open(file)).toThrow(`${file} is damaged`);
    expect(readFileSync(file, 'utf8')).toBe('not a database '.repeat(100));
  });
});
