import type { Finding } from '../../model/findings.ts';
import { labelOf, refOf } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import { cause, kubectl } from '../shared/finding-parts.ts';

/** The chain of waiting has come back to an object that is already on it. */
export function ownershipCycle(subject: ObjectContext): Finding[] {
  const { waiting, ref } = subject;
  const start = waiting.findIndex(({ metadata }) => metadata.uid === ref.uid);
  if (start < 0) return [];
  const members = waiting.slice(start).map(refOf);
  const labels = members.map(labelOf).sort();
  const foreground = waiting
    .slice(start)
    .filter(({ metadata }) => metadata.finalizers?.includes('foregroundDeletion'));
  const [loosest] = foreground.map(refOf);
  return [
    cause(subject, {
      rule: 'ownership-cycle',
      message:
        labels.length === 1 ? `${listNames(labels)} owns itself` : `${listNames(labels)} wait for each other`,
      confidence: foreground.length === members.length ? 'confirmed' : 'likely',
      evidence: members.map((member, index) => ({
        text: `${labelOf(member)} waits for ${labelOf(members[index + 1] ?? ref)}`,
        object: member,
      })),
      fixes: [
        {
          text: 'Drop one ownerReference of the cycle, or its blockOwnerDeletion',
          command: kubectl('edit', ref),
        },
        ...(loosest
          ? [
              {
                text: `Remove foregroundDeletion from ${labelOf(loosest)}: only the order is lost, and other finalizers still run`,
                write: {
                  action: 'remove-finalizer' as const,
                  object: loosest,
                  finalizer: 'foregroundDeletion',
                },
              },
            ]
          : []),
      ],
    }),
  ];
}
