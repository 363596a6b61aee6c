import {
  deletionOf,
  kindKey,
  timeOf,
  type Deletion,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
  type OwnerReference,
} from '../model/objects.ts';

/** The little that is kept on the heap for every object. The rest is in the history. */
export interface Indexed extends ObjectRef {
  resourceVersion: string;
  created: number | undefined;
  finalizers: readonly string[];
  owners: readonly OwnerReference[];
  /** Only while terminating. */
  deletion?: Deletion;
  /** Only while terminating. */
  metadata?: ObjectMeta;
}

const NONE: readonly never[] = [];

/** The objects that exist, by UID, kind and owner. */
export class ObjectIndex {
  private readonly byUid = new Map<string, Indexed>();
  private readonly byKind = new Map<string, Map<string, Indexed>>();
  private readonly byOwner = new Map<string, Set<string>>();
  private readonly dying = new Map<string, Indexed>();
  private readonly writes = new Map<string, Map<string, string>>();

  get size(): number {
    return this.byUid.size;
  }

  set(object: KubeObject): Indexed {
    const { apiVersion, kind, metadata } = object;
    const key = kindKey(object);
    const entry: Indexed = {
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
    this.disown(entry.uid);
    const deletion = deletionOf(metadata);
    if (deletion) this.dying.set(entry.uid, Object.assign(entry, { deletion, metadata }));
    this.byUid.set(entry.uid, entry);
    within(this.byKind, key, () => new Map<string, Indexed>()).set(entry.uid, entry);
    for (const owner of entry.owners) within(this.byOwner, owner.uid, () => new Set<string>()).add(entry.uid);
    for (const { manager = '', time = '' } of metadata.managedFields ?? NONE) {
      const latest = within(this.writes, manager, () => new Map<string, string>());
      if (time > (latest.get(key) ?? '')) latest.set(key, time);
    }
    return entry;
  }

  delete(uid: string): void {
    const entry = this.byUid.get(uid);
    if (!entry) return;
    this.disown(uid);
    this.byUid.delete(uid);
    this.dying.delete(uid);
    const peers = this.byKind.get(kindKey(entry));
    peers?.delete(uid);
    if (peers?.size === 0) this.byKind.delete(kindKey(entry));
  }

  get(uid: string): Indexed | undefined {
    return this.byUid.get(uid);
  }

  all(): Iterable<Indexed> {
    return this.byUid.values();
  }

  /** Each `kindKey` that has objects, with their number. */
  kinds(): [kind: string, count: number][] {
    return [...this.byKind].map(([kind, objects]) => [kind, objects.size]);
  }

  ofKind(kind: string): Indexed[] {
    return [...(this.byKind.get(kind)?.values() ?? NONE)];
  }

  terminating(): Indexed[] {
    return [...this.dying.values()];
  }

  dependentsOf(uid: string): Indexed[] {
    return [...(this.byOwner.get(uid) ?? NONE)].flatMap((dependent) => this.byUid.get(dependent) ?? NONE);
  }

  /** When a field manager last wrote an object of each `kindKey`, as far as managedFields shows. */
  lastWrites(manager: string): [kind: string, time: number][] {
    return [...(this.writes.get(manager) ?? NONE)].map(([kind, time]) => [kind, timeOf(time) ?? 0]);
  }

  private disown(uid: string): void {
    for (const owner of this.byUid.get(uid)?.owners ?? NONE) {
      const dependents = this.byOwner.get(owner.uid);
      dependents?.delete(uid);
      if (dependents?.size === 0) this.byOwner.delete(owner.uid);
    }
  }
}

function within<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}
