import type { Finding } from '../../model/findings.ts';
import { labelOf, toRef } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { cause, kubectl, when } from '../shared/finding-parts.ts';
import { blocks, isRecreated } from './blocking-dependent.ts';

/** A controller whose cache is behind may make one last dependent just after the deletion. */
const LAG_MS = 5000;

export async function dependentsRecreated(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, finalizer, deletion } = hold;
  if (finalizer !== 'foregroundDeletion') return [];
  const { items } = await facts.dependents(ref);
  const fresh = items.filter((dependent) => blocks(dependent, hold) && isRecreated(dependent, hold));
  if (fresh.length === 0) return [];
  return [
    cause(hold, {
      rule: 'dependents-recreated',
      message: `A controller recreates the dependents of a deleted ${ref.kind}`,
      confidence: fresh.some(({ created = 0 }) => created > deletion.requested + LAG_MS)
        ? 'confirmed'
        : 'likely',
      evidence: fresh.slice(0, 5).map((dependent) => ({
        text: `${labelOf(dependent)} was created at ${when(dependent.created ?? 0)}, after the deletion at ${when(deletion.requested)}`,
        object: toRef(dependent),
      })),
      fixes: [
        {
          text: 'Delete it again in the background; its dependents are collected afterwards',
          command: kubectl('delete', ref, '--cascade=background', '--wait=false'),
        },
        { text: 'Make the controller stop creating objects once deletionTimestamp is set' },
      ],
    }),
  ];
}
