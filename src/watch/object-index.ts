import {
  deletionOf,
  groupOf,
  isCustomGroup,
  kindKey,
  timeOf,
  type Deletion,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
  type OwnerReference,
  type ResourceType,
} from '../model/objects.ts';
import { notReadyOf, reportsReadiness, type NotReady } from '../model/readiness.ts';

/** The few fields that stay in memory for every object. The rest of the object is in the history. */
export interface IndexedObject extends ObjectRef {
  resourceVersion: string;
  created: number | undefined;
  finalizers: readonly string[];
  owners: readonly OwnerReference[];
  /** Only while terminating. */
  deletion?: Deletion;
  /** Only while terminating. */
  metadata?: ObjectMeta;
  /** Only for an object that is read in full. */
  notReady?: NotReady;
}

export type NotReadyObject = IndexedObject & { notReady: NotReady };

const NONE: readonly never[] = [];

/** An index as its readers see it. Only the owner of an index changes it. */
export type ReadonlyObjectIndex = Omit<ObjectIndex, 'set' | 'delete'>;

/** The objects that exist, by UID, kind and owner. */
export class ObjectIndex {
  private readonly byUid = new Map<string, IndexedObject>();
  private readonly byKind = new Map<string, Map<string, IndexedObject>>();
  private readonly byOwner = new Map<string, Set<string>>();
  private readonly terminatingByUid = new Map<string, IndexedObject>();
  /** Custom resources, by kind. Those with no status are apart, since many kinds never get one. */
  private readonly notReadyByKind = new Map<string, Map<string, NotReadyObject>>();
  private readonly noStatusByKind = new Map<string, Map<string, NotReadyObject>>();
  private readonly reportingByKind = new Map<string, Set<string>>();
  private readonly writes = new Map<string, Map<string, string>>();

  static of(objects: Iterable<KubeObject>): ReadonlyObjectIndex {
    const index = new ObjectIndex();
    for (const object of objects) index.set(object);
    return index;
  }

  get size(): number {
    return this.byUid.size;
  }

  /** Whether an object of another API group has this object's UID, and keeps it. Only a built-in kind can take one over. */
  isTaken({ apiVersion, metadata }: KubeObject): boolean {
    const holder = this.byUid.get(metadata.uid)?.apiVersion ?? apiVersion;
    return (
      holder !== apiVersion && groupOf(holder) !== groupOf(apiVersion) && isCustomGroup(groupOf(apiVersion))
    );
  }

  set(object: KubeObject): void {
    const { apiVersion, kind, metadata } = object;
    if (this.isTaken(object)) return;
    const key = kindKey(object);
    const holder = this.byUid.get(metadata.uid);
    if (holder && kindKey(holder) !== key) this.delete(holder.uid);
    const entry: IndexedObject = {
      apiVersion,
      kind,
      namespace: metadata.namespace ?? '',
      name: metadata.name,
      uid: metadata.uid,
      resourceVersion: metadata.resourceVersion,
      created: timeOf(metadata.creationTimestamp),
      finalizers: metadata.finalizers ?? NONE,
      owners: metadata.ownerReferences ?? NONE,
    };
    this.removeFromOwners(entry.uid);
    const deletion = deletionOf(metadata);
    if (deletion) this.terminatingByUid.set(entry.uid, Object.assign(entry, { deletion, metadata }));
    this.setReadiness(key, entry, object);
    this.byUid.set(entry.uid, entry);
    getOrCreate(this.byKind, key, () => new Map<string, IndexedObject>()).set(entry.uid, entry);
    for (const owner of entry.owners)
      getOrCreate(this.byOwner, owner.uid, () => new Set<string>()).add(entry.uid);
    for (const { manager = '', time = '' } of metadata.managedFields ?? NONE) {
      const latest = getOrCreate(this.writes, manager, () => new Map<string, string>());
      if (time > (latest.get(key) ?? '')) latest.set(key, time);
    }
  }

  delete(uid: string): void {
    const entry = this.byUid.get(uid);
    if (!entry) return;
    this.removeFromOwners(uid);
    this.byUid.delete(uid);
    this.terminatingByUid.delete(uid);
    this.forgetReadiness(entry);
    this.reportingByKind.get(kindKey(entry))?.delete(uid);
    const peers = this.byKind.get(kindKey(entry));
    peers?.delete(uid);
    if (peers?.size === 0) this.byKind.delete(kindKey(entry));
  }

  get(uid: string): IndexedObject | undefined {
    return this.byUid.get(uid);
  }

  all(): Iterable<IndexedObject> {
    return this.byUid.values();
  }

  /** Each `kindKey` that has objects, with their number. */
  kinds(): [kind: string, count: number][] {
    return [...this.byKind].map(([kind, objects]) => [kind, objects.size]);
  }

  ofKind(kind: string): IndexedObject[] {
    return [...(this.byKind.get(kind)?.values() ?? NONE)];
  }

  terminating(): IndexedObject[] {
    return [...this.terminatingByUid.values()];
  }

  /**
   * The custom resources that are not ready. Those with no status count if their kind, one of `types`, may get one.
   * `maxWithNoStatus` limits them for each `kindKey`.
   */
  notReady(
    types: Iterable<ResourceType>,
    maxWithNoStatus: (kind: string) => number = () => Infinity,
  ): NotReadyObject[] {
    const withSubresource = new Set(
      [...types].filter(({ subresources }) => subresources.includes('status')).map(kindKey),
    );
    return [
      ...[...this.notReadyByKind.values()].flatMap((objects) => [...objects.values()]),
      ...[...this.noStatusByKind]
        .filter(([kind]) => this.countReporting(kind) > 0 || withSubresource.has(kind))
        .flatMap(([kind, objects]) => objects.values().take(maxWithNoStatus(kind)).toArray()),
    ];
  }

  /** How many custom resources of this `kindKey` have conditions or a phase. */
  countReporting(kind: string): number {
    return this.reportingByKind.get(kind)?.size ?? 0;
  }

  dependentsOf(uid: string): IndexedObject[] {
    return [...(this.byOwner.get(uid) ?? NONE)].flatMap((dependent) => this.byUid.get(dependent) ?? NONE);
  }

  /** When a field manager last wrote an object of each `kindKey`, as far as managedFields shows. */
  lastWrites(manager: string): [kind: string, time: number][] {
    return [...(this.writes.get(manager) ?? NONE)].map(([kind, time]) => [kind, timeOf(time) ?? 0]);
  }

  private setReadiness(kind: string, entry: IndexedObject, object: KubeObject): void {
    const before = this.byUid.get(entry.uid);
    this.forgetReadiness(before);
    const notReady = continued(notReadyOf(object), before, entry);
    if (notReady) entry.notReady = notReady;
    if (!isCustomGroup(groupOf(entry.apiVersion))) return;
    const reporting = getOrCreate(this.reportingByKind, kind, () => new Set<string>());
    if (!reporting.has(entry.uid) && reportsReadiness(object)) reporting.add(entry.uid);
    if (!notReady) return;
    const byKind = notReady.shownBy === 'no status' ? this.noStatusByKind : this.notReadyByKind;
    getOrCreate(byKind, kind, () => new Map<string, NotReadyObject>()).set(
      entry.uid,
      entry as NotReadyObject,
    );
  }

  private forgetReadiness(entry: IndexedObject | undefined): void {
    if (!entry?.notReady) return;
    for (const byKind of [this.notReadyByKind, this.noStatusByKind])
      byKind.get(kindKey(entry))?.delete(entry.uid);
  }

  private removeFromOwners(uid: string): void {
    for (const owner of this.byUid.get(uid)?.owners ?? NONE) {
      const dependents = this.byOwner.get(owner.uid);
      dependents?.delete(uid);
      if (dependents?.size === 0) this.byOwner.delete(owner.uid);
    }
  }
}

/** Events do not count: they expire by themselves. */
export function holdsObjects(index: ReadonlyObjectIndex): boolean {
  return index.kinds().some(([kind]) => kind !== 'Event');
}

/** Takes over what the object's previous entry knew better. */
function continued(
  now: NotReady | undefined,
  before: IndexedObject | undefined,
  { resourceVersion }: IndexedObject,
): NotReady | undefined {
  const earlier = before?.notReady;
  // The same revision may be listed again as metadata.
  if (!now || !earlier) return now ?? (before?.resourceVersion === resourceVersion ? earlier : undefined);
  // Each status write moves the time of a state that has no time of its own.
  return now.state === earlier.state && !now.condition?.lastTransitionTime && earlier.since < now.since
    ? { ...now, since: earlier.since }
    : now;
}

function getOrCreate<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}
