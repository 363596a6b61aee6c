// The tracker and the rules over objects that are given, as a file gives them.
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { findingLines } from '../../src/cli/findings-text.ts';
import { CauseTracker } from '../../src/explain/tracker.ts';
import { everyFinding } from '../../src/model/causes.ts';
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

it('stays small where everything owns everything, or a chain is very long, and says so', async () => {
  const names = Array.from({ length: 30 }, (_, n) => `o${n}`);
  const chain = Array.from({ length: 100 }, (_, n) => waiting(`c${n}`, `c${n - 1}`));
  const { findingsOf } = track([...names.map((name) => waiting(name, ...names)), ...chain]);
  expect(everyFinding(await findingsOf('o9')).length).toBeLessThanOrEqual(60);
  const long = everyFinding(await findingsOf('c0'));
  expect(long).toHaveLength(60);
  expect(long.at(-1).evidence.at(-1).text).toContain('stopped following the chain');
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
    '      └─ The control plane has not removed foregroundDeletion',
  ]);
});
