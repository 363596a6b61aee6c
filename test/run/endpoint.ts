import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

/** The server, authority and token of a kubeconfig that `linger run` wrote. */
export function endpointIn(kubeconfig: string) {
  const { clusters, users } = parse(readFileSync(kubeconfig, 'utf8'));
  const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
  return { server, ca: Buffer.from(ca, 'base64').toString(), token: users[0].user.token };
}
