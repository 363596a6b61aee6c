// Commands on the tree of Microsoft's Kubernetes extension. Linger also works without that extension.
import * as vscode from 'vscode';
import { LingerError } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import type { ObjectArgument } from './context.ts';
import type { Services } from './services.ts';
import { requireTrust } from './source-pool.ts';

const EXTENSION = 'ms-kubernetes-tools.vscode-kubernetes-tools';

interface Broker {
  get(
    component: 'clusterexplorer',
    version: 'v1_1',
  ): { api?: { resolveCommandTarget(node: unknown): unknown } };
  get(component: 'configuration', version: 'v1'): { api?: { getKubeconfigPath(): unknown } };
}

/** The object of a node in that extension's tree, in the cluster that the tree shows. Undefined for any other argument. */
export async function resolveKubernetesNode(
  services: Services,
  argument: unknown,
): Promise<ObjectArgument | undefined> {
  const extension = vscode.extensions.getExtension<Broker | undefined>(EXTENSION);
  const broker = extension?.isActive ? extension.exports : undefined;
  const node = broker?.get('clusterexplorer', 'v1_1').api?.resolveCommandTarget(argument);
  const name = textAt(node, 'name');
  if (!broker || name === undefined || textAt(node, 'nodeType') !== 'resource') return undefined;

  requireTrust();
  const location = broker.get('configuration', 'v1').api?.getKubeconfigPath();
  if (textAt(location, 'pathType') === 'wsl') {
    throw new LingerError(
      'refused',
      'The Kubernetes extension reads its kubeconfig inside WSL. Open this folder in a WSL window to use Linger on it.',
    );
  }
  const kubeconfig = textAt(location, 'hostPath');
  if (kubeconfig !== undefined) await confirmWorkspaceKubeconfig(kubeconfig);

  // Its tree lists the resources of the current context only, whatever Linger's view shows.
  const { current, contexts } = await services.engine.contexts({ kubeconfig });
  const context = contexts.find((candidate) => candidate.name === current);
  // The engine watches the kubeconfig that it read last, so make it read Linger's own again.
  await services.engine.contexts({ kubeconfig: services.selection.kubeconfig }).catch(() => undefined);
  // That extension gives "" for custom resources, which it lists in the context's namespace, and for cluster-scoped kinds.
  const stated = textAt(node, 'namespace') || textAt(node, 'metadata', 'namespace') || undefined;
  const namespace = stated ?? context?.namespace ?? 'default';
  const serving = services.pool.ids.find((id) => {
    const status = services.pool.status(id);
    return (
      status?.state === 'live' &&
      status.name === current &&
      status.server === context?.server &&
      ['', stated].includes(status.namespace)
    );
  });
  const source =
    serving ??
    (await services.sources.open({ kind: 'cluster', kubeconfig, context: current, namespace: stated }));
  const hold = services.sources.retain(source);
  try {
    await services.withProgress(`Looking for ${name}`, (_task, signal) =>
      services.pool.until(source, (status) => status.synced, signal),
    );
    // The node has no API group. The abbreviation is what that extension gives kubectl, so discovery finds the same kind.
    const type =
      textAt(node, 'resourceKind', 'abbreviation') ?? textAt(node, 'resourceKind', 'manifestKind') ?? '';
    return { source, object: await services.engine.find({ source, type, namespace, name }) };
  } finally {
    services.pool.releaseLater(hold);
  }
}

/** That extension lets a workspace choose the kubeconfig, and Linger never loads such a file without asking. */
async function confirmWorkspaceKubeconfig(path: string): Promise<void> {
  const setting = vscode.workspace.getConfiguration().inspect('vs-kubernetes');
  if (!JSON.stringify(setting?.workspaceValue ?? '').includes('kubeconfig')) return;
  const answer = await vscode.window.showWarningMessage(
    'Use the kubeconfig that this workspace sets for the Kubernetes extension?',
    { modal: true, detail: `${path}\n\nA kubeconfig can run programs.` },
    'Use It',
  );
  if (!answer) throw new LingerError('cancelled', 'Cancelled.');
}
