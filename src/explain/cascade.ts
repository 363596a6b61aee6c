// Follows a deletion down the owner references, as the garbage collector does.
import {
  kindKey,
  resourceName,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
  type ResourceType,
} from '../model/objects.ts';
import type { IndexedObject, ReadonlyObjectIndex } from '../watch/object-index.ts';

/** An object that goes away. */
export interface CascadeRoot {
  object: ObjectRef;
  finalizers: readonly string[];
  /** Whether its deletion begins now. The content of a Namespace or a CRD that is terminating already goes anyway. */
  begins: boolean;
}

export interface CascadeFacts {
  index: ReadonlyObjectIndex;
  types: readonly ResourceType[];
  /** The object with the name of an owner that is not in the index. Null if there is none, undefined if it could not be read. */
  readOwner(owner: OwnerReference, namespace: string): Promise<KubeObject | null | undefined>;
}

interface Reason {
  /** The UIDs of the roots that it goes with. */
  roots: string[];
  /** False if it depends on an owner that could not be read. */
  certain: boolean;
}

export interface Cascade {
  /** Owners come before their dependents. */
  deleted: (Reason & { object: IndexedObject })[];
  /** Dependents that have another owner, which stays. */
  kept: IndexedObject[];
}

/** An owner in foreground deletion still exists, but no longer keeps its dependents. */
function isDeletingDependents(terminating: boolean, finalizers: readonly string[] = []): boolean {
  return terminating && finalizers.includes('foregroundDeletion');
}

export async function cascadeOf(roots: readonly CascadeRoot[], facts: CascadeFacts): Promise<Cascade> {
  const { index } = facts;
  const deleted: Cascade['deleted'] = [];
  const kept = new Map<string, IndexedObject>();
  const going = new Map<string, CascadeRoot & Reason>(
    roots.map((root) => [root.object.uid, { ...root, roots: [root.object.uid], certain: true }]),
  );

  function add(object: IndexedObject, reason: Reason): void {
    if (going.has(object.uid) || object.kind === 'Event') return;
    going.set(object.uid, { object, finalizers: object.finalizers, begins: !object.deletion, ...reason });
    deleted.push({ object, ...reason });
    kept.delete(object.uid);
  }

  async function keeps(owner: OwnerReference, dependent: IndexedObject): Promise<boolean | undefined> {
    const goes = going.get(owner.uid);
    if (goes) return goes.finalizers.includes('orphan');
    const known = index.get(owner.uid);
    if (known) return !isDeletingDependents(known.deletion !== undefined, known.finalizers);
    const found = await facts.readOwner(owner, dependent.namespace);
    if (found === undefined) return undefined;
    if (found?.metadata.uid !== owner.uid) return false;
    return !isDeletingDependents(found.metadata.deletionTimestamp !== undefined, found.metadata.finalizers);
  }

  // A Map's iterator also visits the entries that are added on the way.
  for (const { object, finalizers, begins, roots: from, certain } of going.values()) {
    if (begins) for (const content of contentOf(object, facts)) add(content, { roots: from, certain });
    if (finalizers.includes('orphan')) continue;
    for (const dependent of index.dependentsOf(object.uid)) {
      // A namespaced owner can own objects only in its own namespace.
      if (going.has(dependent.uid) || (object.namespace && dependent.namespace !== object.namespace))
        continue;
      const answers = await Promise.all(dependent.owners.map((owner) => keeps(owner, dependent)));
      const owners = dependent.owners.flatMap(({ uid }) => going.get(uid) ?? []);
      if (answers.includes(true)) kept.set(dependent.uid, dependent);
      else
        add(dependent, {
          roots: [...new Set(owners.flatMap((owner) => owner.roots))],
          certain: !answers.includes(undefined) && owners.every((owner) => owner.certain),
        });
    }
  }
  return { deleted, kept: [...kept.values()] };
}

/** What a Namespace or a CRD takes with it, though no owner reference says so. */
function contentOf(object: ObjectRef, { index, types }: CascadeFacts): IndexedObject[] {
  const kind = kindKey(object);
  if (kind === 'Namespace') return [...index.all()].filter(({ namespace }) => namespace === object.name);
  if (kind !== 'CustomResourceDefinition.apiextensions.k8s.io') return [];
  const defined = types.find((type) => resourceName(type) === object.name);
  return defined ? index.ofKind(kindKey(defined)) : [];
}
