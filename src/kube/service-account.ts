// The cluster that a Pod runs in, reached as the Pod's service account.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join, resolve } from 'node:path';
import type { JsonRecord } from '../model/json.ts';

/** Linger's name for that context. kubectl has none. */
export const IN_CLUSTER = 'in-cluster';
const FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

let allowed = false;

/** For the CLI. An editor that is hosted in a Pod must not take the cluster that hosts it for the user's own. */
export function allowServiceAccount(): void {
  allowed = true;
}

/** The service account as a kubeconfig whose paths start from `folder`. Undefined outside a Pod, or with no token. */
export function serviceAccountConfig(): { config: JsonRecord; folder: string } | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const folder = resolve(process.env.LINGER_SERVICE_ACCOUNT_DIR || FOLDER);
  const has = (name: string): boolean => existsSync(join(folder, name));
  if (!allowed || !host || !port || !has('token')) return undefined;
  const name = IN_CLUSTER;
  const cluster = {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    'certificate-authority': has('ca.crt') ? 'ca.crt' : '',
  };
  const namespace =
    POD_NAMESPACE || (has('namespace') ? readFileSync(join(folder, 'namespace'), 'utf8').trim() : '');
  const config = {
    'current-context': name,
    clusters: [{ name, cluster }],
    // The kubelet replaces the token before it expires, and a `tokenFile` is read again.
    users: [{ name, user: { tokenFile: 'token' } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
  return { config, folder };
}
