// A cluster of 13,000 objects, mostly of built-in kinds, with one kind whose metadata is large.
import { randomBytes } from 'node:crypto';
import type { Api } from '../lab/api.ts';
import { startKeptCluster, times } from './dataset.ts';

const TEAMS = 50;
const RBAC = 'rbac.authorization.k8s.io/v1';
export const REPORTS = 400;
/** Their operators: scaled to 0, running, and gone. */
export const STUCK_OBJECTS = ['widget/stuck', 'gadget/stuck', `report/report-${REPORTS - 1}`];

const templateOf = (name: string) => ({
  metadata: { labels: { app: name } },
  spec: { serviceAccountName: name, containers: [{ name: 'main', image: `registry.example.com/${name}:1` }] },
});

async function createApp(api: Api, namespace: string, name: string, replicas: number): Promise<void> {
  const metadata = { name, namespace };
  const template = templateOf(name);
  const spec = { replicas, selector: { matchLabels: { app: name } }, template };
  await api.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
  const deployment = await api.create({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec });
  await api.patch(deployment, { status: { replicas, readyReplicas: replicas } }, { subresource: 'status' });
  await api.create({ apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata, spec });
  for (let index = 0; index < replicas; index++) {
    const pod = { ...template.metadata, namespace, name: `${name}-7d4b9-${index}` };
    await api.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: pod,
      spec: { ...template.spec, nodeName: 'node' },
    });
    const involvedObject = { apiVersion: 'v1', kind: 'Pod', namespace, name: pod.name };
    await api.create({ apiVersion: 'v1', kind: 'Event', metadata: pod, involvedObject, reason: 'Started' });
  }
}

async function grant(api: Api, scope: 'Role' | 'ClusterRole', namespace: string, name: string, rule: object) {
  const metadata = scope === 'Role' ? { name, namespace } : { name: `${namespace}-${name}` };
  await api.create({
    apiVersion: RBAC,
    kind: scope,
    metadata,
    rules: [{ ...rule, verbs: ['get', 'list', 'watch', 'update'] }],
  });
  await api.create({
    apiVersion: RBAC,
    kind: `${scope}Binding`,
    metadata,
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: scope, name: metadata.name },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  });
}

async function load(api: Api): Promise<void> {
  await times(TEAMS, (team) => api.namespace(`team-${team}`));
  await times(TEAMS * 12, async (index) => {
    const [namespace, name] = [`team-${index % TEAMS}`, `app-${index}`];
    await createApp(api, namespace, name, 6);
    await grant(api, 'Role', namespace, name, { apiGroups: [''], resources: ['configmaps'] });
    if (index % 3 === 0)
      await grant(api, 'ClusterRole', namespace, name, { apiGroups: [''], resources: ['nodes'] });
    for (const kind of ['ConfigMap', 'Secret'])
      await api.create({ apiVersion: 'v1', kind, metadata: { name, namespace } });
  });
  await api.namespace('operators');
  for (const [kind, replicas, count] of [
    ['Widget', 0, 600],
    ['Gadget', 1, 20],
    ['Report', undefined, REPORTS],
  ] as const) {
    const name = kind.toLowerCase();
    const group = `${name}s.example.com`;
    const type = await api.installCrd({ kind, group });
    if (replicas !== undefined) {
      await createApp(api, 'operators', `${name}-operator`, replicas);
      await grant(api, 'ClusterRole', 'operators', `${name}-operator`, {
        apiGroups: [group],
        resources: [`${name}s`],
      });
    }
    await times(count, async (index) => {
      const isLast = index === count - 1;
      const metadata = {
        name: isLast && kind !== 'Report' ? 'stuck' : `${name}-${index}`,
        namespace: isLast ? 'team-0' : `team-${index % TEAMS}`,
        finalizers: [`${group}/cleanup`],
        annotations: kind === 'Report' ? { 'example.com/findings': randomBytes(11_000).toString('hex') } : {},
      };
      const object = await api.create({ ...type, metadata }, { manager: 'manager' });
      if (isLast) await api.delete(object);
    });
  }
}

export const startDistantCluster = () => startKeptCluster('bench-distant', load);
