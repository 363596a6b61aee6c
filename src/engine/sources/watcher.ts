import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LingerError, messageOf, problemOf } from '../../core/errors.ts';
import type { Revision } from '../../core/history.ts';
import { apiVersionOf, kindKey, resourceName, type ResourceType } from '../../core/objects.ts';
import type { Cluster } from '../cluster.ts';
import { Depths, type DepthOptions } from './depths.ts';
import { KindWatch, type KindHooks } from './kind-watch.ts';
import { SchemaLoader } from './schema-loader.ts';
import type { Source } from './source.ts';

export interface WatcherOptions extends DepthOptions {
  /** Empty for all namespaces. When missing: all where the user may, else the context's own. */
  namespace: string | undefined;
  /** Something that the status shows may have changed. */
  onChange: () => void;
  /** Another cluster answers at this address now. */
  onReplaced: (error: LingerError) => void;
}

const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
/** The kinds whose changes alter what is served. */
const REGISTRIES = [CRD, 'APIService.apiregistration.k8s.io'];
/** How long the first answers wait for a kind that hangs. */
const PATIENCE_MS = 5000;
/** Discovery lags behind a new CRD, so it is read again after each of these waits until the CRD shows. */
const REDISCOVERY_MS = [20, 50, 100, 250, 500, 1000, 2000, 5000];
const REPORT_MS = 10_000;

/**
 * Watches every kind in scope, and follows kinds as they come and go.
 * Kinds that are to be whole are first listed as metadata, which is what makes the first answer fast.
 */
export class Watcher implements KindHooks {
  readonly watches = new Map<string, KindWatch>();
  readonly depths: Depths;
  readonly schemas: SchemaLoader;
  /** The first survey is over, or has waited long enough for what hangs. */
  settled = false;
  private readonly id = randomUUID();
  private readonly source: Source;
  private readonly cluster: Cluster;
  private readonly options: WatcherOptions;
  private readonly stopping = new AbortController();
  private readonly expectedCrds = new Set<string>();
  private rediscovery: { since: number; again: boolean } | undefined;
  private patience: NodeJS.Timeout | undefined;
  private reportedAt = 0;
  private allottedSize = 0;
  private lostContact = false;

  constructor(source: Source, cluster: Cluster, options: WatcherOptions) {
    this.source = source;
    this.cluster = cluster;
    this.options = options;
    this.depths = new Depths(source, cluster.client, this.watches, options);
    this.schemas = new SchemaLoader(source, cluster, options.onChange);
  }

  /** Starts the kinds that are served and in scope, and stops the rest. */
  reconcile(appeared?: number): void {
    const { namespace = '' } = this.options;
    const inScope = (type: ResourceType): boolean =>
      !namespace || type.namespaced || kindKey(type) === 'Namespace';
    const types = new Map(
      this.cluster
        .listable(this.source.settings)
        .filter(
          (type) => type.verbs.includes('watch') && (inScope(type) || REGISTRIES.includes(kindKey(type))),
        )
        .map((type) => [kindKey(type), type]),
    );
    for (const watch of this.watches.values()) {
      const type = types.get(watch.kind);
      const vanished = watch.phase === 'stopped' && problemOf(watch.error) === 'not-found';
      if (type?.version === watch.type.version && !(vanished && appeared !== undefined)) continue;
      // A group that discovery could not read may well still be there.
      if (!type && this.cluster.undiscovered.some(({ what }) => what.includes(apiVersionOf(watch.type))))
        continue;
      this.report(watch, false);
      watch.stop();
      this.watches.delete(watch.kind);
      if (type) this.add(type, watch.heardAt ?? appeared);
      else if (this.cluster.types.some((served) => kindKey(served) === watch.kind)) this.forget(watch);
      else watch.recordDeleted(new Set(), Date.now());
    }
    for (const [kind, type] of types) if (!this.watches.has(kind)) this.add(type, appeared);
    this.progress();
  }

  wants: KindHooks['wants'] = (watch, object) => this.depths.wants(watch, object);

  saw(watch: KindWatch, revision: Revision): void {
    const { event, object, partial, time } = revision;
    this.depths.saw(watch, revision);
    if (watch.custom && !partial) void this.schemas.load(watch.type);
    if (REGISTRIES.includes(watch.kind)) {
      const { name } = object.metadata;
      const served = this.cluster.types.some((type) => resourceName(type) === name);
      if (watch.kind === CRD && event !== 'listed') this.schemas.reload(name);
      if (watch.kind === CRD && !served && event !== 'deleted') this.expectedCrds.add(name);
      if (event !== 'listed' || revision.inferred || (watch.kind === CRD && !served)) this.rediscover();
    }
    if (
      this.settled &&
      Math.abs(this.source.index.size - this.allottedSize) > this.source.settings.wholeObjectBudget / 100
    )
      this.allot();
    if (time - this.reportedAt > REPORT_MS) this.reportAll(true);
  }

  changedState(watch: KindWatch): void {
    const problem = problemOf(watch.error);
    if (watch.phase === 'stopped' && problem === 'forbidden' && this.narrow(watch))
      return watch.start(this.cluster.client);
    if (watch.phase === 'stopped' && problem === 'not-found' && watch.heardAt !== undefined)
      this.rediscover();
    if (watch.phase === 'live') this.report(watch, true);
    if (problem === 'unreachable') this.lostContact = true;
    else if (this.lostContact && watch.phase === 'live') {
      this.lostContact = false;
      this.rediscover();
    }
    this.progress();
  }

  /** Whether a kind has appeared that is not being watched yet. */
  get catchingUp(): boolean {
    return (
      this.rediscovery !== undefined || [...this.watches.values()].some(({ phase }) => phase === 'listing')
    );
  }

  allot(): void {
    this.allottedSize = this.source.index.size;
    this.depths.allot();
    this.options.onChange();
  }

  /** `remember` notes how far each watch got, so that the next one knows its gap. */
  stop(remember: boolean): void {
    this.stopping.abort();
    clearTimeout(this.patience);
    this.depths.dispose();
    this.schemas.dispose();
    for (const watch of this.watches.values()) watch.stop();
    if (remember) this.reportAll(false);
  }

  private add(type: ResourceType, appeared: number | undefined): void {
    const watch = new KindWatch(this.source, type, this.options.namespace ?? '', this, appeared);
    if (this.options.namespace && !type.namespaced)
      watch.scopeTo(watch.kind === 'Namespace' ? this.options.namespace : undefined);
    this.watches.set(watch.kind, watch);
    const candidate = this.depths.isCandidate(watch);
    // Events say nothing about what is stuck, so they wait too.
    if (watch.kind === 'Event' && !this.settled) return;
    if (candidate && !this.settled) return void this.survey(watch);
    watch.whole = candidate;
    watch.start(this.cluster.client);
  }

  private async survey(watch: KindWatch): Promise<void> {
    const { type, kind, namespace, signal } = watch;
    try {
      for await (const { items } of this.cluster.client.list(type, {
        namespace,
        metadataOnly: true,
        signal,
      })) {
        // Once its watch has started, this list is the older news.
        if (watch.phase !== 'waiting') return;
        for (const item of items) {
          if (!watch.covers(item)) continue;
          this.source.index.set(item);
          if (item.metadata.deletionTimestamp)
            this.source.notify({ uid: item.metadata.uid, kind, namespace: item.metadata.namespace });
        }
      }
      watch.surveyed = true;
    } catch (error) {
      if (signal.aborted || watch.phase !== 'waiting') return;
      if (problemOf(error) === 'forbidden' && this.narrow(watch)) return this.survey(watch);
      watch.error = error instanceof LingerError ? error : new LingerError('api', messageOf(error));
      if (problemOf(error) === 'forbidden') watch.phase = 'stopped';
    }
    this.progress();
  }

  /** Falls back to the context's namespace, once. */
  private narrow(watch: KindWatch): boolean {
    if (
      this.options.namespace !== undefined ||
      watch.namespace !== '' ||
      !watch.type.namespaced ||
      watch.surveyed
    )
      return false;
    watch.namespace = this.cluster.client.namespace;
    return true;
  }

  private progress(): void {
    if (this.stopping.signal.aborted) return;
    this.options.onChange();
    if (this.settled) return;
    clearTimeout(this.patience);
    if ([...this.watches.values()].every((watch) => watch.surveyed || watch.error || watch.kind === 'Event'))
      this.settle();
    else this.patience = setTimeout(() => this.settle(), PATIENCE_MS);
  }

  private settle(): void {
    this.settled = true;
    this.allot();
    // What is terminating goes live first.
    const urgent = new Set(this.source.index.terminating().map(kindKey));
    const occupied = new Set(this.source.index.kinds().map(([kind]) => kind));
    const waiting = [...this.watches.values()].filter(({ phase }) => phase === 'waiting');
    waiting.sort((a, b) => Number(urgent.has(b.kind)) - Number(urgent.has(a.kind)));
    for (const watch of waiting) {
      const schema =
        watch.custom && watch.whole && occupied.has(watch.kind) ? this.schemas.load(watch.type) : undefined;
      void Promise.resolve(schema).then(() => watch.start(this.cluster.client));
    }
  }

  /** Drops a kind that is no longer watched from the index; its objects still exist. */
  private forget({ kind }: KindWatch): void {
    for (const { uid } of this.source.index.ofKind(kind)) this.source.index.delete(uid);
    this.source.notify({ kind });
  }

  private rediscover(): void {
    if (this.rediscovery) this.rediscovery.again = true;
    else
      this.rediscoverNow((this.rediscovery = { since: Date.now(), again: false })).catch(
        this.options.onError,
      );
  }

  private async rediscoverNow(state: { since: number; again: boolean }): Promise<void> {
    const { signal } = this.stopping;
    try {
      for (let attempt = 0, round = 0; attempt < REDISCOVERY_MS.length; attempt++, round++) {
        // A long run of changes, as when an operator is installed, is followed more slowly.
        await sleep(Math.max(REDISCOVERY_MS[attempt] ?? 0, Math.min(1000, round * 20)), undefined, {
          signal,
        });
        state.again = false;
        const failure = await this.refresh(state.since, signal).catch((error: unknown) => error);
        if (failure !== undefined) this.options.onError(failure);
        for (const type of this.cluster.types) this.expectedCrds.delete(resourceName(type));
        if (isSet(state)) attempt = -1;
        else if (failure === undefined && this.expectedCrds.size === 0) break;
      }
    } finally {
      this.expectedCrds.clear();
      this.rediscovery = undefined;
    }
  }

  private async refresh(since: number, signal: AbortSignal): Promise<void> {
    const [same] = await Promise.all([this.cluster.isSame(signal), this.cluster.rediscover(signal)]);
    signal.throwIfAborted();
    // A new CRD's first objects may be older than our first sight of it.
    if (same) this.reconcile(since - 1000);
    else this.options.onReplaced(replaced(this.cluster.client.context));
  }

  private report({ kind, namespace, heardAt }: KindWatch, running: boolean, heard = heardAt): void {
    if (heardAt !== undefined && heard !== undefined)
      this.source.history.coverage.report(kind, namespace, this.id, heard, running);
  }

  private reportAll(running: boolean): void {
    this.reportedAt = Date.now();
    // A live watch that has said nothing has had nothing to say, but for what may be on its way.
    for (const watch of this.watches.values())
      this.report(
        watch,
        running && watch.phase !== 'stopped',
        !running && watch.phase === 'live' ? this.reportedAt - 1000 : undefined,
      );
  }
}

function isSet(state: { again: boolean }): boolean {
  return state.again;
}

export function replaced(context: string): LingerError {
  return new LingerError(
    'refused',
    `The context ${context} now leads to another cluster than before. Reconnect from the Linger view to open that one.`,
  );
}
