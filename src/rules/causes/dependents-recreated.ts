import type { Finding } from '../../model/findings.ts';
import { labelOf, toRef } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl, timestamp } from '../shared/finding-parts.ts';
import { blocks, isRecreated } from './blocking-dependent.ts';

const ID = 'dependents-recreated';

export const dependentsRecreated: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A controller keeps creating dependents of a deleted owner.',
  explanation: [
    'The owner is being deleted in the foreground, and it waits for dependents that were created after the deletion began. A controller replaces each dependent that the garbage collector deletes.',
  ],
  fix: 'Delete the owner again with `--cascade=background`. Change the controller so that it creates nothing for an object that has a `deletionTimestamp`.',
  causes: { finalizerBlocker: check },
};

/** A controller whose cache is behind may create one last dependent just after the deletion. */
const LAG_MS = 5000;

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, finalizer, deletion } = context;
  if (finalizer !== 'foregroundDeletion') return [];
  const { items } = await facts.dependents(ref);
  const recreated = items.filter(
    (dependent) => blocks(dependent, context) && isRecreated(dependent, context),
  );
  if (recreated.length === 0) return [];
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'dependents recreated' },
      message: `A controller recreates the dependents of a deleted ${ref.kind}`,
      confidence: recreated.some(({ created = 0 }) => created > deletion.requested + LAG_MS)
        ? 'confirmed'
        : 'likely',
      evidence: recreated.slice(0, 5).map((dependent) => ({
        text: `${labelOf(dependent)} was created at ${timestamp(dependent.created ?? 0)}, after the deletion at ${timestamp(deletion.requested)}`,
        object: toRef(dependent),
      })),
      fixes: [
        {
          text: 'Delete it again in the background. The garbage collector deletes its dependents afterwards',
          command: kubectl('delete', ref, '--cascade=background', '--wait=false'),
        },
        { text: 'Make the controller stop creating objects once deletionTimestamp is set' },
      ],
    }),
  ];
}
