import { beforeAll, describe, test, type TestContext } from 'vitest';
import { systemClock, type Clock } from '../../src/async/clock.ts';
import { connect } from '../../src/kube/client.ts';
import { discover, typeOf } from '../../src/kube/discovery.ts';
import { reflect } from '../../src/kube/reflector.ts';
import { crd, useCluster } from '../lab/cluster.ts';
import { startFaultProxy, type FaultProxyOptions, type SeenRequest } from '../lab/fault-proxy.ts';
import { recorder } from './recorder.ts';

const cluster = useCluster({ audit: false });
const isWatch = ({ kind }: SeenRequest) => kind === 'watch';
let scenes = 0;

beforeAll(() => cluster.installCrd({ kind: 'Widget' }));

/** One watched object in a namespace of its own, and the writer's list of its resourceVersions. */
async function scene(
  { expect, onTestFinished }: TestContext,
  options: FaultProxyOptions & { direct?: boolean; kind?: string; clock?: Clock } = {},
) {
  const kind = options.kind
    ? await cluster.installCrd({ kind: options.kind })
    : { apiVersion: 'example.com/v1', kind: 'Widget' };
  // The reflector's waits are noted, and take a tenth of the time.
  const waits: number[] = [];
  const clock: Clock = options.clock ?? {
    ...systemClock,
    sleep: (milliseconds, signal) => (waits.push(milliseconds), systemClock.sleep(milliseconds / 10, signal)),
  };
  const namespace = `scene-${++scenes}`;
  await cluster.namespace(namespace);
  const target = { ...kind, metadata: { name: 'one', namespace } };
  await cluster.create(target);
  const proxy = await startFaultProxy(cluster, options);
  const client = connect({ kubeconfig: options.direct ? cluster.kubeconfig : proxy.kubeconfig });
  const stop = new AbortController();
  onTestFinished(async () => {
    stop.abort();
    await client.close();
    await proxy.stop();
  });
  await expect.poll(async () => typeOf((await discover(client)).types, kind)).toBeDefined();
  const type = typeOf((await discover(client)).types, kind)!;
  const watch = (metadataOnly = false) => {
    const { seen, sink } = recorder();
    return {
      seen,
      reflector: reflect(client, type, { namespace, metadataOnly, signal: stop.signal, clock }, sink),
    };
  };
  const { seen, reflector } = watch();
  await expect.poll(seen.state).toMatch(/live|stopped/);
  const written: string[] = [];
  let counter = 0;
  async function write(times = 1) {
    for (let i = 0; i < times; i++) {
      const { metadata } = await cluster.patch(target, { spec: { text: `żółć 🙂 ${counter++}` } });
      written.push(metadata.resourceVersion);
    }
  }
  /** Each write came as an event, once and in order, with no second list. */
  async function expectAll() {
    await expect.poll(seen.versions).toEqual(written);
    expect(seen.lists).toHaveLength(1);
    expect(seen.state()).toBe('live');
  }
  /** A gap began before `lost` was written, and its list has that write. */
  async function expectGap(lostAfter: number) {
    await expect.poll(() => seen.lists.length > 1 && seen.lists.at(-1)!.complete).toBe(true);
    await expect.poll(seen.state).toBe('live');
    expect(seen.lists.at(-1)!.gap!.since).toBeLessThanOrEqual(lostAfter);
    expect(seen.lists.at(-1)!.items.map(({ metadata }) => metadata.resourceVersion)).toEqual([
      written.at(-1),
    ]);
  }
  return {
    expect,
    waits,
    client,
    type,
    proxy,
    target,
    seen,
    reflector,
    written,
    watch,
    write,
    expectAll,
    expectGap,
  };
}

describe.concurrent.each([
  ['HTTP/2', false],
  ['HTTP/1.1', true],
])('over %s', (_name, http1) => {
  test('a cut in the middle of an event loses and doubles nothing', async (context) => {
    const { proxy, write, expectAll } = await scene(context, { http1 });
    for (let round = 0; round < 3; round++) {
      const cut = proxy.cutMidEvent();
      await write(10);
      await cut;
      await expectAll();
    }
  });

  test('a silent connection is given up, and what it hid arrives late', async (context) => {
    const { expect, proxy, seen, write, expectAll } = await scene(context, { http1 });
    proxy.silence();
    proxy.restore();
    await write(3);
    await expectAll();
    await write();
    await expectAll();
    expect(seen.events.map(({ late }) => late)).toEqual([true, true, true, false]);
  });
});

test.concurrent.for([
  ['a status', false],
  ['an ERROR event', true],
])('410 as %s gives a gap and a new list', async ([, asEvent], context) => {
  const { expect, proxy, seen, written, write, expectGap } = await scene(context);
  proxy.down();
  await expect.poll(seen.state).toBe('retrying');
  const lostAfter = Date.now();
  await write(3);
  proxy.restore();
  proxy.fail(isWatch, { status: 410, asEvent });
  await expectGap(lostAfter);
  await write(2);
  await expect.poll(seen.versions).toEqual(written.slice(3));
});

test.concurrent('429 is waited out, and 5xx is retried, with no new list', async (context) => {
  const { expect, waits, proxy, seen, write, expectAll } = await scene(context);
  proxy.fail(isWatch, { status: 429, retryAfter: 3 });
  proxy.fail(isWatch, { status: 503 });
  proxy.fail(isWatch, { status: 500, asEvent: true });
  proxy.endWatches();
  await write(5);
  await expectAll();
  expect(waits.at(-3)).toBeGreaterThanOrEqual(3000);
  expect(seen.errors.slice(-3).map(({ message }) => /\d{3}/.exec(message)![0])).toEqual([
    '429',
    '503',
    '500',
  ]);
});

test.concurrent(
  'a switch between metadata and full objects in a stream of writes loses and doubles nothing',
  async (context) => {
    const { expect, seen, reflector, write, expectAll } = await scene(context);
    for (const metadataOnly of [true, false, true, false]) {
      const writing = write(10);
      await new Promise(setImmediate);
      reflector.setMetadataOnly(metadataOnly);
      await writing;
      await expectAll();
      expect(seen.events.at(-1)).toMatchObject({ metadataOnly, late: false, object: { kind: 'Widget' } });
    }
    for (const { object, metadataOnly } of seen.events) expect('spec' in object).toBe(!metadataOnly);
  },
);

test.concurrent(
  'a reader that falls behind has little waiting in memory, and loses nothing',
  async (context) => {
    const { expect, client, type, target, seen } = await scene(context, { direct: true });
    const { namespace, resourceVersion: start } = (await cluster.get(target)).metadata;
    const signal = AbortSignal.timeout(100_000);
    const read: string[] = [];
    const open = () =>
      client.watch(type, { namespace, metadataOnly: false, resourceVersion: read.at(-1) ?? start, signal });
    let batches = await open();
    const written: string[] = [];
    for (let i = 0; i < 30; i++) {
      const { metadata } = await cluster.patch(target, { spec: { text: `${i}`.padEnd(200_000) } });
      written.push(metadata.resourceVersion);
    }
    // The server ends a watch that is too far behind.
    for (; read.length < written.length; batches = await open()) {
      for await (const [...batch] of batches) {
        // No more than HTTP/2's window, which is smaller than one of these objects.
        expect(batch.length).toBeLessThanOrEqual(2);
        if (read.push(...batch.map(({ object }) => object.metadata.resourceVersion)) >= written.length) break;
      }
    }
    expect(read).toEqual(written);
    await expect.poll(seen.versions).toEqual(written);
  },
);

test.concurrent('403 stops after one request', async (context) => {
  const { expect, proxy, seen } = await scene(context, { token: cluster.limitedToken });
  expect(seen.states).toEqual(['stopped']);
  expect(seen.errors[0].problem).toBe('forbidden');
  expect(proxy.seen('list')).toHaveLength(1);
});

test.concurrent('a deleted CRD ends in stopped, after the deletion of its objects', async (context) => {
  const { expect, seen } = await scene(context, { kind: 'Doomed', direct: true });
  await cluster.delete(crd({ kind: 'Doomed' }));
  await expect.poll(seen.state).toBe('stopped');
  expect(seen.events.map(({ type }) => type)).toEqual(['DELETED']);
  expect(seen.errors.at(-1)!.problem).toBe('not-found');
});

test.concurrent.for(['updated', 'deleted and created again'])(
  'a CRD that is %s goes on being watched',
  async (how, context) => {
    const kind = how === 'updated' ? 'Changed' : 'Reborn';
    const { expect, proxy, seen, target, written, write } = await scene(context, { kind });
    const watches = proxy.seen('watch').length;
    if (how === 'updated') await cluster.installCrd({ kind, statusSubresource: false });
    else {
      // The proxy keeps the moment without the CRD from being seen.
      proxy.down();
      await cluster.delete(crd({ kind }));
      await expect.poll(() => cluster.find(crd({ kind }))).toBeUndefined();
      await cluster.installCrd({ kind });
      await expect.poll(() => cluster.create(target)).toBeDefined();
      proxy.restore();
    }
    await write();
    const known = () => [
      ...seen.versions(),
      ...seen.lists.flatMap(({ gap, items }) =>
        (gap ? items : []).map((item) => item.metadata.resourceVersion),
      ),
    ];
    await expect.poll(known).toContain(written[0]);
    await expect.poll(() => proxy.seen('watch').length).toBeGreaterThan(watches);
    await write();
    await expect.poll(known).toContain(written[1]);
  },
);

// This one keeps the processor busy, so it does not run beside the others.
test('250 watches share three connections, and a dead server is not dialled by each', async (context) => {
  const { expect, proxy, watch, write, written } = await scene(context);
  const all = Array.from({ length: 249 }, () => watch(true).seen);
  const states = () => new Set(all.map((seen) => seen.state()));
  await expect.poll(states).toEqual(new Set(['live']));
  // The lists have one of their own.
  expect(proxy.connections).toBe(3 + 1);

  const started = Date.now();
  proxy.down();
  await expect.poll(() => all.every(({ errors }) => errors.length >= 3)).toBe(true);
  // At most one dial a second. A slow machine only allows more.
  expect(proxy.connections - 4).toBeLessThanOrEqual((Date.now() - started) / 1000 + 1);
  await write();
  proxy.restore();
  await expect.poll(() => new Set(all.map((seen) => seen.versions().join()))).toEqual(new Set(written));
  expect(all.every(({ lists }) => lists.length === 1)).toBe(true);
});

test('after a restart of the API server, each write is an event or inside a gap', async (context) => {
  // A starting server refuses requests for a while, which only the real waits outlast.
  const { expect, seen, written, write, expectAll } = await scene(context, {
    direct: true,
    clock: systemClock,
  });
  await write(3);
  await expectAll();
  // The new server's cache starts after this write, so the watch cannot resume from its own last revision.
  await cluster.namespace('later');
  await cluster.stopApiServer();
  const stoppedAt = Date.now();
  await expect.poll(seen.state).toBe('retrying');
  await cluster.startApiServer();
  await write(3);
  await expect.poll(() => seen.lists.length > 1 && seen.lists.at(-1)!.complete).toBe(true);
  await write();
  const { gap, items } = seen.lists.at(-1)!;
  const resumed = written.indexOf(items[0].metadata.resourceVersion) + 1;
  await expect.poll(seen.versions).toEqual([...written.slice(0, 3), ...written.slice(resumed)]);
  expect(seen.errors[0].problem).toBe('unreachable');
  expect(gap!.since).toBeLessThanOrEqual(stoppedAt);
});
