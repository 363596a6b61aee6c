import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { useCluster } from './cluster.ts';
import { CAST, openStage, playAllScenes, replayHealthyLife, type Stage } from './operator/scenes.ts';

const cluster = useCluster({ controllerManager: true });
let stage: Stage;
const failures: string[] = [];

beforeAll(async () => {
  stage = openStage(cluster, { pace: 0.1, repeat: false, onError: (error) => failures.push(String(error)) });
  await playAllScenes(stage);
});
afterAll(() => stage?.close());

const inOps = (apiVersion, kind, name) => cluster.get({ apiVersion, kind, name, namespace: 'ops' });
const leaseOf = async (operator) =>
  (await inOps('coordination.k8s.io/v1', 'Lease', `${operator}.example.com`)).spec;
const condition = (object, type) => object.status.conditions.find((entry) => entry.type === type);

/** The accepted writes to one kind, from the audit log. */
const writesTo = (resource) =>
  readFileSync(cluster.auditLog, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
    .filter((entry) => entry.objectRef?.resource === resource && entry.requestObject)
    .filter((entry) => entry.verb !== 'deletecollection' && entry.responseStatus.code < 300)
    .sort((a, b) => a.requestReceivedTimestamp.localeCompare(b.requestReceivedTimestamp));

test('a finalizer sent to /status is claimed but not stored', async () => {
  const { metadata } = await cluster.get(CAST.database);
  expect(metadata.finalizers).toBeUndefined();
  const entry = metadata.managedFields.find(({ subresource }) => subresource === 'status');
  expect(entry.manager).toBe('manager');
  expect(entry.fieldsV1['f:metadata']['f:finalizers']).toHaveProperty(['v:"db.example.com/drop-schema"']);
});

test('the Update that adds a finalizer flips preload', () => {
  const [created, updated] = writesTo('webcomponents');
  expect(created.responseObject.spec.preload).toBe(false);
  expect(updated.user.username).toBe('system:serviceaccount:ops:sample-operator');
  expect(updated.responseObject).toMatchObject({
    metadata: { generation: 2, finalizers: ['web.example.com/unpublish'] },
    spec: { preload: true },
  });
});

test('the CronTab had two finalizers and keeps one', async () => {
  expect(writesTo('crontabs')[1].responseObject.metadata.finalizers).toHaveLength(2);
  expect((await cluster.get(CAST.cronTab)).metadata).toMatchObject({
    deletionTimestamp: expect.any(String),
    finalizers: ['stable.example.com/archive-logs'],
  });
});

test('the Pod is within its grace period, on a live Node', async () => {
  const { metadata, spec } = await cluster.get(CAST.pod);
  expect(metadata.deletionGracePeriodSeconds).toBe(3600);
  const node = await cluster.get({ apiVersion: 'v1', kind: 'Node', name: spec.nodeName });
  expect(condition(node, 'Ready').status).toBe('True');
  const lease = {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    name: spec.nodeName,
    namespace: 'kube-node-lease',
  };
  const before = (await cluster.get(lease)).spec.renewTime;
  await expect.poll(async () => (await cluster.get(lease)).spec.renewTime).not.toBe(before);
});

test('the sample operator is available, and its Pod renews the leader Lease', async () => {
  await expect
    .poll(async () => (await inOps('apps/v1', 'Deployment', 'sample-operator')).status.availableReplicas)
    .toBe(1);
  const { holderIdentity, renewTime } = await leaseOf('sample-operator');
  expect((await inOps('v1', 'Pod', holderIdentity.split('_')[0])).status.phase).toBe('Running');
  await expect.poll(async () => (await leaseOf('sample-operator')).renewTime).not.toBe(renewTime);
});

test('the hot loop changes nothing but a time', async () => {
  await expect.poll(() => writesTo('feeds').length).toBeGreaterThan(20);
  const statuses = writesTo('feeds')
    .slice(1)
    .map((entry) => entry.responseObject.status);
  expect(new Set(statuses.map((status) => status.lastSyncTime)).size).toBe(statuses.length);
  expect(new Set(statuses.map((status) => JSON.stringify({ ...status, lastSyncTime: 0 }))).size).toBe(1);
});

test('the healthy object lives and dies, with a new UID each time', async () => {
  await replayHealthyLife(stage);
  await replayHealthyLife(stage);
  expect(await cluster.find(CAST.environment)).toBeUndefined();
  const reports = writesTo('environments')
    .filter((entry) => entry.objectRef.subresource === 'status')
    .map((entry) => entry.responseObject);
  const lives = [...Map.groupBy(reports, (object) => object.metadata.uid).values()].map((life) =>
    life.map((object) => object.status.phase).filter((phase, index, all) => phase !== all[index - 1]),
  );
  const phases = ['Provisioning', 'Deploying', 'Running', 'Deploying', 'Running', 'Terminating'];
  expect(lives).toEqual([phases, phases]);
  const fieldSelector = `involvedObject.uid=${reports[0].metadata.uid}`;
  const events = await cluster.list({ apiVersion: 'v1', kind: 'Event' }, { fieldSelector });
  expect(new Set(events.map((event) => event.reason))).toEqual(
    new Set(['Allocating', 'RolledOut', 'Draining', 'Released']),
  );
});

test('the namespace is held until its operator is scaled up', async () => {
  expect(condition(await cluster.get(CAST.shop), 'NamespaceContentRemaining').message).toContain(
    'widgets.example.com',
  );
  expect((await cluster.get(CAST.widget)).metadata).toMatchObject({
    deletionTimestamp: expect.any(String),
    finalizers: ['example.com/cleanup'],
  });
  expect((await inOps('apps/v1', 'Deployment', 'widget-operator')).spec.replicas).toBe(0);

  await cluster.kubectl(['-n', 'ops', 'scale', 'deployment/widget-operator', '--replicas=1']);
  await expect.poll(() => cluster.find(CAST.shop)).toBeUndefined();
});

test('the dead webhook blocks the Bucket until it is deleted', async () => {
  await expect
    .poll(() => failures.join('\n'))
    .toMatch(/PUT .*buckets\/invoices: 500 .*buckets\.policy\.example\.com/);
  await expect(cluster.patch(CAST.bucket, { metadata: { finalizers: null } })).rejects.toThrow(
    'no endpoints available',
  );

  await cluster.kubectl(['delete', 'validatingwebhookconfiguration', 'bucket-policy']);
  await expect.poll(() => cluster.find(CAST.bucket)).toBeUndefined();
});
