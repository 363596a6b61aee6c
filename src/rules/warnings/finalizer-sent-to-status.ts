import type { Finding, Fix } from '../../model/findings.ts';
import { at, isRecord } from '../../model/json.ts';
import { refOf, type ManagedFieldsEntry, type ObjectMeta } from '../../model/objects.ts';
import { claimedFinalizers, finalizerOwners } from '../../model/ownership.ts';
import type { ObjectInput, WriteInput } from '../warning-inputs.ts';

const rule = 'finalizer-sent-to-status';

export const MAIN_RESOURCE_FIX: Fix = {
  text: 'Write metadata with Update or Patch on the object itself, before the status write: /status ignores it.',
};

/** The server drops metadata sent to `/status`, but still records the writer as its owner. */
export function addSentToStatus({ object }: ObjectInput): Finding[] {
  const { metadata } = object;
  return (metadata.managedFields ?? []).flatMap((entry): Finding[] => {
    if (entry.subresource !== 'status' || entry.fieldsV1?.['f:metadata'] === undefined) return [];
    const manager = entry.manager ?? '';
    const finalizers = claimedFinalizers(entry).filter((name) => !metadata.finalizers?.includes(name));
    const others = [...lostKeys(entry, metadata, 'labels'), ...lostKeys(entry, metadata, 'annotations')];
    const finding = (what: string): Finding => ({
      rule,
      severity: 'warning',
      message: `${what} was never stored: "${manager}" sent it to /status`,
      confidence: 'confirmed',
      evidence: [
        {
          text: `The managedFields entry of "${manager}" for the status subresource claims ${what}, which the object does not have.`,
        },
      ],
      object: refOf(object),
      manager,
      fixes: [MAIN_RESOURCE_FIX],
    });
    if (finalizers.length === 0)
      return others.length > 0 ? [{ ...finding(others.join(', ')), severity: 'hint' }] : [];
    return finalizers.map((finalizer) => {
      const lost = finding(`finalizer ${finalizer}`);
      lost.evidence.push({
        text: 'Deleting the object will skip the cleanup that this finalizer stands for.',
      });
      return {
        ...lost,
        finalizer,
        message: others.length > 0 ? `${lost.message}, and lost ${others.join(', ')} too` : lost.message,
      };
    });
  });
}

function lostKeys(entry: ManagedFieldsEntry, metadata: ObjectMeta, map: 'labels' | 'annotations'): string[] {
  const claimed = at(entry.fieldsV1, 'f:metadata', `f:${map}`);
  return Object.keys(isRecord(claimed) ? claimed : {})
    .filter((key) => key.startsWith('f:') && !Object.hasOwn(metadata[map] ?? {}, key.slice(2)))
    .map((key) => `${map.slice(0, -1)} ${key.slice(2)}`);
}

/** A removal sent to `/status` leaves the finalizer, and takes away its owner's claim on it. */
export function removalSentToStatus({ change: { before, object, event, writer } }: WriteInput): Finding[] {
  if (
    event === 'deleted' ||
    (writer.manager !== undefined && writer.subresource !== 'status' && event !== 'listed')
  )
    return [];
  const gone = (entry: ManagedFieldsEntry): boolean =>
    !object.metadata.managedFields?.some(({ manager }) => manager === entry.manager);
  return [...new Set(object.metadata.finalizers)].flatMap((finalizer): Finding[] => {
    const owners = finalizerOwners(before.metadata, finalizer);
    const [owner] = owners;
    if (
      !owner ||
      !before.metadata.finalizers?.includes(finalizer) ||
      finalizerOwners(object.metadata, finalizer).length > 0
    )
      return [];
    // Clearing managedFields drops every claim, not just this one.
    if (
      before.metadata.managedFields?.some((entry) => entry.fieldsV1?.['f:spec'] !== undefined && gone(entry))
    )
      return [];
    const manager = writer.manager ?? owner.manager ?? '';
    return [
      {
        rule,
        severity: 'warning',
        message: `finalizer ${finalizer} is still there: "${manager}" sent its removal to /status`,
        confidence: event === 'listed' ? 'likely' : 'confirmed',
        evidence: [
          {
            text: `A write took away the claim of "${owner.manager ?? ''}" on the finalizer, and left the finalizer.`,
          },
        ],
        object: refOf(object),
        field: 'metadata.finalizers',
        finalizer,
        manager,
        fixes: [MAIN_RESOURCE_FIX],
      },
    ];
  });
}
