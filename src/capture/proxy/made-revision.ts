import { writerOf } from '../../model/attribution.ts';
import { changeOf } from '../../model/change.ts';
import type { FieldChange } from '../../model/diff.ts';
import type { Revision, Writer } from '../../model/history.ts';
import { at, isList, same } from '../../model/json.ts';
import type { ObjectMeta } from '../../model/objects.ts';
import { fieldOwners } from '../../model/ownership.ts';
import { styleOf } from '../../rules/shared/audited-request.ts';
import { jsonPatched, mergePatched } from '../../rules/shared/patches.ts';
import type { StoredRevision } from '../../store/revisions.ts';
import type { ProxiedWrite } from './write-request.ts';

/**
 * Whether a write made a revision of its object. The same resourceVersion does not prove that: a write that changes
 * nothing is answered with the revision that another client made just before.
 */
export function madeRevision(
  { uid, version, gone, basedOn, request }: ProxiedWrite,
  revision: Revision,
  readPrevious: () => StoredRevision | undefined,
): boolean {
  const { verb, sent, writer, proxied } = request;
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
  const isOther = ({ manager = writer.manager, subresource = writer.subresource }: Writer): boolean =>
    manager !== writer.manager || subresource !== writer.subresource;
  if (isOther(writerOf(before, revision.object, []))) return false;
  const { fields, writer: owner } = changeOf(previous, revision);
  const isReadable = sent !== undefined && verb === 'patch' && !previous.partial;
  const patched = isReadable && (isList(sent) ? jsonPatched(before, sent) : mergePatched(before, sent));
  // A mutating webhook changes fields without owning them, so their owner may not be the writer.
  const isAskedFor = ({ path, to }: FieldChange): boolean =>
    same(at(patched, ...path), to) && !same(at(before, ...path), to);
  if (patched && fields.some(isAskedFor)) return true;
  if (isOther(owner)) return false;
  const isSetByWebhook = ({ path, to }: FieldChange): boolean =>
    to !== undefined && typeof to !== 'object' && fieldOwners(revision.object, path).length === 0;
  if (!patched || (metadata.managedFields && fields.some(isSetByWebhook))) return true;
  // An apply also changes what its manager owns, and removes what it no longer sends.
  const ownedIn = ({ managedFields = [] }: ObjectMeta): unknown[] =>
    managedFields.filter(
      (entry) =>
        entry.manager === writer.manager &&
        entry.operation === 'Apply' &&
        entry.subresource === writer.subresource,
    );
  if (styleOf(request) === 'apply' && !same(ownedIn(before.metadata), ownedIn(metadata))) return true;
  // The copy drops the keys that the patch set to null.
  return !same(JSON.parse(JSON.stringify(patched)), before);
}
