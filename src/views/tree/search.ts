import type { Subject } from '../../model/history.ts';
import { groupOf, kindKey, labelOf, toRef, type ObjectRef } from '../../model/objects.ts';
import type { FoundObject, ObjectQuery } from '../../protocol/tree.ts';
import type { StoredObject } from '../../store/history.ts';
import { deletionText } from '../../text/deletion-text.ts';
import type { IndexedObject } from '../../watch/object-index.ts';
import { firstByName } from './nodes.ts';
import { hasFinalizers } from './object-nodes.ts';
import type { TreeSnapshot } from './snapshot.ts';

const MAX_RESULTS = 100;
/** Results that are reserved for deleted objects, so that these show even when many live objects match. */
const RESERVED_FOR_DELETED = 20;

export function search(
  snapshot: TreeSnapshot,
  { text, only = {}, first }: ObjectQuery,
): { found: FoundObject[]; more: boolean } {
  const { index, history, scope } = snapshot.source;
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const stuck = new Set(snapshot.stuck.map(({ uid }) => uid));
  const matches = (object: IndexedObject): boolean => {
    if (only.terminating && !object.deletion) return false;
    if (only.finalizers && !hasFinalizers(object)) return false;
    if (words.length === 0) return true;
    const label = labelOf(object).toLowerCase();
    return words.every((word) => label.includes(word));
  };
  const exact = ({ name, namespace }: ObjectRef): boolean =>
    words.includes(name) || words.includes(`${namespace}/${name}`);
  const firstUid = first && words.length === 0 ? uidOf(snapshot, first) : undefined;
  const rank = (object: IndexedObject): number =>
    (exact(object) || object.uid === firstUid ? 0 : 4) +
    (stuck.has(object.uid) ? 0 : object.deletion ? 1 : object.finalizers.length > 0 ? 2 : 3);

  const live = (only.kind === undefined ? [...index.all()] : index.ofKind(only.kind)).filter(matches);
  const offersDeleted = !only.existing && !only.terminating && !only.finalizers;
  const deleted = offersDeleted
    ? history.objects({
        deleted: true,
        words,
        kind: only.kind,
        ...scope,
        limit: MAX_RESULTS + 1,
      })
    : [];
  const stored = offersDeleted && firstUid !== undefined ? history.object(firstUid) : undefined;
  const deletedFirst = stored?.deleted && (only.kind ?? kindKey(stored)) === kindKey(stored) ? [stored] : [];
  const liveShown: IndexedObject[] = [];
  const places = MAX_RESULTS - Math.min(deleted.length, RESERVED_FOR_DELETED);
  for (const [, peers] of [...Map.groupBy(live, rank)].sort(([a], [b]) => a - b))
    if (liveShown.length < places) liveShown.push(...firstByName(peers, places - liveShown.length));

  const describe = (object: ObjectRef, state: FoundObject['state'], note?: string): FoundObject => ({
    object: toRef(object),
    state,
    exact: exact(object),
    ...(object.uid === firstUid && { isFirst: true }),
    description: [note, kindKey(object) === object.kind ? '' : groupOf(object.apiVersion)]
      .filter(Boolean)
      .join(' · '),
  });
  const describeDeleted = (object: StoredObject): FoundObject =>
    describe(object, 'deleted', `deleted ${snapshot.since(object.deleted ?? snapshot.now)} ago`);
  const found = [
    ...deletedFirst.map(describeDeleted),
    ...liveShown.map((object) => {
      const deletion = snapshot.asTerminating(object)?.deletion;
      if (!deletion) return describe(object, 'live');
      const state = stuck.has(object.uid) ? 'stuck' : 'terminating';
      return describe(
        object,
        state,
        deletionText(deletion, snapshot.now, snapshot.source.settings, snapshot),
      );
    }),
    ...deleted.filter(({ uid }) => uid !== firstUid).map(describeDeleted),
  ].slice(0, MAX_RESULTS);
  return { found, more: live.length + deleted.length > found.length };
}

function uidOf({ source }: TreeSnapshot, subject: Subject): string | undefined {
  if (subject.scope !== 'namespace') return subject.object.uid;
  return source.index.ofKind('Namespace').find(({ name }) => name === subject.namespace)?.uid;
}
