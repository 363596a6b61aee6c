import { LingerError, type Problem } from '../model/errors.ts';
import type { KubeObject, ResourceType } from '../model/objects.ts';

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
  /** The longest wait while nothing arrives. Defaults to 30 s. */
  timeoutMs?: number;
  /** A larger answer is dropped with a `TooLargeError`. Defaults to 256 MB. */
  maxBytes?: number;
}

export interface ApiResponse {
  status: number;
  /** Parsed JSON, or the text of any other body. */
  body: unknown;
  /** The size of the body, uncompressed. */
  bytes: number;
  /** The server's `Warning` headers. */
  warnings: string[];
}

export interface ReadOptions {
  /** Secrets are read as metadata whatever this says. */
  metadataOnly?: boolean;
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface ListOptions extends ReadOptions {
  /** All namespaces when empty or missing. */
  namespace?: string;
  fieldSelector?: string;
  /** The most objects in a page. Pages of large objects hold fewer. */
  pageSize?: number;
  /**
   * Lets the server answer from its cache, which costs it a fraction of reading etcd and may lag by a moment.
   * `ANY_REVISION` takes whatever the cache has.
   */
  notOlderThan?: string;
}

/** `0` means the same, but then the server ignores the page size. */
export const ANY_REVISION = '1';

export interface ListPage {
  items: KubeObject[];
  /** The same for all pages, unless the server's snapshot expired half way. */
  resourceVersion: string;
}

export interface WatchOptions {
  namespace?: string;
  fieldSelector?: string;
  metadataOnly: boolean;
  resourceVersion: string;
  /** Has the server end the watch sooner than usual. */
  maxSeconds?: number;
  signal: AbortSignal;
}

/** In a bookmark, only the object's resourceVersion has a meaning. */
export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

/**
 * One context of a kubeconfig, fixed when it was opened: it never follows a later change of server.
 * Each object that it returns carries its real `apiVersion` and `kind`, and has been through `withoutSecretData`.
 * Every failure is a `LingerError`; an answer other than 2xx is an `ApiError`.
 */
export interface KubeClient {
  readonly context: string;
  readonly server: string;
  /** The context's own namespace, else `default`. */
  readonly namespace: string;
  /** A hash of the server's address and CA. */
  readonly fingerprint: string;
  /** The time by the server's clock, as of its last answer. */
  now(): number;
  request(request: ApiRequest): Promise<ApiResponse>;
  /** Undefined when the object does not exist. */
  get(
    type: ResourceType,
    namespace: string,
    name: string,
    options?: ReadOptions,
  ): Promise<KubeObject | undefined>;
  /** Reads in pages. If too many lists are running, this one waits in a queue. */
  list(type: ResourceType, options?: ListOptions): AsyncIterable<ListPage>;
  /** Resolves once the watch is open. Events come in the batches that they arrived in, and are parsed when they are read; an `ERROR` event is thrown. */
  watch(type: ResourceType, options: WatchOptions): Promise<AsyncIterable<Iterable<WatchEvent>>>;
  close(): Promise<void>;
}

const PROBLEMS: Record<number, Problem> = { 401: 'unauthorized', 403: 'forbidden', 404: 'not-found' };

export class ApiError extends LingerError {
  readonly status: number;
  /** The server's Status object, where it sent one. */
  readonly body: unknown;
  readonly retryAfterMs: number | undefined;

  constructor(status: number, message: string, body?: unknown, retryAfterMs?: number) {
    super(PROBLEMS[status] ?? 'api', message);
    this.status = status;
    this.body = body;
    this.retryAfterMs = retryAfterMs;
  }
}

/** A request timed out. The connection may have been dead for an unknown time. */
export class NoAnswerError extends LingerError {
  constructor(server: string) {
    super(
      'unreachable',
      `${server} did not answer in time. Check the network or VPN, and the server's load.`,
    );
  }
}

export class TooLargeError extends LingerError {
  constructor(maxBytes: number) {
    super(
      'api',
      `The server sent more than ${maxBytes >> 20} MB in one answer, instead of the page that was asked for. Choose one namespace, or exclude this kind.`,
    );
  }
}

/** The URL path of a collection, an object or its subresource. */
export function resourcePath(type: ResourceType, namespace = '', name = '', subresource = ''): string {
  const root = type.group ? ['apis', type.group, type.version] : ['api', type.version];
  const scope = type.namespaced && namespace ? ['namespaces', namespace] : [];
  const parts = [...root, ...scope, type.plural, name, subresource].filter((part) => part !== '');
  if (parts.some((part) => part === '.' || part === '..')) {
    throw new LingerError('bad-input', 'A name cannot be "." or "..". Check the name and the namespace.');
  }
  return `/${parts.map(encodeURIComponent).join('/')}`;
}
