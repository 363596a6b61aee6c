// How a confirmation says what is deleted together with its object.
import { labelOf, type ObjectRef } from '../model/objects.ts';
import type { Dependents } from '../model/writes.ts';
import { count, listNames, shorten } from './format.ts';

const MAX_LISTED = 6;

/**
 * `namespace` is left out of the names. `owner` is `it`, or `them` for several objects. A caller can leave out the names
 * that follow a count by kind, and the kinds that were not checked if it lists those itself.
 */
export function dependentsLines(
  dependents: Dependents,
  namespace: string,
  owner = 'it',
  { withNames = true, withSkipped = true }: { withNames?: boolean; withSkipped?: boolean } = {},
): string[] {
  const { when, deleted, kept, skipped, storageUnchecked } = dependents;
  if (when === 'orphaned') return ['Its finalizer orphan keeps the objects that it owns.'];
  const names = (objects: ObjectRef[]): string => namesOf(objects, namespace);
  const lines = [];
  if (deleted.length > 0) {
    const amount = `${skipped.length > 0 ? 'at least ' : ''}${count(deleted.length, 'other object')}`;
    const lead =
      when === 'now'
        ? `This also deletes ${amount}, with no backup`
        : `Other finalizers remain, so this deletes nothing yet. In the end, ${amount} will go with ${owner}`;
    lines.push(`${lead}: ${deleted.length > MAX_LISTED ? byKind(deleted) : names(deleted)}.`);
  } else if (skipped.length === 0) lines.push(`The garbage collector deletes no other object with ${owner}.`);

  const withData = deleted.filter(({ holdsData }) => holdsData);
  const others = deleted.filter(({ holdsData }) => !holdsData);
  const terminating = deleted.filter((object) => object.terminating);
  const uncertain = deleted.filter(({ certain }) => !certain);
  if (withData.length > 0) lines.push(`Data can be lost with: ${names(withData)}.`);
  if (withNames && deleted.length > MAX_LISTED && others.length > 0)
    lines.push(`${withData.length > 0 ? 'The others' : 'By name'}: ${names(others)}.`);
  if (terminating.length > 0) lines.push(`Already terminating: ${names(terminating)}.`);
  if (uncertain.length > 0)
    lines.push(`May stay, since another owner could not be read: ${names(uncertain)}.`);
  if (kept.length > 0) lines.push(`Kept by another owner: ${names(kept)}.`);

  const [first] = skipped;
  if (withSkipped && first) {
    const kinds = listNames(skipped.map(({ what }) => what));
    lines.push(
      `Could not check ${deleted.length > 0 ? 'what else' : 'what'} is deleted with ${owner}${storageUnchecked ? ', not even storage' : ''}. These kinds could not be listed: ${kinds}. ${first.what}: ${shorten(first.reason, 200)}`,
    );
  }
  return lines;
}

/** A few words for a row in a list. Empty if nothing else is deleted now. */
export function dependentsSummary({ when, deleted, skipped }: Dependents, namespace: string): string {
  if (when !== 'now') return '';
  const unchecked = skipped.length > 0 ? 'Some kinds could not be checked.' : '';
  if (deleted.length === 0) return unchecked;
  const dataFirst = deleted.toSorted((a, b) => Number(b.holdsData) - Number(a.holdsData));
  return `Also deletes ${count(deleted.length, 'object')}: ${namesOf(dataFirst, namespace)}. ${unchecked}`.trim();
}

function namesOf(objects: ObjectRef[], namespace: string): string {
  const labels = objects
    .slice(0, MAX_LISTED)
    .map((object) => labelOf(object.namespace === namespace ? { ...object, namespace: '' } : object));
  return listNames(labels, MAX_LISTED, objects.length);
}

function byKind(objects: ObjectRef[]): string {
  const kinds = [...Map.groupBy(objects, ({ kind }) => kind)].sort((a, b) => b[1].length - a[1].length);
  const shown = kinds.slice(0, MAX_LISTED).map(([kind, { length }]) => `${kind} (${length})`);
  const more = kinds.length - shown.length;
  return shown.join(', ') + (more > 0 ? ` and ${count(more, 'more kind')}` : '');
}
