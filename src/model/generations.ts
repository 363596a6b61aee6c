// Whether the status of an object has caught up with its spec.
import { at, listAt, numberAt } from './json.ts';
import { timeOf, type KubeObject, type ManagedFieldsEntry } from './objects.ts';

export function conditionGenerations(object: KubeObject): number[] {
  return listAt(object, 'status', 'conditions').flatMap(
    (condition) => numberAt(condition, 'observedGeneration') ?? [],
  );
}

/** The generation that the status reports, if it is a number and behind. Some kinds keep a hash there. */
export function laggingGeneration(object: KubeObject): number | undefined {
  const { generation = 0, deletionTimestamp } = object.metadata;
  const own = at(object, 'status', 'observedGeneration');
  const observed = own === undefined ? Math.max(...conditionGenerations(object)) : own;
  if (typeof observed !== 'number' || !Number.isFinite(observed)) return undefined;
  const paused = at(object, 'spec', 'suspend') === true || at(object, 'spec', 'paused') === true;
  // A delete raises the generation too, and few controllers report that generation.
  return !paused && observed < generation - (deletionTimestamp ? 1 : 0) ? observed : undefined;
}

/** The spec last changed at or before this time. It is 0 if the object does not tell. */
export function specWrittenAt(object: KubeObject): number {
  return Math.max(timeOf(object.metadata.creationTimestamp) ?? 0, fieldWrittenAt(object, 'spec'));
}

/** The time of the last write by a manager that owns a part of this field, or 0 if managedFields shows none. */
export function fieldWrittenAt(object: KubeObject, field: 'spec' | 'status'): number {
  return lastWrite(object, ({ fieldsV1 }) => fieldsV1?.[`f:${field}`] !== undefined);
}

/** The time of the last write to `/status`, or 0 if managedFields shows none. */
export function statusWrittenAt(object: KubeObject): number {
  return lastWrite(object, ({ subresource }) => subresource === 'status');
}

function lastWrite(object: KubeObject, matches: (entry: ManagedFieldsEntry) => boolean): number {
  const entries = (object.metadata.managedFields ?? []).filter(matches);
  return Math.max(0, ...entries.map(({ time }) => timeOf(time) ?? 0));
}
