import type { Finding } from '../../model/findings.ts';
import { refOf } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import type { WriteInput } from '../warning-inputs.ts';

/** A write that only removes a finalizer names no writer, so it stays a plain row of the timeline. */
export function finalizerWiped({
  change: { before, object, event, writer, request },
}: WriteInput): Finding[] {
  const { manager } = writer;
  // Across a gap, the owner may have let go and someone else have written afterwards.
  if (
    event !== 'modified' ||
    manager === undefined ||
    manager === 'linger' ||
    object.metadata.deletionTimestamp
  )
    return [];
  const reportsStatus = before.metadata.managedFields?.some(
    (entry) => entry.manager === manager && entry.subresource === 'status',
  );
  return [...new Set(before.metadata.finalizers)].flatMap((finalizer): Finding[] => {
    if (object.metadata.finalizers?.includes(finalizer)) return [];
    const owners = finalizerOwners(before.metadata, finalizer).map((entry) => entry.manager ?? '');
    if (owners.includes(manager)) return [];
    // A finalizer that came with the manifest, or from a webhook, is its controller's to remove.
    if (owners.length === 0 ? !isDeployTool(manager) : reportsStatus && owners.every(isDeployTool)) return [];
    return [
      {
        rule: 'finalizer-wiped',
        severity: 'warning',
        message: `finalizer ${finalizer} was wiped by a write from "${manager}"`,
        confidence: owners.length === 0 ? 'possible' : request ? 'confirmed' : 'likely',
        evidence: [
          {
            text:
              owners.length > 0
                ? `"${owners.join('", "')}" had added it, and the object is not being deleted.`
                : 'The object is not being deleted.',
          },
          { text: 'Unless it is put back, deleting the object will skip its cleanup.' },
        ],
        object: refOf(object),
        finalizer,
        manager,
        fixes: [
          {
            text: `Have its controller put it back before the object is deleted. "${manager}" should patch what it changes, not replace the object or its finalizer list.`,
          },
        ],
      },
    ];
  });
}
