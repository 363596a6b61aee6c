import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { createEngine } from '../../src/engine/engine.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { useCluster } from '../lab/cluster.ts';
import { waitFor } from '../lab/processes.ts';

const lab = useCluster();
const source = 'cluster';
const statuses = new Map();
const engine = createEngine((name, event) => name === 'status' && statuses.set(event.source, event.status));
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const CLIENT = [];
const SERVER = ['--server-side', '--field-manager=deployer', '--force-conflicts'];
let serial = 0;

async function open(id, spec = {}, settings = {}) {
  await engine.open({
    source: id,
    spec: { kind: 'cluster', kubeconfig: lab.kubeconfig, ...spec },
    settings: { ...DEFAULT_SETTINGS, ...settings },
  });
  await waitFor('the first lists', () => statuses.get(id)?.synced);
}

beforeAll(async () => {
  const port = {
    type: 'object',
    properties: { name: { type: 'string' }, open: { type: 'boolean', default: true } },
    required: ['name'],
  };
  const properties = {
    preload: { type: 'boolean', default: true },
    size: { type: 'integer' },
    limit: { type: 'integer', nullable: true, default: 3 },
    ports: {
      type: 'array',
      items: port,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
    },
    free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  await lab.installCrd({ kind: 'Widget', spec: { type: 'object', properties } });
  await waitFor(
    'the schema',
    async () => (await lab.request('GET', '/openapi/v3/apis/example.com/v1')).status === 200,
  );
  await open(source);
});
afterAll(() => engine.close({ source }));

function widgets() {
  const name = `widget-${++serial}`;
  return (spec, metadata) => ({ ...WIDGET, metadata: { name, ...metadata }, spec });
}

async function apply(manifest, flags) {
  const { code, stderr } = await lab.kubectl(['apply', '--validate=warn', ...flags, '-f', '-'], {
    input: JSON.stringify(manifest),
  });
  expect({ code, stderr }).toMatchObject({ code: 0 });
}

function comparable({ metadata, ...rest }) {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !key.includes('last-applied'),
  );
  const { name, namespace, labels, finalizers } = metadata;
  return { ...rest, metadata: { name, namespace, labels, finalizers, annotations } };
}

/** Previews, checks that nothing was written, then has kubectl really apply and compares. */
async function previewed(manifest, flags, applied = manifest) {
  const before = await lab.find(manifest);
  const preview = await engine.previewApply({ source, manifest });
  expect(await lab.find(manifest)).toEqual(before);
  expect(before ? comparable(parse(preview.before)) : preview.before).toEqual(
    before ? comparable(before) : '',
  );
  await apply(applied, flags);
  expect(comparable(parse(preview.after))).toEqual(comparable(await lab.get(manifest)));
  expect(preview.after).not.toMatch(/managedFields|last-applied/);
  return { ...preview, called: preview.callouts.map(({ kind, field }) => `${kind} ${field}`).sort() };
}

describe.each([
  ['client-side', CLIENT, /^Client-side apply, since/],
  ['server-side', SERVER, /^Server-side apply as "deployer"/],
])('a %s apply', (_name, flags, how) => {
  test('of the same manifest calls out nothing', async () => {
    const manifest = widgets()({ preload: false, ports: [{ name: 'a' }] });
    await apply(manifest, flags);
    expect(await previewed(manifest, flags)).toMatchObject({ how: expect.stringMatching(how), called: [] });
  });

  test('calls out each field that falls back to its default, in a reordered list too', async () => {
    const widget = widgets();
    await apply(
      widget({ preload: false, size: 1, ports: [{ name: 'a', open: false }, { name: 'b' }] }),
      flags,
    );
    const { called, callouts } = await previewed(widget({ ports: [{ name: 'b' }, { name: 'a' }] }), flags);
    expect(called).toEqual(['default spec.ports[1].open', 'default spec.preload']);
    expect(callouts.map(({ text }) => text)).toContain(
      'spec.preload is not set in the manifest, so it would fall back from false to its default, true.',
    );
  });

  test('calls out a field taken from another manager, and is not misled by a controller that applies', async () => {
    const widget = widgets();
    await lab.apply(widget(undefined, { finalizers: ['example.com/a'] }), { manager: 'a-controller' });
    await apply(widget({ size: 1, preload: false }), flags);
    await lab.patch(widget(), { spec: { size: 5 } }, { manager: 'scaler' });
    const preview = await previewed(widget({ size: 2, preload: false }), flags);
    expect(preview).toMatchObject({ how: expect.stringMatching(how), called: ['taken spec.size'] });
    expect(preview.callouts[0].text).toContain('taken from "scaler": 5 → 2');
  });

  test('calls out the finalizers that would go', async () => {
    const widget = widgets();
    await apply(widget({ size: 1 }, { finalizers: ['example.com/mine'] }), flags);
    await lab.patch(widget(), [{ op: 'add', path: '/metadata/finalizers/-', value: 'example.com/theirs' }], {
      manager: 'operator',
    });
    const { callouts } = await previewed(widget({ size: 1 }), flags);
    // A merge patch drops the whole list; server-side apply only what this manager owned.
    const lost = flags === CLIENT ? ['example.com/mine', 'example.com/theirs'] : ['example.com/mine'];
    expect(callouts).toMatchObject(
      lost.map((name) => ({ kind: 'finalizer', text: expect.stringContaining(name) })),
    );
  });

  test('calls out unknown fields, and still shows the rest', async () => {
    const widget = widgets();
    await apply(widget({ size: 1 }), flags);
    const manifest = widget({
      size: 2,
      prelaod: false,
      ports: [{ name: 'a', open: true, opne: 1 }],
      free: { any: 1 },
    });
    const known = widget({ size: 2, ports: [{ name: 'a', open: true }], free: { any: 1 } });
    const { called } = await previewed(manifest, flags, flags === CLIENT ? manifest : known);
    expect(called).toEqual(['pruned spec.ports[0].opne', 'pruned spec.prelaod']);
  });

  test('merges a built-in kind as kubectl does', async () => {
    const metadata = { name: `web-${++serial}` };
    const labels = { app: 'web' };
    const deployment = (spec, pod, more) => ({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { ...metadata, ...more },
      spec: { ...spec, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    });
    const app = (...names) => ({
      name: 'app',
      image: 'app:1',
      env: names.map((name) => ({ name, value: name })),
    });
    const first = {
      containers: [app('A', 'B', 'C'), { name: 'old', image: 'old:1' }],
      volumes: [{ name: 'data', emptyDir: {} }],
    };
    await apply(
      deployment(
        { replicas: 3, strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } } },
        first,
        { finalizers: ['example.com/a', 'example.com/b'] },
      ),
      flags,
    );
    await lab.patch(deployment(), [
      { op: 'add', path: '/spec/template/spec/containers/-', value: { name: 'injected', image: 'mesh:1' } },
    ]);
    const second = {
      containers: [app('C', 'D', 'A')],
      volumes: [{ name: 'data', hostPath: { path: '/data' } }],
    };
    const { called } = await previewed(
      deployment({ strategy: { type: 'Recreate' } }, second, { finalizers: ['example.com/b'] }),
      flags,
    );
    expect(called).toEqual(['default spec.replicas', 'finalizer metadata.finalizers']);
  });
});

test('a new object is created as kubectl would, and only a null that gets a default is called out', async () => {
  const preview = await previewed(widgets()({ limit: null, extra: 1 }), CLIENT);
  expect(preview).toMatchObject({
    how: expect.stringMatching(/^Created/),
    called: ['default spec.limit', 'pruned spec.extra'],
  });
  expect((await previewed(widgets()({ ports: [{ name: 'a' }] }), CLIENT)).called).toEqual([]);
});

test('a new list item gets its defaults without a warning', async () => {
  const widget = widgets();
  await apply(widget({ ports: [{ name: 'a' }] }), CLIENT);
  expect((await previewed(widget({ ports: [{ name: 'a' }, { name: 'b' }] }), CLIENT)).called).toEqual([]);
});

test.for([
  ['example.com/v2', 'Widget', 'Use example.com/v1.'],
  ['batch/v1beta1', 'CronJob', 'Use batch/v1.'],
  ['v2', 'ConfigMap', 'Use v1.'],
])('%s of %s is not served, and the answer names what is', async ([apiVersion, kind, next]) => {
  const manifest = { apiVersion, kind, metadata: { name: 'old' } };
  await expect(engine.previewApply({ source, manifest })).rejects.toThrow(
    `does not serve ${kind} in ${apiVersion}. ${next}`,
  );
  expect(await engine.liveState({ source, apiVersion, kind, name: 'old' })).toEqual({
    summary: 'Its version is not served',
  });
});

test('a version that is served, but not preferred, is previewed', async () => {
  const spec = { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } };
  const manifest = {
    apiVersion: 'autoscaling/v1',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec,
  };
  expect((await engine.previewApply({ source, manifest })).after).toContain('apiVersion: autoscaling/v1');
});

test('completion is given the kinds that can be created, in every version', async () => {
  const types = (await engine.clusterTypes({ source })).map(
    ({ apiVersion, kind }) => `${apiVersion} ${kind}`,
  );
  expect(types).toEqual(
    expect.arrayContaining([
      'example.com/v1 Widget',
      'autoscaling/v2 HorizontalPodAutoscaler',
      'autoscaling/v1 HorizontalPodAutoscaler',
    ]),
  );
  expect(types.filter((type) => /ComponentStatus|TokenReview/.test(type))).toEqual([]);
});

test('an object that was never applied loses no field', async () => {
  const widget = widgets();
  await lab.create(widget({ preload: false, size: 1 }));
  expect(await previewed(widget({ size: 2 }), CLIENT)).toMatchObject({
    how: expect.stringContaining('never been applied'),
    called: ['taken spec.size'],
  });
});

test('an invalid manifest gets the reason', async () => {
  await expect(engine.previewApply({ source, manifest: widgets()({ size: 'large' }) })).rejects.toThrow(
    'spec.size',
  );
  await expect(engine.previewApply({ source, manifest: WIDGET })).rejects.toThrow('metadata.name');
  await expect(
    engine.previewApply({ source, manifest: { ...widgets()({}), kind: 'Gizmo' } }),
  ).rejects.toThrow('does not serve Gizmo');
});

test('a Secret and a read-only context are refused before anything is sent', async () => {
  const metadata = { name: 'never-sent' };
  await expect(
    engine.previewApply({ source, manifest: { apiVersion: 'v1', kind: 'Secret', metadata } }),
  ).rejects.toThrow('Secret');
  await open('guarded', {}, { readOnlyContexts: ['lab'] });
  onTestFinished(() => engine.close({ source: 'guarded' }));
  await expect(engine.previewApply({ source: 'guarded', manifest: { ...WIDGET, metadata } })).rejects.toThrow(
    'read-only',
  );
  await lab.create({ ...WIDGET, metadata: { name: 'marker' } });
  await expect.poll(() => readFileSync(lab.auditLog, 'utf8').includes('"marker"')).toBe(true);
  expect(readFileSync(lab.auditLog, 'utf8').includes('never-sent')).toBe(false);
});

test('the live state follows the object, and absence is claimed only where it would be seen', async () => {
  const state = (more) => engine.liveState({ source, ...WIDGET, name: 'lens', ...more });
  expect(await state()).toEqual({ summary: 'Not in the cluster' });
  expect((await state({ kind: 'Gizmo' })).summary).toBe('Its kind is not installed');
  const widget = await lab.create({ ...WIDGET, metadata: { name: 'lens', finalizers: ['example.com/a'] } });
  await lab.patch(
    widget,
    { status: { conditions: [{ type: 'Ready', status: 'True' }] } },
    { subresource: 'status' },
  );
  await expect
    .poll(state)
    .toMatchObject({ object: { uid: widget.metadata.uid }, summary: 'Live · Ready True · 1 finalizer' });
  await lab.delete(widget);
  await expect.poll(async () => (await state()).summary).toMatch(/^Terminating for/);

  await open('narrow', { namespace: 'kube-system' }, { excludedKinds: ['widgets'] });
  onTestFinished(() => engine.close({ source: 'narrow' }));
  expect((await state({ source: 'narrow' })).summary).toBe('Unknown: outside the watched namespace');
  expect((await state({ source: 'narrow', namespace: 'kube-system' })).summary).toBe(
    'Unknown: its kind is not watched',
  );
});
