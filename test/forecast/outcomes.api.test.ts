// Each forecast is compared with what Kubernetes really does. A scene that would hang is then played again in the advised order.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { stringify } from 'yaml';
import { POD_SPEC } from '../explain/stage.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { ensureNode, POD } from '../lab/operator/kubelet.ts';
import { now, openStage } from '../lab/operator/stage.ts';
import { waitFor } from '../lab/processes.ts';
import { install, namespaceOf, ownedBy, serve } from './install.ts';

// Every Service here is a name for loopback, which the API server follows only without aggregator routing.
const apiServerFlags = ['--enable-aggregator-routing=false'];
const cluster = useCluster({ controllerManager: true, audit: false, apiServerFlags });
let stage;
beforeAll(() => void (stage = openStage(cluster)));
afterAll(() => stage?.close());

/** An object is also gone if its kind is. */
const isGone = (object) =>
  cluster.find(object).then(
    (found) => !found,
    (error) => error.message.includes('does not serve') || Promise.reject(error),
  );
const stops = (operator) => async () => !(await operator.isRunning());
const losesRights = (operator) => async () => !(await operator.mayWrite());
const reports = (name, condition) => async () =>
  (await cluster.get(namespaceOf(name))).status.conditions?.some(
    ({ type, status }) => type === condition && status === 'True',
  );

/** The usual install: Widgets in the namespace `id`, and their operator in `operatorNamespace`. */
async function shop(id, operatorNamespace = `${id}-ops`, options = {}) {
  await cluster.namespace(id);
  const operator = await install(stage, id, operatorNamespace, options);
  const widgets = await Promise.all(['a', 'b', 'c'].map((name) => operator.widget(id, name)));
  return { operator, operators: [operator], widgets, held: widgets };
}

/** Resolves once updates of the widget pass through the webhook. */
async function admissionWebhook(id, namespace, widget, operations = ['UPDATE']) {
  let calls = 0;
  const { object, clientConfig } = await serve(stage, namespace, ({ apiVersion, kind, request }) => ({
    ...{ apiVersion, kind },
    response: { uid: request.uid, allowed: ++calls > 0 },
  }));
  const webhook = {
    name: `check.${id}.test`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig,
    rules: [{ apiGroups: [`${id}.test`], resources: ['widgets'], apiVersions: ['*'], operations }],
  };
  const configuration = await cluster.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: id },
    webhooks: [webhook],
  });
  await waitFor('the webhook to be called', async () => !(await refusesUpdates(widget)()) && calls > 0);
  return { service: object, configuration };
}

const refusesUpdates = (object) => () =>
  cluster.patch(object, { metadata: { labels: { try: 'it' } } }, { query: { dryRun: 'All' } }).then(
    () => false,
    ({ status }) => status === 500,
  );

async function claimInUse(id) {
  await cluster.namespace(id);
  const claim = await cluster.create({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { namespace: id, name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  return { claim, pod: await podOn(id, await ensureNode(stage), { volumes }) };
}

function podOn(namespace, nodeName, spec = {}, name = 'web') {
  return cluster.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace, name },
    spec: { ...POD_SPEC, nodeName, terminationGracePeriodSeconds: 1, ...spec },
  });
}

/**
 * A scene gives `roots` to delete, and `held`: the objects that would hang, or that the operator must release.
 * Cleanups are slow: they end only once `tookEffect` is true.
 */
const FINISHES = {
  'a namespace whose operator lives elsewhere': async (id) => ({
    ...(await shop(id)),
    roots: [namespaceOf(id)],
  }),
  'a CRD whose operator stays': async (id) => {
    const scene = await shop(id);
    return { ...scene, roots: [scene.operator.definition] };
  },
  'one of two bindings, together with the objects': async (id) => {
    const scene = await shop(id);
    await scene.operator.bind({ name: `${id}-second` });
    return {
      ...scene,
      roots: [scene.operator.binding, ...scene.widgets],
      tookEffect: () => isGone(scene.operator.binding),
    };
  },
  'an object that owns its own operator': async (id) => {
    const { operator, operators, widgets } = await shop(id, id);
    await cluster.patch(operator.deployment, { metadata: ownedBy(widgets[0]) });
    return {
      operators,
      roots: [widgets[0]],
      held: [widgets[0]],
      alsoGone: [operator.deployment],
      hint: /Nobody would be left/,
    };
  },
  'the operator alone, which abandons its objects': async (id) => {
    const { operator } = await shop(id);
    return {
      roots: [namespaceOf(`${id}-ops`)],
      held: [],
      alsoGone: [operator.deployment],
      hint: /Nobody would be left/,
    };
  },
  'a webhook together with its server': async (id) => {
    const scene = await shop(id);
    const { service, configuration } = await admissionWebhook(id, `${id}-hook`, scene.widgets[0]);
    return { ...scene, roots: [service, configuration, ...scene.widgets], tookEffect: () => isGone(service) };
  },
  'a CRD whose objects no webhook would let a user delete': async (id) => {
    const { operator, widgets } = await shop(id);
    const { service } = await admissionWebhook(id, `${id}-hook`, widgets[0], ['UPDATE', 'DELETE']);
    for (const widget of widgets) await cluster.patch(widget, { metadata: { finalizers: [] } });
    await cluster.delete(service);
    await waitFor('the webhook to fail', refusesUpdates(widgets[0]));
    return { operators: [operator], held: widgets, roots: [operator.definition] };
  },
  'a claim together with its Pod': async (id) => {
    const { claim, pod } = await claimInUse(id);
    return { roots: [claim, pod], held: [] };
  },
};

const HANGS = {
  'a namespace with its operator in it': async (id) => {
    const scene = await shop(id, id);
    return {
      ...scene,
      roots: [namespaceOf(id)],
      tookEffect: stops(scene.operator),
      reason: `The controller, Deployment ${id}/${id}-operator, would be deleted too`,
    };
  },
  'an uninstall of the operator, its CRD and all': async (id) => {
    const scene = await shop(id);
    const { deployment, account, role, binding, definition } = scene.operator;
    return {
      ...scene,
      roots: [deployment, account, role, binding, definition],
      tookEffect: stops(scene.operator),
      reason: /would be deleted too/,
    };
  },
  'the last binding, together with the objects': async (id) => {
    const scene = await shop(id);
    return {
      ...scene,
      roots: [scene.operator.binding, ...scene.widgets],
      tookEffect: losesRights(scene.operator),
      reason: `would lose the right to update widgets.${id}.test`,
    };
  },
  'the ServiceAccount, together with the objects': async (id) => {
    const scene = await shop(id);
    return {
      ...scene,
      roots: [scene.operator.account, ...scene.widgets],
      tookEffect: losesRights(scene.operator),
      reason: /would lose its ServiceAccount/,
    };
  },
  'an owner of both an operator and its objects': async (id) => {
    await cluster.namespace(id);
    const outer = await install(stage, `${id}x`, `${id}-ops`);
    const owner = await outer.widget(id);
    const inner = await install(stage, id, id, { metadata: ownedBy(owner) });
    const held = [await inner.widget(id, 'topic', ownedBy(owner))];
    // The owner's own cleanup ends at once, and only then does the garbage collector begin.
    return {
      operators: [inner],
      held,
      roots: [owner],
      tookEffect: stops(inner),
      reason: /would be deleted too/,
    };
  },
  'two operators in a namespace, one of which an object of the other owns': async (id) => {
    await cluster.namespace(id);
    const outer = await install(stage, `${id}x`, id);
    const owner = await outer.widget(id);
    const inner = await install(stage, id, id, { metadata: ownedBy(owner) });
    const tookEffect = async () => (await stops(inner)()) && stops(outer)();
    return {
      operators: [outer, inner],
      held: [owner, await inner.widget(id, 'topic')],
      roots: [namespaceOf(id)],
      tookEffect,
      reason: /would be deleted too/,
      steps: 3,
    };
  },
  'an object whose operator is scaled to 0': async (id) => {
    const scene = await shop(id);
    await cluster.patch(scene.operator.deployment, { spec: { replicas: 0 } });
    await waitFor('the operator to stop', stops(scene.operator));
    return { ...scene, roots: [scene.widgets[0]], held: [scene.widgets[0]], reason: /is scaled to 0/ };
  },
  'a paused object': async (id) => {
    const { operator, operators } = await shop(id);
    const paused = await operator.widget(id, 'paused', { annotations: { [`${id}.test/paused`]: 'true' } });
    return { operators, roots: [paused], held: [paused], reason: /Paused by/ };
  },
  'a namespace with the server of a webhook that checks updates': async (id) => {
    const scene = await shop(id);
    await admissionWebhook(id, id, scene.widgets[0]);
    return {
      ...scene,
      roots: [namespaceOf(id)],
      tookEffect: refusesUpdates(scene.widgets[0]),
      reason: `Webhook check.${id}.test would outlast its server`,
    };
  },
  'a claim that a Pod still uses': async (id) => {
    const { claim } = await claimInUse(id);
    return { roots: [claim], held: [claim], reason: `In use by Pod ${id}/web` };
  },
  'a claim that owns one of the two Pods that use it': async (id) => {
    const { claim, pod } = await claimInUse(id);
    await cluster.patch(pod, { metadata: ownedBy(claim) });
    await podOn(id, pod.spec.nodeName, { volumes: pod.spec.volumes }, 'second');
    return { roots: [claim], held: [claim], reason: 'In use by 2 Pod objects', steps: 3 };
  },
  'a namespace with its operator, whose finalizer is on a claim in use': async (id) => {
    const { claim } = await claimInUse(id);
    const operator = await install(stage, id, id, { alsoHandles: claim });
    const finalizers = [...claim.metadata.finalizers, operator.finalizer];
    await cluster.patch(claim, { metadata: { finalizers } }, { manager: 'manager' });
    return {
      operators: [operator],
      held: [claim],
      roots: [namespaceOf(id)],
      tookEffect: stops(operator),
      reason: /would be deleted too/,
      steps: 3,
    };
  },
  'a Pod on a Node that is unreachable': async (id) => {
    await cluster.namespace(id);
    const node = await cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: id } });
    const conditions = [{ type: 'Ready', status: 'Unknown', lastHeartbeatTime: now() }];
    await cluster.patch(node, { status: { conditions } }, { subresource: 'status' });
    const pod = await podOn(id, id);
    // No command brings a machine back.
    return { roots: [pod], held: [pod], reason: `Node ${id} is unreachable`, manual: true };
  },
};

/** These break every namespace deletion of the cluster while they last. */
const HANGS_FOR_ALL = {
  'a namespace with the server of an aggregated API': async (id) => {
    const groupVersion = `${id}.test/v1`;
    const { clientConfig } = await serve(stage, id, () => ({
      kind: 'APIResourceList',
      apiVersion: 'v1',
      groupVersion,
      resources: [{ name: 'readings', singularName: '', kind: 'Reading', namespaced: true, verbs: ['get'] }],
    }));
    const api = await cluster.create({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: `v1.${id}.test` },
      spec: {
        ...clientConfig,
        group: `${id}.test`,
        version: 'v1',
        groupPriorityMinimum: 100,
        versionPriority: 1,
      },
    });
    await waitFor('the API', async () =>
      (await cluster.kubectl(['api-resources'])).stdout.includes(groupVersion),
    );
    // It keeps the namespace until the API server has noticed that the Service is gone.
    const slow = await cluster.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: id, name: 'slow' },
    });
    return {
      roots: [namespaceOf(id)],
      held: [namespaceOf(id)],
      before: () => cluster.patch(slow, { metadata: { finalizers: ['lab.test/slow'] } }),
      tookEffect: reports(id, 'NamespaceDeletionDiscoveryFailure'),
      after: () => cluster.patch(slow, { metadata: { finalizers: [] } }),
      reason: `APIService v1.${id}.test would outlast its server`,
      repair: () => cluster.delete(api),
    };
  },
  'a namespace with the server of a conversion webhook': async (id) => {
    const { object, clientConfig } = await serve(stage, id, ({ apiVersion, kind, request }) => ({
      ...{ apiVersion, kind },
      response: {
        uid: request.uid,
        result: { status: 'Success' },
        convertedObjects: request.objects.map((object) => ({
          ...object,
          apiVersion: request.desiredAPIVersion,
        })),
      },
    }));
    const definition = ({ spec, ...rest }) => ({
      ...rest,
      spec: {
        ...spec,
        versions: [...spec.versions, { ...spec.versions[0], name: 'v2', storage: false }],
        conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } },
      },
    });
    const scene = await shop(id, `${id}-ops`, { definition });
    const isUnreadable = async () =>
      (await cluster.request('GET', `/apis/${id}.test/v2/namespaces/${id}/widgets/a`)).status === 500;
    return {
      ...scene,
      roots: [namespaceOf(id)],
      held: [namespaceOf(id)],
      // A namespace deletes its Pods first, and the other kinds in any order. This server has no Pod.
      before: () => cluster.delete(object),
      tookEffect: isUnreadable,
      isProven: reports(id, 'NamespaceDeletionContentFailure'),
      reason: `The conversion webhook of widgets.${id}.test would lose its server`,
      repair: () =>
        cluster.patch(scene.operator.definition, {
          spec: { conversion: { strategy: 'None', webhook: null } },
        }),
    };
  },
};

let serial = 0;
const newId = () => `scene${String.fromCharCode(97 + (serial % 26), 97 + Math.floor(serial++ / 26))}`;

async function predict(id, { roots }) {
  const manifests = roots.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
  }));
  const file = join(cluster.folder, `${id}.yaml`);
  writeFileSync(file, manifests.map((each) => stringify(each)).join('---\n'));
  const { code, json } = await linger(['why', '--if-deleted', '-f', file, '-o', 'json'], {
    kubeconfig: cluster.kubeconfig,
  });
  return { code, ...json };
}

/** Deletes everything at once, as an uninstall does, and gives each operator its turn. */
async function deleteAtOnce({ roots, operators = [], tookEffect = () => true, before, after }) {
  for (const { state } of operators) state.cleanupEnds = false;
  await before?.();
  for (const root of roots) await cluster.delete(root, { propagationPolicy: 'Background' });
  await waitFor('the deletion to take effect', tookEffect, 100_000);
  await after?.();
  for (const { state } of operators) state.cleanupEnds = true;
}

const untilGone = (objects) =>
  waitFor('the objects to go', async () => (await Promise.all(objects.map(isGone))).every(Boolean), 100_000);
const stop = ({ operators = [] }) => operators.forEach((operator) => operator.stop());

async function checkFinishes([, play], { expect }) {
  const id = newId();
  const scene = await play(id);
  const { code, verdict, findings, order, dependents } = await predict(id, scene);
  expect({ code, verdict, order }).toEqual({ code: 0, verdict: 'should-finish', order: [] });
  expect([...new Set(findings.map(({ message }) => message))]).toEqual(
    scene.hint ? [expect.stringMatching(scene.hint)] : [],
  );
  const foreseen = [...scene.roots.map(({ metadata }) => metadata), ...dependents.deleted].map(
    ({ uid }) => uid,
  );
  expect(foreseen).toEqual(
    expect.arrayContaining([...scene.held, ...(scene.alsoGone ?? [])].map(({ metadata }) => metadata.uid)),
  );

  await deleteAtOnce(scene);
  await untilGone([...scene.roots, ...dependents.deleted]);
  stop(scene);
}

async function checkHangs([, play], { expect }) {
  const [id, secondId] = [newId(), newId()];
  const scene = await play(id);
  const { code, verdict, findings } = await predict(id, scene);
  expect({ code, verdict }).toEqual({ code: 1, verdict: 'would-hang' });
  expect(findings.filter(({ severity }) => severity === 'warning').map(({ message }) => message)).toSatisfy(
    (messages) =>
      messages.every((message) =>
        typeof scene.reason === 'string' ? message.includes(scene.reason) : scene.reason.test(message),
      ),
  );

  await deleteAtOnce(scene);
  const areTerminating = async () =>
    (await Promise.all(scene.held.map((each) => cluster.get(each)))).every(
      ({ metadata }) => metadata.deletionTimestamp,
    );
  await waitFor('the objects to be terminating', areTerminating, 100_000);
  await Promise.all((scene.operators ?? []).map((operator) => operator.turn()));
  await waitFor('Kubernetes to give up', scene.isProven ?? (() => true), 100_000);
  expect(await areTerminating()).toBe(true);
  await scene.repair?.();
  await (scene.repair && untilGone(scene.roots));
  stop(scene);
  if (scene.manual) return;

  const again = await play(secondId);
  const { order, dependents } = await predict(secondId, again);
  expect(order).toHaveLength(again.steps ?? 2);
  for (const [program, ...args] of order.flatMap(({ commands }) => commands)) {
    expect(program).toBe('kubectl');
    expect(await cluster.kubectl(args)).toMatchObject({ code: 0 });
  }
  await untilGone([...again.roots, ...dependents.deleted]);
  stop(again);
}

const options = { timeout: 300_000 };
describe.concurrent('deleting', () => {
  test.for(Object.entries(HANGS))('%s hangs, and finishes in the advised order', options, checkHangs);
  test.for(Object.entries(FINISHES))('%s finishes', options, checkFinishes);
  test('an object during a Recreate rollout may hang, and finishes', options, async ({ expect }) => {
    const id = newId();
    const scene = await shop(id);
    const namespace = `${id}-ops`;
    // The lab has no scheduler, so the new Pod waits until this test binds it.
    await cluster.patch(scene.operator.deployment, {
      spec: { strategy: { type: 'Recreate', rollingUpdate: null }, template: { spec: { nodeName: null } } },
    });
    const pod = await waitFor('the new Pod', async () =>
      (await cluster.list({ ...POD, namespace })).find(({ spec }) => !spec.nodeName),
    );
    const { code, verdict, findings, order } = await predict(id, { roots: scene.widgets });
    expect({ code, verdict }).toEqual({ code: 1, verdict: 'may-hang' });
    expect(findings[0].evidence[0].text).toMatch(/may only be starting\. It changed at/);

    const body = { metadata: { name: pod.metadata.name }, target: { name: await ensureNode(stage) } };
    await cluster.request('POST', await cluster.pathOf(pod, 'binding'), { body });
    const [[, ...wait], [, ...deletion]] = order.flatMap(({ commands }) => commands);
    expect(await cluster.kubectl(wait)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('rolled out'),
    });
    expect((await predict(id, { roots: scene.widgets })).verdict).toBe('should-finish');
    expect(await cluster.kubectl(deletion)).toMatchObject({ code: 0 });
    await untilGone(scene.widgets);
    stop(scene);
  });
});
describe('deleting', () => {
  test.for(Object.entries(HANGS_FOR_ALL))('%s hangs, and finishes in the advised order', options, checkHangs);
});
