import type { Finding } from '../../model/findings.ts';
import { refOf } from '../../model/objects.ts';
import type { ObjectInput } from '../warning-inputs.ts';

export function finalizerDuplicate({ object }: ObjectInput): Finding[] {
  const finalizers = object.metadata.finalizers ?? [];
  if (finalizers.length < 2) return [];
  return [...new Set(finalizers)].flatMap((finalizer): Finding[] => {
    const copies = finalizers.filter((name) => name === finalizer).length;
    if (copies < 2) return [];
    return [
      {
        rule: 'finalizer-duplicate',
        severity: 'warning',
        message: `finalizer ${finalizer} is listed ${copies} times`,
        confidence: 'confirmed',
        evidence: [{ text: 'A controller that removes only one copy leaves the object stuck.' }],
        object: refOf(object),
        finalizer,
        fixes: [
          {
            text: 'Have the controller check for the finalizer before adding it, and take it out of the manifest.',
          },
          {
            text: `Remove one copy of ${finalizer}.`,
            write: { action: 'remove-finalizer', object: refOf(object), finalizer, allowLive: true },
          },
        ],
      },
    ];
  });
}
