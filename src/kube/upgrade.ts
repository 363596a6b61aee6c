import { request as httpRequest, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { connectionError, dial, type ClientCertificate } from './dial.ts';
import type { Endpoint } from './endpoint.ts';
import type { RawRequest } from './transport.ts';

export interface UpgradeAnswer {
  response: IncomingMessage;
  /** The connection, if the server switched protocols. Otherwise `response` has a body to read. */
  tunnel?: Duplex;
}

/** Asks for SPDY or a WebSocket, as exec, attach and port-forward do. */
export async function sendUpgrade(
  endpoint: Endpoint,
  identity: ClientCertificate,
  { method, path, headers, signal }: RawRequest,
): Promise<UpgradeAnswer> {
  const socket = await dial(endpoint, identity, signal, ['http/1.1']);
  return new Promise((resolve, reject) => {
    const host = endpoint.url.host;
    httpRequest({ method, path, headers: { ...headers, host }, signal, createConnection: () => socket })
      .on('error', (error) => reject(connectionError(endpoint, error)))
      .on('response', (response) => resolve({ response: response.once('close', () => socket.destroy()) }))
      .on('upgrade', (response, tunnel, head) => {
        tunnel.unshift(head);
        resolve({ response, tunnel });
      })
      .end();
  });
}
