import { setTimeout as sleep } from 'node:timers/promises';
import manifest from '../../package.json' with { type: 'json' };
import { abortable } from '../async/clock.ts';
import { LingerError } from '../model/errors.ts';
import {
  acceptForSecret,
  apiError,
  isSecretPath,
  redactSecretResponse,
  redactSecretError,
  warningsIn,
} from './responses.ts';
import { ApiError, type ApiRequest, type ApiResponse } from './api.ts';
import { readBody } from './body.ts';
import { Call, cancelled } from './call.ts';
import { Credentials } from './credentials.ts';
import { endpointOf, type Endpoint } from './endpoint.ts';
import type { Credential } from './exec-plugin.ts';
import type { SelectedContext } from './kubeconfig.ts';
import { Link } from './link.ts';
import { ServerClock } from './server-clock.ts';
import { Transport, type RawRequest, type RawResponse } from './transport.ts';
import { sendUpgrade, type UpgradeAnswer } from './upgrade.ts';

const TIMEOUT_MS = 30_000;
const MAX_BUSY_RETRIES = 5;
const MAX_REFUSED_STREAM_RETRIES = 20;
/** Grows with each attempt, since each may open a connection. */
const REFUSED_PAUSE_MS = 30;
const MAX_RETRY_AFTER_MS = 10_000;

/** Sends authenticated requests to the server of one context. */
export class Session {
  readonly endpoint: Endpoint;
  readonly clock = new ServerClock();
  readonly link = new Link();
  readonly #context: string;
  readonly #closed = new AbortController();
  readonly #credentials: Credentials;
  readonly #timeoutMs: number | undefined;
  #transport: Transport | undefined;
  #certificate: string | undefined;

  /** `timeoutMs` replaces each request's own. Zero is no limit. */
  constructor(selection: SelectedContext, reload: () => SelectedContext, timeoutMs?: number) {
    this.#timeoutMs = timeoutMs === 0 ? Infinity : timeoutMs;
    this.endpoint = endpointOf(selection.cluster);
    this.#context = selection.context;
    this.#credentials = new Credentials(selection, reload, this.#closed.signal);
  }

  get http1(): boolean {
    return this.#transport?.http1 ?? false;
  }

  /** Only a GET is repeated: when the server asks for that, and once after the connection was lost during the request. */
  async request(request: ApiRequest): Promise<ApiResponse> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#exchange(request);
      } catch (error) {
        const pause = (request.method ?? 'GET') === 'GET' ? retryPause(error, attempt) : undefined;
        if (pause === undefined) throw error;
        const signal = AbortSignal.any([this.#closed.signal, ...(request.signal ? [request.signal] : [])]);
        await sleep(pause, undefined, { signal }).catch(() => Promise.reject(cancelled()));
      }
    }
  }

  /** Opens a long response. Its `timeoutMs` is the longest wait for each chunk. */
  async stream(request: ApiRequest & { timeoutMs: number }): Promise<AsyncIterable<Buffer>> {
    const call = this.#call(request);
    const openMs = Math.min(request.timeoutMs, this.#timeoutMs ?? TIMEOUT_MS);
    const { body } = await this.#open(request, call, openMs).catch((error: unknown) => {
      throw call.fail(error);
    });
    return (async function* () {
      try {
        call.setDeadline(request.timeoutMs);
        for await (const chunk of body) {
          call.setDeadline(Infinity);
          yield chunk;
          call.setDeadline(request.timeoutMs);
        }
      } catch (error) {
        throw call.fail(error);
      } finally {
        call.end();
      }
    })();
  }

  /** Whether the context acts as another user. */
  get impersonates(): boolean {
    return Object.keys(this.#credentials.impersonation).length > 0;
  }

  /** Sends another client's request with these credentials. Any answer is returned as it is, and there is no deadline. */
  async forward(request: RawRequest): Promise<RawResponse> {
    const credential = await abortable(this.#credentials.get(), request.signal);
    const response = await this.#sendUntilTaken(request, credential);
    if (response.status < 400) this.#credentials.accepted(credential);
    const next = response.status === 401 && (await this.#credentials.refused(credential));
    if (!next) return response;
    await readBody(response);
    return this.#sendUntilTaken(request, next);
  }

  /** The same for a request that asks to switch protocols, which needs an HTTP/1.1 connection of its own. */
  async forwardUpgrade(request: RawRequest): Promise<UpgradeAnswer> {
    const credential = await abortable(this.#credentials.get(), request.signal);
    return sendUpgrade(this.endpoint, credential, this.#authenticated(request, credential));
  }

  close(): void {
    this.#closed.abort();
    this.#transport?.close();
  }

  #call({ signal }: ApiRequest): Call {
    return new Call(this.endpoint, this.#closed.signal, signal);
  }

  async #exchange(request: ApiRequest): Promise<ApiResponse> {
    const call = this.#call(request);
    try {
      const timeoutMs = this.#timeoutMs ?? request.timeoutMs ?? TIMEOUT_MS;
      const response = await this.#open(request, call, timeoutMs);
      const { body, bytes } = await readBody(response, request.maxBytes, (size) => {
        this.link.received(size);
        call.setDeadline(timeoutMs, this.link);
      });
      return {
        status: response.status,
        body: isSecretPath(request.path) ? redactSecretResponse(body) : body,
        bytes,
        warnings: warningsIn(response.headers.warning),
      };
    } catch (error) {
      throw call.fail(error);
    } finally {
      call.end();
    }
  }

  /** A login has its own deadline, so the request's starts after it. */
  async #open(request: ApiRequest, call: Call, timeoutMs: number): Promise<RawResponse> {
    call.signal.throwIfAborted();
    let credential = await abortable(this.#credentials.get(), call.signal);
    for (let renewed = false; ; renewed = true) {
      call.setDeadline(timeoutMs, this.link);
      const sentAt = Date.now();
      const response = await this.#sendUntilTaken(this.#toRaw(request, call.signal), credential);
      const { status, headers } = response;
      this.link.answered(response.waitedMs);
      this.clock.observe(headers.date, sentAt, Date.now());
      if (status < 500 && status !== 401 && status !== 429) this.#credentials.accepted(credential);
      if (status >= 200 && status < 300) return response;
      const { body } = await readBody(response);
      call.setDeadline(Infinity);
      const next =
        status === 401 && !renewed && (await abortable(this.#credentials.refused(credential), call.signal));
      if (!next) {
        throw apiError(
          this.#context,
          status,
          isSecretPath(request.path) ? redactSecretError(body) : body,
          headers['retry-after'],
        );
      }
      credential = next;
    }
  }

  /** A server that closes a connection, with GOAWAY or after a 401, refuses the requests that it has not started. */
  async #sendUntilTaken(request: RawRequest, credential: Credential): Promise<RawResponse> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#send(request, credential);
      } catch (error) {
        if (!causeOf(error).includes('REFUSED_STREAM') || attempt >= MAX_REFUSED_STREAM_RETRIES) throw error;
        await sleep(attempt * REFUSED_PAUSE_MS, undefined, { signal: request.signal });
      }
    }
  }

  #send(request: RawRequest, credential: Credential): Promise<RawResponse> {
    request.signal.throwIfAborted();
    if (!this.#transport || credential.cert !== this.#certificate) {
      this.#transport?.closeWhenIdle();
      this.#transport = new Transport(this.endpoint, credential, this.link);
      this.#certificate = credential.cert;
    }
    return this.#transport.send(this.#authenticated(request, credential));
  }

  #authenticated(request: RawRequest, { authorization }: Credential): RawRequest {
    return {
      ...request,
      path: this.endpoint.url.pathname.replace(/\/+$/, '') + request.path,
      headers: {
        ...request.headers,
        ...this.#credentials.impersonation,
        ...(authorization && { authorization }),
      },
    };
  }

  #toRaw(request: ApiRequest, signal: AbortSignal): RawRequest {
    const { method = 'GET', path, query = {} } = request;
    const watch = query.watch !== undefined;
    const search = new URLSearchParams(
      Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined),
    ).toString();
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const headers = {
      'user-agent': `linger/${manifest.version}`,
      accept: isSecretPath(path) ? acceptForSecret(request) : (request.accept ?? 'application/json'),
      ...(this.link.gainsFromGzip(this.endpoint) && !watch && { 'accept-encoding': 'gzip' }),
      ...(body !== undefined && {
        'content-type': request.contentType ?? 'application/json',
        'content-length': Buffer.byteLength(body),
      }),
    };
    const target = path + (search && (path.includes('?') ? '&' : '?') + search);
    return { method, path: target, headers, body, watch, signal };
  }
}

function retryPause(error: unknown, attempt: number): number | undefined {
  if (error instanceof ApiError) {
    const busy = error.status === 429 || (error.status === 503 && error.retryAfterMs !== undefined);
    const wanted = error.retryAfterMs ?? 1000;
    const worthWaiting = busy && attempt < MAX_BUSY_RETRIES && wanted <= MAX_RETRY_AFTER_MS;
    return worthWaiting ? wanted + Math.random() * 250 : undefined;
  }
  return attempt === 0 && /ECONNRESET|EPIPE|hang up|was closed|was cut/.test(causeOf(error)) ? 0 : undefined;
}

function causeOf(error: unknown): string {
  return error instanceof LingerError && error.cause instanceof Error ? error.cause.message : '';
}
