// Installs an operator as its chart would. No containers run, so `run.ts` starts the process.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { Json } from '../lab/api.ts';
import { kubeconfigText } from '../lab/control-plane.ts';
import { startKubeletLogs } from '../lab/kubelet-logs.ts';
import { ensureNode, isReady, POD } from '../lab/operator/kubelet.ts';
import type { Stage } from '../lab/operator/stage.ts';
import { waitFor } from '../lab/processes.ts';
import type { Operator } from './operators.ts';

const RBAC = 'rbac.authorization.k8s.io';
const INSTALLER = { manager: 'helm' };

function manifestsOf({ folder }: Operator): Json[] {
  const config = join(import.meta.dirname, folder, 'config');
  return readdirSync(config)
    .flatMap((file) => parseAllDocuments(readFileSync(join(config, file), 'utf8')))
    .map((document) => document.toJS());
}

export function installCrd(stage: Stage, operator: Operator) {
  const definition = manifestsOf(operator).find(({ kind }) => kind === 'CustomResourceDefinition');
  return stage.once(definition.metadata.name, () => stage.api.installCrd(definition));
}

/** Serves the logs of the Pods on the stage's Node. */
export function kubeletLogs(stage: Stage) {
  return stage.once('kubelet logs', async () => {
    const logs = await startKubeletLogs();
    stage.signal.addEventListener('abort', () => logs.stop());
    const node = { apiVersion: 'v1', kind: 'Node', name: await ensureNode(stage) };
    await stage.api.patch(node, { status: logs.nodeStatus }, { manager: 'kubelet', subresource: 'status' });
    return logs;
  });
}

/** Returns the Deployment, its ready Pod, and a kubeconfig with the token of its ServiceAccount. */
export async function deploy(stage: Stage, operator: Operator) {
  const { api, plane } = stage;
  const { name, namespace } = operator;
  const labels = { 'app.kubernetes.io/name': name };
  const metadata = { name, namespace, labels };

  await api.namespace(namespace);
  const account = await api.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata }, INSTALLER);
  for (const role of manifestsOf(operator).filter(({ kind }) => kind.endsWith('Role'))) {
    await api.apply(role, INSTALLER);
    const roleRef = { apiGroup: RBAC, kind: role.kind, name: role.metadata.name };
    const subjects = [{ kind: 'ServiceAccount', name, namespace }];
    const binding = { apiVersion: `${RBAC}/v1`, kind: `${role.kind}Binding`, metadata: role.metadata };
    await api.apply({ ...binding, roleRef, subjects }, INSTALLER);
  }

  const podSpec = {
    serviceAccountName: name,
    nodeName: await ensureNode(stage),
    terminationGracePeriodSeconds: 1,
    containers: [{ name: 'manager', image: `example.com/${name}:v1.0.0` }],
  };
  const template = { metadata: { labels }, spec: podSpec };
  const spec = { replicas: 1, selector: { matchLabels: labels }, template };
  const deployment = await api.apply(
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec },
    INSTALLER,
  );
  const pod = await waitFor(`a ready Pod of ${name}`, async () => {
    const { status } = await api.get(deployment);
    return status.readyReplicas === 1 && (await api.list({ ...POD, namespace })).find(isReady);
  });

  const body = { kind: 'TokenRequest', spec: {} };
  const issued = await api.request('POST', await api.pathOf(account, 'token'), { body });
  const kubeconfig = join(plane.folder, `${name}.kubeconfig`);
  writeFileSync(kubeconfig, kubeconfigText({ ...plane, token: issued.body.status.token }, name), {
    mode: 0o600,
  });
  return { deployment, pod, kubeconfig };
}
