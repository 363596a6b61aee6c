import { randomUUID } from 'node:crypto';
import { apiOf, type Json } from '../api.ts';
import { clientOf, MANAGER, type Client } from './client.ts';
import { ensureNode, isReady, POD } from './kubelet.ts';
import { microNow, type Stage } from './stage.ts';

const RBAC = 'rbac.authorization.k8s.io';
const INSTALLER = { manager: 'helm' };

export type Reconciler = (object: Json, client: Client) => Promise<void>;

export interface Operator {
  deployment: Json;
  /** Installs a CRD, grants the rights to it, and reconciles its objects. */
  manage(definition: Json, reconcile: Reconciler): Promise<void>;
  isLeading(): boolean;
}

/** The reconciling runs in this process, with the ServiceAccount's rights, while the Deployment has a ready Pod. */
async function deploy(stage: Stage, name: string, namespace: string): Promise<Operator> {
  const { api } = stage;
  const labels = { 'app.kubernetes.io/name': name };

  async function grant(kind: 'Role' | 'ClusterRole', suffix: string, rules: object[]): Promise<void> {
    const metadata = { name: `${name}-${suffix}`, labels, ...(kind === 'Role' && { namespace }) };
    await api.apply({ apiVersion: `${RBAC}/v1`, kind, metadata, rules }, INSTALLER);
    const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
    const subjects = [{ kind: 'ServiceAccount', name, namespace }];
    await api.apply(
      { apiVersion: `${RBAC}/v1`, kind: `${kind}Binding`, metadata, roleRef, subjects },
      INSTALLER,
    );
  }

  await api.namespace(namespace);
  const metadata = { name, namespace, labels };
  const account = await api.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata }, INSTALLER);
  const verbs = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];
  await grant('Role', 'leader-election', [
    { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs },
  ]);
  await grant('ClusterRole', 'events', [
    { apiGroups: [''], resources: ['events'], verbs: ['create', 'patch'] },
  ]);
  const podSpec = {
    serviceAccountName: name,
    nodeName: await ensureNode(stage),
    terminationGracePeriodSeconds: 1,
    containers: [
      { name: MANAGER, image: `example.com/${name}:v1.4.0`, command: ['/manager', '--leader-elect'] },
    ],
  };
  const spec = {
    replicas: 1,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: podSpec },
  };
  const deployment = await api.apply(
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec },
    INSTALLER,
  );

  const tokenRequest = { kind: 'TokenRequest', spec: { expirationSeconds: 30 * 86_400 } };
  const issued = await api.request('POST', await api.pathOf(account, 'token'), { body: tokenRequest });
  const own = apiOf({ ...stage.plane, token: issued.body.status.token });
  const client = clientOf(own, name);

  let term: { pod: string; identity: string; acquireTime: string; end: AbortController } | undefined;
  stage.loop(2, async () => {
    const pods = await api.list({ ...POD, namespace }, { labelSelector: `app.kubernetes.io/name=${name}` });
    const pod = pods.find(isReady)?.metadata.name;
    if (term?.pod !== pod) {
      term?.end.abort();
      term = pod && {
        pod,
        identity: `${pod}_${randomUUID()}`,
        acquireTime: microNow(),
        end: new AbortController(),
      };
    }
    if (!term) return;
    const { identity: holderIdentity, acquireTime } = term;
    await own.apply(
      {
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: { name: `${name}.example.com`, namespace },
        spec: { holderIdentity, acquireTime, renewTime: microNow(), leaseDurationSeconds: 15 },
      },
      { manager: MANAGER },
    );
  });

  return {
    deployment,
    isLeading: () => term !== undefined,
    async manage(definition, reconcile) {
      const { group, names } = definition.spec;
      const resources = ['', '/status', '/finalizers'].map((suffix) => names.plural + suffix);
      await grant('ClusterRole', names.plural, [{ apiGroups: [group], resources, verbs }]);
      const type = await api.installCrd(definition);
      // A failure starts a new watch, which hands over every object again: that is the retry.
      stage.loop(2, async () => {
        if (!term) return;
        const signal = AbortSignal.any([stage.signal, term.end.signal]);
        for await (const event of own.watch(type, signal)) {
          if (event.type === 'ERROR') return;
          const object = await own.find(event.object);
          if (object) await reconcile(object, client);
        }
      });
    },
  };
}

/** An operator installed as a real one is: Deployment, ServiceAccount, roles and leader Lease. */
export function ensureOperator(stage: Stage, name = 'sample-operator', namespace = 'ops'): Promise<Operator> {
  return stage.once(name, () => deploy(stage, name, namespace));
}
