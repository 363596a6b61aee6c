import { setImmediate as nextTurn } from 'node:timers/promises';
import { LingerError, messageOf } from '../core/errors.ts';
import { apiVersionOf, type KubeObject, type ResourceType } from '../core/objects.ts';
import { isSecret } from '../core/redact.ts';
import { ApiError, SilenceError, type KubeClient, type WatchEvent } from './api.ts';
import { systemClock, type Clock } from './clock.ts';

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
const FIRST_BACKOFF_MS = 500;
/** With a dial that takes 10 s to fail, this still resumes within 30 s of the server's return. */
const LONGEST_BACKOFF_MS = 15_000;
const LOGIN_BACKOFF_MS = 30_000;
/** A watch that lasted this long was healthy, so the backoff starts afresh. */
const HEALTHY_MS = 10_000;
/** An API server that is starting answers 403 and 404 until it has loaded its roles and CRDs. */
const STARTUP_REFUSALS = 3;
const SLICE_MS = 5;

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
  #metadataOnly: boolean;
  #resourceVersion = '';
  #gap: { since: number; reason: string } | undefined;
  /** Since when no watch has been open. */
  #brokenAt: number | undefined;
  /** Events up to this revision happened during a break. */
  #lateUpTo = 0n;
  #failures = 0;
  #refusalsToDoubt = 0;
  #live = false;
  #watching: AbortController | undefined;

  constructor(client: KubeClient, type: ResourceType, options: ReflectOptions, sink: ReflectorSink) {
    this.#client = client;
    this.#type = type;
    this.#options = options;
    this.#sink = sink;
    this.#clock = options.clock ?? systemClock;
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
    this.#sink.listing(this.#gap);
    for await (const page of this.#client.list(this.#type, { namespace, metadataOnly, signal })) {
      signal.throwIfAborted();
      if (versions.size === 0) this.#brokenAt = this.#clock.now();
      versions.add(page.resourceVersion);
      this.#sink.page(page.items, metadataOnly);
    }
    signal.throwIfAborted();
    this.#sink.listed();
    this.heardAt = this.#clock.now();
    this.#gap = undefined;
    this.#lateUpTo = 0n;
    [this.#resourceVersion = ''] = versions;
    // No revision fits pages from two snapshots: a watch would lose events or repeat them.
    if (versions.size > 1) return this.#relist('the list took longer than the server keeps a snapshot');
    return { name: 'watch' };
  }

  async #watch(): Promise<State> {
    if (this.#clock.now() - (this.#brokenAt ?? Infinity) > MOMENT_MS) {
      const newest = await this.#newestRevision();
      // A watch from a revision that the server has not reached would wait in silence.
      if (newest > 0n && newest < revision(this.#resourceVersion))
        return this.#relist("the server's storage was restored or replaced");
      this.#lateUpTo = newest;
    }
    const watching = (this.#watching = new AbortController());
    const signal = AbortSignal.any([this.#options.signal, watching.signal]);
    const metadataOnly = this.#metadataOnly;
    const resourceVersion = this.#resourceVersion;
    let openedAt = Infinity;
    try {
      const { namespace } = this.#options;
      const batches = await this.#client.watch(this.#type, {
        namespace,
        metadataOnly,
        resourceVersion,
        signal,
      });
      openedAt = this.#clock.now();
      this.#brokenAt = undefined;
      this.#refusalsToDoubt = 0;
      if (!this.#live && !this.#aborted()) this.#sink.state('live');
      this.#live = true;
      await this.#deliver(batches, metadataOnly, signal);
    } catch (error) {
      if (!watching.signal.aborted || error instanceof SinkError) throw error;
    } finally {
      if (this.#clock.now() - openedAt >= HEALTHY_MS) this.#failures = 0;
    }
    this.#brokenAt ??= this.#clock.now();
    if (watching.signal.aborted) return { name: 'watch' };
    // A server that ends every watch at once must not be asked in a tight loop.
    const brief = this.#clock.now() - openedAt < 1000;
    if (brief && this.#failures > 2 && resourceVersion === this.#resourceVersion) {
      throw new LingerError(
        'api',
        `The server keeps ending the watch of ${this.#type.plural}. Check any proxy before it.`,
      );
    }
    return {
      name: 'back-off',
      milliseconds: brief ? this.#backoff() : this.#clock.random() * 100,
      then: 'watch',
    };
  }

  async #deliver(
    batches: AsyncIterable<WatchEvent[]>,
    metadataOnly: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    let busy = 0;
    for await (const events of batches) {
      this.heardAt = this.#clock.now();
      for (const { type, object } of events) {
        if (signal.aborted) return;
        const started = performance.now();
        const { resourceVersion } = object.metadata;
        const late = this.#lateUpTo > 0n && revision(resourceVersion) <= this.#lateUpTo;
        try {
          if (type !== 'BOOKMARK') this.#sink.event(type, object, metadataOnly, late);
        } catch (error) {
          throw new SinkError('storage', messageOf(error), { cause: error });
        }
        this.#resourceVersion = resourceVersion || this.#resourceVersion;
        busy += performance.now() - started;
        if (busy < SLICE_MS) continue;
        busy = 0;
        await nextTurn();
      }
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
    this.#live = false;
    this.#sink.state('retrying', error);
    if (error instanceof SinkError) return this.#relist('a change could not be recorded');
    const login = error.problem === 'unauthorized' || error.problem === 'bad-kubeconfig';
    const asked = login ? LOGIN_BACKOFF_MS / 2 : error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
    const milliseconds = Math.max(this.#backoff(), Math.min(asked, 300_000) * (1 + this.#clock.random() / 2));
    return { name: 'back-off', milliseconds, then: listing ? 'list' : 'watch' };
  }

  #relist(reason: string): State {
    this.#gap ??= { since: this.heardAt, reason };
    this.#live = false;
    return { name: 'back-off', milliseconds: this.#backoff(), then: 'list' };
  }

  #backoff(): number {
    const ceiling = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** this.#failures++);
    return ceiling * (0.5 + this.#clock.random() / 2);
  }
}

class SinkError extends LingerError {}

/** Zero for a resourceVersion that is not a number, as an aggregated API's may be. */
function revision(resourceVersion: string): bigint {
  return /^\d+$/.test(resourceVersion) ? BigInt(resourceVersion) : 0n;
}
