import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import net, { type Socket } from 'node:net';
import tls from 'node:tls';
import { LingerError, messageOf } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import { hostOf, portOf, type Endpoint } from './endpoint.ts';
import { loadSystemRoots, trustedRoots } from './system-roots.ts';

export interface ClientCertificate {
  cert?: string;
  key?: string;
}

const DIAL_MS = 10_000;

/** None of Node's own authorities has signed a certificate, but one of the system's may have. */
class UnknownAuthority extends Error {}

/** Opens one connection to the API server, through its proxy if it has one. */
export async function dial(
  endpoint: Endpoint,
  identity: ClientCertificate,
  closed: AbortSignal,
  protocols: string[] = ['h2', 'http/1.1'],
): Promise<Socket> {
  try {
    return await dialOnce(endpoint, identity, closed, protocols);
  } catch (error) {
    if (!(error instanceof UnknownAuthority)) throw connectionError(endpoint, error);
    await loadSystemRoots(closed).catch(() => {
      throw new LingerError(
        'unreachable',
        `The TLS certificate of ${error.message} is not trusted, and the system's certificate store could not be read. Name the authority's file in NODE_EXTRA_CA_CERTS, or in the kubeconfig's certificate-authority.`,
      );
    });
    return dial(endpoint, identity, closed, protocols);
  }
}

async function dialOnce(
  endpoint: Endpoint,
  identity: ClientCertificate,
  closed: AbortSignal,
  protocols: string[],
): Promise<Socket> {
  const { url, proxy, serverName } = endpoint;
  const deadline = AbortSignal.timeout(DIAL_MS);
  const signal = AbortSignal.any([closed, deadline]);
  const first = proxy ?? url;
  const tcp = net.connect({ host: hostOf(first), port: portOf(first), noDelay: true });
  try {
    await ready(tcp, 'connect', signal);
    tcp.setKeepAlive(true, 15_000);
    const socket = proxy ? await tunnel(tcp, proxy, url, signal) : tcp;
    if (url.protocol === 'http:') return socket;
    return await handshake(serverName, signal, {
      socket,
      ca: endpoint.ca,
      cert: identity.cert,
      key: identity.key,
      // Go trusts any certificate in the bundle, not only a self-signed one.
      allowPartialTrustChain: true,
      rejectUnauthorized: !endpoint.insecure,
      ALPNProtocols: protocols,
    });
  } catch (error) {
    tcp.destroy();
    throw deadline.aborted ? new Error('no answer in time') : error;
  }
}

/** The socket's user adds its own error listener later. Until then, an error must not end the process. */
async function ready(socket: Socket, event: string, signal: AbortSignal): Promise<Socket> {
  socket.on('error', () => undefined);
  await once(socket, event, { signal });
  return socket;
}

async function handshake(host: string, signal: AbortSignal, options: tls.ConnectionOptions): Promise<Socket> {
  const ca = options.ca ?? trustedRoots();
  const secure = tls.connect({ ...options, ca, host, servername: net.isIP(host) ? undefined : host });
  try {
    return await ready(secure, 'secureConnect', signal);
  } catch (error) {
    const unknown = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)|^CERT_UNTRUSTED/.test(
      textAt(error, 'code') ?? '',
    );
    throw unknown && !ca ? new UnknownAuthority(host) : error;
  }
}

async function tunnel(tcp: Socket, proxy: URL, target: URL, signal: AbortSignal): Promise<Socket> {
  const [userId = '', password = ''] = [proxy.username, proxy.password].map(decodeURIComponent);
  if (proxy.protocol.startsWith('socks')) {
    const { SocksClient } = await import('socks');
    const { socket } = await SocksClient.createConnection({
      command: 'connect',
      existing_socket: tcp,
      proxy: { type: 5, host: hostOf(proxy), port: portOf(proxy), userId, password },
      destination: { host: hostOf(target), port: portOf(target) },
      timeout: DIAL_MS,
    });
    return socket;
  }
  const socket = proxy.protocol === 'https:' ? await handshake(hostOf(proxy), signal, { socket: tcp }) : tcp;
  const path = `${target.hostname}:${portOf(target)}`;
  const login = userId
    ? { 'proxy-authorization': `Basic ${Buffer.from(`${userId}:${password}`).toString('base64')}` }
    : {};
  const asking = request({
    method: 'CONNECT',
    path,
    headers: { host: path, ...login },
    createConnection: () => socket,
  });
  asking.on('error', () => undefined).end();
  const [answer] = (await once(asking, 'connect', { signal })) as [IncomingMessage];
  if (answer.statusCode !== 200) throw new Error(`the proxy answered ${answer.statusCode ?? 0}`);
  return socket;
}

/** Turns a network or TLS failure into a message for the user. */
export function connectionError({ server, proxy }: Endpoint, error: unknown): LingerError {
  if (error instanceof LingerError) return error;
  const code = textAt(error, 'code') ?? '';
  const cause = textAt(error, 'reason') ?? (messageOf(error).trim() || code);
  const fail = (message: string): LingerError => new LingerError('unreachable', message, { cause: error });
  if (/^ERR_OSSL/.test(code)) {
    return new LingerError(
      'bad-kubeconfig',
      `The client certificate or key for ${server} cannot be used (${cause}). Get a new kubeconfig.`,
    );
  }
  if (/ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) {
    return new LingerError(
      'unauthorized',
      `${server} refused the client certificate (${cause}). Get a new kubeconfig.`,
    );
  }
  if (/CERT|UNABLE_TO_/.test(code)) {
    return fail(
      `The TLS certificate of ${server} is not trusted (${cause}). Check certificate-authority and tls-server-name in the kubeconfig; a rebuilt cluster needs a new kubeconfig.`,
    );
  }
  if (/^ERR_SSL/.test(code))
    return fail(`TLS with ${server} failed (${cause}). Check the address's scheme and port.`);
  const via = proxy ? ` through the proxy ${proxy.host}` : '';
  return fail(
    `Cannot reach ${server}${via} (${cause}). Check that the cluster is running, and the network or VPN.`,
  );
}
