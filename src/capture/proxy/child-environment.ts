import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunEnvironment } from '../../model/run.ts';
import { toYaml } from '../../text/yaml.ts';
import type { ProxyServer } from './server.ts';

/** Writes a kubeconfig for the proxy into a private folder. Returns the variables that make any client use it. */
export function proxyEnvironment(
  folder: string,
  { url, ca, token }: ProxyServer,
  { context, namespace }: { context: string; namespace: string },
  inherited: NodeJS.ProcessEnv,
): RunEnvironment {
  const file = join(folder, 'kubeconfig');
  const name = 'linger-run';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context,
    clusters: [
      { name, cluster: { server: url, 'certificate-authority-data': Buffer.from(ca).toString('base64') } },
    ],
    users: [{ name, user: { token } }],
    contexts: [{ name: context, context: { cluster: name, user: name, namespace } }],
  };
  writeFileSync(file, toYaml(config), { mode: 0o600 });
  return {
    KUBECONFIG: file,
    // kubectl keeps a cache for each address, and each run has a new one.
    KUBECACHEDIR: join(folder, 'kubectl-cache'),
    // Some clients prefer these to a kubeconfig, and would pass the proxy by.
    KUBERNETES_SERVICE_HOST: null,
    KUBERNETES_SERVICE_PORT: null,
    KUBERNETES_MASTER: null,
    ...exemptFromHttpProxy(new URL(url).hostname, inherited),
  };
}

/** Go never sends loopback to an HTTP proxy, but the Python and Java clients do. */
function exemptFromHttpProxy(host: string, inherited: NodeJS.ProcessEnv): RunEnvironment {
  const { HTTPS_PROXY, https_proxy, NO_PROXY, no_proxy } = inherited;
  if (!HTTPS_PROXY && !https_proxy) return {};
  const withHost = (list?: string): string => (list === '*' ? list : [list, host].filter(Boolean).join(','));
  return { NO_PROXY: withHost(NO_PROXY ?? no_proxy), no_proxy: withHost(no_proxy ?? NO_PROXY) };
}
