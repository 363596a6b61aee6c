// What a removal deletes, against what the real garbage collector then does.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Cluster } from '../../src/kube/cluster.ts';
import { refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { confirmationOf } from '../../src/rules/confirmation.ts';
import { planTogether } from '../../src/writes/dependents.ts';
import { performWrite } from '../../src/writes/perform.ts';
import { planWrite } from '../../src/writes/plan.ts';
import { RBAC } from '../explain/stage.ts';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';

const lab = useCluster({ controllerManager: true, audit: false });
const HOLD = 'example.com/hold';
const SPECS = {
  PersistentVolumeClaim: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};
let destination;

beforeAll(async () => {
  destination = { cluster: await Cluster.open({ kubeconfig: lab.kubeconfig }), settings: DEFAULT_SETTINGS };
});
afterAll(() => destination.cluster.close());

/** Built-in kinds, since the garbage collector takes up to 30 s to notice a new CRD. */
async function inNamespace(namespace) {
  await lab.namespace(namespace);
  const make = (kind, name, owners = [], finalizers = []) => {
    const ownerReferences = owners.map(({ apiVersion, kind, metadata: { name, uid } }) => ({
      apiVersion,
      kind,
      name,
      uid,
    }));
    return lab.create({
      apiVersion: 'v1',
      kind,
      metadata: { name, namespace, ownerReferences, finalizers },
      spec: SPECS[kind],
    });
  };
  async function stuck(name, finalizers = [HOLD]) {
    const object = await make('ConfigMap', name, [], finalizers);
    await lab.delete(object);
    return object;
  }
  return { make, stuck };
}

const plan = (object, to = destination) =>
  planWrite(to, { action: 'remove-finalizer', object: refOf(object), finalizer: HOLD });
const shown = (planned) => confirmationOf(planned).flat().join('\n');
const names = (objects) => objects.map(({ name, metadata }) => name ?? metadata.name).sort();
const left = async (objects) =>
  names((await Promise.all(objects.map((each) => lab.find(each)))).filter(Boolean));

test('names the dependents at any depth, and those are what the garbage collector deletes', async () => {
  const { make, stuck } = await inNamespace('deep');
  const [owner, other] = [await stuck('owner'), await make('ConfigMap', 'other')];
  const child = await make('ServiceAccount', 'child', [owner]);
  const claim = await make('PersistentVolumeClaim', 'data', [child]);
  const shared = await make('Secret', 'shared', [owner, other]);
  const belowShared = await make('ConfigMap', 'below-shared', [shared]);

  const planned = await plan(owner);
  expect(names(planned.dependents.deleted)).toEqual(['child', 'data']);
  expect(planned.typeName).toBe(true);
  expect(shown(planned)).toContain('This also deletes 2 other objects, with no backup');
  expect(shown(planned)).toContain('Data can be lost with: PersistentVolumeClaim data');
  expect(shown(planned)).toContain('Kept by another owner: Secret shared');

  expect((await performWrite(destination, planned)).outcome).toBe('deleted');
  await expect.poll(async () => (await lab.get(shared)).metadata.ownerReferences).toHaveLength(1);
  await expect.poll(() => left([child, claim, shared, belowShared])).toEqual(['below-shared', 'shared']);
});

test('needs no typed name for dependents that are not storage, nor while another finalizer remains', async () => {
  const { make, stuck } = await inNamespace('harmless');
  const [plain, held] = [await stuck('plain'), await stuck('held', [HOLD, 'example.com/second'])];
  await make('ConfigMap', 'settings', [plain]);
  await make('PersistentVolumeClaim', 'data', [held]);
  expect(await plan(plain)).toMatchObject({
    typeName: false,
    dependents: { when: 'now', deleted: [{ name: 'settings' }] },
  });
  const later = await plan(held);
  expect(later.typeName).toBe(false);
  expect(shown(later)).toContain('this deletes nothing yet. In the end, 1 other object will go with it');
});

test('a bulk removal counts a claim that goes only with both of its owners', async () => {
  const { make, stuck } = await inNamespace('bulk');
  const owners = [await stuck('a'), await stuck('b')];
  const claim = await make('PersistentVolumeClaim', 'data', owners);
  const alone = await Promise.all([...owners, await stuck('c')].map((each) => plan(each)));
  expect(alone.map(({ typeName }) => typeName)).toEqual([false, false, false]);

  const { plans, dependents } = await planTogether(destination, alone);
  expect(plans.map(({ typeName }) => typeName)).toEqual([true, true, false]);
  expect(names(dependents.deleted)).toEqual(['data']);
  for (const each of plans) expect((await performWrite(destination, each)).outcome).toBe('deleted');
  await expect.poll(() => left([claim])).toEqual([]);
});

test('writes nothing if storage has become a dependent since the confirmation', async () => {
  const { make, stuck } = await inNamespace('late');
  const owner = await stuck('owner');
  const planned = await plan(owner);
  expect(shown(planned)).toContain('The garbage collector deletes no other object with it');
  await make('PersistentVolumeClaim', 'data', [owner]);
  await expect.poll(async () => (await plan(owner)).typeName).toBe(true);
  expect(await performWrite(destination, planned)).toMatchObject({
    outcome: 'changed',
    text: expect.stringContaining('PersistentVolumeClaim data'),
  });
  expect(await left([owner])).toEqual(['owner']);
});

test('a user who may not list claims hears that, and not that nothing is deleted', async () => {
  const { make, stuck } = await inNamespace('limited');
  const owner = await stuck('owner');
  await make('PersistentVolumeClaim', 'data', [owner]);
  const metadata = { name: 'limited', namespace: 'limited' };
  const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['*'] }];
  await lab.create({ apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules });
  const roleRef = { apiGroup: RBAC, kind: 'Role', name: 'limited' };
  await lab.create({
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata,
    roleRef,
    subjects: [{ kind: 'User', name: 'limited' }],
  });

  const args = ['remove-finalizer', 'cm/owner', HOLD, '-n', 'limited', '--dry-run', '-o', 'json'];
  const asLimited = () => linger(args, { kubeconfig: lab.limitedKubeconfig });
  await expect.poll(async () => (await asLimited()).code).toBe(0);
  const { stderr, json } = await asLimited();
  expect(stderr).toContain('Could not check what is deleted with it, not even storage');
  expect(json.dependents).toMatchObject({ deleted: [], storageUnchecked: true });
  expect((await linger(args, lab)).json.dependents.deleted).toMatchObject([
    { name: 'data', holdsData: true },
  ]);
});
