import { systemClock, type Clock } from '../async/clock.ts';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../model/objects.ts';
import { isSecret } from '../model/secrets.ts';
import { ANY_REVISION, ApiError, SilenceError, type KubeClient, type WatchEvent } from './api.ts';
import { Backoff } from './backoff.ts';
import { inTurn } from './turns.ts';

/** Calls are synchronous, and the stream is read no faster than they return. If one throws, the kind is listed again. */
export interface ReflectorSink {
  /** A list begins. `gap` is set when it is a relist: since when nothing was heard, and why. May be called again before `listed` if the list fails half way. */
  listing(gap?: { since: number; reason: string }): void;
  page(items: KubeObject[], metadataOnly: boolean): void;
  /** The list is complete: objects not in it are gone. */
  listed(): void;
  /** `late` is true for events that are replayed after a break in the connection of more than a moment, so that their arrival time is not their time. */
  event(
    type: 'ADDED' | 'MODIFIED' | 'DELETED',
    object: KubeObject,
    metadataOnly: boolean,
    late: boolean,
  ): void;
  /** `live` once the watch is open; `retrying` with the error while backing off; `stopped` for good on 403, or 404/405 (kind gone). */
  state(state: 'live' | 'retrying' | 'stopped', error?: LingerError): void;
}

export interface Reflector {
  /** Reopens the watch at the same resourceVersion with the other depth; no relist, no gap, no lost or doubled event. */
  setMetadataOnly(value: boolean): void;
  /** When the server was last heard from (event or bookmark). */
  readonly heardAt: number;
}

export interface ReflectOptions {
  namespace?: string;
  metadataOnly: boolean;
  signal: AbortSignal;
  clock?: Clock;
}

type State =
  | { name: 'list' }
  | { name: 'watch' }
  | { name: 'back-off'; milliseconds: number; then: 'list' | 'watch' }
  | { name: 'stopped' };

/** A break shorter than this leaves an event's arrival time good enough. */
const MOMENT_MS = 2000;
/** A watch that lasted this long was healthy, so the backoff starts afresh. */
const HEALTHY_MS = 10_000;
/** An API server that is starting answers 403 and 404 until it has loaded its roles and CRDs. */
const STARTUP_REFUSALS = 3;
/** Kinds that the server does not cache, such as Events, get no bookmarks to keep their revision fresh. */
const STALE_MS = 50_000;

/** Lists a kind, then watches it until the signal aborts. */
export function reflect(
  client: KubeClient,
  type: ResourceType,
  options: ReflectOptions,
  sink: ReflectorSink,
): Reflector {
  const reflector = new ListWatch(client, type, options, sink);
  // The caller gets its handle before the sink hears anything.
  queueMicrotask(() => void reflector.run());
  return reflector;
}

class ListWatch implements Reflector {
  heardAt: number;
  readonly #client: KubeClient;
  readonly #type: ResourceType;
  readonly #options: ReflectOptions;
  readonly #sink: ReflectorSink;
  readonly #clock: Clock;
  readonly #secret: boolean;
  readonly #backoff: Backoff;
  #metadataOnly: boolean;
  #resourceVersion = '';
  /** When that revision was last known to be the newest. */
  #currentAt = 0;
  #gap: { since: number; reason: string } | undefined;
  /** Since when no watch has been open. */
  #brokenAt: number | undefined;
  /** Events up to this revision happened during a break. */
  #lateUpTo = 0n;
  #cacheWorks = true;
  #refusalsToDoubt = 0;
  #live = false;
  #watching: AbortController | undefined;

  constructor(client: KubeClient, type: ResourceType, options: ReflectOptions, sink: ReflectorSink) {
    this.#client = client;
    this.#type = type;
    this.#options = options;
    this.#sink = sink;
    this.#clock = options.clock ?? systemClock;
    this.#backoff = new Backoff(this.#clock);
    this.#secret = isSecret({ apiVersion: apiVersionOf(type), kind: type.kind });
    this.#metadataOnly = options.metadataOnly || this.#secret;
    this.heardAt = this.#clock.now();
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
    const { namespace, signal } = this.#options;
    const metadataOnly = this.#metadataOnly;
    const versions = new Set<string>();
    // A relist never goes back in time. One that follows a list in vain reads etcd, in case the cache is to blame.
    const notOlderThan = this.#cacheWorks ? this.#resourceVersion || ANY_REVISION : undefined;
    this.#sink.listing(this.#gap);
    for await (const page of this.#client.list(this.#type, {
      namespace,
      metadataOnly,
      signal,
      notOlderThan,
    })) {
      signal.throwIfAborted();
      if (versions.size === 0) this.#brokenAt = this.#currentAt = this.#clock.now();
      versions.add(page.resourceVersion);
      this.#sink.page(page.items, metadataOnly);
    }
    signal.throwIfAborted();
    this.#sink.listed();
    this.heardAt = this.#clock.now();
    this.#gap = undefined;
    this.#lateUpTo = 0n;
    [this.#resourceVersion = ''] = versions;
    this.#cacheWorks = versions.size === 1;
    // No revision fits pages from two snapshots: a watch would lose events or repeat them.
    if (versions.size > 1) return this.#relist('the list took longer than the server keeps a snapshot');
    return { name: 'watch' };
  }

  async #watch(): Promise<State> {
    const askedAt = this.#clock.now();
    const broken = askedAt - (this.#brokenAt ?? askedAt) > MOMENT_MS;
    const newest = broken || askedAt - this.#currentAt > STALE_MS ? await this.#newestRevision() : 0n;
    // A watch from a revision that the server has not reached would wait in silence.
    if (newest > 0n && newest < revision(this.#resourceVersion)) {
      return this.#relist("the server's storage was restored or replaced");
    }
    if (broken) this.#lateUpTo = newest;

    const { reopen, lasted, heard } = await this.#follow();
    this.#brokenAt ??= this.#clock.now();
    if (reopen) return { name: 'watch' };
    if (lasted >= HEALTHY_MS && !heard && newest > 0n) {
      this.#resourceVersion = String(newest);
      this.#currentAt = askedAt;
    }
    if (lasted >= 1000) return { name: 'back-off', milliseconds: this.#clock.random() * 100, then: 'watch' };
    // A server that ends every watch at once must not be asked in a tight loop.
    const milliseconds = this.#backoff.next('ended');
    if (milliseconds > MOMENT_MS && !heard) {
      const message = `The server keeps ending the watch of ${this.#type.plural}. Check any proxy before it.`;
      this.#retrying(new LingerError('api', message));
    }
    return { name: 'back-off', milliseconds, then: 'watch' };
  }

  /** One watch, until the server ends it or the depth changes. */
  async #follow(): Promise<{ reopen: boolean; lasted: number; heard: boolean }> {
    const watching = (this.#watching = new AbortController());
    const signal = AbortSignal.any([this.#options.signal, watching.signal]);
    const metadataOnly = this.#metadataOnly;
    const resourceVersion = this.#resourceVersion;
    const { namespace } = this.#options;
    let openedAt = Infinity;
    try {
      const batches = await this.#client.watch(this.#type, {
        namespace,
        metadataOnly,
        resourceVersion,
        signal,
      });
      signal.throwIfAborted();
      openedAt = this.#clock.now();
      this.#brokenAt = undefined;
      this.#refusalsToDoubt = 0;
      if (!this.#live) this.#sink.state('live');
      this.#live = true;
      await this.#deliver(batches, metadataOnly, signal);
      const heard = resourceVersion !== this.#resourceVersion;
      return { reopen: signal.aborted, lasted: this.#clock.now() - openedAt, heard };
    } catch (error) {
      if (!watching.signal.aborted || error instanceof SinkError) throw error;
      return { reopen: true, lasted: 0, heard: false };
    } finally {
      watching.abort();
      if (this.#clock.now() - openedAt >= HEALTHY_MS) this.#backoff.reset();
    }
  }

  async #deliver(
    batches: AsyncIterable<Iterable<WatchEvent>>,
    metadataOnly: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    for await (const events of batches) {
      this.heardAt = this.#clock.now();
      await inTurn(events, ({ type, object }) => {
        if (signal.aborted) return;
        const { resourceVersion } = object.metadata;
        const late = this.#lateUpTo > 0n && revision(resourceVersion) <= this.#lateUpTo;
        try {
          if (type !== 'BOOKMARK') this.#sink.event(type, object, metadataOnly, late);
        } catch (error) {
          throw new SinkError(problemOf(error) ?? 'storage', messageOf(error), { cause: error });
        }
        this.#resourceVersion = resourceVersion || this.#resourceVersion;
        if (!late) this.#currentAt = this.heardAt;
      });
      if (signal.aborted) return;
    }
  }

  /** Asks for one item's metadata, for the sake of the list's resourceVersion. */
  async #newestRevision(): Promise<bigint> {
    const { namespace, signal } = this.#options;
    const options = { namespace, signal, metadataOnly: true, pageSize: 1, timeoutMs: 10_000 };
    for await (const page of this.#client.list(this.#type, options)) return revision(page.resourceVersion);
    return 0n;
  }

  #recover(thrown: unknown, during: State): State {
    if (this.#aborted()) return { name: 'stopped' };
    const error =
      thrown instanceof LingerError ? thrown : new LingerError('api', messageOf(thrown), { cause: thrown });
    const status = error instanceof ApiError ? error.status : 0;
    const listing = during.name === 'list';
    if (!listing && (status === 410 || /too large resource version/i.test(error.message))) {
      return this.#relist('the server no longer has the changes since then');
    }
    if (error.problem === 'cancelled' || ([403, 404, 405].includes(status) && this.#refusalsToDoubt-- <= 0)) {
      this.#sink.state('stopped', error);
      return { name: 'stopped' };
    }
    if (error.problem === 'unreachable') this.#refusalsToDoubt = STARTUP_REFUSALS;
    this.#brokenAt ??= error instanceof SilenceError ? -Infinity : this.#clock.now();
    this.#retrying(error);
    if (error instanceof SinkError) return this.#relist('a change could not be recorded');
    return { name: 'back-off', milliseconds: this.#backoff.after(error), then: listing ? 'list' : 'watch' };
  }

  #retrying(error: LingerError): void {
    this.#live = false;
    this.#sink.state('retrying', error);
  }

  #relist(reason: string): State {
    this.#gap ??= { since: this.#currentAt, reason };
    this.#live = false;
    return { name: 'back-off', milliseconds: this.#backoff.next('relist'), then: 'list' };
  }
}

class SinkError extends LingerError {}

/** Zero for a resourceVersion that is not a number, as an aggregated API's may be. */
function revision(resourceVersion: string): bigint {
  return /^\d+$/.test(resourceVersion) ? BigInt(resourceVersion) : 0n;
}
