import { changeOf } from '../../model/change.ts';
import type { Revision } from '../../model/history.ts';
import { isList, same } from '../../model/json.ts';
import type { ObjectMeta } from '../../model/objects.ts';
import { jsonPatched, mergePatched } from '../../rules/shared/patches.ts';
import type { StoredRevision } from '../../store/revisions.ts';
import type { ProxiedWrite } from './write-request.ts';

/**
 * Whether a write made a revision of its object. The same resourceVersion does not prove that: a write that changes
 * nothing is answered with the revision that another client made just before.
 */
export function madeRevision(
  { uid, version, gone, basedOn, request: { verb, sent, writer, proxied } }: ProxiedWrite,
  revision: Revision,
  readPrevious: () => StoredRevision | undefined,
): boolean {
  const { metadata } = revision.object;
  if (uid !== metadata.uid || verb === 'deletecollection') return false;
  if (gone || revision.event === 'deleted') return gone && revision.event === 'deleted';
  if (version !== metadata.resourceVersion) return false;
  if (proxied?.code === 201) return true;
  if (basedOn !== undefined) return basedOn !== version;

  const previous = readPrevious();
  if (!previous) return false;
  const before = previous.object;
  const movesDeletion = before.metadata.deletionTimestamp !== metadata.deletionTimestamp;
  if (verb === 'delete' || movesDeletion) return verb === 'delete' && movesDeletion;
  // A write that only removes something leaves no writer in managedFields.
  const { manager = writer.manager, subresource = writer.subresource } = changeOf(previous, revision).writer;
  if (manager !== writer.manager || subresource !== writer.subresource) return false;
  if (sent === undefined || verb !== 'patch' || previous.partial) return true;
  // An apply also changes what its manager owns, and removes what it no longer sends.
  const ownedIn = ({ managedFields = [] }: ObjectMeta): unknown[] =>
    managedFields.filter(
      (entry) =>
        entry.manager === manager && entry.operation === 'Apply' && entry.subresource === subresource,
    );
  if (proxied?.contentType.includes('apply') && !same(ownedIn(before.metadata), ownedIn(metadata)))
    return true;
  const patched = isList(sent) ? jsonPatched(before, sent) : mergePatched(before, sent);
  // The copy drops the keys that the patch set to null.
  return !same(JSON.parse(JSON.stringify(patched)), before);
}
