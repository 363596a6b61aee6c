import type { Finding } from '../../model/findings.ts';
import { labelOf, refOf } from '../../model/objects.ts';
import { leftOutText } from '../../text/deletion-text.ts';
import { listNames } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl } from '../shared/finding-parts.ts';

const ID = 'ownership-cycle';
const MAX_SHOWN = 8;

export const ownershipCycle: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'Objects wait for each other.',
  explanation: [
    'The objects wait for each other in a cycle, so none of them can be deleted. This happens, for example, when two objects own each other and both are deleted in the foreground, or when an Argo CD Application deploys the namespace that it is in.',
  ],
  fix: 'If the objects own each other, remove one `ownerReference`, or the finalizer `foregroundDeletion` from one of them. Otherwise do the cleanup of one object by hand, and then remove its finalizer.',
  causes: { cycle: check },
};

/** There is a cycle if this object is already among the objects that wait for it. */
function check(context: ObjectContext): Finding[] {
  const { waiting, ref } = context;
  const start = waiting.findIndex(({ metadata }) => metadata.uid === ref.uid);
  if (start < 0) return [];
  const members = waiting.slice(start).map(refOf);
  const labels = members.map(labelOf).sort();
  const foreground = waiting
    .slice(start)
    .filter(({ metadata }) => metadata.finalizers?.includes('foregroundDeletion'));
  const [breakAt] = foreground.map(refOf);
  // Each member waits for the next one, so in a cycle of owners the next one is its dependent.
  const dependent = [...waiting.slice(start + 1), context.object].find(({ metadata }, index) =>
    metadata.ownerReferences?.some(({ uid }) => uid === members[index]?.uid),
  );
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'waiting in a cycle', subject: listNames(members.map(({ name }) => name).sort()) },
      message:
        labels.length === 1 ? `${listNames(labels)} owns itself` : `${listNames(labels)} wait for each other`,
      confidence: foreground.length === members.length ? 'confirmed' : 'likely',
      evidence: [
        ...members.slice(0, MAX_SHOWN).map((member, index) => ({
          text: `${labelOf(member)} waits for ${labelOf(members[index + 1] ?? ref)}`,
          object: member,
        })),
        ...(members.length > MAX_SHOWN ? [{ text: leftOutText(members.length - MAX_SHOWN) }] : []),
      ],
      fixes: [
        dependent
          ? {
              text: 'Remove one ownerReference of the cycle, or its blockOwnerDeletion',
              command: kubectl('edit', refOf(dependent)),
            }
          : { text: 'Do the cleanup of one of these objects by hand, and then remove its finalizer' },
        ...(breakAt
          ? [
              {
                text: `Remove foregroundDeletion from ${labelOf(breakAt)}. That changes only the order of deletion: the other finalizers still run`,
                write: {
                  action: 'remove-finalizer' as const,
                  object: breakAt,
                  finalizer: 'foregroundDeletion',
                },
              },
            ]
          : []),
      ],
    }),
  ];
}
