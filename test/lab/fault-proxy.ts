// A proxy between the product and a real API server, which counts what passes and breaks it on demand.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import https from 'node:https';
import net, { type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { kubeconfigText, type ControlPlane } from './control-plane.ts';
import { linkWithDelay } from './distance.ts';
import { waitFor } from './processes.ts';

export interface SeenRequest {
  method: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  /** `list` is a page of a list; `probe` is the one-item list that asks for the newest resourceVersion. */
  kind: 'watch' | 'list' | 'probe' | 'other';
  time: number;
  /** Whether it is still in flight. */
  open: boolean;
  endedAt?: number;
}

/** A string matches any path that contains it. */
export type Match = string | ((request: SeenRequest) => boolean);

export interface Failure {
  status: number;
  /** Default 1. */
  times?: number;
  /** Seconds. */
  retryAfter?: number;
  /** Sends the status as an `ERROR` event inside a 200, as the server does on a watch. */
  asEvent?: boolean;
  /** Further fields of the Status. */
  body?: object;
}

export interface FaultProxyOptions {
  /** Speaks only HTTP/1.1 to the product. */
  http1?: boolean;
  /** The token in the kubeconfig. Default: admin's. */
  token?: string;
  /** Delays every byte, and each new connection, as the way to a distant cluster does. */
  roundTripMs?: number;
  /** Default 100. */
  maxStreams?: number;
}

type Handler = (response: Http2ServerResponse) => void;

const HOP_BY_HOP = /^(:|(connection|keep-alive|transfer-encoding|host)$)/;

export async function startFaultProxy(plane: ControlPlane, options: FaultProxyOptions = {}) {
  const requests: SeenRequest[] = [];
  const rules = new Set<{ match: Match; times: number; handle: Handler }>();
  const watches = new Map<SeenRequest, Http2ServerResponse>();
  const upstreamWatches = new WeakMap<SeenRequest, IncomingMessage>();
  const links = new Map<Socket, Socket>();
  const agent = new https.Agent({ keepAlive: true });
  let cutting: { match: Match; done: () => void } | undefined;
  let mode: 'up' | 'silent' | 'down' = 'up';
  let connections = 0;
  let replacement: ControlPlane | undefined;

  const matches = (match: Match, seen: SeenRequest): boolean =>
    typeof match === 'string' ? seen.path.includes(match) : match(seen);

  function addRule(match: Match, times: number, handle: Handler): () => void {
    const rule = { match, times, handle };
    rules.add(rule);
    return () => void rules.delete(rule);
  }

  function cut(): void {
    for (const socket of links.keys()) socket.destroy();
  }

  function forward(seen: SeenRequest, request: Http2ServerRequest, response: Http2ServerResponse): void {
    const headers = withoutHopByHop(request.headers);
    if (replacement) headers.authorization = `Bearer ${replacement.token}`;
    const { server, ca } = replacement ?? plane;
    const upstream = https.request(
      server + request.url,
      { method: request.method, headers, agent, ca },
      (answer) => {
        response.writeHead(answer.statusCode ?? 502, withoutHopByHop(answer.headers));
        answer.on('error', () => response.destroy(new Error('The API server went away.')));
        if (seen.kind !== 'watch') return void answer.pipe(response);
        if (request.httpVersionMajor === 1) (response as unknown as { flushHeaders(): void }).flushHeaders();
        watches.set(seen, response);
        upstreamWatches.set(seen, answer);
        answer.on('end', () => response.end());
        answer.on('data', (chunk: Buffer) => {
          if (!watches.has(seen)) return;
          if (cutting && matches(cutting.match, seen)) {
            const { done } = cutting;
            cutting = undefined;
            watches.delete(seen);
            answer.pause();
            // The pause lets the half reach the client before the cut does.
            const half = chunk.subarray(
              0,
              Math.ceil((chunk.includes(10) ? chunk.indexOf(10) : chunk.length) / 2),
            );
            response.write(half, () => setTimeout(() => (cut(), done()), 50));
          } else if (!response.write(chunk)) {
            answer.pause();
            response.once('drain', () => answer.resume());
          }
        });
      },
    );
    upstream.on('error', () => response.destroy(new Error('The API server is away.')));
    response.on('close', () => upstream.destroy());
    request.pipe(upstream);
  }

  function serve(request: Http2ServerRequest, response: Http2ServerResponse): void {
    const seen = describe(request);
    requests.push(seen);
    request.on('error', () => {});
    response.on('error', () => {});
    response.on('close', () => {
      seen.open = false;
      seen.endedAt = Date.now();
      watches.delete(seen);
    });
    const rule = [...rules].find(({ match, times }) => times > 0 && matches(match, seen));
    if (!rule) return forward(seen, request, response);
    rule.times--;
    request.resume();
    rule.handle(response);
  }

  const identity = { cert: plane.ca, key: readFileSync(plane.caFile.replace(/crt$/, 'key')) };
  const inner = options.http1
    ? https.createServer(identity, serve as never)
    : createSecureServer(
        { ...identity, allowHTTP1: true, settings: { maxConcurrentStreams: options.maxStreams ?? 100 } },
        serve,
      );
  await once(inner.listen(0, '127.0.0.1'), 'listening');

  // Silence has to swallow pings too, so it happens below TLS.
  const outer = net.createServer({ noDelay: true }, (socket) => {
    connections++;
    if (mode === 'down') return void socket.destroy();
    const peer = net.connect({
      port: (inner.address() as AddressInfo).port,
      host: '127.0.0.1',
      noDelay: true,
    });
    links.set(socket, peer);
    socket.on('error', () => {}).on('close', () => (links.delete(socket), peer.destroy()));
    peer.on('error', () => socket.destroy());
    if (mode !== 'up') return;
    if (options.roundTripMs) linkWithDelay(socket, peer, options.roundTripMs);
    else socket.pipe(peer).pipe(socket);
  });
  await once(outer.listen(0, '127.0.0.1'), 'listening');

  const { port } = outer.address() as AddressInfo;
  const server = `https://127.0.0.1:${port}`;
  const kubeconfig = join(plane.folder, `proxy-${port}.kubeconfig`);
  const text = kubeconfigText(
    { server, ca: plane.ca, token: options.token ?? plane.token },
    'user',
    plane.context,
  );
  writeFileSync(kubeconfig, text, { mode: 0o600 });

  return {
    server,
    /** The path of a kubeconfig that goes through the proxy. */
    kubeconfig,
    /** Every request so far, in order. */
    requests,
    /** How many TCP connections were ever opened. */
    get connections(): number {
      return connections;
    },

    /** The requests of one kind, so far. */
    seen: (kind: SeenRequest['kind'], match: Match = ''): SeenRequest[] =>
      requests.filter((seen) => seen.kind === kind && matches(match, seen)),

    /** Drops every connection. */
    cut,

    /** Sends half of the next event on a matching watch, then drops every connection. Resolves when it has. */
    cutMidEvent: (match: Match = ''): Promise<void> => new Promise((done) => (cutting = { match, done })),

    /** Drops every connection, and each new one until `restore`. */
    down(): void {
      mode = 'down';
      cut();
    },

    /** Open connections carry nothing ever again, as after a laptop's sleep; nor do new ones until `restore`. */
    silence(): void {
      mode = 'silent';
      for (const [socket, peer] of links) {
        socket.unpipe(peer).resume();
        peer.unpipe(socket).resume();
      }
    },

    /** Lets new connections work again, and forgets each `fail` and `hang`. */
    restore(): void {
      mode = 'up';
      rules.clear();
    },

    /** Answers the next matching requests itself. Returns a function that lifts the rule. */
    fail: (match: Match, { status, times = 1, retryAfter, asEvent, body }: Failure) =>
      addRule(match, times, (response) => {
        const object = {
          kind: 'Status',
          status: 'Failure',
          message: 'injected fault',
          code: status,
          ...body,
        };
        response.writeHead(asEvent ? 200 : status, {
          'content-type': 'application/json',
          ...(retryAfter !== undefined && { 'retry-after': retryAfter }),
        });
        response.end(`${JSON.stringify(asEvent ? { type: 'ERROR', object } : object)}\n`);
      }),

    /** Answers matching requests as the test says. Returns a function that lifts the rule. */
    answer: (match: Match, handle: Handler) => addRule(match, Infinity, handle),

    /** Resets the streams of the open watches that match, as a load balancer does when they are idle. */
    resetWatches(match: Match = ''): void {
      for (const [seen, response] of watches) {
        if (matches(match, seen) && watches.delete(seen)) response.destroy(new Error('Idle for too long.'));
      }
    },

    /** Keeps the events of a watch back, once it is open. Returns a function that delivers them. */
    async holdWatch(match: Match): Promise<() => void> {
      const find = () => [...watches.keys()].find((seen) => matches(match, seen));
      const events = upstreamWatches.get(await waitFor('the watch', find));
      events.pause();
      return () => void events.resume();
    },

    /** Never answers matching requests. Returns a function that lifts the rule. */
    hang: (match: Match) => addRule(match, Infinity, () => {}),

    /** Ends the open watches that match, as the server's timeout does. With `fail`, this is how a watch meets a 410. */
    endWatches(match: Match = ''): void {
      for (const [seen, response] of watches) {
        if (matches(match, seen) && watches.delete(seen)) response.end();
      }
    },

    /** Sends new requests to another cluster, as its admin, the way `kubectl proxy` adds its own credentials. */
    replaceCluster(other: ControlPlane): void {
      replacement = other;
    },

    async stop(): Promise<void> {
      mode = 'down';
      cut();
      agent.destroy();
      inner.close();
      await once(outer.close(), 'close');
    },
  };
}

function describe({ method, url, headers }: Http2ServerRequest): SeenRequest {
  const { pathname: path, searchParams: query } = new URL(url, 'https://127.0.0.1');
  const limit = query.get('limit');
  const kind = query.has('watch') ? 'watch' : limit === null ? 'other' : limit === '1' ? 'probe' : 'list';
  return { method, path, query, headers, kind, time: Date.now(), open: true };
}

function withoutHopByHop(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
