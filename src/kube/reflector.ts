import { systemClock, type Clock } from '../async/clock.ts';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../model/objects.ts';
import { isSecret } from '../model/secrets.ts';
import {
  ANY_REVISION,
  ApiError,
  NoAnswerError,
  TooLargeError,
  type KubeClient,
  type WatchEvent,
} from './api.ts';
import { processInSlices } from './slices.ts';
import { WatchBackoff } from './watch-backoff.ts';

export type WatchClient = Pick<KubeClient, 'list' | 'watch'>;

/** Since when writes may have been missed, and why. */
export interface GapStart {
  since: number;
  reason: string;
}

export const RIGHTS_LOST = 'the server refused the watch (403)';

/** Calls are synchronous, and the stream is read no faster than they return. If one throws, the kind is listed again. */
export interface ReflectorSink {
  /** `gap` is set for a relist. If the list fails half way, this is called again before `onListEnd`. */
  onListStart(gap?: GapStart): void;
  onPage(items: KubeObject[], metadataOnly: boolean): void;
  /** The list is complete, so objects that are not in it are gone. */
  onListEnd(): void;
  /** `late` marks events that are replayed after a break in the connection, so they happened before they arrived. */
  onEvent(
    type: 'ADDED' | 'MODIFIED' | 'DELETED',
    object: KubeObject,
    metadataOnly: boolean,
    late: boolean,
  ): void;
  /** The watch is open. */
  onLive(): void;
  onRetry(error: LingerError): void;
  /** Nothing more is tried: the kind is gone (404 or 405), the user was never allowed to watch it (403), or its list is too large and cannot be paged. */
  onStop(error: LingerError): void;
}

export interface Reflector {
  /** Reopens the watch at the same resourceVersion, so there is no relist, and no event is lost or repeated. */
  setMetadataOnly(value: boolean): void;
  /** When the server last sent a list, an event or a bookmark. */
  readonly lastEventAt: number;
  /** When the last watch that has ended was last known to work. A quiet kind has no event that shows this. */
  readonly watchedUntil: number;
}

export interface ReflectOptions {
  namespace?: string;
  fieldSelector?: string;
  metadataOnly: boolean;
  /** While this is true, lists are read as metadata whatever the watch brings. A list of full objects starts again. */
  isTooLargeToList?(): boolean;
  signal: AbortSignal;
  clock?: Clock;
}

type State =
  | { name: 'list' }
  | { name: 'watch' }
  | { name: 'back-off'; milliseconds: number; then: 'list' | 'watch' }
  | { name: 'stopped' };

/** After a shorter break than this, an event's arrival time is still close enough to its real time. */
const SHORT_BREAK_MS = 2000;
/** A watch that ends sooner has not worked. */
const MIN_WATCH_MS = 1000;
/** A watch that lasted this long was healthy, so the backoff starts again. */
const HEALTHY_MS = 10_000;
/** An API server that is starting answers 403 and 404 until it has loaded its roles and CRDs. */
const STARTUP_REFUSALS = 3;
/** Kinds that the server does not cache, such as Events, get no bookmarks to keep their revision fresh. */
const STALE_MS = 50_000;
/** The sink takes a page in one go, and the process does nothing else meanwhile. */
const PAGE_SIZE = 500;

/** Lists a kind, then watches it until the signal aborts. */
export function reflect(
  client: WatchClient,
  type: ResourceType,
  options: ReflectOptions,
  sink: ReflectorSink,
): Reflector {
  const reflector = new ListWatch(client, type, options, sink);
  // The caller gets its handle before the sink is called.
  queueMicrotask(() => void reflector.run());
  return reflector;
}

class ListWatch implements Reflector {
  lastEventAt: number;
  watchedUntil = 0;
  readonly #client: WatchClient;
  readonly #type: ResourceType;
  readonly #options: ReflectOptions;
  readonly #selection: Pick<ReflectOptions, 'namespace' | 'fieldSelector'>;
  readonly #sink: ReflectorSink;
  readonly #clock: Clock;
  readonly #secret: boolean;
  readonly #backoff: WatchBackoff;
  #metadataOnly: boolean;
  #resourceVersion = '';
  /** When that revision was last known to be the newest. */
  #currentAt = 0;
  #gap: GapStart | undefined;
  /** Since when no watch has been open. */
  #brokenAt: number | undefined;
  /** Events up to this revision happened during a break. */
  #lateUpTo = 0n;
  #useCache = true;
  #refusalsToRetry = 0;
  #live = false;
  #wasEverLive = false;
  /** Set from a cut until a watch has ended properly. It makes the server end the next watch before it is cut too. */
  #maxSeconds: number | undefined;
  #watching: AbortController | undefined;

  constructor(client: WatchClient, type: ResourceType, options: ReflectOptions, sink: ReflectorSink) {
    this.#client = client;
    this.#type = type;
    this.#options = options;
    this.#selection = { namespace: options.namespace, fieldSelector: options.fieldSelector };
    this.#sink = sink;
    this.#clock = options.clock ?? systemClock;
    this.#backoff = new WatchBackoff(this.#clock);
    this.#secret = isSecret({ apiVersion: apiVersionOf(type), kind: type.kind });
    this.#metadataOnly = options.metadataOnly || this.#secret;
    this.lastEventAt = this.#clock.now();
  }

  setMetadataOnly(value: boolean): void {
    if (this.#secret || value === this.#metadataOnly) return;
    this.#metadataOnly = value;
    this.#watching?.abort();
  }

  async run(): Promise<void> {
    let state: State = { name: 'list' };
    while (state.name !== 'stopped' && !this.#aborted()) {
      const current: State = state;
      state = await this.#step(current).catch((error: unknown) => this.#recover(error, current));
    }
  }

  #aborted(): boolean {
    return this.#options.signal.aborted;
  }

  async #step(state: State): Promise<State> {
    if (state.name === 'list') return this.#list();
    if (state.name !== 'back-off') return this.#watch();
    await this.#clock.sleep(state.milliseconds, AbortSignal.any([this.#options.signal]));
    return { name: state.then };
  }

  async #list(): Promise<State> {
    const { signal } = this.#options;
    const metadataOnly = this.#metadataOnly || this.#isTooLargeToList();
    const versions = new Set<string>();
    // A relist never goes back in time. If the last list did not help, list from etcd: the cache may be stale.
    const notOlderThan = this.#useCache ? this.#resourceVersion || ANY_REVISION : undefined;
    this.#sink.onListStart(this.#gap);
    for await (const page of this.#client.list(this.#type, {
      ...this.#selection,
      metadataOnly,
      signal,
      notOlderThan,
      pageSize: PAGE_SIZE,
    })) {
      signal.throwIfAborted();
      if (versions.size === 0) this.#brokenAt = this.#currentAt = this.#clock.now();
      versions.add(page.resourceVersion);
      this.#sink.onPage(page.items, metadataOnly);
      if (!metadataOnly && this.#isTooLargeToList()) return { name: 'list' };
    }
    signal.throwIfAborted();
    this.#sink.onListEnd();
    this.lastEventAt = this.#clock.now();
    this.#gap = undefined;
    this.#lateUpTo = 0n;
    [this.#resourceVersion = ''] = versions;
    this.#useCache = versions.size === 1;
    // No revision fits pages from two snapshots: a watch would lose events or repeat them.
    if (versions.size > 1) return this.#relist('the list took longer than the server keeps a snapshot');
    return { name: 'watch' };
  }

  #isTooLargeToList(): boolean {
    return this.#options.isTooLargeToList?.() ?? false;
  }

  async #watch(): Promise<State> {
    const askedAt = this.#clock.now();
    const broken = askedAt - (this.#brokenAt ?? askedAt) > SHORT_BREAK_MS;
    const newest = broken || askedAt - this.#currentAt > STALE_MS ? await this.#newestRevision() : 0n;
    // A watch from a revision that the server has not reached would wait, and report nothing.
    if (newest > 0n && newest < revision(this.#resourceVersion)) {
      return this.#relist("the server's storage was restored or replaced");
    }
    if (broken) this.#lateUpTo = newest;

    const requestedAt = this.#clock.now();
    const { end, lasted, advanced } = await this.#watchOnce();
    this.#brokenAt ??= this.#clock.now();
    if (end === 'switched') return { name: 'watch' };
    if (end === 'cut') return this.#resumeAfterCut(lasted, advanced);
    this.#maxSeconds = undefined;
    if (lasted >= HEALTHY_MS && !advanced && newest > 0n) {
      this.#resourceVersion = String(newest);
      this.#currentAt = askedAt;
    }
    // A proxy may hold back the headers until the watch ends.
    if (this.#clock.now() - requestedAt >= MIN_WATCH_MS)
      return { name: 'back-off', milliseconds: this.#clock.random() * 100, then: 'watch' };
    // A server that ends every watch at once must not be asked in a tight loop.
    const milliseconds = this.#backoff.next('ended');
    if (milliseconds > SHORT_BREAK_MS && !advanced) {
      const message = `The server keeps ending the watch of ${this.#type.plural}. Check any proxy in front of it.`;
      this.#retrying(new LingerError('api', message));
    }
    return { name: 'back-off', milliseconds, then: 'watch' };
  }

  /** Load balancers cut watches that are idle. That is an outage only if the next watch does not work either. */
  #resumeAfterCut(lasted: number, advanced: boolean): State {
    this.#maxSeconds = Math.min(Math.max(Math.floor(lasted / 2000), 2), 15);
    this.#refusalsToRetry = STARTUP_REFUSALS;
    // A proxy that buffers looks idle too, and what it has held back is late.
    if (!advanced && lasted > SHORT_BREAK_MS) this.#brokenAt = -Infinity;
    return { name: 'back-off', milliseconds: this.#clock.random() * 500, then: 'watch' };
  }

  /** One watch, until it is ended or cut, or must switch between metadata and full objects. */
  async #watchOnce(): Promise<{ end: 'ended' | 'cut' | 'switched'; lasted: number; advanced: boolean }> {
    const watching = (this.#watching = new AbortController());
    const signal = AbortSignal.any([this.#options.signal, watching.signal]);
    const metadataOnly = this.#metadataOnly;
    const resourceVersion = this.#resourceVersion;
    let openedAt = Infinity;
    let wentSilent = false;
    const progress = (): { lasted: number; advanced: boolean } => ({
      lasted: this.#clock.now() - openedAt,
      advanced: resourceVersion !== this.#resourceVersion,
    });
    try {
      const batches = await this.#client.watch(this.#type, {
        ...this.#selection,
        metadataOnly,
        resourceVersion,
        maxSeconds: this.#maxSeconds,
        signal,
      });
      signal.throwIfAborted();
      openedAt = this.#clock.now();
      this.#brokenAt = undefined;
      this.#refusalsToRetry = 0;
      if (!this.#live) this.#sink.onLive();
      this.#live = this.#wasEverLive = true;
      await this.#deliver(batches, metadataOnly, signal);
      return { end: signal.aborted ? 'switched' : 'ended', ...progress() };
    } catch (error) {
      if (error instanceof SinkError) throw error;
      if (watching.signal.aborted) return { end: 'switched', ...progress() };
      wentSilent = error instanceof NoAnswerError;
      const isCut = openedAt < Infinity && problemOf(error) === 'unreachable' && !wentSilent;
      if (!isCut || this.#maxSeconds !== undefined) throw error;
      return { end: 'cut', ...progress() };
    } finally {
      watching.abort();
      const { lasted } = progress();
      if (lasted >= MIN_WATCH_MS) this.watchedUntil = wentSilent ? openedAt : this.#clock.now();
      if (lasted >= HEALTHY_MS) this.#backoff.reset();
    }
  }

  async #deliver(
    batches: AsyncIterable<Iterable<WatchEvent>>,
    metadataOnly: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    for await (const events of batches) {
      this.lastEventAt = this.#clock.now();
      await processInSlices(events, ({ type, object }) => {
        if (signal.aborted) return;
        const { resourceVersion } = object.metadata;
        const late = this.#lateUpTo > 0n && revision(resourceVersion) <= this.#lateUpTo;
        try {
          if (type !== 'BOOKMARK') this.#sink.onEvent(type, object, metadataOnly, late);
        } catch (error) {
          throw new SinkError(problemOf(error) ?? 'storage', messageOf(error), { cause: error });
        }
        this.#resourceVersion = resourceVersion || this.#resourceVersion;
        if (!late) this.#currentAt = this.lastEventAt;
      });
      if (signal.aborted) return;
    }
  }

  /** Asks for one item's metadata, only to get the list's resourceVersion. */
  async #newestRevision(): Promise<bigint> {
    const { signal } = this.#options;
    const options = { ...this.#selection, signal, metadataOnly: true, pageSize: 1, timeoutMs: 10_000 };
    for await (const page of this.#client.list(this.#type, options)) return revision(page.resourceVersion);
    return 0n;
  }

  #recover(thrown: unknown, during: State): State {
    if (this.#aborted()) return { name: 'stopped' };
    const error =
      thrown instanceof LingerError ? thrown : new LingerError('api', messageOf(thrown), { cause: thrown });
    const status = error instanceof ApiError ? error.status : error.problem === 'forbidden' ? 403 : 0;
    const listing = during.name === 'list';
    if (!listing && (status === 410 || /too large resource version/i.test(error.message))) {
      return this.#relist('the server no longer has the changes since then');
    }
    const isFinal = error.problem === 'cancelled' || error instanceof TooLargeError;
    if (isFinal || ([403, 404, 405].includes(status) && this.#refusalsToRetry-- <= 0)) {
      if (status === 403 && this.#wasEverLive) {
        // Rights that the user once had can come back, as when temporary access is renewed.
        this.#retrying(error);
        return this.#relist(RIGHTS_LOST, 'rights-lost');
      }
      this.#sink.onStop(error);
      return { name: 'stopped' };
    }
    if (error.problem === 'unreachable') this.#refusalsToRetry = STARTUP_REFUSALS;
    this.#brokenAt ??= error instanceof NoAnswerError ? -Infinity : this.#clock.now();
    this.#retrying(error);
    if (error instanceof SinkError) return this.#relist('a change could not be recorded');
    return { name: 'back-off', milliseconds: this.#backoff.after(error), then: listing ? 'list' : 'watch' };
  }

  #retrying(error: LingerError): void {
    this.#live = false;
    this.#sink.onRetry(error);
  }

  #relist(reason: string, cause: 'relist' | 'rights-lost' = 'relist'): State {
    this.#gap ??= { since: this.#currentAt, reason };
    this.#live = false;
    return { name: 'back-off', milliseconds: this.#backoff.next(cause), then: 'list' };
  }
}

class SinkError extends LingerError {}

/** Zero for a resourceVersion that is not a number, as an aggregated API's may be. */
function revision(resourceVersion: string): bigint {
  return /^\d+$/.test(resourceVersion) ? BigInt(resourceVersion) : 0n;
}
