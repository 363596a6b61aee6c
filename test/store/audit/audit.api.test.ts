import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseJson } from '../../../src/model/json.ts';
import { linger } from '../../lab/cli.ts';
import { useCluster } from '../../lab/cluster.ts';
import type { Json } from '../../lab/http.ts';
import { waitFor } from '../../lab/processes.ts';
import { open, openFile } from './log.ts';
import { SHAPES } from './shapes.ts';

const cluster = useCluster({
  audit: {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    rules: [
      { level: 'None', users: ['system:apiserver'] },
      { level: 'Metadata', namespaces: ['metadata'] },
      { level: 'Request', namespaces: ['request'] },
      { level: 'RequestResponse', namespaces: ['bare'], omitManagedFields: true },
      { level: 'RequestResponse' },
    ],
  },
});

const FINALIZER = 'example.com/cleanup';
const operator = { manager: 'manager' };
const toStatus = { ...operator, subresource: 'status' };
const type = { apiVersion: 'example.com/v1', kind: 'WebComponent' };
const refused = (request: Promise<unknown>) => expect(request).rejects.toThrow();

/** A namespace of its own for each test, and the lines of the log about it. */
async function scene(namespace: string) {
  await cluster.namespace(namespace);
  const named = (name: string, of = type) => ({ ...of, metadata: { name, namespace } });
  async function lines({ crd = true } = {}): Promise<string[]> {
    // An event is written after its response, so the last write is followed by a marker.
    const marker = crypto.randomUUID();
    await cluster.request('GET', `/api/v1/namespaces/${marker}`);
    const read = () => readFileSync(cluster.auditLog, 'utf8').split('\n').slice(0, -1);
    await waitFor('the marker in the audit log', () =>
      read().some((line) => line.includes(marker) && line.includes('ResponseComplete')),
    );
    return read().filter((line) => {
      const { objectRef: ref } = JSON.parse(line);
      return ref?.resource === 'customresourcedefinitions'
        ? crd
        : ref?.namespace === namespace || ref?.resource === 'tokenreviews';
    });
  }
  return {
    named,
    lines,
    make: (name: string, metadata = {}, spec: object = { preload: false }) =>
      cluster.create(
        { ...type, metadata: { name, namespace, ...metadata }, spec },
        { manager: 'kubectl-create' },
      ),
    async history(args: string[] = ['-o', 'json'], options = {}) {
      const file = join(cluster.folder, `${namespace}.log.gz`);
      writeFileSync(file, gzipSync((await lines(options)).join('\n')));
      return linger(['history', file, '-n', namespace, ...args]);
    },
  };
}

const told = ({ changes, notes }: Json, name: string): string[] =>
  [...changes, ...notes]
    .filter(({ object }) => object.name === name)
    .sort((a, b) => a.time.localeCompare(b.time))
    .map(({ user, summary }) => `${user}: ${summary}`);
const verdicts = ({ findings }: Json): string[] =>
  findings
    .filter(({ severity }: Json) => severity === 'warning')
    .map(({ object, rule, field = '', confidence }: Json) => `${object.name} ${rule} ${field} ${confidence}`)
    .sort();

beforeAll(async () => {
  const object = (properties: object) => ({ type: 'object', properties });
  const items = {
    type: 'array',
    items: object({ name: { type: 'string' }, on: { type: 'boolean', default: true } }),
  };
  await cluster.installCrd({
    kind: type.kind,
    spec: object({
      preload: { type: 'boolean', default: true },
      size: { type: 'integer', maximum: 9 },
      items,
    }),
    status: object({ phase: { type: 'string' }, items }),
  });
});

test('tells who deleted what, and what was refused', async () => {
  const { make, named, history } = await scene('shop');
  const first = await make('a', { finalizers: [FINALIZER] });
  await refused(cluster.patch(named('a'), { spec: { size: 10 } }));
  await refused(cluster.delete(named('a'), { token: cluster.limitedToken }));
  await cluster.kubectl(['delete', 'webcomponent/a', '-n', 'shop', '--dry-run=server']);
  await cluster.patch(named('a'), { spec: { size: 1 } }, { query: { dryRun: 'All' } });
  await cluster.kubectl([
    'delete',
    'webcomponent/a',
    '-n',
    'shop',
    '--wait=false',
    '--as=pat',
    '--as-group=system:masters',
  ]);
  await cluster.patch(named('a'), { metadata: { finalizers: null } }, operator);
  const second = await make('a');
  await refused(make('a'));
  await cluster.delete(named('a'));
  const generated = await make('', { generateName: 'g-' });
  await make('held', { finalizers: [FINALIZER] });
  await cluster.delete({ ...type, namespace: 'shop' });

  const { json, code, stderr } = await history();
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(told(json, 'a')).toEqual([
    `admin: created; + finalizer ${FINALIZER}`,
    expect.stringMatching(/^admin: patch refused \(422 Invalid\): .*spec\.size.*less than or equal to 9/),
    expect.stringMatching(/^limited: delete refused \(403 Forbidden\)/),
    'pat (impersonated by admin): deletion requested',
    `admin: − finalizer ${FINALIZER}; deleted`,
    'admin: created',
    expect.stringMatching(/^admin: create refused \(409 AlreadyExists\)/),
    'admin: deleted',
  ]);
  expect(json.notes.map(({ object }: Json) => object.uid)).toEqual(
    [first, first, second].map(({ metadata }) => metadata.uid),
  );
  expect(
    json.changes
      .filter(({ object }: Json) => object.uid === first.metadata.uid)
      .map(({ manager }: Json) => manager),
  ).toEqual(['kubectl-create', 'kubectl', 'manager']);
  expect(told(json, generated.metadata.name)).toEqual(['admin: created', 'admin: deleted']);
  expect(told(json, 'held').at(-1)).toBe('admin: deletion requested');
});

test('follows built-in kinds through their subresources, with no warning', async () => {
  const { named, history } = await scene('core');
  const spec = { containers: [{ name: 'c', image: 'i' }] };
  const pod = named('p', { apiVersion: 'v1', kind: 'Pod' });
  const { metadata } = await cluster.create({ ...pod, spec });
  const post = async (subresource: string, body: object) =>
    cluster.request('POST', await cluster.pathOf(pod, subresource), {
      body: { ...body, metadata: { name: 'p' } },
    });
  await post('binding', { apiVersion: 'v1', kind: 'Binding', target: { name: 'n1' } });
  await cluster.patch(pod, { status: { unknown: 'x', phase: 'Running' } }, toStatus);
  await cluster.create({
    ...named('e', { apiVersion: 'v1', kind: 'Event' }),
    involvedObject: { ...pod, ...metadata },
    reason: 'Pulled',
    message: 'i',
  });
  await post('eviction', { apiVersion: 'policy/v1', kind: 'Eviction', deleteOptions: { dryRun: ['All'] } });
  await post('eviction', { apiVersion: 'policy/v1', kind: 'Eviction' });
  await cluster.delete(pod, { gracePeriodSeconds: 0 });

  const deployment = named('d', { apiVersion: 'apps/v1', kind: 'Deployment' });
  const labels = { a: 'b' };
  await cluster.create({
    ...deployment,
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  await cluster.kubectl(['scale', 'deploy/d', '-n', 'core', '--replicas=0']);
  await cluster.patch(deployment, { metadata: { finalizers: [FINALIZER] } }, toStatus);
  for (const as of ['Table', 'PartialObjectMetadata']) {
    const headers = { accept: `application/json;as=${as};g=meta.k8s.io;v=v1` };
    await cluster.request('PATCH', await cluster.pathOf(deployment), {
      body: { metadata: { labels: { as } } },
      contentType: 'application/merge-patch+json',
      headers,
    });
  }
  await cluster.put({
    ...(await cluster.create(named('l', { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' }))),
    spec: { holderIdentity: 'x' },
  });
  await cluster.put(
    { ...(await cluster.delete({ apiVersion: 'v1', kind: 'Namespace', name: 'core' })), spec: {} },
    { subresource: 'finalize' },
  );

  const { json } = await history();
  expect(told(json, 'p')).toEqual([
    'admin: created',
    'admin: spec.nodeName set to n1',
    expect.stringContaining('status.phase Pending → Running'),
    'undefined: Pulled: i',
    'admin: deletion requested, grace period 30 s',
    expect.stringMatching(/^admin: deleted/),
  ]);
  expect(told(json, 'd')).toEqual([
    'admin: created',
    'admin: spec.replicas 1 → 0',
    `admin: + finalizer ${FINALIZER}`,
    'admin: metadata.labels.as set to Table',
    'admin: metadata.labels.as Table → PartialObjectMetadata',
  ]);
  expect([...told(json, 'l'), ...told(json, 'e'), ...json.findings]).toEqual([]);
  expect(told(json, 'core').at(-1)).toBe('admin: − finalizer kubernetes; deleted');
});

test.each(['owned', 'bare'])(
  'confirms each finalizer sent to /status once, in the namespace %s',
  async (namespace) => {
    const { make, named, history } = await scene(namespace);
    const ways: Record<string, (object: Json, finalizers: string[]) => Promise<unknown>> = {
      put: (object, finalizers) =>
        cluster.put(
          {
            ...object,
            metadata: { ...object.metadata, finalizers: finalizers.length ? finalizers : undefined },
          },
          toStatus,
        ),
      merge: (object, finalizers) =>
        cluster.patch(object, { metadata: { finalizers: finalizers.length ? finalizers : null } }, toStatus),
      json: (object, value) =>
        cluster.patch(
          object,
          [
            value.length
              ? { op: 'add', path: '/metadata/finalizers', value }
              : { op: 'remove', path: '/metadata/finalizers/0' },
          ],
          toStatus,
        ),
      apply: ({ metadata: { name } }, finalizers) =>
        cluster.apply({ ...type, metadata: { name, namespace, finalizers } }, toStatus),
    };
    const held = async (name: string) =>
      cluster.patch(await make(name), { metadata: { finalizers: [FINALIZER] } }, operator);
    for (const [way, send] of Object.entries(ways)) {
      await send(await make(`add-${way}`), [FINALIZER]);
      await send(await cluster.get(named(`add-${way}`)), [FINALIZER]);
      await send(await held(`remove-${way}`), []);
      await send(await held(`fine-${way}`), [FINALIZER]);
    }
    await cluster.apply(
      { ...named((await held('fine-status')).metadata.name), status: { phase: 'Up' } },
      toStatus,
    );

    const { json, code } = await history();
    // Without managedFields, nothing tells an apply that drops its own finalizer from one that never had it.
    const removals = Object.keys(ways).filter((way) => way !== 'apply' || namespace === 'owned');
    expect(verdicts(json)).toEqual(
      [
        ...Object.keys(ways).map((way) => `add-${way} finalizer-sent-to-status  confirmed`),
        ...removals.map((way) => `remove-${way} finalizer-sent-to-status metadata.finalizers confirmed`),
      ].sort(),
    );
    expect(code).toBe(1);
  },
);

test('confirms a pruned field, and passes nulls, empty values and the part that a write ignores', async () => {
  const { make, history } = await scene('pruned');
  const items = [
    { name: 'x', extra: 1 },
    { name: 'y', extra: 2 },
  ];
  const merged = await make('merge');
  for (const phase of ['A', 'A', 'B'])
    await cluster.patch(merged, { status: { phase, url: 'u', items } }, toStatus);
  await cluster.patch(await make('json'), [{ op: 'add', path: '/spec/colour', value: 'red' }], operator);
  const fine = await make('fine');
  await cluster.patch(fine, { spec: { a: null, b: {}, c: [], d: '' }, status: { phase: 'A' } }, operator);
  await cluster.patch(fine, { spec: { size: 1 }, status: { phase: 'A' } }, toStatus);
  expect(verdicts((await history()).json)).toEqual([
    'json field-pruned spec.colour confirmed',
    'merge field-pruned status.items[*].extra confirmed',
    'merge field-pruned status.url confirmed',
  ]);
});

test("the server logs an update's body pruned and defaulted", async () => {
  const { make, lines } = await scene('decoded');
  await cluster.put({ ...(await make('a')), spec: { colour: 'red' } });
  const update = (await lines()).map((line) => JSON.parse(line)).findLast(({ verb }) => verb === 'update');
  expect(update.requestObject.spec).toEqual({ preload: true });
});

test('confirms a default overwrite, and passes one made on purpose', async () => {
  const { make, named, history } = await scene('defaults');
  const put = await make('put');
  await cluster.put({ ...put, metadata: { ...put.metadata, finalizers: [FINALIZER] }, spec: {} }, operator);
  await cluster.patch(await make('null'), { spec: { preload: null } }, operator);
  await cluster.patch(await make('json'), [{ op: 'remove', path: '/spec/preload' }], operator);
  await cluster.patch(
    await make('list', {}, { items: [{ name: 'x', on: false }] }),
    { spec: { items: [{ name: 'x' }] } },
    operator,
  );
  for (const spec of [{ preload: false, size: 1 }, { size: 1 }]) {
    await cluster.apply({ ...named('apply'), spec }, operator);
    await cluster.apply({ ...named('fine-helm'), spec }, { manager: 'helm' });
    await cluster.kubectl(['apply', '-f', '-'], {
      input: JSON.stringify({ ...named('fine-kubectl'), spec }),
    });
  }
  await cluster.patch(
    await make('fine-set'),
    { metadata: { finalizers: [FINALIZER] }, spec: { preload: true } },
    operator,
  );
  await cluster.put({ ...(await make('fine-replace')), spec: {} }, { manager: 'kubectl-replace' });

  const patches = [
    'apply default-overwrite spec.preload confirmed',
    'json default-overwrite spec.preload confirmed',
    'list default-overwrite spec.items[0].on confirmed',
    'null default-overwrite spec.preload confirmed',
  ];
  expect(verdicts((await history()).json)).toEqual([
    ...patches,
    'put default-overwrite spec.preload confirmed',
  ]);
  expect(verdicts((await history(undefined, { crd: false })).json)).toEqual([
    ...patches,
    'put default-overwrite spec.preload possible',
  ]);
});

test('keeps Secret data and tokens out of the store and the output', async () => {
  const { named, history, lines } = await scene('vault');
  const plain = 'hunter2-hunter2';
  const secret = named('s', { apiVersion: 'v1', kind: 'Secret' });
  await cluster.kubectl(['apply', '-f', '-'], {
    input: JSON.stringify({ ...secret, stringData: { a: plain } }),
  });
  await cluster.patch(secret, { stringData: { b: plain } });
  await cluster.patch(secret, [{ op: 'add', path: '/data/c', value: btoa(plain) }]);
  await refused(cluster.patch(secret, { data: { d: plain } }));
  await refused(cluster.patch(secret, { type: plain }));
  await cluster.delete({ apiVersion: 'v1', kind: 'Secret', namespace: 'vault' });
  await cluster.create(named('robot', { apiVersion: 'v1', kind: 'ServiceAccount' }));
  const token = (await cluster.kubectl(['create', 'token', 'robot', '-n', 'vault'])).stdout.trim();
  await cluster.create({ apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token } });

  const log = await lines();
  const { history: store } = await open(log);
  const stored = [...store.allRows(undefined)].map((row) => [
    row,
    store.revision(row.id),
    store.detail(row.id),
  ]);
  const { json, stdout, stderr } = await history();
  for (const value of [plain, btoa(plain), token]) {
    expect(log.join()).toContain(value);
    expect(JSON.stringify(stored) + stdout + stderr).not.toContain(value);
  }
  expect(told(json, 's')).toHaveLength(6);
  expect(told(json, 's')[4]).toBe(
    'admin: patch refused (422 Invalid): the message is withheld, since it may quote the Secret',
  );
});

describe.each(['Metadata', 'Request'])('at level %s', (level) => {
  test('tells who wrote, and what is missing', async () => {
    const { make, named, history, lines } = await scene(level.toLowerCase());
    await cluster.put({ ...(await make('a')), spec: { size: 1 } }, operator);
    await refused(cluster.patch(named('a'), { spec: { size: 10 } }));
    await cluster.delete(named('a'));
    await make('a', { finalizers: [FINALIZER] });
    await cluster.delete(named('a'));
    await make('', { generateName: 'g-' });

    const { json, code, stderr } = await history(['webcomponents.example.com/a', '-o', 'json'], {
      crd: false,
    });
    expect(told(json, 'a')).toEqual([
      'admin: created',
      'admin: update accepted',
      expect.stringMatching(/^admin: patch refused \(422 Invalid\)/),
      'admin: deleted',
      'admin: created',
      'admin: deletion requested; the log does not say whether it finished',
    ]);
    expect(new Set(json.changes.map(({ object }: Json) => object.uid)).size).toBe(2);
    expect(code).toBe(0);
    expect(stderr).toContain(`is not in the log (level ${level})`);
    expect(stderr).toContain('does not name the objects of 1 write');

    const source = await open(await lines());
    expect(source.index.ofKind('WebComponent.example.com')).toMatchObject([{ name: 'a' }]);
    expect(source.history.objects({ words: ['webcomponent', '/a'] })).toHaveLength(2);
  });
});

describe('the same log gives the same history as', () => {
  let log: string[];
  let expected: Json;
  const contentOf = async (file: string | Buffer) => {
    const source = await openFile(file);
    const rows = [...source.history.allRows(undefined)];
    const content = {
      rows,
      objects: rows.map(({ id }) => JSON.stringify(source.history.revision(id)?.object)),
      requests: rows.map(({ id }) => source.history.detail(id)),
      warnings: source.warnings(),
      badLines: source.badLines.count,
    };
    await source.close();
    return content;
  };

  beforeAll(async () => {
    const { make, named, lines } = await scene('exports');
    const annotations = { note: 'größer 😀 "quoted" \\ \n <b>' };
    await make(
      'a',
      { finalizers: [FINALIZER], annotations },
      parseJson('{"size": -9007199254740993}') as object,
    );
    await refused(cluster.patch(named('a'), { spec: { size: 10 } }));
    await cluster.patch(named('a'), { spec: { size: 1 } }, { query: { dryRun: 'All' } });
    await cluster.patch(named('a'), { spec: { size: 2, unknown: 1 } }, operator);
    await cluster.get(named('a'));
    await cluster.delete(named('a'));
    await cluster.patch(named('a'), { metadata: { finalizers: null } }, operator);
    await make('a');
    await cluster.patch(named('a'), { metadata: { finalizers: [FINALIZER] } }, toStatus);
    // The server may log two requests in the other order than their times, and an export has only the times.
    const timeOf = (line: string): string => JSON.parse(line).stageTimestamp;
    log = (await lines()).sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
    expected = await contentOf(log.join('\n'));
    expect(expected.objects.join()).toContain('-9007199254740993');
    expect(expected.warnings.map(({ rule }: Json) => rule)).toEqual(
      expect.arrayContaining(['field-pruned', 'finalizer-sent-to-status']),
    );
  });

  test.each(Object.keys(SHAPES))('%s', async (shape) => {
    expect(await contentOf(SHAPES[shape](log))).toEqual(expected);
  });
});
