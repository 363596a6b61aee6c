// The reads that the cause rules need. Each is made once, many similar ones become one list, and they are repeated only after a change.
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Backoff } from '../async/backoff.ts';
import { ANY_REVISION, NoAnswerError } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { problemOf } from '../model/errors.ts';
import { kindKey, resourceName, type KubeObject, type ResourceType } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import { skippedForError, type Skipped } from '../model/skipped.ts';
import { READ_TIMEOUT_MS, type KnownObjects } from '../watch/list-all-kinds.ts';
import { dependencyKey, type Trace } from './trace.ts';

export interface ReadRequest {
  type: ResourceType;
  namespace: string;
  /** One object rather than a list. */
  name?: string;
  metadataOnly?: boolean;
  fieldSelector?: string;
}

export interface ReadResult {
  items: KubeObject[];
  failure?: Skipped;
  forbidden?: boolean;
}

interface CacheEntry {
  value: Promise<unknown>;
  dependencies: string[];
  expires: number;
  /** A dependency has changed since the read. */
  stale: boolean;
  /** It is served until then even when stale, so that busy objects do not cause a read for each change. */
  keepUntil: number;
  /** Gives that time. It grows while the objects keep changing. */
  keep: Backoff;
  /** No watch reports when it goes out of date. */
  needsPolling: boolean;
}

const KEEP_WHEN_STALE = { firstMs: 1000, maxMs: 16_000 };
/** How long a read is trusted when no watch would report a change to it. */
export const UNWATCHED_READ_MS = 20_000;
const MAX_AGE_MS = 10 * 60_000;
/** Listing this many objects costs the server about as much as one more request. */
const OBJECTS_PER_REQUEST = 100;
/** Up to this many take one round trip, as a list does, and a list of large objects may bring hundreds of MB. */
const PARALLEL_READS = 12;

type LoadingEntry = Pick<CacheEntry, 'dependencies' | 'expires' | 'needsPolling'>;

/** For a read that failed, or whose changes no watch reports: whatever used it is worked out again later. */
export function expireIn(entry: LoadingEntry, milliseconds: number): void {
  entry.expires = Date.now() + milliseconds;
  entry.needsPolling = true;
}

export class Reads {
  readonly cluster: Cluster;
  readonly signal: AbortSignal | undefined;
  private readonly entries = new Map<string, CacheEntry>();
  private readonly batches = new Map<string, { requests: ReadRequest[]; answers: Promise<ReadResult[]> }>();
  /** Kinds that did not answer, so that each further read does not wait again. */
  private readonly timedOut = new Map<string, { until: number; error: unknown }>();
  private readonly limit = pLimit(PARALLEL_READS);

  constructor(cluster: Cluster, signal?: AbortSignal) {
    this.cluster = cluster;
    this.signal = signal;
  }

  async read(request: ReadRequest, trace: Trace, known: KnownObjects | undefined): Promise<ReadResult> {
    const { type, namespace, name, metadataOnly, fieldSelector } = request;
    const kind = kindKey(type);
    const key = dependencyKey(kind, namespace, name);
    // A Node that is drained gets no new Pods, so the Pods of other Nodes need not cause another read.
    const ofOneNode = fieldSelector?.startsWith('spec.nodeName=');
    const dependencies = [...(ofOneNode ? [] : [key]), `any ${kind}`];
    const inScope = [namespace, ''].includes(known?.namespace ?? '');
    const answer = await this.cached(
      [key, metadataOnly, fieldSelector].join(' '),
      dependencies,
      trace,
      async (entry) => {
        const fetched = await this.batched(request, known);
        // A deletion is reported by UID alone.
        if (name || ofOneNode) entry.dependencies.push(...fetched.items.map(({ metadata }) => metadata.uid));
        // Rights rarely change, and each refusal is a line in the cluster's audit log.
        if (fetched.forbidden) expireIn(entry, 4 * UNWATCHED_READ_MS);
        else if (fetched.failure || !inScope) expireIn(entry, UNWATCHED_READ_MS);
        // The renewals of a Lease are not reported. The rule that uses a Lease says when to read it again.
        else if (type.kind === 'Lease') entry.expires = Date.now() + UNWATCHED_READ_MS;
        return fetched;
      },
    );
    if (answer.failure) trace.skip(answer.failure);
    return answer;
  }

  schema(type: ResourceType): Promise<KindSchema | undefined> {
    return this.limit(() => this.cluster.schema(type));
  }

  /** Loads a value once, and again only after a dependency has changed or the value has expired. */
  async cached<Value>(
    key: string,
    dependencies: string[],
    trace: Trace,
    load: (entry: LoadingEntry) => Promise<Value>,
  ): Promise<Value> {
    const now = Date.now();
    let entry = this.entries.get(key);
    if (!entry || now >= entry.expires || (entry.stale && now >= entry.keepUntil)) {
      const keepsChanging = entry?.stale && now < entry.keepUntil + 2 * KEEP_WHEN_STALE.firstMs;
      const keep = entry && keepsChanging ? entry.keep : new Backoff(KEEP_WHEN_STALE);
      entry = {
        value: Promise.resolve(),
        dependencies,
        expires: now + MAX_AGE_MS,
        stale: false,
        keepUntil: now + keep.next(),
        keep,
        needsPolling: false,
      };
      entry.value = load(entry);
      this.entries.set(key, entry);
    }
    if (entry.stale) trace.recheckAt(entry.keepUntil);
    trace.dependOn(...entry.dependencies);
    const value = await entry.value;
    // Loading may have added some.
    trace.dependOn(...entry.dependencies);
    trace.needsPolling ||= entry.needsPolling;
    return value as Value;
  }

  /** Marks what depends on one of these changes, and forgets what has expired. */
  invalidate(changed: ReadonlySet<string>): void {
    const now = Date.now();
    for (const [key, entry] of this.entries) {
      if (now >= entry.expires) this.entries.delete(key);
      else entry.stale ||= entry.dependencies.some((key) => changed.has(key));
    }
  }

  dependencies(): string[] {
    return [...this.entries.values()].flatMap(({ dependencies }) => dependencies);
  }

  /** Reads of one kind that are asked for in the same turn go out together. */
  private async batched(request: ReadRequest, known: KnownObjects | undefined): Promise<ReadResult> {
    if (!request.name && !request.namespace) return this.fetch(request);
    const key = [
      kindKey(request.type),
      Boolean(request.name),
      request.metadataOnly,
      request.fieldSelector,
    ].join(' ');
    let batch = this.batches.get(key);
    if (!batch) {
      const requests: ReadRequest[] = [];
      const answers = nextTurn().then(() => {
        this.batches.delete(key);
        return this.fetchAll(requests, request, known);
      });
      this.batches.set(key, (batch = { requests, answers }));
    }
    const position = batch.requests.push(request) - 1;
    return (await batch.answers)[position] ?? { items: [] };
  }

  private async fetchAll(
    requests: ReadRequest[],
    first: ReadRequest,
    known: KnownObjects | undefined,
  ): Promise<ReadResult[]> {
    const namespace = requests.every((request) => request.namespace === first.namespace)
      ? first.namespace
      : '';
    const sizeKnown = known && [namespace, ''].includes(known.namespace);
    const worthOneList =
      requests.length > PARALLEL_READS &&
      (!sizeKnown || known.index.ofKind(kindKey(first.type)).length <= requests.length * OBJECTS_PER_REQUEST);
    if (worthOneList) {
      const locationOf = (of: { namespace?: string; name?: string }): string =>
        `${of.namespace ?? ''}/${first.name ? (of.name ?? '') : ''}`;
      const locations = new Set(requests.map(locationOf));
      const all = await this.fetch({ ...first, namespace, name: undefined }, (item) =>
        locations.has(locationOf(item.metadata)),
      );
      const found = Map.groupBy(all.items, (item) => locationOf(item.metadata));
      if (!all.forbidden)
        return requests.map((request) => ({ ...all, items: found.get(locationOf(request)) ?? [] }));
    }
    return Promise.all(requests.map((request) => this.fetch(request)));
  }

  private async fetch(
    request: ReadRequest,
    keep: (item: KubeObject) => boolean = () => true,
  ): Promise<ReadResult> {
    const { type, namespace, name, metadataOnly, fieldSelector } = request;
    const { client } = this.cluster;
    const what = resourceName(type);
    const options = { metadataOnly, signal: this.signal, timeoutMs: READ_TIMEOUT_MS };
    const throwIfTimedOut = (): void => {
      const timeout = this.timedOut.get(what);
      if (timeout && Date.now() < timeout.until) throw timeout.error;
    };
    const items: KubeObject[] = [];
    try {
      throwIfTimedOut();
      if (name) {
        const object = await this.limit(() => {
          throwIfTimedOut();
          return client.get(type, namespace, name, options);
        });
        return { items: object ? [object] : [] };
      }
      const notOlderThan = metadataOnly ? ANY_REVISION : undefined;
      for await (const page of client.list(type, { ...options, namespace, fieldSelector, notOlderThan }))
        items.push(...page.items.filter(keep));
      return { items };
    } catch (error) {
      if (error instanceof NoAnswerError && this.timedOut.get(what)?.error !== error)
        this.markTimedOut(what, error);
      return {
        items,
        failure: skippedForError(what, error),
        forbidden: problemOf(error) === 'forbidden',
      };
    }
  }

  /** Call it when a request for this resource has timed out. Further reads of it then fail at once, for a while. */
  markTimedOut(resource: string, error: unknown): void {
    this.timedOut.set(resource, { until: Date.now() + UNWATCHED_READ_MS, error });
  }
}
