import { LingerError } from '../model/errors.ts';
import { at, numberAt, textAt } from '../model/json.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../model/objects.ts';
import { LineSplitter } from '../text/lines.ts';
import {
  apiError,
  isAbsent,
  isSecretPath,
  isTable,
  itemsOf,
  notKubernetes,
  parseBody,
  toObject,
  type Kind,
} from './responses.ts';
import {
  ApiError,
  resourcePath,
  type ApiRequest,
  type ApiResponse,
  type KubeClient,
  type ListOptions,
  type ListPage,
  type ReadOptions,
  type WatchEvent,
  type WatchOptions,
} from './api.ts';
import { cancelled } from './call.ts';
import { selectContext, withImpersonation, type Impersonation, type SelectedContext } from './kubeconfig.ts';
import { ListQueue } from './list-queue.ts';
import { MetadataReads } from './metadata-reads.ts';
import { PageSizes } from './page-sizes.ts';
import { Session } from './session.ts';
import { collectWhenBusy } from './slices.ts';

const MAX_LIST_RESTARTS = 3;
/** etcd stores objects of up to 1.5 MB by default. This leaves room for larger settings and for JSON's escapes. */
const MAX_EVENT_BYTES = 64 << 20;
const EVENT_TYPES = ['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK'] as const;

export interface ConnectOptions extends Impersonation {
  kubeconfig?: string;
  context?: string;
  /** Replaces the timeout of every request, in milliseconds. Zero is no limit. An open watch keeps its own. */
  requestTimeout?: number;
}

/** Reads the kubeconfig. The server is not contacted, and no plugin is run, until the first request. */
export function connect(options: ConnectOptions): KubeClient {
  return new Client(options);
}

/** A session for the same options, with the name and the namespace of its context. It contacts nothing yet. */
export function openSession(options: ConnectOptions): {
  session: Session;
  context: string;
  namespace: string;
} {
  const select = (context?: string): SelectedContext =>
    withImpersonation(selectContext(options.kubeconfig, context), options);
  const selection = select(options.context);
  const { context, namespace } = selection;
  return {
    session: new Session(selection, () => select(context), options.requestTimeout),
    context,
    namespace,
  };
}

class Client implements KubeClient {
  readonly context: string;
  readonly server: string;
  readonly namespace: string;
  readonly fingerprint: string;
  readonly #session: Session;
  readonly #lists: ListQueue;
  readonly #pageSizes = new PageSizes();
  readonly #metadata = new MetadataReads();

  constructor(options: ConnectOptions) {
    const { session, context, namespace } = openSession(options);
    this.#session = session;
    this.#lists = new ListQueue(session.link);
    this.context = context;
    this.namespace = namespace;
    this.server = this.#session.endpoint.server;
    this.fingerprint = this.#session.endpoint.fingerprint;
  }

  now(): number {
    return this.#session.clock.now();
  }

  request(request: ApiRequest): Promise<ApiResponse> {
    return this.#session.request(request);
  }

  async get(
    type: ResourceType,
    namespace: string,
    name: string,
    options: ReadOptions = {},
  ): Promise<KubeObject | undefined> {
    if (!/^[^/]+$/.test(name) || namespace.includes('/') || (type.namespaced && !namespace)) {
      throw new LingerError(
        'bad-input',
        `"${namespace}/${name}" does not name a ${type.kind}. Check the name and the namespace.`,
      );
    }
    const { metadataOnly = false, signal, timeoutMs } = options;
    const path = resourcePath(type, namespace, name);
    const request = (accept?: string): Promise<ApiResponse> =>
      this.request({ path, accept, signal, timeoutMs });
    try {
      const { body } = await (readsMetadata(type, options)
        ? this.#metadata.read(type, 'object', request)
        : request());
      // A Secret may come as a Table with one row.
      return toObject(isSecretPath(path) ? (itemsOf(body)?.[0] ?? body) : body, kindOf(type), metadataOnly);
    } catch (error) {
      if (isAbsent(error, type.plural, name)) return undefined;
      throw error;
    }
  }

  async *list(type: ResourceType, options: ListOptions = {}): AsyncIterable<ListPage> {
    const kind = kindOf(type);
    const yielded = new Set<string>();
    let token: string | undefined;
    let restarts = 0;
    let { notOlderThan } = options;
    for (;;) {
      let body: unknown;
      try {
        body = await this.#page(type, { ...options, notOlderThan }, token);
      } catch (error) {
        if (!token && notOlderThan && refusesRevision(error)) {
          notOlderThan = undefined;
          continue;
        }
        if (!token || !(error instanceof ApiError) || error.status !== 410) throw error;
        // The snapshot expired. The server usually offers to continue from a newer one. If it does not, the list starts again.
        const offered = textAt(error.body, 'metadata', 'continue');
        token = offered === token ? undefined : offered;
        notOlderThan = undefined;
        if (!token && ++restarts > MAX_LIST_RESTARTS) throw error;
        continue;
      }
      const items = itemsOf(body)
        ?.map((item) => toObject(item, kind, options.metadataOnly ?? false))
        .filter((item) => restarts === 0 || !yielded.has(identity(item)));
      if (!items) throw notKubernetes(`a list of ${type.plural}`);
      token = textAt(body, 'metadata', 'continue');
      if (token) for (const item of items) yielded.add(identity(item));
      yield { items, resourceVersion: textAt(body, 'metadata', 'resourceVersion') ?? '' };
      if (!token) return;
    }
  }

  async #page(type: ResourceType, options: ListOptions, token: string | undefined): Promise<unknown> {
    const { fieldSelector, signal, timeoutMs, pageSize, notOlderThan } = options;
    const cached = !token &&
      notOlderThan && { resourceVersion: notOlderThan, resourceVersionMatch: 'NotOlderThan' };
    const path = resourcePath(type, options.namespace);
    const query = { continue: token, fieldSelector, ...cached };
    const request = (accept?: string): Promise<ApiResponse> =>
      this.#pageSizes.read(`${resourcePath(type)} ${accept ?? ''}`, pageSize, (limit, maxBytes) =>
        this.request({
          path,
          query: { limit: String(limit), ...query },
          accept,
          signal,
          timeoutMs,
          maxBytes,
        }),
      );
    try {
      const { body } = await this.#lists.run(apiVersionOf(type), !cached, signal, () =>
        readsMetadata(type, options) ? this.#metadata.read(type, 'list', request) : request(),
      );
      return body;
    } catch (error) {
      throw signal?.aborted ? cancelled() : error;
    }
  }

  async watch(type: ResourceType, options: WatchOptions): Promise<AsyncIterable<Iterable<WatchEvent>>> {
    // A watch ends before etcd, which keeps five minutes, can forget its revision.
    // Without HTTP/2's ping, only a watch that fails to end on time shows a dead connection.
    const usual = Math.round(this.#session.http1 ? 12 + Math.random() * 6 : 120 + Math.random() * 120);
    const seconds = Math.min(usual, options.maxSeconds ?? usual);
    const chunks = await this.#session.stream({
      path: resourcePath(type, options.namespace),
      query: {
        watch: 'true',
        allowWatchBookmarks: 'true',
        fieldSelector: options.fieldSelector,
        resourceVersion: options.resourceVersion,
        timeoutSeconds: String(seconds),
      },
      accept: readsMetadata(type, options) ? this.#metadata.accept(type, 'object') : undefined,
      signal: options.signal,
      timeoutMs: (seconds + 5) * 1000,
    });
    return this.#events(collectWhenBusy(chunks), kindOf(type), options.metadataOnly);
  }

  async *#events(
    chunks: AsyncIterable<Buffer>,
    kind: Kind,
    metadataOnly: boolean,
  ): AsyncIterable<Iterable<WatchEvent>> {
    const splitter = new LineSplitter(MAX_EVENT_BYTES);
    for await (const chunk of chunks) {
      const lines = splitter.push(chunk).filter((line) => line?.trim() !== '');
      if (lines.length > 0) yield this.#parse(lines, kind, metadataOnly);
    }
    if (splitter.rest() !== '') {
      throw new LingerError(
        'unreachable',
        `The connection to ${this.server} was cut. Check the network or VPN.`,
      );
    }
  }

  *#parse(lines: (string | undefined)[], kind: Kind, metadataOnly: boolean): Iterable<WatchEvent> {
    for (const line of lines) {
      if (line === undefined)
        throw new LingerError(
          'api',
          'The server sent a watch event of more than 64 MB. Check any proxy in front of it.',
        );
      const event = parseBody(line);
      const object = at(event, 'object');
      if (at(event, 'type') === 'ERROR')
        throw apiError(this.context, numberAt(object, 'code') ?? 500, object);
      const type = EVENT_TYPES.find((known) => known === at(event, 'type'));
      if (!type) throw notKubernetes('a watch event');
      yield {
        type,
        object: toObject(isTable(object) ? (itemsOf(object)?.[0] ?? object) : object, kind, metadataOnly),
      };
    }
  }

  close(): Promise<void> {
    this.#session.close();
    return Promise.resolve();
  }
}

/** An aggregated API may not know the option, and a restored etcd has not reached the revision. */
function refusesRevision(error: unknown): boolean {
  return (
    error instanceof ApiError &&
    ([400, 410, 422].includes(error.status) || /resource ?version/i.test(error.message))
  );
}

function readsMetadata(type: ResourceType, { metadataOnly = false }: ReadOptions): boolean {
  return metadataOnly || isSecretPath(resourcePath(type));
}

function kindOf(type: ResourceType): Kind {
  return { apiVersion: apiVersionOf(type), kind: type.kind };
}

function identity({ metadata }: KubeObject): string {
  return metadata.uid || `${metadata.namespace ?? ''}/${metadata.name}`;
}
