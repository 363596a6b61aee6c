import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { privateFolder } from '../../src/store/home.ts';
import { certificate } from '../kube/certificate.ts';
import { linger, spawnLinger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startWatching } from '../watch/watching.ts';

// The table tests cover the logic of each rule. These tests cover what the API server stores, defaults and records.
const cluster = useCluster({ controllerManager: true, audit: false });
const on = { type: 'boolean', default: true };
const SPEC = {
  type: 'object',
  properties: {
    preload: on,
    cached: on,
    replicas: { type: 'integer', default: 1 },
    mode: { type: 'string', default: 'fast' },
    zones: { type: 'array', items: { type: 'string' }, default: ['a'] },
    plain: { type: 'boolean' },
    size: { type: 'integer' },
    tls: { type: 'object', default: { on: true }, properties: { on: { type: 'boolean' } } },
    ports: { type: 'array', items: { type: 'object', properties: { name: { type: 'string' }, open: on } } },
    routes: { type: 'object', additionalProperties: { type: 'object', properties: { open: on } } },
  },
};
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const CONTROLLER = { manager: 'manager' };
const STATUS = { manager: 'manager', subresource: 'status' };
const FINALIZER = 'example.com/cleanup';
let source;
let names = 0;

beforeAll(async () => {
  await cluster.installCrd({ kind: 'Widget', spec: SPEC });
  source = await startWatching(cluster.kubeconfig);
});
afterAll(() => source?.close());

const create = (spec = {}, metadata = {}, manager = 'kubectl-create') =>
  cluster.create({ ...WIDGET, metadata: { name: `w${++names}`, ...metadata }, spec }, { manager });
const hold = (object) => cluster.patch(object, { metadata: { finalizers: [FINALIZER] } }, CONTROLLER);
const withMetadata = (object, metadata, rest = {}) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
  ...rest,
});
const cli = (...args) => linger([...args, '-o', 'json'], { kubeconfig: cluster.kubeconfig });
const stamp = (turn) => new Date(1.8e12 + turn * 1000).toISOString();

/** The warnings once this revision, and its kind's schema, have arrived. */
async function warnings(object) {
  await source.reaches(object);
  await expect.poll(() => source.history.schemas().length).toBeGreaterThan(0);
  return source.warnings(object.metadata.uid).filter(({ severity }) => severity === 'warning');
}

async function repeat(times, write) {
  let last;
  for (let turn = 0; turn < times; turn++) last = await write(turn);
  return last;
}

describe('default-overwrite', () => {
  test('names each zero that the Update adding a finalizer reset, at any depth, on that very row', async () => {
    const object = await create({
      preload: false,
      replicas: 0,
      mode: '',
      zones: [],
      plain: false,
      ports: [{ name: 'a' }, { name: 'b', open: false }],
      routes: { 'a.b': { open: false } },
    });
    const spec = { ports: [{ name: 'b' }, { name: 'a', open: true }], routes: { 'a.b': {} } };
    const flipped = await cluster.put(
      withMetadata(object, { finalizers: [FINALIZER] }, { spec }),
      CONTROLLER,
    );
    const found = await warnings(flipped);
    expect(found.map(({ field }) => field).sort()).toEqual([
      'spec.mode',
      'spec.ports[0].open',
      'spec.preload',
      'spec.replicas',
      'spec.routes["a.b"].open',
      'spec.zones',
    ]);
    expect(found.find(({ field }) => field === 'spec.preload')).toMatchObject({
      rule: 'default-overwrite',
      confidence: 'likely',
      message: `spec.preload: false → true, reset to its default by "manager" in the write that added finalizer ${FINALIZER}`,
      fixes: [
        {},
        { write: { action: 'restore-value', path: ['spec', 'preload'], expected: true, value: false } },
      ],
    });
    const stored = source.history.findings.of({ scope: 'object', object: object.metadata });
    expect(new Set(stored.map(({ row }) => row))).toEqual(new Set([source.rows(object).at(-1).id]));
  });

  test('is reported to the editor once for a field, raises the hint on other objects, and ends when the value is back', async () => {
    const bystander = await create({ cached: false });
    expect(await warnings(bystander)).toEqual([]);
    expect(source.warnings(bystander.metadata.uid)).toMatchObject([
      { rule: 'default-at-risk', severity: 'hint', field: 'spec.cached' },
    ]);
    const flipped = await repeat(2, async () =>
      cluster.put(
        withMetadata(await create({ cached: false }), { labels: { a: 'b' } }, { spec: {} }),
        CONTROLLER,
      ),
    );
    expect(await warnings(flipped)).toMatchObject([{ rule: 'default-overwrite' }]);
    expect(
      source.events.filter(({ name, finding }) => name === 'overwrite' && finding.field === 'spec.cached'),
    ).toHaveLength(1);
    expect(await warnings(bystander)).toMatchObject([{ rule: 'default-at-risk' }]);
    expect(await warnings(await cluster.patch(flipped, { spec: { cached: false } }))).toMatchObject([
      { rule: 'default-at-risk' },
    ]);
  });

  test('is not raised when a person sets the value on purpose', async () => {
    const object = await hold(await create({ preload: false }));
    const edited = await cluster.patch(
      object,
      { spec: { preload: true, size: 2 } },
      { manager: 'kubectl-edit' },
    );
    expect(await warnings(edited)).toEqual([]);
  });

  test.each([
    ['an operator named like a deploy tool', 'ansible-operator', { finalizers: [FINALIZER] }, 'likely'],
    ['an unknown client that only meant to add a label', 'widgetd', { labels: { a: 'b' } }, 'possible'],
  ])(
    "is raised for %s, also where the default is the parent's",
    async (_name, manager, metadata, confidence) => {
      const flipped = await cluster.put(
        withMetadata(await create({ tls: { on: false } }), metadata, { spec: {} }),
        { manager },
      );
      expect(await warnings(flipped)).toMatchObject([
        { rule: 'default-overwrite', field: 'spec.tls.on', manager, confidence },
      ]);
    },
  );

  test('is found afterwards from last-applied, but not where a person made the change', async () => {
    const [reset, edited] = await Promise.all(
      ['reset', 'edited'].map(async (name) => {
        await cluster.kubectl(['apply', '-f', '-'], {
          input: JSON.stringify({ ...WIDGET, metadata: { name }, spec: { preload: false } }),
        });
        return cluster.get({ ...WIDGET, name });
      }),
    );
    await cluster.put(withMetadata(reset, { finalizers: [FINALIZER] }, { spec: {} }), CONTROLLER);
    await cluster.patch(await hold(edited), { spec: { preload: true } }, { manager: 'kubectl-patch' });
    await create({ preload: false }, { name: 'exposed' });
    const [first, second, scan] = await Promise.all([
      cli('why', 'widget/reset'),
      cli('why', 'widget/edited'),
      cli('scan', '--deep'),
    ]);
    expect([first.code, first.json.findings]).toMatchObject([
      1,
      [{ rule: 'default-overwrite', field: 'spec.preload', manager: 'manager' }],
    ]);
    expect([second.code, second.json.findings]).toEqual([0, []]);
    const found = (rule) => scan.json.findings.filter((finding) => finding.rule === rule);
    expect(found('default-overwrite').map(({ object }) => object.name)).toEqual(['reset']);
    expect(found('default-at-risk').find(({ object }) => object.name === 'exposed').severity).toBe('warning');
  });

  test('is found from last-applied when a webhook dropped the value', async () => {
    const tls = certificate('webhook');
    const server = createServer(tls, async (request, response) => {
      const review = await readJson(request);
      const patch = btoa(JSON.stringify([{ op: 'remove', path: '/spec/preload' }]));
      response.setHeader('content-type', 'application/json');
      response.end(
        JSON.stringify({
          ...review,
          response: { uid: review.request.uid, allowed: true, patchType: 'JSONPatch', patch },
        }),
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const labels = { defaulted: 'yes' };
    await cluster.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: 'defaulter' },
      webhooks: [
        {
          name: 'defaulter.example.com',
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(tls.cert) },
          objectSelector: { matchLabels: labels },
          rules: [
            {
              apiGroups: ['example.com'],
              apiVersions: ['*'],
              resources: ['widgets'],
              operations: ['CREATE'],
            },
          ],
        },
      ],
    });
    const manifest = { ...WIDGET, metadata: { name: 'defaulted', labels }, spec: { preload: false } };
    await expect
      .poll(async () => (await cluster.create(manifest, { query: { dryRun: 'All' } })).spec.preload)
      .toBe(true);
    await cluster.kubectl(['apply', '-f', '-'], { input: JSON.stringify(manifest) });
    expect((await cli('why', 'widget/defaulted')).json.findings).toMatchObject([
      {
        rule: 'default-overwrite',
        severity: 'warning',
        message: 'spec.preload: false → true, reset to its default',
      },
    ]);
  });
});

describe('finalizer-sent-to-status', () => {
  test.each([
    [
      'PUT',
      (object, metadata) =>
        cluster.put(withMetadata(object, metadata, { status: { phase: 'Ready' } }), STATUS),
    ],
    ['merge patch', (object, metadata) => cluster.patch(object, { metadata }, STATUS)],
    [
      'apply',
      ({ metadata: { name } }, metadata) =>
        cluster.apply({ ...WIDGET, metadata: { name, ...metadata }, status: { phase: 'Ready' } }, STATUS),
    ],
  ])('an add by %s is found until the finalizer is really added', async (_name, send) => {
    const object = await send(await create(), { finalizers: [FINALIZER], labels: { tier: 'gold' } });
    expect(await warnings(object)).toMatchObject([
      {
        rule: 'finalizer-sent-to-status',
        confidence: 'confirmed',
        finalizer: FINALIZER,
        message: expect.stringContaining('label tier'),
      },
    ]);
    expect(await warnings(await hold(object))).toEqual([]);
  });

  test('plain scan finds an add, and --mute leaves it out for one kind', async () => {
    await cluster.namespace('lost');
    await cluster.patch(
      await create({}, { namespace: 'lost' }),
      { metadata: { finalizers: [FINALIZER] } },
      STATUS,
    );
    const [found, muted] = await Promise.all([
      cli('scan', '-n', 'lost'),
      cli('scan', '-n', 'lost', '--mute', 'finalizer-sent-to-status:Widget.example.com'),
    ]);
    expect([found.code, found.json.findings]).toMatchObject([1, [{ rule: 'finalizer-sent-to-status' }]]);
    expect([muted.code, muted.json.findings]).toEqual([0, []]);
  });

  test('a removal is confirmed when it was seen', async () => {
    const terminating = await cluster.delete(await hold(await create()));
    const after = await cluster.put(
      withMetadata(terminating, { finalizers: [] }, { status: { phase: 'Gone' } }),
      STATUS,
    );
    expect(await warnings(after)).toMatchObject([
      {
        rule: 'finalizer-sent-to-status',
        confidence: 'confirmed',
        message: expect.stringContaining('removal'),
      },
    ]);
  });

  test('a status write that carries a finalizer that is there, or clearing managedFields, is no fault', async () => {
    const object = await cluster.put({ ...(await hold(await create())), status: { phase: 'Ready' } }, STATUS);
    expect(await warnings(await cluster.patch(object, { metadata: { managedFields: [{}] } }))).toEqual([]);
  });
});

describe('finalizers', () => {
  test("another client's replace that drops one is a wipe, until it is put back", async () => {
    const wiped = await cluster.put(
      withMetadata(await hold(await create()), { finalizers: [] }, { spec: { size: 2 } }),
      { manager: 'kubectl-replace' },
    );
    expect(await warnings(wiped)).toMatchObject([
      { rule: 'finalizer-wiped', finalizer: FINALIZER, manager: 'kubectl-replace' },
    ]);
    expect(await warnings(await hold(wiped))).toEqual([]);
  });

  test.each([
    ['a removal by its owner', { finalizers: [], labels: { done: 'yes' } }, 'manager'],
    ['a write that changes nothing else', { finalizers: [] }, 'kubectl-patch'],
  ])('%s is no wipe', async (_name, metadata, manager) => {
    const object = await cluster.patch(await hold(await create()), { metadata }, { manager });
    expect(await warnings(object)).toEqual([]);
    expect(source.words(object).at(-1)).toContain(`− finalizer ${FINALIZER}`);
  });

  test('a duplicate is a warning, and two different ones are not', async () => {
    expect(await warnings(await create({}, { finalizers: [FINALIZER, FINALIZER] }))).toMatchObject([
      { rule: 'finalizer-duplicate' },
    ]);
    expect(await warnings(await create({}, { finalizers: [FINALIZER, 'example.com/other'] }))).toEqual([]);
  });
});

describe('repeated writes', () => {
  async function after(writes, status, manager = () => 'manager') {
    const object = await cluster.patch(
      await create(),
      { status: status(-1) },
      { ...STATUS, manager: manager(-1) },
    );
    return warnings(
      await repeat(writes, (turn) =>
        cluster.patch(object, { status: status(turn) }, { ...STATUS, manager: manager(turn) }),
      ),
    );
  }

  test('20 writes that change only a timestamp are a loop, and 18 are not', async () => {
    const status = (turn) => ({
      conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: stamp(turn) }],
    });
    expect(await after(20, status)).toMatchObject([
      {
        rule: 'status-hot-loop',
        field: 'status.conditions[Ready].lastTransitionTime',
        message: expect.stringMatching(/\d writes a minute/),
      },
    ]);
    expect(await after(18, status)).toEqual([]);
  });

  test('one writer that sets and clears a field is a loop, and two with ever new values are a fight', async () => {
    expect(await after(24, (turn) => ({ phase: 'A', error: turn % 2 ? null : 'no' }))).toMatchObject([
      { rule: 'status-hot-loop', field: 'status.error' },
    ]);
    expect(
      await after(
        24,
        (turn) => ({ owner: `v${turn}` }),
        (turn) => (turn % 2 ? 'left' : 'right'),
      ),
    ).toMatchObject([{ rule: 'field-fight' }]);
  });

  test('a quota whose usage goes up and down is no loop', async () => {
    const quota = await cluster.create({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'swings' },
      spec: { hard: { configmaps: '100' } },
    });
    const used = async () => (await cluster.get(quota)).status.used?.configmaps;
    await expect.poll(used).toBe('1');
    await repeat(20, async () => {
      await cluster.delete(
        await cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'brief' } }),
      );
      await expect.poll(used, { interval: 10 }).toBe('1');
    });
    expect(await warnings(await cluster.get(quota))).toEqual([]);
    expect(source.rows(quota).length).toBeGreaterThan(30);
  });

  test('two writers taking turns are both named', async () => {
    const found = await after(
      20,
      (turn) => ({ size: turn % 2 ? 1 : 5 }),
      (turn) => (turn % 2 ? 'left' : 'right'),
    );
    expect(found).toMatchObject([
      { rule: 'field-fight', field: 'status.size', message: expect.stringContaining('"left" and "right"') },
    ]);
  });

  test("an operator's Update and an autoscaler fight over a Deployment's replicas", async () => {
    const { replicas, ...spec } = deployment('fought', 1).spec;
    const object = await cluster.create(deployment('fought', replicas));
    await repeat(20, async () => {
      await cluster.patch(object, { spec: { replicas: 2 } }, { manager: 'autoscaler', subresource: 'scale' });
      await cluster.put({ ...deployment('fought'), spec }, CONTROLLER);
    });
    await expect
      .poll(() => source.warnings(object.metadata.uid))
      .toContainEqual(
        expect.objectContaining({
          rule: 'field-fight',
          field: 'spec.replicas',
          message: expect.stringContaining('"autoscaler" and "manager"'),
        }),
      );
    await cluster.delete(object);
  });
});

describe('stale-generation', () => {
  const observe = (object, observedGeneration, rest = {}) =>
    cluster.patch(object, { status: { observedGeneration, ...rest } }, STATUS);

  test('is found once the status has been written without catching up, and ends when it does', async () => {
    const object = await cluster.patch(await observe(await create(), 1), { spec: { size: 2 } });
    expect(await warnings(object)).toEqual([]);
    let turn = 0;
    await expect
      .poll(async () => warnings(await observe(object, 1, { turn: turn++ })))
      .toMatchObject([{ rule: 'stale-generation', confidence: 'likely' }]);
    expect((await cli('why', `widget/${object.metadata.name}`)).json.findings).toMatchObject([
      { rule: 'stale-generation' },
    ]);
    expect(await warnings(await observe(object, 2))).toEqual([]);
  });

  test('is not found where writing the status itself raises the generation', async () => {
    const object = await cluster.create({
      ...(await cluster.installCrd({ kind: 'Flat', statusSubresource: false })),
      metadata: { name: 'flat' },
      spec: {},
    });
    await cluster.patch(object, { status: { observedGeneration: 1 } }, CONTROLLER);
    expect((await cli('why', 'flat/flat', '--stuck-after', '0')).json.findings).toEqual([]);
    await cluster.patch(object, { spec: { size: 2 } });
    expect((await cli('why', 'flat/flat', '--stuck-after', '0')).json.findings).toMatchObject([
      { rule: 'stale-generation' },
    ]);
  });

  test('is found with no further write once enough time has passed, but not for the generation that a delete adds', async () => {
    const { settings } = source;
    source.configure({ ...settings, stuckAfterSeconds: 1 });
    const deleted = await cluster.delete(await observe(await hold(await create()), 1));
    expect(deleted.metadata.generation).toBe(2);
    const ignored = await cluster.patch(await observe(await create(), 1), { spec: { size: 2 } });
    await expect
      .poll(() => warnings(ignored))
      .toMatchObject([{ rule: 'stale-generation', confidence: 'possible' }]);
    expect(await warnings(deleted)).toEqual([]);
    source.configure(settings);
  });
});

function deployment(name, replicas?, namespace = 'default') {
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name: 'app', image: 'app:1' }] },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace },
    spec: { replicas, selector: { matchLabels: { app: name } }, template },
  };
}

test('a misspelt kind in --mute or --exclude gets the nearest name, and changes nothing else', async () => {
  await cluster.namespace('typos');
  await create({}, { name: 'twice', namespace: 'typos', finalizers: [FINALIZER, FINALIZER] });
  const file = join(privateFolder('recordings'), 'typos.linger');
  const exclude = ['--exclude', 'widgts,ConfigMaps'];
  const mute = ['--mute', 'finalizer-duplicate:widgets,field-fight:Widget.example.com'];
  const recorder = spawnLinger(['record', file, '-n', 'typos', ...exclude], {
    kubeconfig: cluster.kubeconfig,
  });
  const [plain, scan, why] = await Promise.all([
    cli('scan', '-n', 'typos', '--exclude', 'ConfigMaps'),
    cli('scan', '-n', 'typos', ...exclude, ...mute),
    cli('why', 'widget/twice', '-n', 'typos', ...mute),
    recorder.waitForStderr(/^Recording/),
  ]);
  const record = await recorder.stop();
  const notices = ({ stderr }) => stderr.split('\n').filter((line) => line.startsWith('linger:'));
  const muteNotice = expect.stringMatching(
    /--mute finalizer-duplicate:widgets .* mean finalizer-duplicate:Widget\.example\.com\?$/,
  );
  const excludeNotice = expect.stringMatching(/--exclude widgts .* mean widgets\?$/);
  expect([plain, scan, why, record].map(notices)).toEqual([
    [],
    [muteNotice, excludeNotice],
    [muteNotice],
    [excludeNotice],
  ]);
  expect([scan.code, scan.stdout]).toEqual([1, plain.stdout]);
  expect([why.code, record.code]).toEqual([1, 0]);
});

describe('as a CI check', () => {
  async function recorded(namespace, suite) {
    await cluster.namespace(namespace);
    const file = join(privateFolder('recordings'), `${namespace}.linger`);
    const recorder = spawnLinger(['record', file, '-n', namespace], { kubeconfig: cluster.kubeconfig });
    await recorder.waitForStderr(/^Recording/);
    await suite();
    await recorder.stop();
    return cli('history', file);
  }

  test('history exits 1 for faults in objects that the suite has already deleted', async () => {
    const { code, json } = await recorded('suite', async () => {
      const object = await cluster.put(
        withMetadata(
          await create({ preload: false }, { namespace: 'suite' }),
          { finalizers: [FINALIZER] },
          { spec: {} },
        ),
        CONTROLLER,
      );
      await cluster.patch(object, { metadata: { finalizers: [FINALIZER, 'example.com/lost'] } }, STATUS);
      await cluster.delete(object);
      await cluster.patch(object, { metadata: { finalizers: [] } }, CONTROLLER);
    });
    expect([code, json.findings.map(({ rule }) => rule)]).toEqual([
      1,
      ['default-overwrite', 'finalizer-sent-to-status'],
    ]);
  });

  test('Deployments rolling and Jobs running give no warning', async () => {
    const namespace = 'healthy';
    /** Plays the kubelet for every Pod that has not started. */
    const runPods = async () => {
      for (const pod of await cluster.list({ apiVersion: 'v1', kind: 'Pod', namespace })) {
        const phase = pod.spec.restartPolicy === 'Never' ? 'Succeeded' : 'Running';
        if (pod.status.phase !== 'Pending') continue;
        await cluster
          .patch(
            pod,
            {
              status: {
                phase,
                conditions: [{ type: 'Ready', status: phase === 'Running' ? 'True' : 'False' }],
              },
            },
            { manager: 'kubelet', subresource: 'status' },
          )
          .catch((error) => expect(error.status).toBe(404));
      }
    };
    const statusOf = async (object) => (await runPods(), (await cluster.get(object)).status);
    const { code, json } = await recorded(namespace, async () => {
      const web = await cluster.create(deployment('web', 8, namespace));
      const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image: 'job' }] } };
      const job = await cluster.create({
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata: { name: 'batch', namespace },
        spec: { completions: 24, parallelism: 4, template },
      });
      for (const round of [2, 3, 4]) {
        await cluster.patch(
          web,
          [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: `app:${round}` }],
          { manager: 'kubectl-set' },
        );
        await expect
          .poll(() => statusOf(web))
          .toMatchObject({
            observedGeneration: round,
            replicas: 8,
            updatedReplicas: 8,
            availableReplicas: 8,
          });
      }
      await expect.poll(() => statusOf(job)).toMatchObject({ succeeded: 24 });
    });
    expect(json.changes.filter(({ object }) => object.kind === 'Deployment').length).toBeGreaterThan(30);
    expect([code, json.findings]).toEqual([0, []]);
    expect(source.warnings().filter(({ object }) => object.namespace === namespace)).toEqual([]);
  }, 240_000);
});
