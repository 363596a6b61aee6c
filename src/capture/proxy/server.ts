import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { generate } from 'selfsigned';
import { answerOnSocket, sendAnswer, statusAnswer } from './answers.ts';

export interface Handlers {
  request(request: IncomingMessage, response: ServerResponse): void;
  upgrade(request: IncomingMessage, socket: Duplex): void;
}

export interface ProxyServer {
  url: string;
  /** Its certificate, which is its own authority. */
  ca: string;
  token: string;
  /** Also ends the open connections. */
  close(): void;
}

const HOST = '127.0.0.1';
const DAY_MS = 86_400_000;
const UNAUTHORIZED = statusAnswer(
  401,
  'Unauthorized',
  'Use the kubeconfig that linger run made for this run.',
);

/** Listens on loopback with a new key, and hands on only the requests that have its random token. */
export async function startProxyServer(handlers: Handlers): Promise<ProxyServer> {
  const { cert, private: key } = await createCertificate();
  const token = randomBytes(32).toString('hex');
  const expected = Buffer.from(`bearer ${token}`);
  const hasToken = ({ headers }: IncomingMessage): boolean => {
    const given = Buffer.from(headers.authorization?.toLowerCase() ?? '');
    return given.length === expected.length && timingSafeEqual(given, expected);
  };

  // With no timeouts, a connection outlasts a breakpoint, and is never closed just as its client uses it again.
  const server = createServer({ cert, key, keepAliveTimeout: 0, requestTimeout: 0, headersTimeout: 0 });
  const sockets = new Set<Duplex>();
  server.on('connection', (socket: Duplex) =>
    sockets.add(socket.once('close', () => sockets.delete(socket))),
  );
  server.on('request', (request: IncomingMessage, response: ServerResponse) =>
    hasToken(request) ? handlers.request(request, response) : sendAnswer(response, UNAUTHORIZED),
  );
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => socket.destroy()).unshift(head);
    if (hasToken(request)) handlers.upgrade(request, socket);
    else answerOnSocket(socket, UNAUTHORIZED);
  });
  await once(server.listen(0, HOST), 'listening');
  return {
    url: `https://${HOST}:${(server.address() as AddressInfo).port}`,
    ca: cert,
    token,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Python 3.13 refuses a key usage without an authority's flag, and rustls refuses a server that has that flag. */
function createCertificate(): ReturnType<typeof generate> {
  return generate([{ name: 'commonName', value: 'linger run' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 365 * DAY_MS),
    extensions: [
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames: [{ type: 7, ip: HOST }] },
    ],
  });
}
