// Whole answers: those that the proxy makes up, and those to writes, which it reads before it passes them on.
import { STATUS_CODES, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** These are about one connection. A name that starts with a colon is part of HTTP/2. */
const HOP_BY_HOP =
  /^(:|(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings)$)/;

export function endToEndHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** A failure in the API server's own format, which every client can read. */
export function statusAnswer(code: number, reason: string, message: string, details?: object): Answer {
  const status = {
    kind: 'Status',
    apiVersion: 'v1',
    metadata: {},
    status: 'Failure',
    message,
    reason,
    details,
    code,
  };
  return {
    status: code,
    headers: { 'content-type': 'application/json' },
    body: Buffer.from(JSON.stringify(status)),
  };
}

export function sendAnswer(response: ServerResponse, { status, headers, body }: Answer): void {
  response.writeHead(status, { ...endToEndHeaders(headers), 'content-length': body.length }).end(body);
}

/** For a request that asked for an upgrade, whose socket Node's server has let go of. */
export function answerOnSocket(socket: Duplex, { status, headers, body }: Answer): void {
  const all = { ...endToEndHeaders(headers), 'content-length': String(body.length), connection: 'close' };
  socket.write(responseHead(status, all), 'latin1');
  socket.end(body);
}

export function responseHead(status: number, headers: IncomingHttpHeaders): string {
  const lines = Object.entries(headers).flatMap(([name, values = []]) =>
    [values].flat().map((value) => `${name}: ${value}\r\n`),
  );
  return `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\n${lines.join('')}\r\n`;
}
