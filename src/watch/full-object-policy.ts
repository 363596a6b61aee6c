import { Timer, type Clock } from '../async/clock.ts';
import type { KubeClient } from '../kube/api.ts';
import type { Revision } from '../model/history.ts';
import { kindKey, type KubeObject } from '../model/objects.ts';
import { count } from '../text/format.ts';
import { FullObjectReader } from './full-object-reader.ts';
import { isUnstarted } from './kind-state.ts';
import type { KindWatch } from './kind-watch.ts';
import type { IndexedObject } from './object-index.ts';
import { ObjectSizes } from './object-sizes.ts';
import type { FollowTarget, WritableSource } from './source.ts';

export interface PolicyOptions {
  clock: Clock;
  /** Built-in kinds are stored as full objects too, as far as the budget allows. */
  includeBuiltIn: boolean;
  /** An object that is written often is read in full, so that a loop or two competing writers can be seen. */
  isBusy: (uid: string) => boolean;
  /** Something that the status shows may have changed. */
  onChange: () => void;
  onError: (error: unknown) => void;
}

type ObjectPlace = Pick<IndexedObject, 'uid' | 'name' | 'namespace' | 'owners'>;

/** A Secret's data is never read. Events become notes, and Leases are renewed every few seconds. */
const NEVER_FULL = new Set(['Secret', 'Event', 'Lease.coordination.k8s.io']);
/** CRDs are large. */
const FULL_ONLY_ON_DEMAND = 'CustomResourceDefinition.apiextensions.k8s.io';
/** A watch goes back to metadata this long after the last need for a full object, so a rollout switches it only once. */
const KEEP_FULL_MS = 120_000;
const REVIEW_EVERY_MS = 30_000;

/** Decides which objects are stored in full and which as metadata, and switches each watch to match. */
export class FullObjectPolicy {
  private readonly source: WritableSource;
  private readonly watches: ReadonlyMap<string, KindWatch>;
  private readonly options: PolicyOptions;
  private readonly reader: FullObjectReader;
  private readonly review: Timer;
  private readonly followed = new Set<FollowTarget>();
  /** The kinds of which every object is stored in full. */
  private readonly fullKinds = new Set<string>();
  /** For other kinds whose watch brings full objects for now: when one of their objects was last needed in full. */
  private readonly lastNeededAt = new Map<string, number>();
  private readonly sizes = new ObjectSizes();
  private overBudget: string[] = [];
  private objectsAtLastBudget = 0;
  private grownSinceBudget = 0;

  constructor(
    source: WritableSource,
    client: KubeClient,
    watches: ReadonlyMap<string, KindWatch>,
    options: PolicyOptions,
  ) {
    this.source = source;
    this.watches = watches;
    this.options = options;
    this.reader = new FullObjectReader(source, client, watches, options);
    this.review = new Timer(options.clock, () => this.returnToMetadata());
  }

  /** Sets up a new watch, and returns whether every object of its kind is stored in full. */
  add(watch: KindWatch): boolean {
    this.lastNeededAt.delete(watch.kind);
    this.setKindFull(watch, this.isFullByDefault(watch));
    return this.storesInFull(watch.kind);
  }

  storesInFull(kind: string): boolean {
    return this.fullKinds.has(kind);
  }

  /** Spends the budget on the smallest kinds first. A large object counts as several. */
  applyBudget(): void {
    const { index, settings } = this.source;
    const counts = new Map(index.kinds());
    const size = ({ kind }: KindWatch): number => this.sizes.usage(kind, counts.get(kind) ?? 0);
    const candidates = [...this.watches.values()].filter((watch) => this.isFullByDefault(watch));
    let left = settings.wholeObjectBudget;
    this.sizes.keepOnly((uid) => index.get(uid) !== undefined);
    this.objectsAtLastBudget = index.size;
    this.grownSinceBudget = 0;
    this.overBudget = [];
    for (const watch of candidates.sort((a, b) => size(a) - size(b))) {
      const fits = (left -= size(watch)) >= 0 || size(watch) === 0;
      if (!fits) this.overBudget.push(watch.kind);
      watch.isOverBudget = !fits;
      if (fits !== this.storesInFull(watch.kind)) this.setKindFull(watch, fits);
    }
    this.options.onChange();
  }

  /** Applies the budget again once its use has changed by a hundredth. */
  applyBudgetIfDue(): void {
    const { index, settings } = this.source;
    const change = Math.abs(index.size - this.objectsAtLastBudget) + this.grownSinceBudget;
    if (change > settings.wholeObjectBudget / 100) this.applyBudget();
  }

  notices(): string[] {
    const budget = count(this.source.settings.wholeObjectBudget, 'full object');
    const kinds = this.overBudget.map((kind) =>
      this.sizes.hasLarge(kind) ? `${kind} (each object counts once for each 4 KB)` : kind,
    );
    return kinds.length > 0
      ? [`Past the budget of ${budget}, only metadata is read for ${kinds.join(', ')}.`]
      : [];
  }

  needsFullObject({ kind }: KindWatch, { metadata }: KubeObject): boolean {
    if (this.fullKinds.has(kind)) return true;
    if (NEVER_FULL.has(kind)) return false;
    const { uid, name, namespace = '', ownerReferences: owners = [] } = metadata;
    return (
      metadata.deletionTimestamp !== undefined ||
      this.options.isBusy(uid) ||
      this.isFollowed(kind, { uid, name, namespace, owners })
    );
  }

  /** Call after a revision was recorded. If it is metadata but is needed in full, the full object is read. */
  onRevision(watch: KindWatch, { event, object, partial, time }: Revision): void {
    if (!partial) this.grownSinceBudget += this.sizes.note(watch.kind, object, event);
    if (!partial && this.lastNeededAt.has(watch.kind)) this.lastNeededAt.set(watch.kind, time);
    if (
      partial &&
      event !== 'deleted' &&
      this.needsFullObject(watch, object) &&
      this.source.index.get(object.metadata.uid)
    )
      this.readInFull(watch, object.metadata.uid);
  }

  /** Stores the target's objects in full until the returned function is called. */
  follow(target: FollowTarget): () => void {
    this.followed.add(target);
    for (const object of this.source.index.all()) {
      const kind = kindKey(object);
      const watch = this.watches.get(kind);
      if (watch && !this.fullKinds.has(kind) && !NEVER_FULL.has(kind) && this.matches(target, kind, object))
        this.readInFull(watch, object.uid);
    }
    return () => this.followed.delete(target);
  }

  dispose(): void {
    this.review.cancel();
    this.reader.dispose();
  }

  private isFullByDefault({ kind, custom }: KindWatch): boolean {
    return !NEVER_FULL.has(kind) && (custom || (this.options.includeBuiltIn && kind !== FULL_ONLY_ON_DEMAND));
  }

  private setKindFull(watch: KindWatch, full: boolean): void {
    const wasFull = this.fullKinds.delete(watch.kind);
    if (full) this.fullKinds.add(watch.kind);
    // A watch that has not started must make its first list as metadata, even if a few objects are needed in full.
    if (wasFull && !full && !isUnstarted(watch.state) && this.isStillNeeded(watch.kind))
      this.keepWatchFull(watch);
    else watch.setFullObjects(full);
  }

  private readInFull(watch: KindWatch, uid: string): void {
    // The watch is switched first, so that any revision newer than the one that is read arrives in full.
    this.keepWatchFull(watch);
    this.reader.request(uid);
  }

  private keepWatchFull(watch: KindWatch): void {
    watch.setFullObjects(true);
    this.lastNeededAt.set(watch.kind, this.source.now());
    this.review.start(REVIEW_EVERY_MS);
  }

  private returnToMetadata(): void {
    const now = this.source.now();
    for (const [kind, neededAt] of this.lastNeededAt) {
      if (this.isStillNeeded(kind)) this.lastNeededAt.set(kind, now);
      else if (now - neededAt >= KEEP_FULL_MS) {
        this.lastNeededAt.delete(kind);
        this.watches.get(kind)?.setFullObjects(this.fullKinds.has(kind));
      }
    }
    if (this.lastNeededAt.size > 0) this.review.start(REVIEW_EVERY_MS);
  }

  /** Busy objects are not looked for here, because each of their writes renews `lastNeededAt`. */
  private isStillNeeded(kind: string): boolean {
    return this.source.index
      .ofKind(kind)
      .some((object) => object.deletion !== undefined || this.isFollowed(kind, object));
  }

  private isFollowed(kind: string, object: ObjectPlace): boolean {
    for (const target of this.followed) if (this.matches(target, kind, object)) return true;
    return false;
  }

  private matches(target: FollowTarget, kind: string, object: ObjectPlace): boolean {
    if (target.scope === 'kind') return target.kind === kind;
    if (target.scope === 'namespace')
      return target.namespace === (kind === 'Namespace' ? object.name : object.namespace);
    if (target.object.uid === object.uid) return true;
    if (target.scope === 'object') return false;
    const ancestors = new Set(object.owners.map(({ uid }) => uid));
    for (const uid of ancestors)
      for (const owner of this.source.index.get(uid)?.owners ?? []) ancestors.add(owner.uid);
    return ancestors.has(target.object.uid);
  }
}
