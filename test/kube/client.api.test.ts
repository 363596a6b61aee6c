import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { canI } from '../../src/kube/access.ts';
import { resourcePath } from '../../src/kube/api.ts';
import { connect } from '../../src/kube/client.ts';
import { discover, resolveType, typeOf } from '../../src/kube/discovery.ts';
import { readSchemas } from '../../src/kube/openapi.ts';
import { exactDigits } from '../../src/model/json.ts';
import { resourceName } from '../../src/model/objects.ts';
import { crd, useCluster } from '../lab/cluster.ts';
import { startFaultProxy, type FaultProxyOptions } from '../lab/fault-proxy.ts';
import { waitFor } from '../lab/processes.ts';

const cluster = useCluster({ audit: false });
const spec = {
  type: 'object',
  properties: { preload: { type: 'boolean', default: true }, big: { type: 'integer' } },
};
const names = Array.from({ length: 7 }, (_, i) => `w${i}`);
let types;
const typeNamed = (text: string) => resolveType(types, text);

async function open(options?: FaultProxyOptions) {
  const proxy = await startFaultProxy(cluster, options);
  const client = connect({ kubeconfig: proxy.kubeconfig });
  onTestFinished(() => client.close().then(proxy.stop));
  return { proxy, client };
}

const listAll = async (client, type, options?) =>
  (await Array.fromAsync(client.list(type, options))).flatMap(({ items }) => items);

beforeAll(async () => {
  const widget = await cluster.installCrd({ kind: 'Widget', shortNames: ['wd'], spec });
  for (const name of names) await cluster.create({ ...widget, metadata: { name }, spec: {} });
  await cluster.installCrd({ kind: 'Old', version: 'v1alpha1', statusSubresource: false });
  await cluster.installCrd({ kind: 'Service', group: 'serving.example.com', shortNames: ['ksvc'] });
  const client = connect({ kubeconfig: cluster.kubeconfig });
  await waitFor(
    'the CRDs in discovery',
    async () =>
      (types = (await discover(client)).types).filter(({ group }) => group.endsWith('example.com')).length ===
      3,
  );
  await client.close();
});

describe.each([
  ['HTTP/2', false],
  ['HTTP/1.1', true],
])('over %s', (_name, http1) => {
  test('nothing is contacted until asked, then one connection serves all', async () => {
    const { proxy, client } = await open({ http1 });
    expect(proxy.connections).toBe(0);
    for (const name of names) await client.get(typeNamed('wd'), 'default', name);
    expect(proxy.connections).toBe(1);
    expect(proxy.requests[0].headers['user-agent']).toMatch(/^linger\/\d+\.\d+\.\d+$/);
  });

  test('a deadline, a cancellation and a close each end a hanging request', async () => {
    const { proxy, client } = await open({ http1 });
    proxy.hang('/version');
    const path = '/version';
    await expect(client.request({ path, timeoutMs: 200 })).rejects.toThrow('did not answer in time');
    await expect(client.request({ path, signal: AbortSignal.timeout(200) })).rejects.toMatchObject({
      problem: 'cancelled',
    });
    const last = client.request({ path });
    await client.close();
    await expect(last).rejects.toMatchObject({ problem: 'cancelled' });
    await expect.poll(() => proxy.requests.filter(({ open }) => open)).toEqual([]);
  });

  test('a write whose connection is lost is not sent again; a read is', async () => {
    const { proxy, client } = await open({ http1 });
    const lift = proxy.hang('/version');
    const write = client.request({ method: 'POST', path: '/version', body: {} }).catch((error) => error);
    const read = client.request({ path: '/version' });
    await expect.poll(() => proxy.requests).toHaveLength(2);
    lift();
    proxy.cut();
    expect(await write).toMatchObject({ problem: 'unreachable' });
    expect((await read).status).toBe(200);
    expect(proxy.requests.map(({ method }) => method).sort()).toEqual(['GET', 'GET', 'POST']);
  });
});

describe('reading', () => {
  test('items carry their real kind at both depths', async () => {
    const { client } = await open();
    const [namespace] = await listAll(client, typeNamed('ns'));
    expect(namespace).toMatchObject({ apiVersion: 'v1', kind: 'Namespace', status: { phase: 'Active' } });
    const [listed] = await listAll(client, typeNamed('wd'), { metadataOnly: true });
    expect(listed).toEqual({
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: expect.objectContaining({ name: 'w0' }),
    });
    expect(await client.get(typeNamed('wd'), 'default', 'w0', { metadataOnly: true })).toEqual(listed);
  });

  test('an int64 keeps its digits, and warnings come back', async () => {
    const { client } = await open();
    const { body, warnings } = await client.request({
      method: 'PATCH',
      path: resourcePath(typeNamed('wd'), 'default', 'w0'),
      query: { dryRun: 'All' },
      contentType: 'application/merge-patch+json',
      body: { spec: { big: JSON.rawJSON('9007199254740993'), a: 1, b: 1 } },
    });
    expect(exactDigits(body.spec.big)).toBe('9007199254740993');
    expect(warnings).toEqual(['unknown field "spec.a"', 'unknown field "spec.b"']);
  });

  test('only an absent object is undefined', async () => {
    const { client } = await open();
    expect(await client.get(typeNamed('wd'), 'default', 'none')).toBeUndefined();
    expect(await client.get(typeNamed('ns'), '', 'none')).toBeUndefined();
    for (const change of [{ plural: 'nones' }, { version: 'v9' }, { group: 'apps' }]) {
      await expect(client.get({ ...typeNamed('wd'), ...change }, 'default', 'w0')).rejects.toMatchObject({
        status: 404,
      });
    }
    for (const name of ['', '..', 'w0/status']) {
      await expect(client.get(typeNamed('wd'), 'default', name)).rejects.toMatchObject({
        problem: 'bad-input',
      });
    }
  });

  test('a page is fetched only when the last was taken', async () => {
    const { proxy, client } = await open();
    let pages = 0;
    for await (const { items } of client.list(typeNamed('wd'), { pageSize: 3 })) {
      await client.request({ path: '/version' });
      expect(proxy.seen('list')).toHaveLength(++pages);
      expect(items).toHaveLength(pages < 3 ? 3 : 1);
    }
    expect(pages).toBe(3);
  });

  test.each(['offers a new token', 'offers none'])(
    'an expired list whose server %s gives each item once',
    async (how) => {
      const { proxy, client } = await open();
      const { body: first } = await cluster.request('GET', `${resourcePath(typeNamed('wd'))}?limit=3`);
      // The server's own offer is the same token with the revision -1.
      const token = Buffer.from(
        JSON.stringify({
          ...JSON.parse(Buffer.from(first.metadata.continue, 'base64url').toString()),
          rv: -1,
        }),
      ).toString('base64url');

      const body = { metadata: how === 'offers none' ? {} : { continue: token } };
      proxy.fail(({ query }) => query.has('continue'), { status: 410, body });
      const items = await listAll(client, typeNamed('wd'), { pageSize: 3 });
      expect(items.map(({ metadata }) => metadata.name)).toEqual(names);
      expect(proxy.seen('list')).toHaveLength(how === 'offers none' ? 5 : 4);
    },
  );

  test('a list that keeps expiring, or an answer that is no list, is an error', async () => {
    const { proxy, client } = await open();
    proxy.fail(({ query }) => query.has('continue'), { status: 410, times: Infinity });
    await expect(listAll(client, typeNamed('wd'), { pageSize: 3 })).rejects.toMatchObject({ status: 410 });
    proxy.fail('/widgets', { status: 200 });
    await expect(listAll(client, typeNamed('wd'))).rejects.toThrow('other than a list of widgets');
  });

  test('a hanging API does not starve other lists', async () => {
    const { proxy, client } = await open();
    proxy.hang('/olds');
    for (let i = 0; i < 20; i++) listAll(client, typeNamed('olds')).catch(() => {});
    expect(await listAll(client, typeNamed('wd'))).toHaveLength(7);
    expect(proxy.seen('list', '/olds')).toHaveLength(2);
  });

  test('429 is retried five times for a read, and never for a write', async () => {
    const { proxy, client } = await open();
    proxy.fail('/version', { status: 429, retryAfter: 1 });
    await client.request({ path: '/version' });
    expect(proxy.requests[1].time - proxy.requests[0].time).toBeGreaterThanOrEqual(1000);
    proxy.fail('/busy', { status: 429, retryAfter: 0, times: Infinity });
    await expect(client.request({ path: '/busy' })).rejects.toMatchObject({ status: 429 });
    await expect(client.request({ path: '/busy', method: 'DELETE' })).rejects.toMatchObject({ status: 429 });
    expect(proxy.seen('other', '/busy')).toHaveLength(6 + 1);
  });
});

test("a Secret's data comes back by no route", async () => {
  const { proxy, client } = await open();
  const value = Buffer.from('hunter2-hunter2').toString('base64');
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's', finalizers: ['example.com/x'] },
    data: { value },
  };
  await cluster.kubectl(['apply', '-f', '-'], { input: JSON.stringify(secret) });
  const type = typeNamed('secret');
  const path = resourcePath(type, 'default', 's');
  const patch = (body: object) =>
    client.request({ method: 'PATCH', path, contentType: 'application/merge-patch+json', body });
  const { resourceVersion } = (await cluster.get(secret)).metadata;
  const signal = AbortSignal.timeout(60_000);
  const watch = await client.watch(type, { metadataOnly: false, resourceVersion, signal });
  const answers = [
    await client.get(type, 'default', 's'),
    (await listAll(client, type, { namespace: 'default' }))[0],
    (await client.request({ path })).body,
    (await client.request({ path: resourcePath(type, 'default') })).body.items[0],
    (await patch({ metadata: { labels: { a: 'b' } } })).body,
    (await client.request({ method: 'DELETE', path })).body,
    [...(await watch[Symbol.asyncIterator]().next()).value][0].object,
  ];
  for (const answer of answers)
    expect(answer).toEqual({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: expect.objectContaining({ name: 's' }),
    });

  const undecodable = { type: 5 };
  await expect(cluster.patch(secret, undecodable)).rejects.toThrow(value);
  const error = await patch(undecodable).catch((error) => error);
  expect(error.status).toBe(422);
  expect(JSON.stringify([answers, error.message, error.body])).not.toContain(value);
  for (const { headers } of proxy.requests)
    expect(headers.accept).toMatch(/^[^,]*as=PartialObjectMetadata[^,]*$/);
});

describe('discovery', () => {
  /** The same server, as one without aggregated discovery would answer. */
  const legacy = (client) => ({ request: (request) => client.request({ ...request, accept: undefined }) });

  test('finds what kubectl finds, by either route', async () => {
    const { client } = await open();
    const { stdout } = await cluster.kubectl(['api-resources', '-o', 'name']);
    expect(types.map(resourceName).sort()).toEqual(stdout.trim().split('\n').sort());
    expect(typeNamed('wd')).toMatchObject({
      kind: 'Widget',
      version: 'v1',
      namespaced: true,
      subresources: ['status'],
    });
    expect(typeOf(types, { apiVersion: 'example.com/v7', kind: 'Old' })?.version).toBe('v1alpha1');
    const byName = (list) => Object.fromEntries(list.map((type) => [resourceName(type), type]));
    expect(byName((await discover(legacy(client))).types)).toEqual(byName(types));
  });

  test.each(
    'po Pod events ev events.events.k8s.io services ksvc Service.serving.example.com WIDGETS wd.example.com widget.v1.example.com Widget.v1.example.com widgets.example deploy.apps hpa horizontalpodautoscalers.v1.autoscaling pods.v1. nothing widgets.other.io'.split(
      ' ',
    ),
  )('reads %s as kubectl does', async (text) => {
    const { stderr } = await cluster.kubectl(['get', text, 'absent', '-v=6']);
    const path = /127\.0\.0\.1:\d+(\/[^\s"]*\/absent)/.exec(stderr)?.[1];
    if (path) expect(resourcePath(typeNamed(text), 'default', 'absent')).toBe(path);
    else expect(() => typeNamed(text)).toThrow(`no resource type "${text}"`);
  });

  test('a hanging group is named, and the rest are found', async () => {
    const { proxy, client } = await open();
    proxy.hang('/apis/serving.example.com');
    const found = await discover(legacy(client));
    expect(found.failed).toContainEqual({
      what: 'serving.example.com/v1',
      reason: expect.stringContaining('in time'),
      failed: true,
    });
    expect(found.types.map(resourceName)).toContain('widgets.example.com');
  });

  test('a dead APIService is named', async () => {
    const { client } = await open();
    const service = await cluster.create({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.dead.example.com' },
      spec: {
        group: 'dead.example.com',
        version: 'v1',
        groupPriorityMinimum: 1,
        versionPriority: 1,
        service: { namespace: 'default', name: 'none' },
      },
    });
    onTestFinished(() => cluster.delete(service));
    for (const route of [client, legacy(client)]) {
      await expect
        .poll(async () => (await discover(route)).failed.map(({ what }) => what))
        .toEqual(['dead.example.com/v1']);
    }
  });
});

describe('a user with few rights', () => {
  test("reads schemas that are shaped like the CRD's", async () => {
    const { client } = await open({ token: cluster.limitedToken });
    const { properties } = crd({ kind: 'Widget', spec }).spec.versions[0].schema.openAPIV3Schema;
    const schemas = await readSchemas(client, 'example.com/v1');
    expect(schemas).toMatchObject([
      { apiVersion: 'example.com/v1', kind: 'Widget', statusSubresource: true },
    ]);
    expect(schemas[0].schema.properties.spec).toEqual(properties.spec);
    expect(schemas[0].schema.properties.metadata).toEqual({ type: 'object' });
    expect(await readSchemas(client, 'example.com/v1alpha1')).toMatchObject([
      { kind: 'Old', statusSubresource: false },
    ]);
    const pod = (await readSchemas(client, 'v1')).find(({ kind }) => kind === 'Pod');
    expect(pod.schema.properties.spec.properties.containers.items.properties.image.type).toBe('string');
    expect(JSON.stringify(await readSchemas(client, 'apiextensions.k8s.io/v1'))).not.toContain(
      '#/components',
    );
  });

  test('is told what is allowed', async () => {
    const { proxy, client } = await open({ token: cluster.limitedToken });
    await cluster.kubectl(['create', 'role', 'r', '--verb=patch', '--resource=widgets,namespaces']);
    await cluster.kubectl(['create', 'rolebinding', 'r', '--role=r', '--user=limited']);
    const action = { verb: 'patch', type: typeNamed('wd'), namespace: 'default', name: 'w0' };
    await expect.poll(() => canI(client, action)).toBe(true);
    expect(await canI(client, { ...action, subresource: 'status' })).toBe(false);
    expect(await canI(client, { ...action, namespace: 'other' })).toBe(false);
    expect(await canI(client, { verb: 'patch', type: typeNamed('ns'), name: 'default' })).toBe(true);
    proxy.fail('/selfsubjectaccessreviews', { status: 500 });
    expect(await canI(client, action)).toBeUndefined();
    await expect(listAll(client, typeNamed('wd'))).rejects.toThrow(
      /"limited" cannot list resource "widgets".*Ask for that right/,
    );
  });
});
