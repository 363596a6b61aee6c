// The demo's scenes. Each plays a user's part and resolves once the cluster shows the result.
// They stand alone, in any order: `await heldNamespace(openStage(cluster))`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { crd, type Json, type Target } from '../api.ts';
import { linger } from '../cli.ts';
import { waitFor } from '../processes.ts';
import { ensureNode, isReady, POD } from './kubelet.ts';
import { ensureOperator, type Reconciler } from './operator.ts';
import {
  reconcileCronTab,
  reconcileDatabase,
  reconcileEnvironment,
  reconcileFeed,
  reconcileMesh,
  reconcileWebComponent,
  withFinalizer,
} from './reconcilers.ts';
import type { Stage } from './stage.ts';

export { openStage, type Stage } from './stage.ts';

/** The folder that the demo opens a copy of. */
export const WORKSPACE = join(import.meta.dirname, '../workspace');

/** The WebComponent controller as a local process. It creates and deletes default/banner. */
export const LOCAL_OPERATOR = join(import.meta.dirname, 'make-run.ts');

const target = (apiVersion: string, kind: string, name: string, namespace = 'default') => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
});

/** The object of each scene. */
export const CAST = {
  database: target('db.example.com/v1', 'Database', 'orders'),
  webComponent: target('web.example.com/v1', 'WebComponent', 'menu'),
  cronTab: target('stable.example.com/v1', 'CronTab', 'nightly-report'),
  pod: target('v1', 'Pod', 'web-0'),
  shop: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } },
  widget: target('example.com/v1', 'Widget', 'checkout', 'shop'),
  bucket: target('storage.example.com/v1', 'Bucket', 'invoices'),
  mesh: target('net.example.com/v1', 'Mesh', 'edge'),
  feed: target('data.example.com/v1', 'Feed', 'prices'),
  environment: target('apps.example.com/v1', 'Environment', 'preview'),
};

const definitionOf = ({ apiVersion, kind }: Target): Json => crd({ kind, group: apiVersion.split('/')[0] });

const webComponentCrd = (): Json =>
  parse(readFileSync(join(WORKSPACE, 'config/crd/webcomponents.yaml'), 'utf8'));

async function manage(stage: Stage, definition: Json, reconcile: Reconciler): Promise<void> {
  await (await ensureOperator(stage)).manage(definition, reconcile);
}

/** `holds` gets undefined once the object is gone. */
function until(stage: Stage, object: Target, holds: (current: Json) => unknown): Promise<unknown> {
  return waitFor(`${object.kind} ${object.metadata?.name}: ${holds}`, async () => {
    stage.signal.throwIfAborted();
    return holds(await stage.api.find(object));
  });
}

async function createReady(stage: Stage, object: Target, spec: object): Promise<void> {
  await stage.api.create({ ...object, spec }, { manager: 'kubectl-create' });
  await until(stage, object, (current) => !current || (current.status && isReady(current)));
}

const remove = (stage: Stage, object: Target): Promise<Json> =>
  stage.api.delete(object, { manager: 'kubectl' });

async function removeIfThere(stage: Stage, object: Target): Promise<void> {
  if (await stage.api.find(object)) await remove(stage, object);
  await until(stage, object, (current) => !current);
}

/** Database default/orders never gets the finalizer that its controller believes it added. */
async function finalizerSentToStatus(stage: Stage): Promise<void> {
  await manage(stage, definitionOf(CAST.database), reconcileDatabase);
  await createReady(stage, CAST.database, { engine: 'postgres', sizeGiB: 20 });
}

/** Makes WebComponent default/menu anew with `preload: false`, and waits for the flip. */
export async function replayPreloadFlip(stage: Stage): Promise<void> {
  await removeIfThere(stage, CAST.webComponent);
  await createReady(stage, CAST.webComponent, { moduleUri: 'https://example.com/menu.js', preload: false });
}

/** The Update that adds a finalizer turns `preload` to true. Only a watcher sees that, so it recurs. */
export async function preloadFlip(stage: Stage): Promise<void> {
  // Any other WebComponent is left to the local operator.
  await manage(stage, webComponentCrd(), async (object, client) => {
    if (object.metadata.name === CAST.webComponent.metadata.name) await reconcileWebComponent(object, client);
  });
  await replayPreloadFlip(stage);
  stage.recur(30, () => replayPreloadFlip(stage));
}

/** Writes `make-run.linger` into a folder. */
export async function recordLocalRun(stage: Stage, folder: string): Promise<void> {
  await stage.api.installCrd(webComponentCrd());
  const command = [process.execPath, LOCAL_OPERATOR];
  const { code, stderr } = await linger(
    ['run', '-n', 'default', '--out', 'make-run.linger', '--', ...command],
    {
      kubeconfig: stage.plane.kubeconfig,
      cwd: folder,
      env: { LINGER_HOME: join(stage.plane.folder, 'linger') },
    },
  );
  if (code !== 1 || !stderr.includes('default-overwrite')) throw new Error(`linger run failed:\n${stderr}`);
}

/** CronTab default/nightly-report keeps the second of its two finalizers for ever. */
export async function forgottenFinalizer(stage: Stage): Promise<void> {
  await manage(stage, definitionOf(CAST.cronTab), reconcileCronTab);
  await createReady(stage, CAST.cronTab, { cronSpec: '0 2 * * *', image: 'example.com/report:v3' });
  await stage.pause(2);
  await remove(stage, CAST.cronTab);
  await until(stage, CAST.cronTab, (current) => current.status.conditions[0].reason === 'Unscheduled');
}

/** Pod default/web-0 has an hour to shut down, on a healthy Node. */
async function longGracePeriod(stage: Stage): Promise<void> {
  await createReady(stage, CAST.pod, {
    nodeName: await ensureNode(stage),
    terminationGracePeriodSeconds: 3600,
    containers: [{ name: 'web', image: 'example.com/web:v2' }],
  });
  await stage.pause(2);
  await remove(stage, CAST.pod);
}

/** Namespace shop waits on Widget checkout, whose operator is scaled to 0. Scaling it up frees both. */
export async function heldNamespace(stage: Stage): Promise<void> {
  const { api } = stage;
  const operator = await ensureOperator(stage, 'widget-operator');
  await operator.manage(definitionOf(CAST.widget), withFinalizer('example.com/cleanup'));
  await api.create(CAST.shop, { manager: 'kubectl-create' });
  await createReady(stage, CAST.widget, { size: 'large' });
  await api.patch(
    operator.deployment,
    { spec: { replicas: 0 } },
    { manager: 'kubectl', subresource: 'scale' },
  );
  const labelSelector = 'app.kubernetes.io/name=widget-operator';
  await waitFor(
    'widget-operator to stop',
    async () => !operator.isLeading() && (await api.list(POD, { labelSelector })).length === 0,
  );
  await remove(stage, CAST.shop);
  await until(stage, CAST.shop, (current) =>
    current.status.conditions?.some(({ reason }: Json) => reason === 'SomeFinalizersRemain'),
  );
}

/** Namespace mail is healthy, but deleting it would hang: Relay outbound needs the operator that runs there too. */
export async function operatorBesideItsObjects(stage: Stage): Promise<void> {
  const relay = target('mail.example.com/v1', 'Relay', 'outbound', 'mail');
  const operator = await ensureOperator(stage, 'mail-operator', 'mail');
  await operator.manage(definitionOf(relay), withFinalizer('mail.example.com/drain'));
  await createReady(stage, relay, { port: 587 });
}

/** Bucket default/invoices cannot lose its finalizer: a webhook with nothing behind it must approve each update. */
async function deadWebhook(stage: Stage): Promise<void> {
  const { api } = stage;
  await manage(stage, definitionOf(CAST.bucket), withFinalizer('storage.example.com/empty-bucket'));
  await createReady(stage, CAST.bucket, { region: 'eu-west' });
  const service = { name: 'bucket-policy', namespace: 'ops' };
  const spec = { selector: { 'app.kubernetes.io/name': service.name }, ports: [{ port: 443 }] };
  await api.create({ apiVersion: 'v1', kind: 'Service', metadata: service, spec }, { manager: 'helm' });
  const webhook = {
    name: 'buckets.policy.example.com',
    clientConfig: { service },
    rules: [
      {
        apiGroups: ['storage.example.com'],
        apiVersions: ['v1'],
        resources: ['buckets'],
        operations: ['UPDATE'],
      },
    ],
    failurePolicy: 'Fail',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const type = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' };
  await api.create({ ...type, metadata: { name: service.name }, webhooks: [webhook] }, { manager: 'helm' });
  await waitFor('the webhook to take effect', () =>
    api.patch(CAST.bucket, {}, { query: { dryRun: 'All' } }).then(
      () => false,
      (error) => error.message.includes(webhook.name),
    ),
  );
  await remove(stage, CAST.bucket);
}

/** Mesh default/edge is not deleted, but never becomes ready. */
export async function notReady(stage: Stage): Promise<void> {
  await manage(stage, definitionOf(CAST.mesh), reconcileMesh);
  await stage.api.create(
    { ...CAST.mesh, spec: { rootCertificate: 'edge-ca' } },
    { manager: 'kubectl-create' },
  );
  await until(stage, CAST.mesh, (current) => current.status);
}

/** The status of Feed default/prices is rewritten every second, with nothing new but the time. */
async function statusHotLoop(stage: Stage): Promise<void> {
  await manage(stage, definitionOf(CAST.feed), reconcileFeed(stage));
  await createReady(stage, CAST.feed, { source: 'https://example.com/prices.json' });
}

/** One life of Environment default/preview: created, upgraded, deleted, gone. */
export async function replayHealthyLife(stage: Stage): Promise<void> {
  await removeIfThere(stage, CAST.environment);
  await createReady(stage, CAST.environment, { version: 'v1.8.0', replicas: 2 });
  await stage.pause(8);
  await stage.api.patch(
    CAST.environment,
    { spec: { version: 'v1.9.0', replicas: 3 } },
    { manager: 'kubectl-edit' },
  );
  await until(stage, CAST.environment, (current) => !current || current.status.version === 'v1.9.0');
  await stage.pause(12);
  await removeIfThere(stage, CAST.environment);
}

/** Resolves before the first life starts. With `repeat` off, only `replayHealthyLife` starts one. */
async function healthyLife(stage: Stage): Promise<void> {
  await manage(stage, definitionOf(CAST.environment), reconcileEnvironment(stage));
  stage.recur(3, () => replayHealthyLife(stage));
}

export async function playAllScenes(stage: Stage): Promise<void> {
  const scenes = [
    finalizerSentToStatus,
    preloadFlip,
    forgottenFinalizer,
    longGracePeriod,
    heldNamespace,
    deadWebhook,
    notReady,
    statusHotLoop,
    healthyLife,
  ];
  await Promise.all(scenes.map((scene) => scene(stage)));
}
