// Which writes get an injected fault.
import { beforeAll, expect, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { OPERATOR, startPuppet } from './puppet.ts';

const cluster = useCluster({ audit: false });
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const FINALIZER = 'example.com/cleanup';
const STATUS = { ...OPERATOR, subresource: 'status' };

beforeAll(() => cluster.installCrd({ kind: 'Widget' }));

/** Sends a write until it is answered with a success, and returns what each attempt got. */
async function attempts(write) {
  const outcomes = [];
  while (outcomes.at(-1) !== 'ok' && outcomes.length < 5)
    outcomes.push(
      await write().then(
        () => 'ok',
        (error) => error.status ?? error.code,
      ),
    );
  return outcomes;
}

const STYLES = {
  update: async (api, object, finalizers) => {
    const now = await api.get(object);
    return api.put({ ...now, metadata: { ...now.metadata, finalizers } }, OPERATOR);
  },
  'merge patch': (api, object, finalizers) => api.patch(object, { metadata: { finalizers } }, OPERATOR),
  'JSON Patch': (api, object, value) =>
    api.patch(object, [{ op: 'add', path: '/metadata/finalizers', value }], OPERATOR),
  apply: (api, { metadata: { name } }, finalizers) =>
    api.apply({ ...WIDGET, metadata: { name, ...(finalizers.length > 0 && { finalizers }) } }, OPERATOR),
};

test('a conflict meets the first addition, removal and status write of each object, in any style', async () => {
  const run = await startPuppet(cluster, ['--fault', 'conflict']);
  const names = [];
  for (const [style, write] of Object.entries(STYLES)) {
    const object = await cluster.create({ ...WIDGET, metadata: { generateName: 'w-' } });
    names.push(object.metadata.name);
    const status = (phase) => attempts(() => run.api.patch(object, { status: { phase } }, STATUS));
    const finalizers = (list) => attempts(() => write(run.api, object, list));
    expect(await attempts(() => run.api.patch(object, { spec: { size: 1 } }, OPERATOR)), style).toEqual([
      'ok',
    ]);
    expect(await finalizers([FINALIZER]), style).toEqual([409, 'ok']);
    expect([await status('a'), await status('b')], style).toEqual([[409, 'ok'], ['ok']]);
    expect(await finalizers([FINALIZER, 'example.com/second']), style).toEqual(['ok']);
    await cluster.delete(object);
    expect(await finalizers([]), style).toEqual([409, 'ok']);
  }
  const { code, stderr, rows } = await run.end();
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/No warning in 24 writes .*, with 12 injected faults\./),
  ]);
  expect(
    rows(names[0])
      .filter(({ type }) => type === 'fault')
      .map(({ text }) => text),
  ).toEqual([
    `injected fault: 409 Conflict for the write that adds finalizer ${FINALIZER}`,
    'injected fault: 409 Conflict for the write to /status',
    `injected fault: 409 Conflict for the write that removes finalizers ${FINALIZER}, example.com/second`,
  ]);
  expect(names.flatMap(rows).filter(({ alarming }) => alarming)).toEqual([]);
});

test('a write whose reply is lost is stored, after the conflict if both are asked for', async () => {
  const run = await startPuppet(cluster, ['--fault', 'lost-reply', '--fault', 'conflict']);
  const object = await cluster.create({ ...WIDGET, metadata: { name: 'lost' } });
  const write = () => run.api.patch(object, { metadata: { finalizers: [FINALIZER] } }, OPERATOR);
  expect(await attempts(write)).toEqual([409, 'ECONNRESET', 'ok']);
  const { rows } = await run.end();
  expect(rows('lost').slice(1)).toMatchObject([
    { type: 'fault', detail: { fault: 'conflict', change: 'finalizer-added' } },
    { type: 'changed', detail: { sent: { metadata: { finalizers: [FINALIZER] } } } },
    { type: 'fault', detail: { fault: 'lost-reply', finalizers: [FINALIZER] } },
    { type: 'request', detail: { unchanged: true } },
  ]);
});

test('kubectl, a dry run and a write that fails by itself get no fault, and use none up', async () => {
  const run = await startPuppet(cluster, ['--fault', 'conflict']);
  const stale = await cluster.create({ ...WIDGET, metadata: { name: 'spared' } });
  const patch = JSON.stringify({ metadata: { finalizers: ['example.com/by-hand'] } });
  expect((await run.api.kubectl(['patch', 'widget/spared', '--type=merge', '-p', patch])).code).toBe(0);
  const status = { status: { phase: 'Ready' } };
  await run.api.patch(stale, status, { ...STATUS, query: { dryRun: 'All' } });
  await expect(run.api.put({ ...stale, ...status }, STATUS)).rejects.toThrow(/409 .*try again$/);
  await expect(run.api.patch(stale, status, STATUS)).rejects.toThrow('injected by linger run');
});
