import { isMirror } from '../model/mirrors.ts';
import { groupOf, refOf, type KubeObject, type ObjectRef } from '../model/objects.ts';
import type { Reads } from './reads.ts';
import { Trace } from './trace.ts';

/** The stored object that a mirror shows: the one with its name and UID, in the API group that its writers used. */
export async function findOriginal(
  reads: Reads,
  object: KubeObject,
  trace: Trace,
): Promise<ObjectRef | undefined> {
  if (!isMirror(object)) return undefined;
  const { name, namespace = '', uid, managedFields } = object.metadata;
  const apiVersion = managedFields?.[0]?.apiVersion ?? '';
  const candidates = await Promise.all(
    reads.cluster
      .listable({ excludedKinds: [] })
      .filter((type) => type.group === groupOf(apiVersion) && type.namespaced === (namespace !== ''))
      .map((type) => reads.read({ type, namespace, name, metadataOnly: true }, new Trace(), undefined)),
  );
  const original = candidates
    .flatMap(({ items }) => items)
    .find((each) => each.metadata.uid === uid && !isMirror(each));
  if (original) return refOf(original);
  trace.skip({
    what: 'The stored object',
    reason: `This ${object.kind} only mirrors an object of the API ${apiVersion}, which was not found. Ask why about the object with the UID ${uid}.`,
  });
  return undefined;
}
