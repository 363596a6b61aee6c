// The tracker and the rules over objects that are given, as a file gives them.
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { findingLines } from '../../src/cli/findings-text.ts';
import { CauseTracker } from '../../src/explain/tracker.ts';
import { everyFinding } from '../../src/model/causes.ts';
import { VERDICT } from '../../src/model/findings.ts';
import { kindKey, refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { ObjectIndex } from '../../src/watch/object-index.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const DELETED = '2025-01-01T00:00:00Z';
const thing = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'a', uid: name, ...metadata },
});
const waiting = (name, ...owners) =>
  thing(name, {
    deletionTimestamp: DELETED,
    finalizers: ['foregroundDeletion'],
    ownerReferences: owners.map((uid) => ({ uid, blockOwnerDeletion: true })),
  });

function track(objects, warnings = []) {
  const [index, stored, listeners] = [new ObjectIndex(), new Map(), new Set()];
  const source = {
    index,
    settings: DEFAULT_SETTINGS,
    status: { state: 'recorded', synced: true, namespace: '', skipped: [], readOnly: true },
    history: {
      latest: (uid) => ({ object: stored.get(uid), partial: false }),
      object: () => undefined,
      rows: () => [],
    },
    now: () => Date.parse(DELETED) + 3_600_000,
    warnings: () => warnings,
    subscribe: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
    notify: vi.fn(),
  };
  const put = (object) => {
    const { uid, namespace } = object.metadata;
    stored.set(uid, object);
    index.set(object);
    for (const listener of listeners) listener({ type: 'object', uid, namespace, kind: kindKey(object) });
  };
  objects.forEach(put);
  const tracker = new CauseTracker(source);
  onTestFinished(() => tracker.dispose());
  const findingsOf = async (uid) => (await vi.runAllTimersAsync(), tracker.of(uid).findings);
  return { source, put, findingsOf, tell: (change) => listeners.forEach((listener) => listener(change)) };
}

it('sets no timer while nothing is terminating', () => {
  const { put } = track([thing('a')]);
  for (let n = 0; n < 1000; n++) put(thing(`b${n}`));
  expect(vi.getTimerCount()).toBe(0);
});

it('sleeps through changes that no explanation rests on, and announces only a difference', async () => {
  const { put, source, findingsOf } = track([waiting('owner'), waiting('child', 'owner')]);
  await findingsOf('owner');
  expect(source.notify).toHaveBeenCalledExactlyOnceWith({ type: 'findings' });
  put(thing('unrelated'));
  expect(vi.getTimerCount()).toBe(0);
  put(waiting('child', 'owner'));
  await findingsOf('owner');
  expect(source.notify).toHaveBeenCalledTimes(1);
  put(waiting('second', 'owner'));
  expect(await findingsOf('owner')).toMatchObject([{ message: 'Waiting on 2 dependents' }]);
});

it('lists the objects that a cause counts now, also when its words stay the same', async () => {
  const children = [...'abcdef'].map((name) => waiting(name, 'owner'));
  const { put, findingsOf } = track([waiting('owner'), ...children]);
  await findingsOf('owner');
  put(thing('f'));
  put(waiting('g', 'owner'));
  const [{ [VERDICT]: verdict }] = await findingsOf('owner');
  expect(verdict.blockers.map(({ name }) => name).sort()).toEqual([...'abcdeg']);
});

it('waits longer for changes that keep leaving the answer as it is, until one does not', async () => {
  const { put, findingsOf } = track([waiting('owner'), waiting('child', 'owner')]);
  await findingsOf('owner');
  const waitAfter = async (object) => {
    await vi.advanceTimersByTimeAsync(60_000);
    const start = Date.now();
    put(object);
    await vi.advanceTimersToNextTimerAsync();
    return Date.now() - start;
  };
  const waits = [];
  for (const name of [...Array(5).fill('child'), 'second', 'child'])
    waits.push(await waitAfter(waiting(name, 'owner')));
  expect(waits).toEqual([250, 250, 250, 250, 2000, 2000, 250]);
});

it.each([
  ['needed every kind', waiting('a'), 1],
  ['did not', thing('a', { deletionTimestamp: DELETED }), 0],
])(
  'a change of the skipped kinds reruns only an explanation that lacked some: one that %s',
  async (_name, object, reruns) => {
    const { findingsOf, tell } = track([object]);
    await findingsOf('a');
    tell({ type: 'skipped' });
    expect(vi.getTimerCount()).toBe(reruns);
  },
);

it('explains every one of many objects', async () => {
  const names = Array.from({ length: 1001 }, (_, n) => `o${n}`);
  const { findingsOf } = track(names.map((name) => waiting(name)));
  for (const name of ['o0', 'o499', 'o500', 'o1000']) expect(await findingsOf(name)).toHaveLength(1);
});

it.each([1, 2, 7])('finds a cycle of %i', async (length) => {
  const { findingsOf } = track(Array.from({ length }, (_, n) => waiting(`o${n}`, `o${(n + 1) % length}`)));
  const found = everyFinding(await findingsOf('o0'));
  expect(found.map(({ rule }) => rule)).toEqual([
    ...Array(length).fill('blocking-dependent'),
    'ownership-cycle',
  ]);
});

it('stays small where everything owns everything', async () => {
  const names = Array.from({ length: 30 }, (_, n) => `o${n}`);
  const { findingsOf } = track(names.map((name) => waiting(name, ...names)));
  expect(everyFinding(await findingsOf('o9')).length).toBeLessThanOrEqual(60);
});

const chainOf = (length, finalizers, kinds = 1) =>
  Array.from({ length }, (_, n) => {
    const { metadata } = waiting(`c${n}`, `c${n - 1}`);
    return { apiVersion: 'a.test/v1', kind: `Kind${n % kinds}`, metadata: { ...metadata, finalizers } };
  });
const outline = (findings) => everyFinding(findings).map(({ object, leftOut }) => [object.name, leftOut]);

it.each([
  ['the garbage collector', chainOf(100, ['foregroundDeletion'])],
  ['an operator', chainOf(100, ['a.test/x'])],
  ['operators of five kinds', chainOf(100, ['a.test/x'], 5)],
])('shows the start and the end of a long chain that is held by %s', async (_name, chain) => {
  const findings = await track(chain).findingsOf('c0');
  expect(outline(findings).filter(([, leftOut]) => leftOut)).toEqual([['c99', 97]]);
  expect(new Set(outline(findings).map(([name]) => name))).toEqual(new Set(['c0', 'c1', 'c99']));
});

it('shows all of a chain of ten', async () => {
  const chain = chainOf(10, ['foregroundDeletion']);
  expect(outline(await track(chain).findingsOf('c0'))).toEqual(
    chain.map(({ metadata }) => [metadata.name, undefined]),
  );
});

it.each([10, 20])(
  'does not multiply a chain of %i by the finalizers that wait at each link',
  async (length) => {
    const chain = chainOf(length, ['a.test/x', 'a.test/y', 'a.test/z'], length);
    const found = outline(await track(chain).findingsOf('c0'));
    expect(found.map(([name]) => name)).toContain(`c${length - 1}`);
    expect(found.length).toBeLessThan(1000);
  },
);

it('finds a cycle that is too long to show', async () => {
  const { findingsOf } = track(Array.from({ length: 100 }, (_, n) => waiting(`o${n}`, `o${(n + 1) % 100}`)));
  const found = everyFinding(await findingsOf('o0'));
  expect(found.map(({ rule }) => rule)).toEqual([
    'blocking-dependent',
    'blocking-dependent',
    'ownership-cycle',
  ]);
  expect(found[2].message).toContain('and 97 more wait for each other');
  expect(found[2].evidence).toHaveLength(10);
});

it('confirms a removal sent to /status that a recording saw', async () => {
  const seen = { rule: 'finalizer-sent-to-status', finalizer: 'a.test/x', evidence: [{ text: 'seen' }] };
  const { findingsOf } = track(
    [thing('a', { deletionTimestamp: DELETED, finalizers: ['a.test/x'] })],
    [seen],
  );
  expect(await findingsOf('a')).toMatchObject([{ ...seen, severity: 'cause', confidence: 'confirmed' }]);
});

it('gives a cause to an object that nothing holds', async () => {
  const { findingsOf } = track([thing('a', { deletionTimestamp: DELETED })]);
  expect(await findingsOf('a')).toMatchObject([{ rule: 'controller-silent', confidence: 'possible' }]);
});

it('draws alike dependents as one branch', async () => {
  const { findingsOf } = track([waiting('owner'), waiting('a', 'owner'), waiting('b', 'owner')]);
  const lines = findingLines(await findingsOf('owner'), refOf(thing('owner')));
  expect(lines.filter((line) => /[├└]/.test(line)).map((line) => line.split('  [')[0])).toEqual([
    '└─ Waiting on 2 dependents',
    '   └─ ConfigMap a/a (the same for ConfigMap a/b)',
    '      └─ Cannot tell why foregroundDeletion stays',
  ]);
});
