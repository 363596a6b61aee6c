import type { Finding } from '../../model/findings.ts';
import { groupOf, isCustomGroup, labelOf } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import type { FinalizerContext, ObjectSummary } from '../cause-context.ts';
import { controlPlane } from '../controller/identify.ts';
import { cause, kubectl } from '../shared/finding-parts.ts';
import { downFindings } from './controller-down.ts';
import { unconvertible } from './conversion-webhook-down.ts';

export function blocks(dependent: ObjectSummary, { ref }: FinalizerContext): boolean {
  return dependent.owners.some(({ uid, blockOwnerDeletion }) => uid === ref.uid && blockOwnerDeletion);
}

export function isRecreated({ created = 0 }: ObjectSummary, { deletion }: FinalizerContext): boolean {
  return created > deletion.requested;
}

function waitingOn(members: ObjectSummary[]): string {
  const [only] = members;
  return `Waiting on ${only && members.length === 1 ? `its dependent ${labelOf(only)}` : count(members.length, 'dependent')}`;
}

/** The garbage collector's two finalizers. */
export async function blockingDependent(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, finalizer } = hold;
  const orphaning = finalizer === 'orphan';
  if (!orphaning && finalizer !== 'foregroundDeletion') return [];
  const { items, failed } = await facts.dependents(ref);
  const blockers = orphaning ? items : items.filter((dependent) => blocks(dependent, hold));
  // On older clusters, one kind that cannot be listed stops the collector for all kinds.
  const stalled = (): Promise<Finding[]> => unconvertible(hold, failed, 'likely');
  if (blockers.length === 0) return stalled();
  if (!orphaning && blockers.every((each) => !each.deletion && isRecreated(each, hold))) return [];

  const { evidence, causes } = await hold.explainBlockers(blockers);
  if (orphaning || blockers.some((each) => !each.deletion && !isRecreated(each, hold))) {
    const task = orphaning ? 'taken this owner out of their ownerReferences' : 'deleted all of them';
    evidence.push({
      text: `The garbage collector has not ${task}: it is behind, stalled, or refused by admission`,
    });
    causes.push(...(await stalled()), ...downFindings(hold, await controlPlane(facts)));
  }
  return [
    cause(hold, {
      rule: 'blocking-dependent',
      message: waitingOn(blockers),
      confidence: 'confirmed',
      evidence,
      fixes: orphaning
        ? [
            {
              text: 'Take this owner out of each dependent’s ownerReferences; an error there shows what stops the collector',
            },
          ]
        : [
            { text: 'Resolve the deepest dependent first' },
            {
              text: 'Delete it again in the background: it goes at once, and its dependents afterwards',
              command: kubectl('delete', ref, '--cascade=background', '--wait=false'),
            },
          ],
      causes,
    }),
  ];
}

/** An operator often keeps its own finalizer until what it made is gone. */
export async function awaitedDependents(hold: FinalizerContext): Promise<Finding[]> {
  if (!isCustomGroup(groupOf(hold.ref.apiVersion)) || /^(orphan|foregroundDeletion)$/.test(hold.finalizer))
    return [];
  const leaving = (await hold.facts.dependents(hold.ref)).items.filter((dependent) => dependent.deletion);
  if (leaving.length === 0) return [];
  const { evidence, causes } = await hold.explainBlockers(leaving);
  return [
    cause(hold, {
      rule: 'blocking-dependent',
      message: waitingOn(leaving),
      confidence: 'likely',
      evidence: [...evidence, { text: 'Controllers commonly wait for the objects that they own to go' }],
      fixes: [{ text: 'Resolve the deepest dependent first' }],
      causes,
    }),
  ];
}
