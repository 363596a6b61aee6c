import type { FieldChange } from './diff.ts';
import type { Writer } from './history.ts';
import { isRecord, own, same } from './json.ts';
import type { KubeObject, ManagedFieldsEntry } from './objects.ts';
import { claims } from './ownership.ts';

/**
 * Who made the write between two revisions, from managedFields.
 *
 * The writer's entry is new, has a later time or claims more. Times have one-second steps, so a second write within
 * the second may leave every entry as it was; then the writer is whoever owns the values that changed.
 * Nothing records who deleted an object or removed a field: for those the answer is empty.
 */
export function writerOf(
  before: KubeObject | undefined,
  after: KubeObject,
  fields: readonly FieldChange[],
): Writer {
  const entries = after.metadata.managedFields ?? [];
  const moved = entries.filter((entry) => {
    const old = before?.metadata.managedFields?.find((candidate) => sameWriter(candidate, entry));
    return !old || old.time !== entry.time || claimsMore(old.fieldsV1, entry.fieldsV1);
  });
  if (moved.length > 0) return only(moved);
  // Finalizers are a set whose members have an owner each, and an added one was caught above.
  // Anyone can reorder a keyed list without becoming an owner of it.
  const set = fields.filter(
    ({ path, to, from, reordered }) =>
      to !== undefined && !reordered && path[1] !== 'finalizers' && !isShorter(from, to),
  );
  return set.length === 0
    ? {}
    : only(entries.filter((entry) => set.some(({ path }) => claims(entry, after, path))));
}

function only([entry, ...others]: ManagedFieldsEntry[]): Writer {
  if (!entry || others.some((other) => other.manager !== entry.manager)) return {};
  return { manager: entry.manager, subresource: others.length === 0 ? entry.subresource : undefined };
}

function sameWriter(a: ManagedFieldsEntry, b: ManagedFieldsEntry): boolean {
  return (
    a.manager === b.manager &&
    a.operation === b.operation &&
    a.subresource === b.subresource &&
    a.apiVersion === b.apiVersion
  );
}

function claimsMore(old: unknown, now: unknown): boolean {
  if (!isRecord(now) || same(old, now)) return false;
  if (!isRecord(old)) return true;
  return Object.keys(now).some((key) => claimsMore(own(old, key), now[key]));
}

function isShorter(from: unknown, to: unknown): boolean {
  return Array.isArray(from) && Array.isArray(to) && to.length < from.length;
}
