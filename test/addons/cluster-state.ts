// Puts a real API server into one of the states that addons.ts describes.
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { POD_SPEC, RBAC } from '../explain/stage.ts';
import type { Cluster } from '../lab/cluster.ts';
import { waitFor } from '../lab/processes.ts';
import { label } from './addons.ts';

/** Nothing else may run: the tests write the status of workloads, and a namespace must keep its content. */
export const CONTROLLERS = ['--controllers=clusterrole-aggregation,serviceaccount'];

/** Each object needs only those of earlier steps. */
const STEPS = [['Namespace', 'CustomResourceDefinition'], ['ServiceAccount']];
const stepOf = ({ kind }) => [...STEPS, [kind]].findIndex((kinds) => kinds.includes(kind));

const ADDRESS = { loadBalancer: { ingress: [{ hostname: 'lb.invalid' }] } };
/** The least that a built-in kind needs for a valid spec and status. */
const BUILT_IN = {
  'v1 Node': { status: { conditions: [{ type: 'Ready', status: 'True' }] } },
  'v1 Pod': { spec: POD_SPEC, status: { phase: 'Succeeded' } },
  'v1 Service': { spec: { type: 'LoadBalancer', ports: [{ port: 80 }] }, status: ADDRESS },
  'v1 PersistentVolumeClaim': {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  },
  'batch/v1 Job': { spec: { template: { spec: { ...POD_SPEC, restartPolicy: 'Never' } } } },
  'networking.k8s.io/v1 Ingress': {
    spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    status: ADDRESS,
  },
};

export function stateOf(cluster: Cluster) {
  const limit = pLimit(8);
  let present = new Map();

  async function write({ status, ...object }) {
    if (object.kind === 'CustomResourceDefinition') return cluster.installCrd(object);
    const { managedFields: [{ manager }] = [{ manager: 'helm' }], ...metadata } = object.metadata;
    await cluster.apply({ ...object, metadata }, { manager });
    if (status) await cluster.patch(object, { status }, { subresource: 'status' });
  }

  async function untilRolesAreAggregated() {
    const unfinished = async () => {
      const roles = await cluster.list({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole' });
      const rulesOf = (list) =>
        new Set(list.flatMap(({ rules }) => rules ?? []).map((rule) => JSON.stringify(rule)));
      const selected = ({ aggregationRule, metadata: { name } }) =>
        roles.filter(
          ({ metadata }) =>
            metadata.name !== name &&
            aggregationRule.clusterRoleSelectors.some(({ matchLabels = {} }) =>
              Object.entries(matchLabels).every(([key, value]) => metadata.labels?.[key] === value),
            ),
        );
      return roles.filter(
        (role) => role.aggregationRule && !isDeepStrictEqual(rulesOf([role]), rulesOf(selected(role))),
      );
    };
    await waitFor('the aggregation of roles', async () => (await unfinished()).length === 0);
  }

  async function createNow(
    { apiVersion, kind, namespace, finalizer, addedBy, statusBy, status: given },
    name,
  ) {
    if (namespace) await cluster.namespace(namespace);
    // The API server keeps managedFields only for an object that is created with some field.
    const metadata = { name, namespace: namespace || undefined, labels: { app: 'shop' } };
    const { spec, status = given ?? { observed: true } } = BUILT_IN[`${apiVersion} ${kind}`] ?? {};
    let object = await cluster.create({ apiVersion, kind, metadata, spec }, { manager: 'kubectl-create' });
    const finalizers = [...(object.metadata.finalizers ?? []), ...(finalizer ? [finalizer] : [])];
    object = await cluster.patch(object, { metadata: { finalizers } }, { manager: addedBy ?? 'webhook' });
    // What a mutating webhook adds has no owner.
    if (!addedBy) {
      const managedFields = object.metadata.managedFields.filter(({ manager }) => manager !== 'webhook');
      object = await cluster.patch(object, {
        metadata: { managedFields: managedFields.length > 0 ? managedFields : [{}] },
      });
    }
    if (!statusBy) return object;
    const { body } = await cluster.request('GET', await cluster.pathOf(object, 'status'));
    const subresource = body.kind === 'Status' ? undefined : 'status';
    return cluster.patch(object, { status }, { subresource, manager: statusBy });
  }

  function backdate(object) {
    const time = new Date(Date.now() - 3_600_000).toISOString().replace(/\.\d+/, '');
    const managedFields = object.metadata.managedFields?.map((entry) => ({ ...entry, time }));
    // The API server ignores a write that changes only these times.
    return cluster.patch(
      object,
      { metadata: { managedFields, labels: { backdated: 'true' } } },
      { manager: 'kubectl-label' },
    );
  }

  return {
    /** Writes what differs from the last state, and deletes what is no longer in it. */
    async change(objects) {
      const wanted = new Map(objects.map((object) => [label(object), object]));
      const gone = [...present].filter(([key]) => !wanted.has(key));
      await limit.map(gone, ([, object]) => cluster.delete(object, { propagationPolicy: 'Background' }));
      const changed = [...wanted.values()].filter(
        (each) => !isDeepStrictEqual(each, present.get(label(each))),
      );
      const steps = Object.groupBy(changed, stepOf);
      for (const step of Object.values(steps)) await limit.map(step, write);
      present = wanted;
      await untilRolesAreAggregated();
    },

    /** Creates an object as the row describes it. Its writes are an hour old, so that none looks like a sign of life. */
    async create(row, name) {
      return backdate(await createNow(row, name));
    },
  };
}
