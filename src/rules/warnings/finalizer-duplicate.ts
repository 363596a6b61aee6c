import { copiesOf } from '../../model/finalizers.ts';
import type { Finding } from '../../model/findings.ts';
import { refOf } from '../../model/objects.ts';
import type { Rule } from '../rule.ts';
import type { ObjectInput } from '../warning-inputs.ts';

const ID = 'finalizer-duplicate';

export const finalizerDuplicate: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'A finalizer is listed more than once.',
  explanation: [
    'Usually the manifest had the finalizer, and the controller added it again. If the controller removes only one copy, the deletion is stuck.',
  ],
  fix: 'Remove the extra copy, which is safe. Make the controller check for the finalizer before it adds it.',
  warnings: { object: check },
};

function check({ object }: ObjectInput): Finding[] {
  const finalizers = object.metadata.finalizers ?? [];
  if (finalizers.length < 2) return [];
  return [...new Set(finalizers)].flatMap((finalizer): Finding[] => {
    const copies = copiesOf(finalizer, finalizers);
    if (copies < 2) return [];
    return [
      {
        rule: ID,
        severity: 'warning',
        message: `finalizer ${finalizer} is listed ${copies} times`,
        confidence: 'confirmed',
        evidence: [{ text: 'A controller that removes only one copy leaves the object stuck.' }],
        object: refOf(object),
        finalizer,
        fixes: [
          {
            text: 'Make the controller check for the finalizer before it adds it, and remove the finalizer from the manifest.',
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
