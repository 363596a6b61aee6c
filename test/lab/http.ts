import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

/** Whatever the API server sent. Tests read any field of it. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Json = any;

export interface Endpoint {
  /** `https://127.0.0.1:PORT` */
  server: string;
  /** PEM. */
  ca: string;
  token: string;
}

export interface SendOptions {
  /** Sent as JSON, unless it is a string. */
  body?: unknown;
  contentType?: string;
  headers?: Record<string, string>;
  /** Another user's token. */
  token?: string;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Parsed if it is JSON, else text. */
  body: Json;
}

const agent = new Agent({ keepAlive: true });

/** Resolves once the headers are in, with the body still to be read. */
export function open(
  endpoint: Endpoint,
  method: string,
  path: string,
  options: SendOptions = {},
): Promise<IncomingMessage> {
  const payload = typeof options.body === 'string' ? options.body : (JSON.stringify(options.body) ?? '');
  const headers = {
    authorization: `Bearer ${options.token ?? endpoint.token}`,
    'user-agent': 'lab',
    'content-type': options.contentType ?? 'application/json',
    'content-length': Buffer.byteLength(payload),
    ...options.headers,
  };
  return new Promise((resolve, reject) => {
    request(
      endpoint.server + path,
      { method, headers, agent, ca: endpoint.ca, signal: options.signal },
      resolve,
    )
      .on('error', reject)
      .end(payload);
  });
}

export async function send(
  endpoint: Endpoint,
  method: string,
  path: string,
  options: SendOptions = {},
): Promise<Reply> {
  const response = await open(endpoint, method, path, options);
  const body = await text(response);
  const isJson = body !== '' && response.headers['content-type']?.includes('json');
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    body: isJson ? JSON.parse(body) : body,
  };
}
