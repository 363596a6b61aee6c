import { isMirror } from '../model/mirrors.ts';
import { groupOf, isCustomGroup, refOf, type KubeObject, type ObjectRef } from '../model/objects.ts';
import type { Reads } from './reads.ts';
import { Trace } from './trace.ts';

/** The stored object that a mirror shows: the one with its name and UID, in the API group that its writers used. */
export async function findOriginal(
  reads: Reads,
  object: KubeObject,
  trace: Trace,
): Promise<ObjectRef | undefined> {
  const { name, namespace = '', uid, managedFields } = object.metadata;
  const written = isMirror(object) ? managedFields?.[0]?.apiVersion : undefined;
  if (written === undefined && !mayMirrorBuiltIn(object)) return undefined;
  const candidates = await Promise.all(
    reads.cluster
      .listable({ excludedKinds: [] })
      .filter(({ group }) => (written === undefined ? !isCustomGroup(group) : group === groupOf(written)))
      .filter(({ namespaced }) => namespaced === (namespace !== ''))
      .map((type) => reads.read({ type, namespace, name, metadataOnly: true }, new Trace(), undefined)),
  );
  const original = candidates
    .flatMap(({ items }) => items)
    .find((each) => each.metadata.uid === uid && !isMirror(each));
  if (!original && written !== undefined)
    trace.skip({
      what: 'The stored object',
      reason: `This ${object.kind} only mirrors an object of the API ${written}, which was not found. Ask why about the object with the UID ${uid}.`,
    });
  return original && refOf(original);
}

/** A custom resource goes with its last finalizer. One that stays without any, and shows no writer, is held as another kind. */
function mayMirrorBuiltIn({ apiVersion, metadata }: KubeObject): boolean {
  const { deletionTimestamp, finalizers = [], managedFields = [] } = metadata;
  return (
    isCustomGroup(groupOf(apiVersion)) &&
    deletionTimestamp !== undefined &&
    finalizers.length + managedFields.length === 0
  );
}
