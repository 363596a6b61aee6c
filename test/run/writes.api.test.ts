// What `linger run` keeps of each write, and what it concludes.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { linger } from '../lab/cli.ts';
import { crd, useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { OPERATOR, startPuppet } from './puppet.ts';

const cluster = useCluster({ audit: false });
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const FINALIZER = 'example.com/cleanup';
const STATUS = { ...OPERATOR, subresource: 'status' };
const SPEC = {
  type: 'object',
  properties: { preload: { type: 'boolean', default: true }, size: { type: 'integer' } },
};

beforeAll(() => cluster.installCrd({ kind: 'Widget', spec: SPEC }));

const widget = (name, metadata = {}, spec = {}) =>
  cluster.create({ ...WIDGET, metadata: { name, ...metadata }, spec }, { manager: 'kubectl-create' });
const withFinalizer = (object) => ({ ...object, metadata: { ...object.metadata, finalizers: [FINALIZER] } });
const isPatch = ({ method }) => method === 'PATCH';
const recorded = (file) => gunzipSync(readFileSync(file)).toString();
const summary = ({ type, detail, inferred }) =>
  [type, detail?.verb, detail?.proxied?.code, detail?.unseen && 'unseen', inferred && 'inferred']
    .filter(Boolean)
    .join(' ');

test('each write is beside the revision that it made, among the writes of others', async () => {
  const run = await startPuppet(cluster);
  const created = await run.api.create(
    { ...WIDGET, metadata: { generateName: 'life-' }, spec: {} },
    OPERATOR,
  );
  await run.api.put(withFinalizer(created), OPERATOR);
  await cluster.patch(created, { spec: { size: 2 } }, { manager: 'kubectl-patch' });
  await run.api.patch(created, { status: { phase: 'Ready' } }, STATUS);
  await run.api.patch(created, { status: { phase: 'Ready' } }, STATUS);
  await expect(run.api.put(created, OPERATOR)).rejects.toMatchObject({ status: 409 });
  await run.api.patch(created, { spec: { size: 3 } }, { ...OPERATOR, query: { dryRun: 'All' } });
  await run.api.delete(created, OPERATOR);
  await run.api.patch(created, [{ op: 'remove', path: '/metadata/finalizers/0' }], OPERATOR);

  const { code, stderr, rows } = await run.end();
  const life = rows(created.metadata.name);
  expect(life.map(summary)).toEqual([
    'created create 201',
    'changed update 200',
    'changed',
    'changed patch 200',
    'request patch 200',
    'request update 409',
    'changed delete 200',
    'deleted patch 200',
  ]);
  expect(life[0].detail.sent.spec).toEqual({});
  expect(life[4].text).toBe('patch of /status changed nothing');
  expect([code, stderr]).toEqual([0, expect.stringContaining('No warning in 7 writes to 1 object of lab.')]);
});

test.for([
  ['a change', (object) => cluster.patch(object, { spec: { size: 5 } })],
  ['a removal', (object) => cluster.patch(object, { metadata: { labels: null } })],
  ['a deletion', (object) => cluster.delete(object)],
])('a write that changes nothing is not taken for %s that the watch brings late', async ([, change]) => {
  const front = await startFaultProxy(cluster);
  onTestFinished(() => front.stop());
  const run = await startPuppet(cluster, [], { kubeconfig: front.kubeconfig });
  const name = `late-${crypto.randomUUID()}`;
  const object = await widget(name, { labels: { a: 'b' }, finalizers: [FINALIZER] });
  await run.api.patch(object, { status: { phase: 'Ready' } }, STATUS);
  await run.waitForStderr('Recording');

  const resume = await front.holdWatch('/widgets');
  await change(object);
  await run.api.patch(object, { status: { phase: 'Ready' } }, STATUS);
  await run.api.patch(object, { spec: { size: 9 } }, OPERATOR);
  resume();
  const { rows } = await run.end();
  expect(rows(name).slice(-3).map(summary)).toEqual(['changed', 'request patch 200', 'changed patch 200']);
  expect(rows(name).at(-2).detail.unchanged).toBe(true);
});

test('an update that leaves out a false, and one with an unknown field, are confirmed as they happen', async () => {
  const [omitted, unknown, meant] = await Promise.all(
    ['omitted', 'unknown', 'meant'].map((name) => widget(name, {}, { preload: name === 'unknown' })),
  );
  const run = await startPuppet(cluster);
  await run.api.put({ ...omitted, spec: { size: 4 } }, OPERATOR);
  await run.api.put({ ...unknown, spec: { colour: 'red' } }, OPERATOR);
  await run.api.put({ ...withFinalizer(meant), spec: { preload: true } }, OPERATOR);
  await run.waitForStderr(/warning: Widget default\/omitted: .*\[confirmed, default-overwrite\]/);
  await run.waitForStderr(/warning: Widget default\/unknown: spec.colour .*\[confirmed, field-pruned\]/);

  const { code, stderr, rows } = await run.end();
  expect([code, stderr]).toEqual([1, expect.stringContaining('2 warnings in 3 writes to 3 objects')]);
  expect(stderr).not.toMatch(/meant|audit log/);
  expect(rows('unknown').at(-1).detail.proxied.warnings).toEqual(['unknown field "spec.colour"']);
  const { findings } = (await linger(['history', run.file, '-o', 'json'])).json;
  expect(
    findings
      .filter(({ severity }) => severity === 'warning')
      .map(({ rule, confidence }) => [rule, confidence]),
  ).toEqual([
    ['default-overwrite', 'confirmed'],
    ['field-pruned', 'confirmed'],
  ]);
});

test('a server-side apply in YAML is kept as it was sent', async () => {
  const object = await widget('applied');
  const run = await startPuppet(cluster);
  const body = 'apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: applied}\nspec: {size: 7}\n';
  const path = `${await cluster.pathOf(object)}?fieldManager=applier`;
  await run.api.request('PATCH', path, { body, contentType: 'application/apply-patch+yaml' });
  const { rows } = await run.end();
  expect(rows('applied').at(-1)).toMatchObject({ type: 'changed', detail: { sent: { spec: { size: 7 } } } });
});

test('faults of other clients, and those that the run has mended, do not fail it', async () => {
  const [mended, other] = await Promise.all([widget('mended'), widget('other')]);
  for (const object of [mended, other]) await cluster.put(withFinalizer(object), STATUS);
  const run = await startPuppet(cluster);
  await run.api.patch(mended, { metadata: { finalizers: [FINALIZER] } }, OPERATOR);
  const { code, stderr, source } = await run.end();
  expect(source.warnings(other.metadata.uid)).toMatchObject([{ rule: 'finalizer-sent-to-status' }]);
  expect([code, stderr]).toEqual([0, expect.stringContaining('No warning')]);
});

test('a stuck object that the command ignores is named, and does not fail the run', async () => {
  const [ignored, written] = await Promise.all([
    widget('ignored', { finalizers: [FINALIZER] }),
    widget('written'),
  ]);
  await cluster.delete(ignored);
  const run = await startPuppet(cluster, ['--stuck-after', '0']);
  await run.api.patch(written, { spec: { size: 1 } }, OPERATOR);
  const { code, stderr } = await run.end();
  expect([code, stderr]).toEqual([0, expect.stringMatching(/so not counted: .*Widget default\/ignored/)]);
});

test('a CRD that the command installs is watched before its first object is written', async () => {
  const run = await startPuppet(cluster);
  const type = await run.api.installCrd({ kind: 'Fresh', spec: SPEC });
  const created = await run.api.create(
    { ...type, metadata: { name: 'first' }, spec: { preload: false } },
    OPERATOR,
  );
  await run.api.put({ ...withFinalizer(created), spec: {} }, OPERATOR);
  const { rows, source } = await run.end();
  expect(rows('first').map(summary)).toEqual(['created create 201', 'changed update 200']);
  expect(source.warnings(created.metadata.uid)).toMatchObject([
    { rule: 'default-overwrite', confidence: 'confirmed' },
  ]);
});

test('a body for another version of the API is not compared with the stored object', async () => {
  const definition = crd({ kind: 'Twin', version: 'v2' });
  definition.spec.versions.push({ ...definition.spec.versions[0], name: 'v1', storage: false });
  definition.spec.versions[0].schema = crd({ kind: 'Twin', spec: SPEC }).spec.versions[0].schema;
  [definition.spec.versions[0].storage, definition.spec.versions[1].storage] = [false, true];
  await cluster.installCrd(definition);
  const run = await startPuppet(cluster);
  const old = {
    apiVersion: 'example.com/v1',
    kind: 'Twin',
    metadata: { name: 'twin' },
    spec: { onlyInV1: 1 },
  };
  await run.api.create(old, OPERATOR);
  const { code, rows } = await run.end();
  expect(rows('twin')).toMatchObject([{ object: { apiVersion: 'example.com/v2' }, detail: { sent: old } }]);
  expect(code).toBe(0);
});

test('protobuf passes as it is, and is shown by its stored result', async () => {
  const run = await startPuppet(cluster);
  const create = () => run.api.kubectl(['create', 'namespace', 'binary']);
  expect([(await create()).code, (await create()).stderr]).toEqual([
    0,
    expect.stringContaining('already exists'),
  ]);
  const { rows } = await run.end();
  expect(rows('binary').map(summary)).toEqual(['created create 201', 'request create 409']);
  expect(rows('binary')[0].detail.sent).toBeUndefined();
  expect(rows('binary')[1].text).toContain('(409 AlreadyExists): namespaces "binary" already exists');
  expect(rows('binary')[0].detail.proxied.contentType).toMatch(/protobuf/);
});

test('of Secrets and tokens, only metadata is kept', async () => {
  await cluster.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'robot' } });
  const run = await startPuppet(cluster);
  const [plain, encoded] = ['hunter2hunter2', btoa('hunter2hunter2')];
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    stringData: { password: plain },
  };
  await run.api.kubectl(['apply', '-f', '-'], { input: JSON.stringify(secret) });
  expect((await run.api.patch(secret, { data: { again: encoded } }, OPERATOR)).data.again).toBe(encoded);
  await expect(run.api.patch(secret, { data: { [`bad ${plain}`]: encoded } })).rejects.toThrow(plain);
  await run.api.kubectl(['create', 'secret', 'generic', 'second', `--from-literal=password=${plain}`]);
  const { stdout: token } = await run.api.kubectl(['create', 'token', 'robot']);
  expect(token).toMatch(/^ey/);

  const { rows, stderr } = await run.end();
  expect(rows('login').map(summary)).toEqual([
    'created create 201',
    'changed patch 200',
    'request patch 422',
  ]);
  const everything = recorded(run.file) + stderr;
  for (const hidden of [plain, encoded, token.trim(), cluster.token, run.endpoint.token])
    expect(everything).not.toContain(hidden);
});

test('a write that no watch covers is kept, and said to be unchecked', async () => {
  await cluster.namespace('scope');
  const object = await widget('outside');
  const run = await startPuppet(cluster, ['-n', 'scope']);
  await run.api.patch(object, { spec: { size: 1 } }, OPERATOR);
  const { rows, stderr } = await run.end();
  expect(rows('outside')).toMatchObject([
    { text: 'patch accepted', detail: { sent: { spec: { size: 1 } } } },
  ]);
  expect(stderr).toMatch(/No write to lab could be checked.\nNo watch showed .*only the namespace scope/);
});

test('a write to an excluded kind is said to be unchecked, and gets no fault', async () => {
  const object = await widget('excluded');
  const run = await startPuppet(cluster, ['--exclude', 'widgets', '--fault', 'conflict']);
  await run.api.patch(object, { status: { phase: 'Ready' } }, STATUS);
  const { rows, stderr } = await run.end();
  expect(rows('excluded')).toEqual([]);
  expect(stderr).toContain(
    'No write to lab could be checked.\nThe writes to widgets.example.com were excluded',
  );
});

test.for([
  [
    'gets no answer',
    'patch got no answer, and may have been stored',
    async (front, write) => {
      front.answer(isPatch, (response) => response.destroy(new Error('cut')));
      await expect(write()).rejects.toMatchObject({ status: 503 });
    },
  ],
  [
    'is in flight at the end',
    'patch got no answer, and may have been stored',
    async (front, write) => {
      front.hang(isPatch);
      write().catch(() => {});
      await expect.poll(() => front.requests.filter(isPatch)).toHaveLength(2);
    },
  ],
  [
    'is seen only in a list',
    'spec.size 1 → 2',
    async (front, write) => {
      await front.holdWatch('/widgets');
      await write();
      const isWatch = ({ kind, path }) => kind === 'watch' && path.includes('/widgets');
      const opened = front.requests.filter(isWatch).length;
      front.fail(isWatch, { status: 410, asEvent: true });
      front.endWatches('/widgets');
      await expect.poll(() => front.requests.filter(isWatch).length).toBeGreaterThan(opened + 1);
    },
  ],
])('a write that %s is no all-clear, nor is its recording', async ([, text, disturb]) => {
  const front = await startFaultProxy(cluster);
  onTestFinished(() => front.stop());
  const object = await widget(`missed-${crypto.randomUUID()}`);
  const run = await startPuppet(cluster, [], { kubeconfig: front.kubeconfig });
  const resize = (size) => run.api.patch(object, { spec: { size } }, OPERATOR);
  await resize(1);
  await run.waitForStderr('Recording');
  await expect.poll(() => recorded(run.file)).toContain('"sent":{"spec":{"size":1}}');
  await disturb(front, () => resize(2));
  const { code, stderr, rows } = await run.end();
  expect(rows(object.metadata.name).at(-1)).toMatchObject({ text, detail: { sent: { spec: { size: 2 } } } });
  expect([code, stderr]).toEqual([2, expect.stringContaining('the result of 1 write could not be read')]);
  expect((await linger(['history', run.file, `widget/${object.metadata.name}`])).code).toBe(2);
});

test('a client with no name, an eviction and the end of a Namespace in protobuf are all checked', async () => {
  const object = await widget('nameless');
  const spec = { containers: [{ name: 'main', image: 'example.com/shell' }] };
  const pod = await cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'evicted' }, spec });
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'ending' } };
  await cluster.create(withFinalizer(namespace));
  await cluster.put({ ...(await cluster.delete(namespace)), spec: {} }, { subresource: 'finalize' });
  const run = await startPuppet(cluster);
  const patch = async (target, body, headers) =>
    run.api.request('PATCH', await cluster.pathOf(target), {
      body,
      headers,
      contentType: 'application/merge-patch+json',
    });
  await patch(object, { spec: { size: 1 } }, { 'user-agent': '' });
  await patch(
    namespace,
    { metadata: { finalizers: null } },
    { accept: 'application/vnd.kubernetes.protobuf' },
  );
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'evicted' } };
  await run.api.request('POST', await cluster.pathOf(pod, 'eviction'), { body });
  const { code, stderr, rows } = await run.end();
  expect(['nameless', 'ending'].map((name) => summary(rows(name).at(-1)))).toEqual([
    'changed patch 200',
    'deleted patch 200',
  ]);
  expect(rows('evicted').map(summary)).toContain('request create 201');
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('the result of')]);
});

test('a create that keeps being refused is a warning, although there is no object', async () => {
  const run = await startPuppet(cluster);
  const invalid = { ...WIDGET, metadata: { name: 'never' }, spec: { size: 'large' } };
  for (let turn = 0; turn < 10; turn++)
    await expect(run.api.create(invalid, OPERATOR)).rejects.toThrow('422');
  const { code, stderr } = await run.end();
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Widget default\/never\n.*writes-refused/)]);
});

test('with several clients on one object at once, each revision has its own write and no other', async () => {
  const object = await widget('crowded');
  const run = await startPuppet(cluster);
  await run.api.patch(object, { status: { by: 'proxied first' } }, STATUS);
  const writer = async (api, name, manager) => {
    for (let turn = 0; turn < 25; turn++) {
      await api.patch(object, { status: { by: `${name} ${turn}` } }, { manager, subresource: 'status' });
      if (api !== cluster) await api.patch(object, { spec: { preload: true } }, { manager });
    }
  };
  await Promise.all([
    ...['a', 'b', 'c'].map((name) => writer(run.api, `proxied ${name}`, OPERATOR.manager)),
    writer(cluster, 'direct', 'other-operator'),
  ]);
  const { rows, source } = await run.end();
  const { changed, request } = Object.groupBy(rows('crowded'), ({ type }) => type);
  const stored = changed.map(({ id }) => source.history.revision(id).object.status.by);
  expect(stored).toHaveLength(101);
  expect(changed.map(({ detail }) => detail?.sent.status?.by ?? detail?.sent)).toEqual(
    stored.map((by) => (by.startsWith('proxied') ? by : undefined)),
  );
  expect(request.map(({ text }) => text)).toEqual(Array(75).fill('patch changed nothing'));
});

test('a user who may use only one kind in one namespace gets the same answer', async () => {
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'widgets' } };
  await cluster.apply({
    ...rbac,
    kind: 'Role',
    rules: [{ apiGroups: ['example.com'], resources: ['widgets'], verbs: ['*'] }],
  });
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'widgets' };
  await cluster.apply({
    ...rbac,
    kind: 'RoleBinding',
    roleRef,
    subjects: [{ kind: 'User', name: 'limited' }],
  });
  const object = await widget('limited', {}, { preload: false });
  const path = await cluster.pathOf(object);
  await expect
    .poll(async () => (await cluster.request('GET', path, { token: cluster.limitedToken })).status)
    .toBe(200);
  const run = await startPuppet(cluster, [], { kubeconfig: cluster.limitedKubeconfig });
  await run.api.put({ ...withFinalizer(object), spec: {} }, OPERATOR);
  const { code, stderr } = await run.end();
  expect([code, stderr]).toEqual([1, expect.stringContaining('[confirmed, default-overwrite]')]);
  expect(stderr.split('\n').length).toBeLessThan(20);
});

test('a fault of a name that is created again is printed once as it happens, and counts once', async () => {
  const run = await startPuppet(cluster);
  const create = (name) => run.api.create({ ...WIDGET, metadata: { name }, spec: { colour: 1 } }, OPERATOR);
  for (let life = 0; life < 3; life++) await run.api.delete(await create('again'), OPERATOR);
  await create('afterwards');
  await run.waitForStderr(/warning: Widget default\/afterwards: /);
  const { code, stderr } = await run.end();
  expect([code, stderr]).toEqual([1, expect.stringContaining('2 warnings in 7 writes')]);
  expect(stderr.match(/warning: Widget default\/again: /g)).toHaveLength(1);
});
