// Keeps the background work small in a cluster where thousands of objects are not ready.
import { kindKey } from '../model/objects.ts';
import type { NotReadyObject } from '../watch/object-index.ts';
import { discoveredTypes, type Source } from '../watch/source.ts';

export const MAX_NOT_READY = 500;

/** The objects that may be explained. Having no status is normal for many kinds, and a few objects are enough to tell. */
export function notReadyCandidates(source: Pick<Source, 'index' | 'cluster' | 'saved'>): NotReadyObject[] {
  const { index } = source;
  return index.notReady(discoveredTypes(source) ?? [], (kind) => (index.countReporting(kind) > 0 ? 25 : 3));
}

/** Gives each kind an equal share of `MAX_NOT_READY`, and at least one. Objects that are explained already keep their place. */
export function sampleNotReady(
  objects: readonly NotReadyObject[],
  isExplained: (uid: string) => boolean,
): NotReadyObject[] {
  const groups = Map.groupBy(objects, (object) => `${kindKey(object)} ${object.notReady.shownBy}`);
  let left = MAX_NOT_READY;
  // What a small group does not use goes to the larger ones.
  return [...groups.values()]
    .sort((a, b) => a.length - b.length)
    .flatMap((group, position) => {
      const share = Math.max(1, Math.floor(left / (groups.size - position)));
      const { true: known = [], false: others = [] } = Object.groupBy(
        group,
        ({ uid }) => `${isExplained(uid)}` as const,
      );
      const chosen = [...known, ...others].slice(0, share);
      left -= chosen.length;
      return chosen;
    });
}
