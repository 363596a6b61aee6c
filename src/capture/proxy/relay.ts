import { setMaxListeners } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Session } from '../../kube/session.ts';
import type { RawResponse } from '../../kube/transport.ts';
import { LingerError, messageOf } from '../../model/errors.ts';
import type { Fault, InjectedFault } from '../../model/run.ts';
import {
  answerOnSocket,
  endToEndHeaders,
  responseHead,
  sendAnswer,
  statusAnswer,
  type Answer,
} from './answers.ts';
import { Faults } from './faults.ts';
import type { Handlers } from './server.ts';
import { writeTargetOf, type ClientRequest, type WriteTarget } from './write-request.ts';

/** Call once for each write, with no answer if none came. */
export type EndWrite = (answer?: Answer, fault?: InjectedFault) => void;

export interface RelayOptions {
  /** Throws if there is no cluster to forward to. */
  session(): Session;
  faults: readonly Fault[];
  /** The server has answered a request. */
  onAnswer(): void;
  /** The write is sent once this resolves, with undefined if it is not recorded. */
  beginWrite(request: ClientRequest, target: WriteTarget): Promise<EndWrite | undefined>;
  /** A request could not be forwarded. */
  onError(error: unknown): void;
}

/** The API server itself takes 3 MB. Requests to a Service or a Pod through it may be larger. */
const MAX_REQUEST_BYTES = 64 << 20;
const LONG_RUNNING = /[?&](watch|follow)=(true|1)(&|$)/i;

/** Forwards the command's requests with the user's credentials. Only writes are read; the rest streams through. */
export class Relay implements Handlers {
  readonly faults: Faults;
  private readonly options: RelayOptions;
  private readonly closing = new AbortController();

  constructor(options: RelayOptions) {
    this.options = options;
    setMaxListeners(0, this.closing.signal);
    this.faults = new Faults(options.faults, (request) => this.exchange(request));
  }

  request(incoming: IncomingMessage, response: ServerResponse): void {
    this.relay(incoming, response).catch((error: unknown) => {
      // Cutting the connection tells the client that its answer is incomplete.
      if (response.headersSent || response.destroyed) response.destroy();
      else sendAnswer(response, this.failure(error));
    });
  }

  upgrade(incoming: IncomingMessage, socket: Duplex): void {
    this.relayUpgrade(incoming, socket).catch((error: unknown) => {
      if (!socket.destroyed) answerOnSocket(socket, this.failure(error));
    });
  }

  close(): void {
    this.closing.abort();
  }

  private async relay(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await readAll(incoming, MAX_REQUEST_BYTES);
    const request = this.requestOf(incoming, body.length > 0 ? body : undefined);
    const target = writeTargetOf(request);
    if (target) return this.relayWrite(request, target, response);

    const clientLeft = new AbortController();
    response.once('close', () => response.writableFinished || clientLeft.abort());
    const answer = await this.forward(request, clientLeft.signal);
    response.writeHead(answer.status, endToEndHeaders(answer.headers));
    // A client waits for the headers of a watch that has no event yet.
    if (answer.headers['content-length'] === undefined) response.flushHeaders();
    await pipeline(answer.body, response);
  }

  /** A write goes on if its client leaves, since it may be stored anyway, and its answer names the revision. */
  private async relayWrite(
    request: ClientRequest,
    target: WriteTarget,
    response: ServerResponse,
  ): Promise<void> {
    const end = await this.options.beginWrite(request, target);
    // Nothing would mark a fault here as injected.
    if (!end) return sendAnswer(response, await this.exchange(request));
    let answer: Answer | undefined;
    let fault: InjectedFault | undefined;
    try {
      ({ answer, fault } = await this.faults.write(request, target));
      if (fault?.fault === 'lost-reply') response.destroy();
      else sendAnswer(response, answer);
    } finally {
      // The client gets its answer first.
      setImmediate(end, answer, fault);
    }
  }

  private async relayUpgrade(incoming: IncomingMessage, socket: Duplex): Promise<void> {
    const { headers, ...request } = this.requestOf(incoming, undefined);
    const { response, tunnel } = await this.options.session().forwardUpgrade({
      ...request,
      headers: { ...headers, connection: 'Upgrade', upgrade: incoming.headers.upgrade },
      watch: true,
      signal: this.closing.signal,
    });
    this.options.onAnswer();
    const status = response.statusCode ?? 502;
    if (!tunnel)
      return answerOnSocket(socket, { status, headers: response.headers, body: await readAll(response) });
    socket.write(responseHead(status, response.headers), 'latin1');
    // A failure on either side closes both, which is all that a tunnel can report.
    await Promise.allSettled([pipeline(socket, tunnel), pipeline(tunnel, socket)]);
  }

  private requestOf(incoming: IncomingMessage, body: Buffer | undefined): ClientRequest {
    const { method = 'GET', url: path = '', headersDistinct } = incoming;
    if (!path.startsWith('/'))
      throw new LingerError('bad-input', 'The proxy takes only paths of the API server.');
    const headers: IncomingHttpHeaders = endToEndHeaders(incoming.headers);
    for (const name of ['authorization', 'host', 'expect']) Reflect.deleteProperty(headers, name);
    for (const [name, values] of Object.entries(headersDistinct)) {
      // Go reads each of several values by itself, and Node would join them.
      if (/^(impersonate-|x-stream-protocol-version)/.test(name)) headers[name] = values;
      if (name.startsWith('impersonate-') && this.options.session().impersonates)
        throw new LingerError(
          'forbidden',
          'The command asked to impersonate a user, but this run already does. Leave out --as, or use a context without "as".',
        );
    }
    return { method, path, headers, body };
  }

  private async forward(request: ClientRequest, signal: AbortSignal): Promise<RawResponse> {
    const watch = LONG_RUNNING.test(request.path);
    const answer = await this.options.session().forward({ ...request, watch, signal });
    this.options.onAnswer();
    return answer;
  }

  /** Asks for an answer that is not compressed, so that it can be read and passed on as it is. */
  private async exchange(request: ClientRequest): Promise<Answer> {
    const uncompressed = { ...request, headers: { ...request.headers, 'accept-encoding': 'identity' } };
    const { status, headers, body } = await this.forward(uncompressed, this.closing.signal);
    return { status, headers, body: await readAll(body) };
  }

  private failure(error: unknown): Answer {
    if (!this.closing.signal.aborted) this.options.onError(error);
    const problem = error instanceof LingerError ? error.problem : undefined;
    const message = `linger run: ${messageOf(error)}`;
    if (problem === 'forbidden') return statusAnswer(403, 'Forbidden', message);
    if (problem === 'bad-input') return statusAnswer(400, 'BadRequest', message);
    return statusAnswer(503, 'ServiceUnavailable', message);
  }
}

async function readAll(stream: AsyncIterable<Buffer>, maxBytes = Infinity): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  // Leaving the loop early would close the connection before the client is told why.
  for await (const chunk of stream) if ((size += chunk.length) <= maxBytes) chunks.push(chunk);
  if (size > maxBytes)
    throw new LingerError(
      'bad-input',
      `A request has more than ${maxBytes >> 20} MB, which the proxy does not forward.`,
    );
  return Buffer.concat(chunks);
}
