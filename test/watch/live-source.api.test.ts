import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { exportHistory } from '../../src/capture/export.ts';
import { CauseTracker } from '../../src/explain/tracker.ts';
import { refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { privateFolder } from '../../src/store/home.ts';
import { appendJournal } from '../../src/store/journal.ts';
import { FileSource } from '../../src/watch/file-source.ts';
import { skippableClock } from '../lab/clock.ts';
import { crd, useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { watching } from './watching.ts';

const cluster = useCluster({ audit: false });
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const homes = process.env.LINGER_HOME;
let names = 0;

const create = (type = WIDGET, { metadata = {}, ...rest } = {}, options = {}) =>
  cluster.create({ ...type, metadata: { name: `o${++names}`, ...metadata }, ...rest }, options);
const historyFile = (source) => join(process.env.LINGER_HOME, 'history', `${source.status.clusterId}.db`);

beforeAll(() =>
  cluster.installCrd({
    kind: 'Widget',
    spec: {
      type: 'object',
      'x-kubernetes-preserve-unknown-fields': true,
      properties: {
        preload: { type: 'boolean', default: true },
        sortKey: { type: 'string', default: 'name' },
      },
    },
  }),
);
beforeEach(() => void (process.env.LINGER_HOME = join(homes, String(++names))));

describe('a life', () => {
  test('with finalizers is told in words, each write with its writer where that can be told', async () => {
    const source = await watching(cluster.kubeconfig);
    const object = await create(WIDGET, { spec: { size: 1 } }, { manager: 'deployer' });
    const ready = (status) =>
      cluster.patch(
        object,
        { status: { conditions: [{ type: 'Ready', status }] } },
        { manager: 'manager', subresource: 'status' },
      );
    await cluster.patch(object, { metadata: { finalizers: ['a.io/x', 'a.io/y'] } }, { manager: 'manager' });
    await ready('False');
    await ready('True');
    await cluster.patch(object, { spec: { size: 2 } }, { manager: 'deployer' });
    await cluster.patch(object, { spec: { size: 3 } }, { manager: 'deployer' });
    await source.reaches(await cluster.delete(object));
    expect(source.index.terminating().map(({ uid }) => uid)).toContain(object.metadata.uid);
    await cluster.patch(object, { metadata: { finalizers: ['a.io/y'] } }, { manager: 'manager' });
    await cluster.patch(object, { metadata: { finalizers: [] } }, { manager: 'manager' });

    await expect
      .poll(() =>
        source
          .rows(object)
          .map(({ phrases, writer }) => [phrases.join('; '), writer.manager, writer.subresource]),
      )
      .toEqual([
        ['created', 'deployer', undefined],
        ['+ finalizer a.io/x; + finalizer a.io/y', 'manager', undefined],
        ['Ready set to False', 'manager', 'status'],
        ['Ready False → True', 'manager', 'status'],
        ['spec.size 1 → 2', 'deployer', undefined],
        ['spec.size 2 → 3', 'deployer', undefined],
        ['deletion requested', undefined, undefined],
        ['− finalizer a.io/x', undefined, undefined],
        ['− finalizer a.io/y; deleted', undefined, undefined],
      ]);
    expect(source.index.get(object.metadata.uid)).toBeUndefined();
    expect(source.gaps(object)).toEqual([]);
  });

  test('without finalizers ends at once, and a namesake is another life', async () => {
    const source = await watching(cluster.kubeconfig);
    const first = await create();
    await cluster.delete(first);
    const second = await create(WIDGET, { metadata: { name: first.metadata.name } });
    await source.reaches(second);
    expect([source.words(first), source.words(second)]).toEqual([['created', 'deleted'], ['created']]);
  });

  test('is ended by deletecollection only where no finalizer holds it', async () => {
    await cluster.namespace('collection');
    const source = await watching(cluster.kubeconfig);
    const held = await create(WIDGET, { metadata: { namespace: 'collection', finalizers: ['a.io/x'] } });
    const free = await create(WIDGET, { metadata: { namespace: 'collection' } });
    await cluster.delete({ ...WIDGET, namespace: 'collection' });
    await expect
      .poll(() => [source.words(held).at(-1), source.words(free).at(-1)])
      .toEqual(['deletion requested', 'deleted']);
  });

  test("has its Events and Linger's own writes in it", async () => {
    const source = await watching(cluster.kubeconfig);
    const object = await create();
    await source.reaches(object);
    const event = await create(
      { apiVersion: 'v1', kind: 'Event' },
      { involvedObject: refOf(object), type: 'Warning', reason: 'Failed', message: 'no', count: 1 },
    );
    await cluster.patch(event, { count: 2 });
    await expect.poll(() => source.words(object)).toEqual(['created', 'Failed: no', 'Failed: no (×2)']);
    appendJournal(source.status.clusterId, {
      id: '1',
      time: Date.now(),
      context: 'lab',
      object: refOf(object),
      action: 'delete',
      outcome: 'gone',
      text: 'deleted by hand',
    });
    await expect
      .poll(() => source.rows(object).at(-1))
      .toMatchObject({ type: 'journal', phrases: ['deleted by hand'] });
  });
});

test('each journal entry is read once, however many follow it', async () => {
  const source = await watching(cluster.kubeconfig);
  const object = await create();
  await source.reaches(object);
  const record = vi.spyOn(source, 'record');
  const ids = ['1', '2', '3', '4'];
  for (const id of ids) {
    const entry = { id, time: Date.now(), context: 'lab', action: 'delete', outcome: 'gone', text: id };
    appendJournal(source.status.clusterId, { ...entry, object: refOf(object) });
    await expect.poll(() => source.words(object)).toContain(id);
  }
  const notes = record.mock.calls.flatMap(([entry]) => (entry.kind === 'journal' ? entry.key : []));
  expect(notes).toEqual(ids);
});

test('a write has one row in every window: its outcome, or that the outcome is unknown', async () => {
  const windows = [await watching(cluster.kubeconfig), await watching(cluster.kubeconfig)];
  const object = await create();
  await Promise.all(windows.map((source) => source.reaches(object)));
  const resets = windows.map((source) => {
    const reset = vi.fn();
    source.subscribe(({ type }) => type === 'history-reset' && reset());
    return reset;
  });
  const append = (id, outcome, more) =>
    appendJournal(windows[0].status.clusterId, {
      ...{ id, time: Date.now(), context: 'lab', object: refOf(object), action: 'delete' },
      ...{ outcome, text: `${id}.`, ...more },
    });
  const rowsAre = (...rows) =>
    expect.poll(() => windows.map((source) => source.words(object).slice(1))).toEqual([rows, rows]);

  append('Started a', 'started');
  append('Started b', 'started', { time: Date.now() - 4500 });
  append('Did a', 'deleted', { intent: 'Started a' });
  await rowsAre('Did a.', expect.stringMatching(/^Outcome unknown\. Started b\./));
  append('Did b', 'deleted', { intent: 'Started b' });
  await rowsAre('Did a.', 'Did b.');
  await expect.poll(() => resets.map(({ mock }) => mock.calls.length)).toEqual([1, 1]);
  windows[1] = await watching(cluster.kubeconfig);
  await rowsAre('Did a.', 'Did b.');
});

test('one large, busy object stays within the size limit on disk, and costs no other its history', async () => {
  const source = await watching(cluster.kubeconfig, { settings: { retentionMegabytes: 5 } });
  const [calm, busy] = [await create(), await create()];
  onTestFinished(() => cluster.delete(busy));
  for (const round of [1, 2, 3]) await cluster.patch(calm, { spec: { round } });
  let [peak, last] = [0, busy];
  const measure = () => {
    const sizes = ['', '-wal', '-shm'].map((suffix) => statSync(historyFile(source) + suffix).size);
    peak = Math.max(peak, sizes[0] + sizes[1] + sizes[2]);
  };
  source.subscribe(measure);
  for (let round = 0; round < 80; round++) {
    last = await cluster.patch(busy, { spec: { blob: randomBytes(50_000).toString('hex') } });
    measure();
  }
  await source.reaches(last);
  expect(peak / 2 ** 20).toBeLessThanOrEqual(5);
  expect(source.words(busy)[0]).toContain('earlier history was pruned');
  expect(source.rows(busy).length).toBeGreaterThan(5);
  expect(source.rows(calm)).toHaveLength(4);
  expect(source.status.notices).toEqual([]);
});

test('a kind is watched when its CRD comes, and dropped when it goes', async () => {
  const source = await watching(cluster.kubeconfig);
  for (const round of [1, 2]) {
    const object = await create(await cluster.installCrd({ kind: 'Visitor' }), { spec: { round } });
    await source.reaches(object);
    await source.reaches(await cluster.patch(object, { spec: { round: 0 } }));
    await cluster.delete(crd({ kind: 'Visitor' }));
    await expect.poll(() => source.words(object).slice(1)).toEqual([`spec.round ${round} → 0`, 'deleted']);
    await expect.poll(() => source.cluster.types.map(({ kind }) => kind)).not.toContain('Visitor');
  }
  await expect.poll(() => source.status).toMatchObject({ state: 'live', skipped: [] });
});

describe('full objects', () => {
  test('a built-in object is metadata until it is followed or terminating', async () => {
    const [plain, followed, terminating] = await Promise.all(
      [1, 2, 3].map(() => create(CONFIG_MAP, { metadata: { finalizers: ['a.io/x'] }, data: { a: 'one' } })),
    );
    const source = await watching(cluster.kubeconfig);
    const data = ({ metadata }) => source.history.latest(metadata.uid).object.data?.a;
    expect([plain, followed, terminating].map(data)).toEqual([undefined, undefined, undefined]);
    source.follow({ scope: 'object', object: refOf(followed) });
    await cluster.delete(terminating);
    await expect.poll(() => [followed, terminating].map(data)).toEqual(['one', 'one']);
    for (const object of [plain, followed])
      await source.reaches(await cluster.patch(object, { data: { a: 'two' } }));
    expect([source.words(plain), source.words(followed)]).toEqual([
      ['first seen', 'changed (only metadata was read)'],
      ['first seen', 'data.a one → two'],
    ]);
  });

  test('a watch goes back to metadata once nothing has needed full objects for a while', async () => {
    const proxy = await startFaultProxy(cluster);
    onTestFinished(() => proxy.stop());
    const spec = { containers: [{ name: 'main', image: 'none' }] };
    const pod = (metadata = {}) => create({ apiVersion: 'v1', kind: 'Pod' }, { metadata, spec });
    const [held, followed, plain] = [await pod({ finalizers: ['a.io/x'] }), await pod(), await pod()];
    const clock = skippableClock();
    const source = await watching(proxy.kubeconfig, { clock });
    const podWatches = () =>
      proxy
        .seen('watch', '/pods')
        .map(({ headers }) => (/Partial/.test(headers.accept) ? 'metadata' : 'full'));
    const written = [plain];
    const writeAfter = async (milliseconds) => {
      clock.skip(milliseconds);
      written.push(await cluster.patch(plain, { metadata: { labels: { turn: `t${written.length}` } } }));
      await source.reaches(written.at(-1));
      return podWatches();
    };

    await cluster.delete(held);
    await expect.poll(podWatches).toEqual(['metadata', 'full']);
    expect(await writeAfter(600_000)).toEqual(['metadata', 'full']);
    const unfollow = source.follow({ scope: 'object', object: refOf(followed) });
    await cluster.patch(held, { metadata: { finalizers: [] } });
    await expect.poll(() => source.index.get(held.metadata.uid)).toBeUndefined();
    expect(await writeAfter(600_000)).toEqual(['metadata', 'full']);
    unfollow();
    expect(await writeAfter(60_000)).toEqual(['metadata', 'full']);
    expect(await writeAfter(600_000)).toEqual(['metadata', 'full', 'metadata']);

    expect(source.rows(plain).map((row) => row.resourceVersion)).toEqual(
      written.map(({ metadata }) => metadata.resourceVersion),
    );
    expect([source.gaps(plain), proxy.seen('list', '/pods').length]).toEqual([[], 1]);
  });

  test('a watch brings full objects while an object is busy, and not for longer', async () => {
    const proxy = await startFaultProxy(cluster);
    onTestFinished(() => proxy.stop());
    const busy = await create({ apiVersion: 'v1', kind: 'ServiceAccount' });
    const clock = skippableClock();
    const source = await watching(proxy.kubeconfig, { clock });
    const isFull = () =>
      proxy.seen('watch', '/serviceaccounts').map(({ headers }) => !/Partial/.test(headers.accept));
    for (let turn = 0; turn < 30; turn++) {
      await source.reaches(await cluster.patch(busy, { metadata: { labels: { turn: `t${turn}` } } }));
      clock.skip(10_000);
    }
    expect(isFull()).toEqual([false, true]);
    clock.skip(600_000);
    await expect.poll(isFull).toEqual([false, true, false]);
  });

  test('past the budget the largest kind is metadata only, and the status says so', async () => {
    const small = await create(await cluster.installCrd({ kind: 'Rare' }), { spec: { a: 1 } });
    const [large] = await Promise.all([1, 2, 3].map(() => create()));
    const source = await watching(cluster.kubeconfig, { settings: { wholeObjectBudget: 2 } });
    expect([small, large].map(({ metadata }) => source.history.latest(metadata.uid).partial)).toEqual([
      false,
      true,
    ]);
    expect(source.status.notices).toEqual([
      'Past the budget of 2 full objects, only metadata is read for Widget.example.com.',
    ]);
  });

  test('Lease heartbeats and excluded kinds are not stored', async () => {
    const source = await watching(cluster.kubeconfig, { settings: { excludedKinds: ['cm'] } });
    const excluded = await create(CONFIG_MAP);
    const lease = await create(
      { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' },
      { spec: { holderIdentity: 'a' } },
    );
    for (const second of [1, 2])
      await cluster.patch(lease, { spec: { renewTime: `2026-01-01T00:00:0${second}.000000Z` } });
    await cluster.delete(lease);
    await expect.poll(() => source.words(lease)).toEqual(['created', 'deleted']);
    expect(source.words(excluded)).toEqual([]);
  });
});

describe('history', () => {
  test('outlives a restart, with the time away as a gap and what changed in it inferred', async () => {
    const before = await watching(cluster.kubeconfig);
    const [changed, removed, untouched] = [
      await create(WIDGET, { spec: { size: 1 } }),
      await create(),
      await create(),
    ];
    await before.reaches(untouched);
    await before.close();
    const away = Date.now();
    await cluster.patch(changed, { spec: { size: 2 } });
    await cluster.delete(removed);
    const born = await create();

    const after = await watching(cluster.kubeconfig);
    const told = (object) =>
      after.rows(object).map(({ phrases, inferred }) => `${phrases}${inferred ? ' (inferred)' : ''}`);
    expect([changed, removed, untouched, born].map(told)).toEqual([
      ['created', 'spec.size 1 → 2 (inferred)'],
      ['created', 'deleted (inferred)'],
      ['created'],
      ['first seen (inferred)'],
    ]);
    const [gap, ...others] = after.gaps(changed);
    expect([gap.reason, gap.from <= away && away <= gap.to, others]).toEqual([
      'Linger was not watching',
      true,
      [],
    ]);
  });

  test('is shared by two windows, with nothing doubled and no gap', async () => {
    const object = await create(WIDGET, { spec: { size: 0 } });
    const windows = [await watching(cluster.kubeconfig), await watching(cluster.kubeconfig)];
    const written = [object];
    for (let size = 1; size <= 40; size++) written.push(await cluster.patch(object, { spec: { size } }));
    await expect
      .poll(() => windows.map(({ index }) => index.get(object.metadata.uid).resourceVersion))
      .toEqual(windows.map(() => written.at(-1).metadata.resourceVersion));
    for (const window of windows) {
      expect(window.rows(object).map((row) => row.resourceVersion)).toEqual(
        written.map(({ metadata }) => metadata.resourceVersion),
      );
      expect(window.gaps(object)).toEqual([]);
    }
  });

  test("that another window's list overtook has a gap for the writes in between", async () => {
    const proxy = await startFaultProxy(cluster);
    onTestFinished(() => proxy.stop());
    const object = await create(WIDGET, { spec: { size: 0 } });
    const lagging = await watching(proxy.kubeconfig);
    proxy.down();
    for (const size of [1, 2]) await cluster.patch(object, { spec: { size } });
    const ahead = await watching(cluster.kubeconfig);
    expect(ahead.words(object)).toEqual(['first seen', 'spec.size 0 → 2']);
    proxy.restore();
    await expect
      .poll(() => lagging.gaps(object))
      .toMatchObject([{ reason: expect.stringContaining('another window') }]);
  });

  test('is kept by the identity of the cluster, and a source pinned to another refuses it', async () => {
    const source = await watching(cluster.kubeconfig);
    expect(source.status.clusterId).toBe(
      (await cluster.get({ apiVersion: 'v1', kind: 'Namespace', name: 'kube-system' })).metadata.uid,
    );
    expect(existsSync(historyFile(source))).toBe(true);
    const pinned = await watching(cluster.kubeconfig, { clusterId: 'the-one-before', state: 'failed' });
    expect(pinned.status.error.message).toContain('now leads to another cluster');
  });

  test('of a memory-only context never reaches the disk', async () => {
    const source = await watching(cluster.kubeconfig, { settings: { memoryOnlyContexts: ['l*'] } });
    await source.reaches(await create());
    expect(existsSync(historyFile(source))).toBe(false);
    expect(source.status.notices).toEqual(['History for this context is kept in memory only.']);
  });

  test('that is damaged is kept and named while the view goes on, until it is cleared', async () => {
    const first = await watching(cluster.kubeconfig);
    await first.close();
    const file = historyFile(first);
    const damaged = readFileSync(file).fill(0xff, 8192);
    writeFileSync(file, damaged);

    const source = await watching(cluster.kubeconfig);
    await source.reaches(await create());
    expect(source.events.filter(({ name }) => name === 'alert')).toMatchObject([
      { message: expect.stringContaining(`${file} is damaged`) },
    ]);
    expect(readFileSync(file).equals(damaged)).toBe(true);
    source.clearHistory();
    await expect.poll(() => source.status).toMatchObject({ state: 'live', notices: [] });
    expect(readdirSync(join(file, '..')).filter((name) => name.endsWith('.kept'))).toHaveLength(1);
  });

  test('on a full disk says so, keeps the file, and the view goes on', async () => {
    const source = await watching(cluster.kubeconfig);
    const saved = await create();
    await source.reaches(saved);
    // SQLite then fails exactly as on a full disk.
    source.history.db.exec('PRAGMA max_page_count = 1');
    const object = await create(WIDGET, {
      spec: { noise: Array.from({ length: 5000 }, () => crypto.randomUUID()).join() },
    });
    await expect
      .poll(() => source.status)
      .toMatchObject({
        state: 'live',
        notices: [expect.stringMatching(/not being saved.*disk is full.*Free some disk space/)],
      });
    await source.reaches(await cluster.patch(object, { spec: { noise: 'less' } }));
    await source.close();
    expect((await watching(cluster.kubeconfig)).words(saved)).toEqual(['created']);
  });

  test('can be cleared, which starts it afresh', async () => {
    const source = await watching(cluster.kubeconfig);
    const [kept, gone] = [await create(), await create()];
    await cluster.delete(gone);
    await expect.poll(() => source.words(gone)).toContain('deleted');
    source.clearHistory();
    await expect.poll(() => [source.words(kept), source.words(gone)]).toEqual([['first seen'], []]);
  });
});

describe('an export', () => {
  async function exported(source, request) {
    const path = join(privateFolder('exports'), `${++names}.linger`);
    const causes = new CauseTracker(source);
    onTestFinished(() => causes.dispose());
    await exportHistory({ source, causes }, { path, mask: true, ...request }, () => {});
    const file = new FileSource(path, {
      id: 'file',
      settings: DEFAULT_SETTINGS,
      emit: () => {},
    });
    onTestFinished(() => file.close());
    await file.loaded;
    return { file, path, text: gunzipSync(readFileSync(path)).toString() };
  }

  test('of a family has its rows and findings with no cluster, and is masked', async () => {
    const source = await watching(cluster.kubeconfig);
    const owner = await create(WIDGET, {
      spec: { preload: false, sortKey: '', password: 'hunter2', env: [{ name: 'A', value: 'hunter2' }] },
    });
    const child = await create(WIDGET, {
      metadata: { ownerReferences: [{ ...WIDGET, name: owner.metadata.name, uid: owner.metadata.uid }] },
    });
    const stranger = await create();
    await cluster.put(
      { ...owner, metadata: { ...owner.metadata, finalizers: ['a.io/x'] }, spec: { password: 'hunter3' } },
      { manager: 'manager' },
    );
    await expect
      .poll(() => source.warnings(owner.metadata.uid))
      .toMatchObject([{ rule: 'default-overwrite' }, { rule: 'default-overwrite' }]);

    const subject = { scope: 'family', object: refOf(owner) };
    const { file, path, text } = await exported(source, { subject });
    expect(
      [owner, child, stranger].map(({ metadata }) => file.index.get(metadata.uid) !== undefined),
    ).toEqual([true, true, false]);
    expect(file.warnings()).toMatchObject([
      { rule: 'default-overwrite', field: 'spec.preload' },
      { rule: 'default-overwrite', field: 'spec.sortKey' },
    ]);
    expect([...file.history.allRows(undefined)].at(-1).phrases.join()).toMatch(
      /spec.password masked-(\w+) → masked-(?!\1)/,
    );
    expect(file.status).toMatchObject({ state: 'recorded', readOnly: true });
    expect(text).not.toContain('hunter');
    expect(statSync(path).mode & 0o077).toBe(0);
    expect((await exported(source, { subject, mask: false })).text).toContain('hunter2');
  });

  test('of a time range starts from the state before it', async () => {
    const source = await watching(cluster.kubeconfig);
    const object = await create(WIDGET, { spec: { size: 0 } });
    for (const size of [1, 2, 3]) await source.reaches(await cluster.patch(object, { spec: { size } }));
    const { time } = source.rows(object)[2];
    const { file } = await exported(source, { from: time, to: time });
    expect(
      [...file.history.allRows({ scope: 'object', object: refOf(object) })].map(({ phrases }) =>
        phrases.join(),
      ),
    ).toEqual(['first seen', 'spec.size 1 → 2']);
  });

  test("and the store hold nothing of a Secret's data, even when it is followed and terminating", async () => {
    const source = await watching(cluster.kubeconfig);
    const manifest = (value) =>
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'db', finalizers: ['a.io/x'] },
        stringData: { a: value },
      });
    await cluster.kubectl(['apply', '-f', '-'], { input: manifest('hunter-two') });
    const secret = await cluster.get({ apiVersion: 'v1', kind: 'Secret', name: 'db' });
    expect(JSON.stringify(secret)).toContain('hunter-two');
    source.follow({ scope: 'kind', kind: 'Secret' });
    await cluster.kubectl(['apply', '-f', '-'], { input: manifest('hunter-three') });
    await cluster.delete(secret);
    await expect.poll(() => source.words(secret).at(-1)).toBe('deletion requested');
    const stored = JSON.stringify(source.rows(secret).map((row) => [row, source.history.revision(row.id)]));
    expect(stored + (await exported(source, { mask: false })).text).not.toMatch(/hunter-t|aHVudGVyLX/);
  });
});

describe('with few rights', () => {
  test('none at all is an error, not an empty view', async () => {
    const source = await watching(cluster.limitedKubeconfig, { state: 'failed' });
    expect(source.status).toMatchObject({ synced: false, error: { problem: 'forbidden' } });
  });

  test("the context's namespace is watched, schemas come from OpenAPI, and no refusal is asked twice", async () => {
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1' };
    await cluster.create({
      ...rbac,
      kind: 'Role',
      metadata: { name: 'reader' },
      rules: [{ apiGroups: ['example.com'], resources: ['widgets'], verbs: ['get', 'list', 'watch'] }],
    });
    await cluster.create({
      ...rbac,
      kind: 'RoleBinding',
      metadata: { name: 'reader' },
      roleRef: { kind: 'Role', name: 'reader' },
      subjects: [{ kind: 'User', name: 'limited' }],
    });
    await expect
      .poll(
        async () =>
          (
            await cluster.kubectl(['auth', 'can-i', 'watch', 'widgets'], {
              kubeconfig: cluster.limitedKubeconfig,
            })
          ).code,
      )
      .toBe(0);
    const proxy = await startFaultProxy(cluster, { token: cluster.limitedToken });
    onTestFinished(() => proxy.stop());
    const source = await watching(proxy.kubeconfig);
    const object = await create(WIDGET, { spec: { preload: false } });
    await expect
      .poll(() => source.warnings(object.metadata.uid))
      .toMatchObject([{ rule: 'default-at-risk' }]);
    expect(source.status.namespace).toBe('default');
    expect(source.status.skipped.map(({ what }) => what)).toEqual(
      expect.arrayContaining(['pods', 'namespaces']),
    );
    expect(proxy.seen('list', '/pods').map(({ path }) => path)).toEqual([
      '/api/v1/pods',
      '/api/v1/namespaces/default/pods',
    ]);
  });

  test('a cluster-scoped object that may be watched is in the scope, also once it is deleted', async () => {
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'classes' } };
    const rule = { apiGroups: ['', 'scheduling.k8s.io'], verbs: ['list', 'watch'] };
    const subjects = [{ kind: 'User', name: 'limited' }];
    for (const [kind, resource] of [
      ['Role', 'configmaps'],
      ['ClusterRole', 'priorityclasses'],
    ]) {
      await cluster.create({ ...rbac, kind, rules: [{ ...rule, resources: [resource] }] });
      await cluster.create({ ...rbac, kind: `${kind}Binding`, roleRef: { kind, name: 'classes' }, subjects });
      const mayWatch = () =>
        cluster.kubectl(['auth', 'can-i', 'watch', resource], { kubeconfig: cluster.limitedKubeconfig });
      await expect.poll(mayWatch).toMatchObject({ code: 0 });
    }
    const source = await watching(cluster.limitedKubeconfig);
    const type = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' };
    const object = await create(type, { metadata: { finalizers: ['a.io/x', 'a.io/x'] }, value: 1 });
    await cluster.delete(object);
    await cluster.patch(object, { metadata: { finalizers: null } });
    await expect.poll(() => source.history.isDeleted(object.metadata.uid)).toBe(true);
    expect(source.scope).toEqual({ namespace: 'default', clusterKinds: ['PriorityClass.scheduling.k8s.io'] });
    expect(source.warnings().map((each) => each.object.uid)).toContain(object.metadata.uid);
  });
});

describe('when rights expire', () => {
  const binding = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: 'temporary' },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: 'limited' }],
  };
  async function setRights(granted) {
    await (granted ? cluster.create(binding) : cluster.delete(binding));
    const asLimited = () => cluster.request('GET', '/api/v1/nodes', { token: cluster.limitedToken });
    await expect.poll(async () => (await asLimited()).status).toBe(granted ? 200 : 403);
  }

  async function loseRights(watches) {
    await setRights(true);
    const proxy = await startFaultProxy(cluster, { token: cluster.limitedToken });
    onTestFinished(async () => {
      await proxy.stop();
      if (await cluster.find(binding)) await setRights(false);
    });
    const object = await create(WIDGET, { spec: { size: 0 } });
    const clock = skippableClock();
    const source = await watching(proxy.kubeconfig, { clock });
    await setRights(false);
    // The server checks rights only when a watch is opened.
    proxy.endWatches(watches);
    const openGap = () => source.openGaps().find(({ kind }) => kind === 'Widget.example.com');
    await expect.poll(openGap).toMatchObject({ reason: expect.stringContaining('403') });
    const missedAt = clock.now();
    const missed = await cluster.patch(object, { spec: { size: 1 } });

    async function expectRecovery(current = source) {
      await expect
        .poll(() => (clock.skip(10_000), current.status))
        .toMatchObject({ state: 'live', skipped: [] });
      await current.reaches(missed);
      expect(current.rows(object).at(-1).inferred).toBe(true);
      expect(current.gaps(object).filter(({ from, to }) => from <= missedAt && missedAt <= to)).toHaveLength(
        1,
      );
      expect(current.openGaps()).toEqual([]);
      await current.reaches(await cluster.patch(object, { spec: { size: 2 } }));
    }
    return { source, proxy, clock, expectRecovery };
  }

  test('for every kind, the status says what to do, and watching resumes after a gap', async () => {
    const { source, expectRecovery } = await loseRights('');
    await expect
      .poll(() => source.status)
      .toMatchObject({
        state: 'reconnecting',
        staleSince: expect.any(Number),
        error: {
          problem: 'forbidden',
          message: expect.stringMatching(/rights may have expired. Renew them/),
        },
      });
    await setRights(true);
    await expectRecovery();
  });

  test('for one kind, that kind is skipped, and resumes after a gap', async () => {
    const { source, expectRecovery } = await loseRights('/widgets');
    await expect
      .poll(() => source.status)
      .toMatchObject({
        state: 'live',
        skipped: [{ what: 'widgets.example.com', reason: expect.stringContaining('Ask for that right') }],
      });
    await setRights(true);
    await expectRecovery();
  });

  test('a new connection, as after Connect, records the gap too', async () => {
    const { source, proxy, clock, expectRecovery } = await loseRights('/widgets');
    await expect.poll(() => (clock.skip(1000), proxy.seen('list', '/widgets').length)).toBeGreaterThan(2);
    await source.close();
    await setRights(true);
    await expectRecovery(await watching(proxy.kubeconfig, { clock }));
  });
});

test('a namespace scope holds that Namespace and its content only', async () => {
  await cluster.namespace('scoped');
  await create(WIDGET, { metadata: { name: 'inside', namespace: 'scoped' } });
  const source = await watching(cluster.kubeconfig, { namespace: 'scoped' });
  expect([...source.index.all()].map(({ kind, name }) => `${kind} ${name}`).sort()).toEqual([
    'Namespace scoped',
    'Widget inside',
  ]);
  await source.reaches(
    await create(await cluster.installCrd({ kind: 'Latecomer' }), { metadata: { namespace: 'scoped' } }),
  );
});

test('a kind that hangs is skipped by name, and holds up nothing else', async () => {
  const proxy = await startFaultProxy(cluster);
  onTestFinished(() => proxy.stop());
  proxy.hang('/configmaps');
  const source = await watching(proxy.kubeconfig);
  expect(source.status.skipped).toMatchObject([{ what: 'configmaps' }]);
  expect(source.openGaps()).toMatchObject([{ kind: 'ConfigMap', reason: 'the kind could not be listed' }]);
  await source.reaches(await create());
});

test('an outage shows as reconnecting, and ends by itself', async () => {
  const proxy = await startFaultProxy(cluster);
  onTestFinished(() => proxy.stop());
  proxy.down();
  const source = await watching(proxy.kubeconfig, { state: 'failed' });
  expect(source.status.error.problem).toBe('unreachable');
  proxy.restore();
  await expect.poll(() => source.status.state).toBe('live');
  proxy.down();
  await expect
    .poll(() => source.status)
    .toMatchObject({ state: 'reconnecting', staleSince: expect.any(Number), skipped: [] });
  const object = await create();
  proxy.restore();
  await source.reaches(object);
  await expect.poll(() => source.status).toMatchObject({ state: 'live', error: undefined });
});

test('each outage of a quiet cluster has its own time', async () => {
  const proxy = await startFaultProxy(cluster);
  onTestFinished(() => proxy.stop());
  const clock = skippableClock();
  const source = await watching(proxy.kubeconfig, { clock, namespace: 'quiet' });
  for (const outage of ['first', 'second']) {
    clock.skip(5000);
    const brokenAt = source.now();
    proxy.down();
    await expect.poll(() => source.status.state).toBe('reconnecting');
    expect(source.status.staleSince, outage).toBeGreaterThanOrEqual(brokenAt);
    proxy.restore();
    await expect.poll(() => source.status.state).toBe('live');
  }
});

test('a namespace scope has no warnings from the history of other namespaces', async () => {
  await Promise.all(['empty', 'faulty'].map((name) => cluster.namespace(name)));
  const everywhere = await watching(cluster.kubeconfig);
  const object = await create(WIDGET, {
    metadata: { namespace: 'faulty', finalizers: ['a.io/x', 'a.io/x'] },
  });
  await everywhere.reaches(object);
  await everywhere.close();
  const warned = async (namespace) =>
    (await watching(cluster.kubeconfig, { namespace })).warnings().map((each) => each.object.uid);
  expect(await warned('empty')).toEqual([]);
  expect(await warned('faulty')).toEqual([object.metadata.uid]);
});

test('a namespace scope keeps the warnings of its own Namespace', async () => {
  const finalizers = ['a.io/x', 'a.io/x'];
  for (const name of ['own', 'foreign'])
    await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, finalizers } });
  await (await watching(cluster.kubeconfig)).close();
  const source = await watching(cluster.kubeconfig, { namespace: 'own' });
  expect(source.warnings().map(({ object }) => object.name)).toEqual(['own']);
});
