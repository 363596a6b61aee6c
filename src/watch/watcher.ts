import { randomUUID } from 'node:crypto';
import { ANY_REVISION } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import type { Revision } from '../model/history.ts';
import { kindKey, resourceName, timeOf, type ResourceType } from '../model/objects.ts';
import { FullObjectPolicy, type DepthOptions } from './full-object-policy.ts';
import { KindWatch, type KindHooks } from './kind-watch.ts';
import { Rediscovery } from './rediscovery.ts';
import { SchemaLoader } from './schema-loader.ts';
import type { Source } from './source.ts';

export interface WatcherOptions extends DepthOptions {
  /** Empty for all namespaces. When missing: all where the user may, else the context's own. */
  namespace: string | undefined;
  /** Something that the status shows may have changed. */
  onChange: () => void;
  /** Another cluster answers at this address now. */
  onReplaced: () => void;
}

const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
/** The kinds whose changes alter what is served. */
const REGISTRIES = [CRD, 'APIService.apiregistration.k8s.io'];
/** How long the first answers wait for a kind that hangs. */
const PATIENCE_MS = 5000;
const REPORT_MS = 10_000;

/**
 * Watches every kind in scope, and follows kinds as they come and go.
 * Kinds that are to be whole are first listed as metadata, which is what makes the first answer fast.
 */
export class Watcher implements KindHooks {
  readonly watches = new Map<string, KindWatch>();
  readonly depths: FullObjectPolicy;
  readonly schemas: SchemaLoader;
  /** The first survey is over, or has waited long enough for what hangs. */
  settled = false;
  private readonly id = randomUUID();
  private readonly source: Source;
  private readonly cluster: Cluster;
  private readonly options: WatcherOptions;
  private readonly stopping = new AbortController();
  private readonly rediscovery: Rediscovery;
  private patience: NodeJS.Timeout | undefined;
  private reportedAt = 0;
  private allottedSize = 0;
  /** Since when the server has been out of reach. */
  private lostContact: number | undefined;

  constructor(source: Source, cluster: Cluster, options: WatcherOptions) {
    this.source = source;
    this.cluster = cluster;
    this.options = options;
    this.depths = new FullObjectPolicy(source, cluster.client, this.watches, options);
    this.schemas = new SchemaLoader(source, cluster, options.onChange);
    const { onError, onReplaced } = options;
    const onDiscovered = (since: number): void => this.reconcile(since);
    this.rediscovery = new Rediscovery(cluster, {
      signal: this.stopping.signal,
      onDiscovered,
      onReplaced,
      onError,
    });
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
      const served = this.rediscovery.isServed(resourceName(watch.type));
      // An API server that is starting leaves kinds out of discovery. Only the watch's own 404 shows that one is gone.
      if (!served && watch.phase !== 'stopped') continue;
      this.report(watch, false);
      watch.stop();
      this.watches.delete(watch.kind);
      if (type) this.add(type, watch.heardAt ?? appeared);
      else if (served) this.forget(watch);
      else if (vanished) watch.recordDeleted(new Set(), Date.now());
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
      const awaited = watch.kind === CRD && event !== 'deleted' && !this.rediscovery.isServed(name);
      // A late or listed CRD may be as old as it says; creation times are rounded down.
      const since =
        awaited && (revision.inferred || event !== 'modified')
          ? timeOf(object.metadata.creationTimestamp)
          : undefined;
      if (watch.kind === CRD && event !== 'listed') this.schemas.reload(name, event === 'deleted');
      if (awaited || event !== 'listed' || revision.inferred) {
        const expected = watch.kind === CRD ? { resource: name, served: event !== 'deleted' } : undefined;
        this.rediscovery.request(Math.min(since ?? time, time - 1000), expected);
      }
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
    const { phase, heardAt = Date.now() } = watch;
    const resource = resourceName(watch.type);
    if (phase === 'stopped' && problem === 'not-found' && watch.surveyed) this.rediscovery.request(heardAt);
    if (problem === 'unreachable') this.lostContact ??= heardAt;
    if (phase === 'live') {
      this.report(watch, true);
      if (this.lostContact !== undefined || !this.rediscovery.isServed(resource))
        this.rediscovery.request(this.lostContact ?? heardAt, { resource, served: true });
      this.lostContact = undefined;
    }
    this.progress();
  }

  /** Whether a kind has appeared that is not being watched yet. */
  get catchingUp(): boolean {
    return this.rediscovery.running || [...this.watches.values()].some(({ phase }) => phase === 'listing');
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
        notOlderThan: ANY_REVISION,
        signal,
      })) {
        // Once its watch has started, this list is the older news.
        if (watch.phase !== 'waiting') return;
        for (const item of items) {
          if (!watch.covers(item)) continue;
          this.source.index.set(item);
          if (item.metadata.deletionTimestamp)
            this.source.notify({
              type: 'object',
              uid: item.metadata.uid,
              kind,
              namespace: item.metadata.namespace ?? '',
            });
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
    this.source.notify({ type: 'kind', kind });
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
