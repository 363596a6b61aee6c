import type { Clock } from '../async/clock.ts';
import type { KubeClient } from '../kube/api.ts';
import {
  reflect,
  RIGHTS_LOST,
  type GapStart,
  type Reflector,
  type ReflectorSink,
  type WatchClient,
} from '../kube/reflector.ts';
import type { LingerError } from '../model/errors.ts';
import type { Gap, Revision } from '../model/history.ts';
import { same } from '../model/json.ts';
import {
  isCustomGroup,
  kindKey,
  metadataOf,
  timeOf,
  type KubeObject,
  type ResourceType,
} from '../model/objects.ts';
import { eventNote } from '../text/event-note.ts';
import {
  errorOf,
  initialState,
  isGone,
  isUnstarted,
  step,
  type KindEvent,
  type KindState,
} from './kind-state.ts';
import { listKind } from './list-kind.ts';
import type { WritableSource } from './source.ts';

export interface KindWatchOptions {
  client: WatchClient;
  clock: Clock;
  /** Empty for all namespaces. */
  namespace: string;
  /** Where to look instead if the user may not list the kind in all namespaces. */
  fallbackNamespace: string | undefined;
  needsFullObject(watch: KindWatch, object: KubeObject): boolean;
  /** Called with each revision after it was recorded, or found to be out of scope. */
  onRevision(watch: KindWatch, revision: Revision): void;
  /** Called after all revisions of a list's page. */
  onPage(): void;
  onState(watch: KindWatch): void;
}

const EVENTS = { ADDED: 'added', MODIFIED: 'modified', DELETED: 'deleted' } as const;
/** An event is never this late: by then its connection counts as broken. */
const MAX_DELIVERY_MS = 60_000;

interface RunningList {
  startedAt: number;
  uids: Set<string>;
  /** The start of the gap that this list ends, if there is one. */
  gapStart: number | undefined;
  /** The earliest creation of an object that the history has missed. */
  firstMissed: number;
}

/** Watches one kind, and turns what the server sends into history: revisions, gaps and inferred deletions. */
export class KindWatch implements ReflectorSink {
  readonly type: ResourceType;
  readonly kind: string;
  readonly custom: boolean;
  /** The kind was added to the cluster after watching began. */
  readonly isNew: boolean;
  /**
   * Set for a cluster-scoped kind when the scope is one namespace: the name of the only object that is recorded.
   * It is empty for CRDs and APIServices, which are then watched only to learn of new kinds.
   */
  readonly onlyName: string | undefined;
  /** Its lists are read as metadata then, even while a few of its objects are needed in full. */
  isOverBudget = false;
  private current: KindState;
  private readonly source: WritableSource;
  private readonly options: KindWatchOptions;
  private readonly stopping = new AbortController();
  private readonly indexing = new AbortController();
  private reflector: Reflector | undefined;
  private metadataOnly: boolean;
  private list: RunningList | undefined;

  constructor(source: WritableSource, type: ResourceType, options: KindWatchOptions, appearedAt?: number) {
    this.source = source;
    this.type = type;
    this.options = options;
    this.kind = kindKey(type);
    this.custom = isCustomGroup(type.group);
    this.isNew = appearedAt !== undefined;
    // An Event's content is what its row shows.
    this.metadataOnly = this.kind !== 'Event';
    if (options.namespace && !type.namespaced)
      this.onlyName = this.kind === 'Namespace' ? options.namespace : '';
    this.current = initialState(type.namespaced ? options.namespace : '', appearedAt);
  }

  get state(): KindState {
    return this.current;
  }

  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** The time up to which every write is known to have arrived. Undefined until the watch's first list is complete. */
  get completeUntil(): number | undefined {
    const { listedInto, gap } = this.current;
    return listedInto === 'history' ? (gap?.since ?? this.reflector?.lastEventAt) : undefined;
  }

  /** For a watch that has failed: when it stopped working. A gap starts earlier, at `completeUntil`, to be safe. */
  get staleSince(): number | undefined {
    const { completeUntil, reflector } = this;
    return completeUntil && Math.max(completeUntil, reflector?.watchedUntil ?? 0);
  }

  /** Lists the kind's metadata into the index, which is much quicker than a list of full objects into the history. */
  async fillIndex(client: KubeClient): Promise<void> {
    const { signal } = this.indexing;
    const result = await listKind(client, this.type, {
      namespace: this.current.namespace,
      fallbackNamespace: this.options.fallbackNamespace,
      metadataOnly: true,
      signal,
      onPage: (items) => {
        if (signal.aborted) return;
        for (const item of items) {
          const { uid, name, namespace = '', deletionTimestamp } = item.metadata;
          if (!this.isInScope(name)) continue;
          this.source.indexOnly(item);
          if (deletionTimestamp) this.source.notify({ type: 'object', uid, kind: this.kind, namespace });
        }
      },
    });
    if (!signal.aborted) this.dispatch({ type: 'index-finished', ...result });
  }

  start(): void {
    if (!isUnstarted(this.current)) return;
    // The watch's own list is newer, so the list for the index must not overwrite it.
    this.indexing.abort();
    this.current = step(this.current, { type: 'start' });
    this.startReflector();
  }

  /** One watch serves all objects of a kind, so it brings full objects if any of them is needed in full. */
  setFullObjects(full: boolean): void {
    this.metadataOnly = !full && this.kind !== 'Event';
    this.reflector?.setMetadataOnly(this.metadataOnly);
  }

  /** Call once every other kind is being watched. If this one is not yet listed, a gap starts. */
  markOverdue(): void {
    this.current = step(this.current, { type: 'overdue', now: this.source.now() });
  }

  stop(): void {
    this.stopping.abort();
    this.indexing.abort();
  }

  onListStart(gap?: GapStart): void {
    this.current = step(this.current, { type: 'list-started', gap });
    const now = this.source.now();
    this.list = {
      startedAt: now,
      uids: new Set(),
      gapStart: this.gapsUntil(now)[0]?.from,
      firstMissed: Infinity,
    };
  }

  onPage(items: KubeObject[], metadataOnly: boolean): void {
    for (const item of items) {
      if (this.list) this.noteListed(this.list, item);
      this.recordObject('listed', item, metadataOnly, this.list?.gapStart !== undefined);
    }
    this.options.onPage();
  }

  onListEnd(): void {
    if (this.list) this.inferDeletions(this.list.uids, this.list.startedAt);
    const firstMissed = this.list?.firstMissed ?? Infinity;
    for (const gap of this.gapsUntil(this.source.now()))
      this.source.record({ type: 'gap', ...gap, from: Math.min(gap.from, firstMissed) });
    this.list = undefined;
    this.dispatch({ type: 'list-finished' });
  }

  onEvent(type: keyof typeof EVENTS, object: KubeObject, metadataOnly: boolean, late: boolean): void {
    this.recordObject(EVENTS[type], object, metadataOnly, late);
  }

  onLive(): void {
    this.dispatch({ type: 'watch-opened' });
  }

  onRetry(error: LingerError): void {
    this.dispatch({ type: 'failed', error });
  }

  onStop(error: LingerError): void {
    const fallbackNamespace = this.type.namespaced ? this.options.fallbackNamespace : undefined;
    this.dispatch({ type: 'refused', error, fallbackNamespace });
    if (this.current.name === 'starting') this.startReflector();
  }

  /** The gap that would be recorded if watching ended now. With `distrust`, an open watch counts as broken. */
  openGap(distrust: boolean): Gap | undefined {
    const { current: state, kind } = this;
    const error = errorOf(state);
    const broken = !isGone(state) && (distrust || error !== undefined || state.name === 'throttled');
    const from = state.gap?.since ?? (broken && this.onlyName !== '' ? this.completeUntil : undefined);
    if (from === undefined) return undefined;
    const reason =
      state.gap?.reason ?? (error?.problem === 'forbidden' ? RIGHTS_LOST : 'the server could not be reached');
    return { kind, namespace: state.namespace, from, to: this.source.now(), reason };
  }

  /** Records a deletion for each object that was known before a list started, and is not in that list. */
  inferDeletions(listedUids: ReadonlySet<string>, listStartedAt: number): void {
    const { history, index } = this.source;
    const { namespace } = this.current;
    const stored = history.objects({ kind: this.kind, namespace, name: this.onlyName, deleted: false });
    // Another window may have stored an object that is newer than this list.
    for (const { uid } of stored.filter(({ uid, seen }) => !listedUids.has(uid) && seen <= listStartedAt)) {
      const last = history.latest(uid);
      if (last)
        this.source.record({
          type: 'revision',
          event: 'deleted',
          time: this.source.now(),
          object: last.object,
          partial: last.partial,
          inferred: true,
        });
    }
    for (const { uid, namespace } of index.ofKind(this.kind)) {
      if (listedUids.has(uid)) continue;
      this.source.removeFromIndex(uid);
      this.source.notify({ type: 'object', uid, kind: this.kind, namespace });
    }
  }

  private dispatch(event: KindEvent): void {
    this.current = step(this.current, event);
    this.options.onState(this);
  }

  private startReflector(): void {
    const { client, clock } = this.options;
    const { metadataOnly, signal } = this;
    this.reflector = reflect(
      client,
      this.type,
      {
        namespace: this.current.namespace,
        metadataOnly,
        isTooLargeToList: () => this.isOverBudget,
        signal,
        clock,
      },
      this,
    );
  }

  private isInScope(name: string): boolean {
    return this.onlyName === undefined || this.onlyName === name;
  }

  /** A gap starts when the last event arrived. That event may have been late, as a missed object that is older shows. */
  private noteListed(list: RunningList, { metadata: { uid, creationTimestamp } }: KubeObject): void {
    list.uids.add(uid);
    if (list.gapStart === undefined || this.kind === 'Event') return;
    const created = timeOf(creationTimestamp) ?? Infinity;
    const isJustBefore = created < list.gapStart && created > list.gapStart - MAX_DELIVERY_MS;
    if (isJustBefore && !this.source.history.latest(uid))
      list.firstMissed = Math.min(list.firstMissed, created);
  }

  private gapsUntil(to: number): Gap[] {
    const { kind } = this;
    const { namespace, gap, listedInto } = this.current;
    const earlier =
      listedInto === 'history' ? [] : this.source.history.coverage.gapsSinceLastWatch(kind, namespace, to);
    return gap && earlier.length === 0
      ? [{ kind, namespace, from: gap.since, to, reason: gap.reason }]
      : earlier;
  }

  private recordObject(
    event: Revision['event'],
    object: KubeObject,
    metadataOnly: boolean,
    inferred: boolean,
  ): void {
    if (this.kind === 'Event') return this.recordEvent(event, object, inferred);
    if (this.kind === 'Lease.coordination.k8s.io' && event !== 'deleted' && this.isLeaseRenewal(object))
      return this.source.indexOnly(object);
    const partial = metadataOnly || !this.options.needsFullObject(this, object);
    const revision = {
      type: 'revision',
      event,
      time: this.source.now(),
      object: partial ? metadataOf(object) : object,
      partial,
      inferred,
    } as const;
    if (this.isInScope(object.metadata.name)) this.source.record(revision);
    this.options.onRevision(this, revision);
  }

  private recordEvent(event: Revision['event'], object: KubeObject, late: boolean): void {
    if (event === 'deleted') return;
    const note = eventNote(object, event === 'listed' || late ? undefined : this.source.now());
    const { namespace, name } = note.object;
    note.object.uid ||=
      this.source.history.objects({ kind: kindKey(note.object), namespace, name, limit: 1 })[0]?.uid ?? '';
    if (note.object.uid) this.source.record({ type: 'note', ...note });
  }

  private isLeaseRenewal({ metadata }: KubeObject): boolean {
    const last = this.source.history.latest(metadata.uid)?.object.metadata;
    const ignored = { resourceVersion: '', managedFields: '' };
    return (
      last !== undefined &&
      this.source.index.get(metadata.uid) !== undefined &&
      same({ ...last, ...ignored }, { ...metadata, ...ignored })
    );
  }
}
