// The proxies, tunnels and load balancers that stand between people and their clusters.
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, test, type TestContext } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { discover, resolveType } from '../../src/kube/discovery.ts';
import { reflect } from '../../src/kube/reflector.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy, type FaultProxyOptions, type SeenRequest } from '../lab/fault-proxy.ts';
import { waitFor } from '../lab/processes.ts';
import { startWatching } from '../watch/watching.ts';
import { recorder } from './recorder.ts';

// The most that the flag allows. OpenShift sets 0.001.
const cluster = useCluster({ audit: false, apiServerFlags: ['--goaway-chance=0.02'] });
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const finalizers = ['example.com/hold'];
let types;
let scenes = 0;

beforeAll(async () => {
  await cluster.installCrd({ kind: 'Widget' });
  const client = connect({ kubeconfig: cluster.kubeconfig });
  await waitFor('Widgets in discovery', async () =>
    (types = (await discover(client)).types).some(({ kind }) => kind === 'Widget'),
  );
  await client.close();
});

async function scene(
  { expect, onTestFinished }: TestContext,
  options: FaultProxyOptions & { direct?: boolean } = {},
) {
  const namespace = `scene-${++scenes}`;
  await cluster.namespace(namespace);
  const widget = await cluster.create({ ...WIDGET, metadata: { name: 'one', namespace, finalizers } });
  const proxy = await startFaultProxy(cluster, options);
  const client = connect({ kubeconfig: options.direct ? cluster.kubeconfig : proxy.kubeconfig });
  const stop = new AbortController();
  onTestFinished(async () => {
    stop.abort();
    await client.close();
    await proxy.stop();
  });
  async function watch(kind = 'widgets') {
    const { seen, sink } = recorder();
    reflect(client, resolveType(types, kind), { namespace, metadataOnly: true, signal: stop.signal }, sink);
    await expect.poll(seen.state).toBe('live');
    return seen;
  }
  const touch = async (object = widget) =>
    (await cluster.patch(object, { metadata: { labels: { at: String(++scenes) } } })).metadata
      .resourceVersion;
  return { expect, namespace, widget, proxy, client, watch, touch };
}

test.concurrent(
  'after a GOAWAY, requests move to a new connection and a quiet watch stays open',
  async (context) => {
    const { expect, namespace, client, watch, touch } = await scene(context, { direct: true });
    const seen = await watch();
    // Of 600 watches, all but one in 100,000 runs get a GOAWAY on the connection of the first.
    const type = resolveType(types, 'widgets');
    for (let round = 0; round < 30; round++) {
      const stop = new AbortController();
      const options = { namespace, metadataOnly: true, resourceVersion: '0', signal: stop.signal };
      const review = { method: 'POST', path: '/api/v1/namespaces', query: { dryRun: 'All' } } as const;
      await Promise.all(
        Array.from({ length: 20 }, () => [
          client.watch(type, options),
          client.request({ ...review, body: { metadata: { name: 'new' } } }),
        ]).flat(),
      );
      stop.abort();
    }
    // A connection that has gone silent meanwhile shows when a quiet one would have been given up.
    const silent = await scene(context);
    const witness = await silent.watch();
    silent.proxy.silence();
    await expect.poll(witness.state).toBe('retrying');

    const version = await touch();
    await expect.poll(seen.versions).toEqual([version]);
    expect(seen.states).toEqual(['live']);
  },
);

test.concurrent.for([
  ['resets the stream', false, 'resetWatches'],
  ['drops the connection', false, 'cut'],
  ['drops an HTTP/1.1 connection', true, 'cut'],
])('a front that %s of an idle watch is no outage', async ([, http1, how], context) => {
  const { expect, proxy, watch, touch } = await scene(context, { http1 });
  const seen = await watch();
  const written: string[] = [];
  // The watch after a cut is a short one, which the server ends.
  const isIdle = ({ time, query }: SeenRequest) =>
    time < Date.now() - 3000 && Number(query.get('timeoutSeconds')) > 10;
  for (let round = 1; round <= 2; round++) {
    await expect.poll(() => proxy.seen('watch').some((seen) => seen.open && isIdle(seen))).toBe(true);
    proxy[how]();
    written.push(await touch());
    await expect.poll(seen.versions).toEqual(written);
  }
  expect(seen.states).toEqual(['live']);
  expect(seen.lists).toHaveLength(1);
});

test.concurrent('a front that takes four streams on a connection still gets every watch', async (context) => {
  const { expect, watch } = await scene(context, { maxStreams: 4 });
  for (const seen of await Promise.all(Array.from({ length: 60 }, () => watch())))
    expect(seen.states).toEqual(['live']);
});

test.concurrent('503 is retried only when it comes with Retry-After', async (context) => {
  const { expect, proxy, client } = await scene(context);
  proxy.fail('/version', { status: 503, retryAfter: 1 });
  expect((await client.request({ path: '/version' })).status).toBe(200);
  expect(proxy.requests[1].time - proxy.requests[0].time).toBeGreaterThanOrEqual(1000);
  proxy.fail('/version', { status: 503 });
  await expect(client.request({ path: '/version' })).rejects.toMatchObject({ status: 503 });
});

describe.concurrent('a slow link', () => {
  const TIMEOUT_MS = 2000;
  /** Sends an answer for twice as long as the timeout. */
  async function trickle(response) {
    response.writeHead(200, { 'content-type': 'text/plain' });
    for (let part = 0; part < 40; part++) await sleep(TIMEOUT_MS / 20, response.write('x'.repeat(8192)));
    response.end();
  }

  test('the deadline does not run while the answer arrives, but does once it has stopped', async (context) => {
    const { expect, proxy, client } = await scene(context);
    proxy.answer('/slow', trickle);
    proxy.answer('/stalled', (response) => response.write('{'));
    expect((await client.request({ path: '/slow', timeoutMs: TIMEOUT_MS })).bytes).toBe(40 * 8192);
    await expect(client.request({ path: '/stalled', timeoutMs: 200 })).rejects.toThrow(
      'did not answer in time',
    );
  });

  test('nor while an answer queues behind another', async (context) => {
    const { expect, proxy, client } = await scene(context);
    const sent = Promise.withResolvers();
    proxy.answer('/slow', (response) => sent.resolve(trickle(response)));
    proxy.answer('/behind', (response) => sent.promise.then(() => response.end('ok')));
    const answers = ['/slow', '/behind'].map((path) => client.request({ path, timeoutMs: TIMEOUT_MS }));
    expect((await Promise.all(answers))[1].body).toBe('ok');
  });

  test('scan reads for the causes while it is still listing, and only if something is terminating', async (context) => {
    const { expect, namespace, widget, proxy } = await scene(context);
    const rbacReads = () => proxy.seen('list', '/clusterrolebindings');
    expect((await linger(['scan', '-n', namespace], proxy)).code).toBe(0);
    expect(rbacReads()).toEqual([]);

    await cluster.delete(widget);
    const held = Promise.withResolvers();
    proxy.answer('/podtemplates', (response) => held.resolve(response));
    const scan = linger(['scan', '-n', namespace, '-o', 'json'], proxy);
    const response = await held.promise;
    await expect.poll(rbacReads).toHaveLength(1);
    response.end('{"items":[]}');
    const { skipped, terminating } = (await scan).json;
    expect([skipped.filter(({ failed }) => failed), terminating.length, rbacReads().length]).toEqual([
      [],
      1,
      1,
    ]);
  });

  test('a tunnel on loopback is asked for gzip', async (context) => {
    const { expect, proxy, client } = await scene(context, { roundTripMs: 50 });
    await discover(client);
    await client.request({ path: '/version' });
    expect(proxy.requests.at(-1).headers['accept-encoding']).toBe('gzip');
  });
});

describe.concurrent('a front that refuses metadata-only reads', () => {
  const wantsMetadata = ({ headers }: SeenRequest) =>
    Boolean(headers.accept?.includes('PartialObjectMetadata'));
  /** Teleport filters the lists and watches of a limited role. A watch that it cannot filter just ends. */
  function refuseMetadata(proxy, status = 400) {
    proxy.answer(
      (seen) => wantsMetadata(seen) && seen.kind === 'watch',
      (response) => response.end(),
    );
    const message = 'unexpected type received; got *v1.PartialObjectMetadataList';
    proxy.fail(wantsMetadata, { status, times: Infinity, body: { message } });
  }
  const value = Buffer.from('hunter2-hunter2').toString('base64');
  const secretIn = (namespace: string) =>
    cluster.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's', namespace, finalizers },
      data: { value },
    });

  test.for([400, 406, 500])('with %i hides nothing from scan or why', async (status, context) => {
    const { expect, namespace, widget, proxy } = await scene(context);
    await cluster.delete(widget);
    await cluster.delete(await secretIn(namespace));
    refuseMetadata(proxy, status);
    const run = (...args) => linger([...args, '-n', namespace, '--stuck-after', '0', '-o', 'json'], proxy);
    const { json, code } = await run('scan');
    expect(json.terminating.map(({ kind }) => kind).sort()).toEqual(['Secret', 'Widget']);
    expect(json.skipped.map(({ what }) => what)).toEqual(['Admission webhooks, policies and schemas']);
    expect(code).toBe(1);
    expect((await run('why', 'secret/s')).code).toBe(1);
    for (const { path, headers } of proxy.requests)
      if (path.includes('/secrets'))
        expect(headers.accept).toMatch(/^[^,]*as=(PartialObjectMetadata|Table)[^,]*$/);
  });

  test('is watched all the same, and no Secret is read in full', async (context) => {
    const { expect, namespace, proxy, touch } = await scene(context);
    const secret = await secretIn(namespace);
    const map = await cluster.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'c', namespace },
    });
    refuseMetadata(proxy);
    const source = await startWatching(proxy.kubeconfig, { namespace });
    context.onTestFinished(() => source.close());
    for (const object of [secret, map]) {
      const version = await touch(object);
      await expect.poll(() => source.index.get(object.metadata.uid)?.resourceVersion).toBe(version);
    }
    expect(source.status.skipped).toEqual([]);
    expect(proxy.seen('watch', '/secrets').at(-1).headers.accept).toMatch(/^[^,]*as=Table[^,]*$/);
    expect(source.history.latest(secret.metadata.uid).object).toEqual({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: expect.objectContaining({ name: 's' }),
    });
  });

  test('for one kind only does not change how the others are read', async (context) => {
    const { expect, proxy, watch } = await scene(context);
    proxy.fail((seen) => wantsMetadata(seen) && seen.path.endsWith('/widgets'), {
      status: 406,
      times: Infinity,
    });
    await watch('widgets');
    await watch('configmaps');
    expect(proxy.seen('watch').map(wantsMetadata)).toEqual([false, true]);
  });
});
