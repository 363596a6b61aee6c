// Builders for stuck objects and their controllers on a real control plane.
import { scopeOfCluster } from '../../src/explain/scope.ts';
import { why } from '../../src/explain/why.ts';
import { Cluster as Connection } from '../../src/kube/cluster.ts';
import { everyFinding, rootCauses } from '../../src/model/causes.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { dryRunRemoval } from '../../src/writes/dry-run-removal.ts';
import type { Cluster } from '../lab/cluster.ts';
import { waitFor } from '../lab/processes.ts';

export const RBAC = 'rbac.authorization.k8s.io';
export const POD_SPEC = { containers: [{ name: 'main', image: 'registry.invalid/main' }] };
/** There is no kubelet, so the tests write the status of workloads and Nodes, and these must leave it alone. */
export const QUIET_CONTROLLERS = ['--controllers=*,-deployment,-nodelifecycle,-podgc'];

export const roots = ({ findings }) => rootCauses(findings).map(({ rule, message }) => `${rule}: ${message}`);
export const rules = ({ findings }) => everyFinding(findings).map(({ rule }) => rule);
export const evidence = ({ findings }) =>
  everyFinding(findings)
    .flatMap((finding) => finding.evidence.map(({ text }) => text))
    .join('\n');

export function stageOn(cluster: Cluster) {
  const make = (apiVersion, kind, namespace, name, { metadata = {}, ...rest } = {} as object, options = {}) =>
    cluster.create({ apiVersion, kind, metadata: { name, namespace, ...metadata }, ...rest }, options);
  const setStatus = (object, status, manager = 'kubelet') =>
    cluster.patch(object, { status }, { subresource: 'status', manager });

  async function explain(object, { kubeconfig = cluster.kubeconfig, probe = true, settings = {} } = {}) {
    const connection = await Connection.open({ kubeconfig });
    const { apiVersion, kind, metadata } = object;
    try {
      const scope = scopeOfCluster(connection, { ...DEFAULT_SETTINGS, ...settings });
      const ref = { apiVersion, kind, namespace: metadata.namespace ?? '', name: metadata.name, uid: '' };
      return await why(scope, { object: ref, dryRun: probe ? dryRunRemoval : undefined });
    } finally {
      await connection.close();
    }
  }

  /** A kind of its own in a domain of its own, with its objects in namespace `id` and its operator in `id-ops`. */
  async function scene(id: string, crdOptions = {}) {
    const group = `${id}.test`;
    const finalizer = `${group}/cleanup`;
    const ops = `${id}-ops`;
    await Promise.all([cluster.namespace(id), cluster.namespace(ops)]);
    const type = await cluster.installCrd({ kind: 'Widget', group, ...crdOptions });

    const widget = (name, { metadata = {}, ...rest } = {} as object, manager = 'manager') =>
      make(
        type.apiVersion,
        type.kind,
        id,
        name,
        { metadata: { finalizers: [finalizer], ...metadata }, ...rest },
        { manager },
      );

    async function deployment(name, { replicas = 1, ready = replicas, metadata = {} } = {}) {
      const labels = { app: name };
      await make('v1', 'ServiceAccount', ops, `${name}-account`);
      const template = { metadata: { labels }, spec: { ...POD_SPEC, serviceAccountName: `${name}-account` } };
      const spec = { replicas, selector: { matchLabels: labels }, template };
      const made = await make('apps/v1', 'Deployment', ops, name, { metadata, spec });
      return setStatus(made, { replicas, readyReplicas: ready });
    }

    async function grant(
      name,
      {
        rules = [{ apiGroups: [group], resources: ['widgets', 'widgets/status'], verbs: ['*'] }],
        within = '',
      } = {},
    ) {
      const role = `${id}-${name}-${within || 'all'}`;
      await make(`${RBAC}/v1`, 'ClusterRole', undefined, role, { rules });
      return make(`${RBAC}/v1`, within ? 'RoleBinding' : 'ClusterRoleBinding', within || undefined, role, {
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
        subjects: [{ kind: 'ServiceAccount', namespace: ops, name: `${name}-account` }],
      });
    }

    return {
      ...type,
      group,
      finalizer,
      ops,
      widget,
      deployment,
      grant,
      definition: {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `widgets.${group}` },
      },
      namespace: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: id } },
      stuck: async (name = 'w', ...rest) => cluster.delete(await widget(name, ...rest)),
      /** Its name says nothing of the kind, and it writes as `manager`. */
      async operator(options = {}, name = 'zebra') {
        await grant(name, options);
        return deployment(name, options);
      },
      lease: (holderIdentity, secondsAgo) =>
        make('coordination.k8s.io/v1', 'Lease', ops, `1a2b3c4d.${group}`, {
          spec: {
            holderIdentity,
            leaseDurationSeconds: 15,
            renewTime: new Date(Date.now() - secondsAgo * 1000).toISOString().replace('Z', '000Z'),
          },
        }),
    };
  }

  const warn = (object, reason, message, type = 'Warning') => {
    const { apiVersion, kind, metadata } = object;
    return make('v1', 'Event', metadata.namespace ?? 'default', `${metadata.name}.${reason.toLowerCase()}`, {
      involvedObject: {
        apiVersion,
        kind,
        name: metadata.name,
        namespace: metadata.namespace,
        uid: metadata.uid,
      },
      source: { component: `${kind.toLowerCase()}-controller` },
      type,
      reason,
      message,
      lastTimestamp: new Date().toISOString(),
    });
  };

  const webhook = (group, clientConfig, kind = 'ValidatingWebhookConfiguration', operations = ['UPDATE']) =>
    make('admissionregistration.k8s.io/v1', kind, undefined, group, {
      webhooks: [
        {
          name: `check.${group}`,
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          clientConfig,
          rules: [{ apiGroups: [group], apiVersions: ['*'], resources: ['widgets'], operations }],
        },
      ],
    });

  return { make, setStatus, explain, scene, warn, webhook };
}

/** Gives a CRD a second version, and a conversion webhook whose Service does not exist. */
export async function breakConversion(cluster: Cluster, definition) {
  const [v1] = (await cluster.get(definition)).spec.versions;
  const clientConfig = { service: { namespace: 'default', name: 'converter' } };
  await cluster.patch(definition, {
    spec: {
      versions: [
        { ...v1, storage: false },
        { ...v1, name: 'v2' },
      ],
      conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
    },
  });
}

/** Resolves once the clock is in a later second than a timestamp, since those of Kubernetes have no fractions. */
export async function pastSecondOf(timestamp: string) {
  await waitFor('the next second', () => Date.now() > Date.parse(timestamp) + 1000);
}
