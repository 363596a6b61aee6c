// The finalizers that a user can choose to remove.
import type { Cluster } from '../kube/cluster.ts';
import { LingerError } from '../model/errors.ts';
import { allFinalizers } from '../model/finalizers.ts';
import { isStuck, labelOf, toRef, type ObjectRef } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { PendingFinalizer } from '../model/writes.ts';
import { deletionText } from '../text/deletion-text.ts';
import type { IndexedObject } from '../watch/object-index.ts';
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
  source: Source,
  uids: string[] | undefined,
): { finalizer: string; held: PendingFinalizer[] }[] {
  const wanted = uids && new Set(uids);
  const objects = source.index.terminating().filter(({ uid }) => wanted?.has(uid) ?? true);
  return byFinalizer(pendingOn(objects, source.now(), source.settings));
}

/** A finalizer that an object lists twice counts once. */
export function pendingOn(
  objects: readonly IndexedObject[],
  now: number,
  settings: Settings,
): PendingFinalizer[] {
  return objects.flatMap((indexed) => {
    const { deletion, finalizers } = indexed;
    if (!deletion) return [];
    const object = toRef(indexed);
    const overdue = isStuck(deletion, now, settings);
    const state = deletionText(deletion, now, settings);
    return [...new Set(finalizers)].map((finalizer) => ({ object, finalizer, deletion, overdue, state }));
  });
}

/** The most common comes first. */
export function byFinalizer(pending: PendingFinalizer[]): { finalizer: string; held: PendingFinalizer[] }[] {
  return [...Map.groupBy(pending, ({ finalizer }) => finalizer)]
    .map(([finalizer, held]) => ({ finalizer, held }))
    .sort((a, b) => b.held.length - a.held.length);
}
