// The finalizers that a user can choose to remove.
import type { Cluster } from '../kube/cluster.ts';
import { LingerError } from '../model/errors.ts';
import { allFinalizers } from '../model/finalizers.ts';
import { labelOf, toRef, type ObjectRef } from '../model/objects.ts';
import type { Source } from '../watch/source.ts';
import { WriteTarget } from './target.ts';

export async function currentFinalizers(
  cluster: Cluster,
  ref: ObjectRef,
  signal?: AbortSignal,
): Promise<{ terminating: boolean; finalizers: string[] }> {
  const object = await (await WriteTarget.of(cluster, ref, signal)).read(signal);
  if (object?.metadata.uid !== ref.uid)
    throw new LingerError('not-found', `${labelOf(ref)} no longer exists.`);
  return { terminating: object.metadata.deletionTimestamp !== undefined, finalizers: allFinalizers(object) };
}

export function pendingFinalizers(
  { index }: Source,
  uids: string[] | undefined,
): { finalizer: string; objects: ObjectRef[] }[] {
  const wanted = uids && new Set(uids);
  const pairs = index
    .terminating()
    .filter(({ uid }) => wanted?.has(uid) ?? true)
    .flatMap((object) => [...new Set(object.finalizers)].map((finalizer) => ({ finalizer, object })));
  return [...Map.groupBy(pairs, ({ finalizer }) => finalizer)]
    .map(([finalizer, held]) => ({ finalizer, objects: held.map(({ object }) => toRef(object)) }))
    .sort((a, b) => b.objects.length - a.objects.length);
}
