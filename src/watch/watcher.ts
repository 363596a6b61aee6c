import { Timer, type Clock } from '../async/clock.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { LingerError } from '../model/errors.ts';
import type { Gap, Revision } from '../model/history.ts';
import { kindKey, resourceName, timeOf, type ResourceType } from '../model/objects.ts';
import { skippedAsMissing } from '../model/skipped.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { CoverageReporter } from './coverage-reporter.ts';
import { FullObjectPolicy, type PolicyOptions } from './full-object-policy.ts';
import { IdentityCheck } from './identity-check.ts';
import { errorOf, isGone, isUnstarted } from './kind-state.ts';
import { KindWatch, type KindWatchOptions } from './kind-watch.ts';
import { holdsObjects } from './object-index.ts';
import { Rediscovery } from './rediscovery.ts';
import { SchemaLoader } from './schema-loader.ts';
import type { WritableSource } from './source.ts';
import { watchStatus, type WatchStatus } from './watch-status.ts';

export interface WatcherOptions extends PolicyOptions {
  clock: Clock;
  /** Empty for all namespaces. When missing: all where the user may, else the context's own. */
  namespace: string | undefined;
  /** Another cluster answers at this address now. */
  onReplaced: (error: LingerError) => void;
}

const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
/** A change to an object of these kinds can add or remove a kind. */
const API_DEFINITION_KINDS = [CRD, 'APIService.apiregistration.k8s.io'];
/** When no kind has answered for this long, the first answer stops waiting for the rest. */
const SYNC_TIMEOUT_MS = 5000;

/**
 * Watches every kind in scope, and follows kinds as they are added and removed.
 * A kind that is stored as full objects is first listed as metadata, so that the first answer comes quickly.
 */
export class Watcher {
  readonly policy: FullObjectPolicy;
  readonly schemas: SchemaLoader;
  private readonly watches = new Map<string, KindWatch>();
  private readonly source: WritableSource;
  private readonly cluster: Cluster;
  private readonly options: WatcherOptions;
  private readonly watchOptions: KindWatchOptions;
  private readonly stopping = new AbortController();
  private readonly rediscovery: Rediscovery;
  private readonly coverage: CoverageReporter;
  private readonly syncTimeout: Timer;
  /** The first list of every kind has finished, failed or timed out. */
  private synced = false;
  private unreachableSince: number | undefined;
  /** The namespace in scope has existed since watching began, so its name is not mistyped. */
  private sawNamespace = false;

  constructor(source: WritableSource, cluster: Cluster, options: WatcherOptions) {
    const { clock, namespace, onChange, onError, onReplaced } = options;
    const { signal } = this.stopping;
    const identity = new IdentityCheck(cluster, { clock, signal, onReplaced });
    this.source = source;
    this.cluster = cluster;
    this.options = options;
    this.policy = new FullObjectPolicy(source, cluster.client, this.watches, options);
    this.schemas = new SchemaLoader(source, cluster, identity, onChange);
    this.coverage = new CoverageReporter(source, this.watches);
    this.syncTimeout = new Timer(clock, () => this.finishSync());
    const onDiscovered = (since: number): void => this.reconcile(since);
    this.rediscovery = new Rediscovery(cluster, identity, { clock, signal, onDiscovered, onError });
    this.watchOptions = {
      client: identity,
      clock,
      namespace: namespace ?? '',
      fallbackNamespace: namespace === undefined ? cluster.client.namespace : undefined,
      needsFullObject: (watch, object) => this.policy.needsFullObject(watch, object),
      onRevision: (watch, revision) => this.onRevision(watch, revision),
      onPage: () => this.synced && this.policy.applyBudgetIfDue(),
      onState: (watch) => this.onState(watch),
    };
  }

  /** Whether a kind has appeared that is not being watched yet. */
  get catchingUp(): boolean {
    return (
      this.rediscovery.running || [...this.watches.values()].some(({ state }) => state.name === 'starting')
    );
  }

  /** Undefined for a kind that is out of scope, or not known yet. */
  watchOf(kind: string): KindWatch | undefined {
    return this.watches.get(kind);
  }

  /** The cluster-scoped kinds of which every object is watched. */
  clusterKinds(): string[] {
    return [...this.watches.values()]
      .filter(
        ({ type, onlyName, state }) => !type.namespaced && onlyName === undefined && state.name !== 'stopped',
      )
      .map(({ kind }) => kind);
  }

  status(): WatchStatus & Pick<SourceStatus, 'notices'> {
    const status = watchStatus([...this.watches.values()], this.synced, this.options.namespace);
    const skipped = [...this.cluster.undiscovered, ...status.skipped, ...this.schemas.skipped()];
    const notices = this.policy.notices();
    if (this.lacksNamespace()) {
      const { namespace } = status;
      if (holdsObjects(this.source.index))
        notices.push(`The namespace ${namespace} does not exist, but objects are left in it.`);
      else if (!this.sawNamespace) skipped.unshift(skippedAsMissing(namespace));
    }
    return { ...status, skipped, notices };
  }

  /** Call when the status is `live`. A gap starts for each kind that has still not been listed. */
  markOverdue(): void {
    for (const watch of this.watches.values()) watch.markOverdue();
  }

  openGaps(distrust: boolean): Gap[] {
    return [...this.watches.values()].flatMap((watch) => watch.openGap(distrust) ?? []);
  }

  /** Starts the watcher, or applies changed settings to it. */
  applySettings(): void {
    this.reconcile();
    if (this.synced) this.policy.applyBudget();
  }

  stop(): void {
    this.stopping.abort();
    this.syncTimeout.cancel();
    this.policy.dispose();
    this.schemas.dispose();
    for (const watch of this.watches.values()) watch.stop();
  }

  /** Call after `stop`, unless the history has failed. With `distrust`, an open watch counts as broken. */
  saveCoverage(distrust = false): void {
    for (const watch of this.watches.values()) this.coverage.reportEnd(watch, distrust);
  }

  private lacksNamespace(): boolean {
    const watch = this.watches.get('Namespace');
    const isListed = this.synced && watch?.onlyName && watch.state.listedInto !== 'nothing';
    return Boolean(isListed) && this.source.index.ofKind('Namespace').length === 0;
  }

  /** Watches the kinds that are served and in scope, and no others. `changedAt` is given after a new discovery. */
  private reconcile(changedAt?: number): void {
    const { namespace } = this.options;
    const inScope = (type: ResourceType): boolean =>
      !namespace || type.namespaced || ['Namespace', ...API_DEFINITION_KINDS].includes(kindKey(type));
    const types = new Map(
      this.cluster
        .listable(this.source.settings)
        .filter((type) => type.verbs.includes('watch') && inScope(type))
        .map((type) => [kindKey(type), type]),
    );
    for (const watch of this.watches.values()) {
      const type = types.get(watch.kind);
      const gone = isGone(watch.state);
      if (type?.version === watch.type.version && !(gone && changedAt !== undefined)) continue;
      const served = this.rediscovery.isServed(resourceName(watch.type));
      // An API server that is starting leaves kinds out of discovery. Only the watch's own 404 shows that one is gone.
      if (!served && watch.state.name !== 'stopped') continue;
      // That 404 may come from another cluster, which is ruled out only after a new discovery.
      if (!served && gone && changedAt === undefined) continue;
      this.coverage.reportEnd(watch, true);
      watch.stop();
      this.watches.delete(watch.kind);
      if (type) this.add(type, watch.completeUntil ?? changedAt);
      else if (served) this.removeFromIndex(watch.kind);
      else if (gone) watch.inferDeletions(new Set(), this.source.now());
    }
    for (const [kind, type] of types) if (!this.watches.has(kind)) this.add(type, changedAt);
    this.onProgress();
  }

  private add(type: ResourceType, appearedAt: number | undefined): void {
    const watch = new KindWatch(this.source, type, this.watchOptions, appearedAt);
    this.watches.set(watch.kind, watch);
    const storedInFull = this.policy.add(watch);
    if (!this.synced && storedInFull) watch.fillIndex(this.cluster.client).catch(this.options.onError);
    // Events do not show what is stuck, so they wait until the other kinds have been listed.
    else if (this.synced || watch.kind !== 'Event') watch.start();
  }

  /** For a kind that is no longer watched. Its objects still exist, so the history gets no deletions. */
  private removeFromIndex(kind: string): void {
    for (const { uid } of this.source.index.ofKind(kind)) this.source.removeFromIndex(uid);
    this.source.notify({ type: 'kind', kind });
  }

  private onRevision(watch: KindWatch, revision: Revision): void {
    this.policy.onRevision(watch, revision);
    if (watch.onlyName === revision.object.metadata.name) {
      this.sawNamespace = true;
      this.options.onChange();
    }
    if (watch.custom && !revision.partial) void this.schemas.load(watch.type);
    if (API_DEFINITION_KINDS.includes(watch.kind)) this.onApiDefinition(watch.kind === CRD, revision);
    if (this.synced && revision.event !== 'listed') this.policy.applyBudgetIfDue();
    this.coverage.reportAllIfDue(revision.time);
  }

  private onApiDefinition(isCrd: boolean, { event, object, time, inferred }: Revision): void {
    const { name, creationTimestamp } = object.metadata;
    if (isCrd && event !== 'listed') this.schemas.reload(name, event === 'deleted');
    const undiscovered = isCrd && event !== 'deleted' && !this.rediscovery.isServed(name);
    if (!undiscovered && event === 'listed' && !inferred) return;
    // A CRD that arrives late or in a list may have had objects ever since it was created.
    const createdAt =
      undiscovered && (inferred || event !== 'modified') ? timeOf(creationTimestamp) : undefined;
    const expected = isCrd ? { resource: name, served: event !== 'deleted' } : undefined;
    this.rediscovery.request(Math.min(createdAt ?? time, time - 1000), expected);
  }

  private onState(watch: KindWatch): void {
    const { state, completeUntil = this.source.now() } = watch;
    const problem = errorOf(state)?.problem;
    if (isGone(state) && state.listedInto !== 'nothing') this.rediscovery.request(completeUntil);
    if (problem === 'unreachable') this.unreachableSince ??= completeUntil;
    if (problem === 'forbidden' || state.name === 'watching') this.coverage.report(watch);
    if (state.name === 'watching') {
      const resource = resourceName(watch.type);
      if (this.unreachableSince !== undefined || !this.rediscovery.isServed(resource))
        this.rediscovery.request(this.unreachableSince ?? completeUntil, { resource, served: true });
      this.unreachableSince = undefined;
    }
    this.onProgress();
  }

  private onProgress(): void {
    if (this.stopping.signal.aborted) return;
    this.options.onChange();
    if (this.synced) return;
    const hasAnswered = ({ kind, state }: KindWatch): boolean =>
      state.listedInto !== 'nothing' || errorOf(state) !== undefined || kind === 'Event';
    if ([...this.watches.values()].every(hasAnswered)) this.finishSync();
    else this.syncTimeout.restart(SYNC_TIMEOUT_MS);
  }

  private finishSync(): void {
    this.syncTimeout.cancel();
    this.synced = true;
    this.policy.applyBudget();
    // Kinds with terminating objects are started first.
    const urgent = new Set(this.source.index.terminating().map(kindKey));
    const nonEmpty = new Set(this.source.index.kinds().map(([kind]) => kind));
    const waiting = [...this.watches.values()].filter(({ state }) => isUnstarted(state));
    waiting.sort((a, b) => Number(urgent.has(b.kind)) - Number(urgent.has(a.kind)));
    for (const watch of waiting) {
      const needsSchema = watch.custom && this.policy.storesInFull(watch.kind) && nonEmpty.has(watch.kind);
      void Promise.resolve(needsSchema && this.schemas.load(watch.type)).then(() => watch.start());
    }
  }
}
