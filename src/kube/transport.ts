import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import http2, { type ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { Duplex, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { TLSSocket } from 'node:tls';
import { abortable } from '../async/clock.ts';
import { NoAnswerError } from './api.ts';
import { connectionError, dial, type ClientCertificate } from './dial.ts';
import type { Endpoint } from './endpoint.ts';
import type { Link } from './link.ts';

export interface RawRequest {
  method: string;
  /** With the query. */
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string | Buffer;
  watch: boolean;
  signal: AbortSignal;
}

export interface RawResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** From sending the request to these headers. */
  waitedMs: number;
  /** Must be read to its end, or the request aborted. Throws if it is cut short. */
  body: AsyncIterable<Buffer>;
}

interface Connection {
  session: ClientHttp2Session;
  socket: Socket;
  /** Node has one window size for all streams of a connection, so watches get connections of their own. */
  forWatches: boolean;
  streams: number;
  checkedAt: number;
  silent: boolean;
}

const MAX_STREAMS = 100;
const PING_MS = 5000;
const MAX_MISSED_PINGS = 3;
const REDIAL_MS = 1000;
/** How far the server may run ahead of a slow reader, on each of hundreds of watches. */
const WATCH_WINDOW = 128 << 10;
/** Other answers are read as they arrive. At most a window arrives in each round trip. */
const READ_WINDOW = 16 << 20;

/** The connections to one server under one client certificate: a few with HTTP/2, else one per request in flight. */
export class Transport {
  readonly #endpoint: Endpoint;
  readonly #identity: ClientCertificate;
  readonly #link: Link;
  readonly #closed = new AbortController();
  readonly #connections = new Set<Connection>();
  readonly #agent = new http.Agent({ keepAlive: true, maxFreeSockets: 8, timeout: 5000 });
  #http1 = false;
  /** The socket on which the server chose HTTP/1.1. It is kept for the next request. */
  #spare: Socket | undefined;
  #dialing: Promise<void> | undefined;
  #failedAt = -Infinity;

  constructor(endpoint: Endpoint, identity: ClientCertificate, link: Link) {
    this.#link = link;
    this.#endpoint = endpoint;
    this.#identity = identity;
    this.#agent.createConnection = (_options, done?: (error: Error | null, socket: Duplex) => void) => {
      const spare = this.#spare;
      this.#spare = undefined;
      if (spare && !spare.destroyed) return spare;
      this.#dial().then(
        (socket) => done?.(null, socket),
        (error: unknown) => done?.(error as Error, undefined as never),
      );
      return undefined;
    };
  }

  /** Whether the server speaks only HTTP/1.1, which has no ping to tell a quiet watch from a dead one. */
  get http1(): boolean {
    return this.#http1;
  }

  async send(request: RawRequest): Promise<RawResponse> {
    for (;;) {
      request.signal.throwIfAborted();
      if (this.#http1) return this.#sendHttp1(request);
      const free = [...this.#connections].find(
        ({ session, forWatches, streams }) =>
          forWatches === request.watch &&
          !session.closed &&
          !session.destroyed &&
          streams < Math.min(MAX_STREAMS, session.remoteSettings.maxConcurrentStreams || MAX_STREAMS),
      );
      if (free) return this.#sendHttp2(free, request);
      // All requests share one dial, so a dead server gets at most one attempt each second.
      this.#dialing ??= this.#open(request.watch).finally(() => (this.#dialing = undefined));
      await abortable(this.#dialing, request.signal);
    }
  }

  /** Lets the requests in flight finish, then closes. */
  closeWhenIdle(): void {
    for (const { session } of this.#connections) session.close();
  }

  close(): void {
    this.#closed.abort();
    for (const { session, socket } of this.#connections) {
      session.destroy();
      socket.destroy();
    }
    this.#spare?.destroy();
    this.#agent.destroy();
  }

  async #dial(): Promise<Socket> {
    try {
      return await dial(this.#endpoint, this.#identity, this.#closed.signal);
    } catch (error) {
      this.#link.dialError = error;
      this.#failedAt = performance.now();
      this.#http1 = false;
      throw error;
    }
  }

  async #open(forWatches: boolean): Promise<void> {
    const { signal } = this.#closed;
    const pause = this.#failedAt + REDIAL_MS - performance.now();
    if (pause > 0) await sleep(pause, undefined, { signal });
    const socket = await this.#dial();
    if (!(socket instanceof TLSSocket) || socket.alpnProtocol !== 'h2') {
      this.#spare?.destroy();
      this.#spare = socket;
      this.#http1 = true;
      return;
    }
    const session = http2.connect(this.#endpoint.url.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: forWatches ? WATCH_WINDOW : READ_WINDOW },
      maxSessionMemory: 256,
    });
    const accepted = new Promise((resolve, reject) => {
      session.once('remoteSettings', resolve).on('error', reject);
      session.once('close', () => reject(new Error('the connection was closed')));
    }).catch((error: unknown) => {
      this.#failedAt = performance.now();
      // The streams of other requests report the error themselves.
      if (forWatches) throw connectionError(this.#endpoint, error);
    });
    session.once('connect', () => {
      if (session.destroyed) return;
      session.setLocalWindowSize(forWatches ? WATCH_WINDOW * MAX_STREAMS : READ_WINDOW);
      session.ping((error, milliseconds) => error ?? this.#link.pinged(milliseconds));
    });
    // A request over the server's limit waits for a stream to end, and a watch takes minutes. So a connection for
    // watches counts as full until that limit is known. Other requests save the round trip.
    const streams = forWatches ? MAX_STREAMS : 0;
    const connection = { session, socket, forWatches, streams, checkedAt: Date.now(), silent: false };
    this.#keepAlive(connection);
    if (forWatches) await accepted;
    connection.streams = 0;
    session.unref();
  }

  #keepAlive(connection: Connection): void {
    const { session, socket } = connection;
    let missed = 0;
    let read = 0;
    const timer = setInterval(() => {
      connection.checkedAt = Date.now();
      missed = socket.bytesRead === read ? missed + 1 : 0;
      read = socket.bytesRead;
      if (missed >= MAX_MISSED_PINGS) {
        connection.silent = true;
        session.destroy(new NoAnswerError(this.#endpoint.server));
        socket.destroy();
      } else if (!session.destroyed) ping(session);
    }, PING_MS).unref();
    this.#connections.add(connection);
    session.once('close', () => {
      clearInterval(timer);
      this.#connections.delete(connection);
    });
  }

  async #sendHttp2(
    connection: Connection,
    { method, path, headers, body, signal }: RawRequest,
  ): Promise<RawResponse> {
    const { session } = connection;
    const sentAt = performance.now();
    const stream = session.request(
      { ...headers, ':method': method, ':path': path },
      { signal, endStream: body === undefined },
    );
    if (connection.streams++ === 0) session.ref();
    stream.once('close', () => {
      if (--connection.streams === 0) session.unref();
    });
    if (body !== undefined) stream.end(body);
    // A check that is overdue means that this machine was asleep.
    const silent = (): boolean => connection.silent || Date.now() - connection.checkedAt > 2 * PING_MS;
    const explain = (error: unknown): Error =>
      silent() ? new NoAnswerError(this.#endpoint.server) : connectionError(this.#endpoint, error);
    const answer = await new Promise<IncomingHttpHeaders>((resolve, reject) => {
      const onClose = (): void => reject(explain(new Error('the connection was closed')));
      stream.once('close', onClose).on('error', (error) => reject(explain(error)));
      stream.once('response', (received) => {
        stream.off('close', onClose);
        resolve(received);
      });
    });
    const chunks = readBody(stream, explain, () => !stream.rstCode);
    return {
      status: Number(answer[':status']),
      headers: answer,
      waitedMs: performance.now() - sentAt,
      body: chunks,
    };
  }

  async #sendHttp1({ method, path, headers, body, signal }: RawRequest): Promise<RawResponse> {
    const explain = (error: unknown): Error => connectionError(this.#endpoint, error);
    const sentAt = performance.now();
    const host = this.#endpoint.url.host;
    const request = http.request({ agent: this.#agent, method, path, headers: { ...headers, host }, signal });
    request.on('error', () => undefined).end(body);
    try {
      const [answer] = (await once(request, 'response', { signal })) as [IncomingMessage];
      const chunks = readBody(answer, explain, () => answer.complete);
      return {
        status: answer.statusCode ?? 0,
        headers: answer.headers,
        waitedMs: performance.now() - sentAt,
        body: chunks,
      };
    } catch (error) {
      throw explain(error);
    }
  }
}

/** After a GOAWAY the open watches go on, but Node sends no more pings. An empty SETTINGS frame is answered too. */
function ping(session: ClientHttp2Session): void {
  if (session.closed) session.settings({});
  else session.ping(() => undefined);
}

async function* readBody(
  stream: Readable,
  explain: (error: unknown) => Error,
  isComplete: () => boolean,
): AsyncIterable<Buffer> {
  try {
    yield* stream;
    if (!isComplete()) throw new Error('the connection was cut');
  } catch (error) {
    throw explain(error);
  }
}
