import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EnvtestSource } from '../../../src/capture/envtest/source.ts';
import { unfinishedDeletions } from '../../../src/explain/unfinished-deletions.ts';
import { refOf } from '../../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../../src/model/settings.ts';
import { skippableClock } from '../../lab/clock.ts';
import type { Json } from '../../lab/http.ts';
import { scratchFolder } from '../../lab/processes.ts';
import { event, status, widget } from '../../store/audit/log.ts';

const POLL = { timeout: 30_000 };
const HOUR_MS = 3_600_000;
const LOADED = Date.now();
const ago = (seconds: number, now = LOADED): string => new Date(now - seconds * 1000).toISOString();

function idleProcess() {
  const child = spawn('cat');
  onTestFinished(() => void child.kill());
  return { pid: child.pid ?? 0, stop: () => (child.kill(), once(child, 'exit')) };
}

function start(events: Json[], settings = {}) {
  const path = join(scratchFolder('audit'), 'audit.log');
  const log = (...more: Json[]): void =>
    appendFileSync(path, more.map((each) => `${JSON.stringify(each)}\n`).join(''));
  log(...events);
  const [server, suite, clock] = [idleProcess(), idleProcess(), skippableClock()];
  const source = new EnvtestSource(
    { name: 'envtest', pid: server.pid, parentPid: suite.pid, log: { path, offset: 0, isPrivate: true } },
    { command: 'go test' },
    { id: '0', settings: { ...DEFAULT_SETTINGS, ...settings }, emit() {}, clock },
  );
  onTestFinished(() => source.close());
  async function finish() {
    await source.finishRecording();
    const { terminating } = await unfinishedDeletions(source, () => true);
    return {
      stuck: terminating.filter(({ stuck }) => stuck).map(({ object }) => object.name),
      warnings: source.warnings().map(({ rule }) => rule),
    };
  }
  return { source, server, suite, clock, path, log, finish };
}

const held = (since = ago(600), finalizers = ['example.com/cleanup']): Json =>
  event('delete', widget(1, { finalizers, deletionTimestamp: since }));
const ownedBy = (uid: string) => ({ ownerReferences: [{ apiVersion: 'v1', kind: 'Owner', name: 'a', uid }] });

/** A write to an object whose name and UID are its kind. */
function other(verb: string, type: string, metadata: Json = {}, rest: Json = {}): Json {
  const [kind, apiGroup = ''] = type.split('.');
  const namespace = kind === 'Namespace' ? undefined : 'shop';
  const body = {
    ...widget(2, { name: kind, uid: kind, namespace, ...metadata }, rest),
    apiVersion: apiGroup ? `${apiGroup}/v1` : 'v1',
    kind,
  };
  return event(verb, body, { ref: { resource: `${kind.toLowerCase()}s`, apiGroup } });
}
const claim = (since: string, metadata: Json = {}): Json =>
  other('delete', 'PersistentVolumeClaim', {
    finalizers: ['kubernetes.io/pvc-protection'],
    deletionTimestamp: since,
    ...metadata,
  });
const namespace = (name: string): Json =>
  other(
    'delete',
    'Namespace',
    { name, deletionTimestamp: ago(598) },
    { spec: { finalizers: ['kubernetes'] } },
  );
const child = other('create', 'ConfigMap', ownedBy('uid-a'));

test.for([
  ['nothing', [], ['a']],
  ['a dependent that the operator never deleted', [child], ['a']],
  ['its own Namespace', [namespace('shop')], ['a']],
  ['the claim of a later test', [claim(ago(300))], ['a']],
  ['the claim of another owner', [claim(ago(598), ownedBy('other'))], ['a']],
  ['its claim', [claim(ago(300), ownedBy('uid-a'))], []],
  ['a claim that was deleted with it', [claim(ago(598))], []],
  ['another Namespace that was deleted with it', [namespace('tenant')], []],
  [
    'its Pod',
    [
      other('delete', 'Pod', {
        ...ownedBy('uid-a'),
        deletionTimestamp: ago(500),
        deletionGracePeriodSeconds: 30,
      }),
    ],
    [],
  ],
  ['a cleanup Job', [other('create', 'Job.batch', { ...ownedBy('uid-a'), creationTimestamp: ago(590) })], []],
  [
    'the child of a deleted child',
    [
      child,
      other('create', 'Service', ownedBy('ConfigMap')),
      other('delete', 'ConfigMap', { resourceVersion: '3' }),
    ],
    [],
  ],
] as const)('an overdue deletion, and %s', async ([, events, stuck]) => {
  expect((await start([held(), ...events]).finish()).stuck).toEqual(stuck);
});

/** The deletion has the resourceVersion 5, and all of it happens in one second. */
const at = (version: number, metadata: Json): Json => ({
  ...metadata,
  creationTimestamp: ago(600),
  resourceVersion: String(version),
});
const pod = (created: number): Json[] => [other('create', 'Pod', at(created, ownedBy('uid-a')))];
const tenant = (created: number, deleted: number): Json[] => [
  other('create', 'Namespace', at(created, {})),
  other('delete', 'Namespace', at(deleted, { deletionTimestamp: ago(600) }), {
    spec: { finalizers: ['kubernetes'] },
  }),
];

test.for([
  ['a Pod from before it', pod(4), ['a']],
  ['a cleanup Pod', pod(6), []],
  ['the Namespace of the last test', tenant(3, 4), ['a']],
  ['the Namespace of the next test', tenant(6, 7), ['a']],
  ['a Namespace that its cleanup may have deleted', tenant(4, 6), []],
] as const)('a deletion, and in the same second %s', async ([, events, stuck]) => {
  const deletion = event(
    'delete',
    widget(5, { finalizers: ['example.com/cleanup'], deletionTimestamp: ago(600) }),
  );
  expect((await start([deletion, ...events]).finish()).stuck).toEqual(stuck);
});

test('a foreground deletion is stuck only without dependents', async () => {
  const owner = held(ago(600), ['example.com/cleanup', 'foregroundDeletion']);
  expect((await start([owner, child]).finish()).stuck).toEqual([]);
  expect((await start([owner]).finish()).stuck).toEqual(['a']);
});

const refusals = Array.from({ length: 10 }, () =>
  event('update', status(422, 'Invalid'), {
    ref: { resource: 'configmaps', apiGroup: '', name: 'ConfigMap' },
  }),
);
const lagging = (type: string): Json =>
  other('update', type, { generation: 3 }, { status: { observedGeneration: 1 } });

test.for([
  ['refusals for a child', [event('create', widget(1)), child, ...refusals], ['writes-refused']],
  ['refusals for a leftover child', [child, event('delete', widget(3)), ...refusals], []],
  ['refusals in a namespace that stays terminating', [child, namespace('shop'), ...refusals], []],
  ['a custom status that is behind', [lagging('Gadget.example')], ['stale-generation']],
  ['a built-in status that is behind', [lagging('Deployment.apps')], []],
] as const)('the warnings about %s', async ([, events, warnings]) => {
  expect((await start([...events]).finish()).warnings).toEqual(warnings);
});

test.for([
  ['server', []],
  ['suite', []],
  ['nothing', ['a']],
] as const)('an hour passes after %s has stopped', async ([what, stuck]) => {
  const run = start([held(ago(1, Date.now()))]);
  await expect.poll(() => run.source.index.size, POLL).toBe(1);
  if (what !== 'nothing') await run[what].stop();
  run.clock.skip(HOUR_MS);
  await expect.poll(() => run.source.status.state, POLL).toBe(what === 'server' ? 'recorded' : 'live');
  expect((await run.finish()).stuck).toEqual(stuck);
  const line = { type: 'note', kind: 'log', key: 'late', text: 'late', writer: {}, alarming: false } as const;
  run.source.record({ ...line, object: refOf(widget(1)), time: run.clock.now() + 1 });
  expect([...run.source.history.allRows(undefined)].at(-1)).toMatchObject({
    type: 'log',
    time: run.source.now(),
  });
  expect(existsSync(run.path)).toBe(false);
});

test('writes that were logged out of order are put in order', async () => {
  const write = (version: number): Json => event('update', widget(version), { stageTimestamp: ago(-3600) });
  const { source, log, finish } = start([child, write(2)]);
  await expect.poll(() => source.index.size, POLL).toBe(1);
  log(write(1));
  await finish();
  expect(source.history.first('uid-a')?.object.metadata.resourceVersion).toBe('1');
  expect(source.status.skipped).toEqual([]);
});

test('an excluded kind is left out, and listed', async () => {
  const { source, finish } = start([child, held()], { excludedKinds: ['Widget'] });
  await finish();
  expect(source.index.kinds()).toEqual([['ConfigMap', 1]]);
  expect(source.status.skipped).toMatchObject([{ what: 'widgets.example.com' }]);
});

test('a log that shrinks is a failed read, and what was read stays', async () => {
  const { source, path, finish } = start([held()]);
  await expect.poll(() => source.index.size, POLL).toBe(1);
  truncateSync(path);
  expect((await finish()).stuck).toEqual(['a']);
  expect(source.status.skipped).toMatchObject([{ what: 'The rest of the audit log', failed: true }]);
});
