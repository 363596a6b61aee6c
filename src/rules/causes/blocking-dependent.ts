import type { Finding } from '../../model/findings.ts';
import { groupOf, isCustomGroup, labelOf } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import type { FinalizerContext, ObjectSummary } from '../cause-context.ts';
import { controlPlane } from '../controller/identify.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl, waitingOn } from '../shared/finding-parts.ts';
import { isNamespaceTerminating } from '../shared/waits.ts';
import { controllerDownFindings } from './controller-down.ts';
import { conversionFailures } from './conversion-webhook-down.ts';

const ID = 'blocking-dependent';

export const blockingDependent: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'An owner waits for its dependents.',
  explanation: [
    'With the finalizer `foregroundDeletion`, an owner waits until each dependent that sets `blockOwnerDeletion` is gone. With `orphan`, it waits until the garbage collector has removed it from the `ownerReferences` of its dependents.',
    'An operator may also keep its own finalizer while objects that it owns are terminating. That finding is `likely` if they were deleted after their owner and only the operator can have done it, and `possible` otherwise.',
  ],
  fix: 'Fix the last dependent in the chain first. Or, for `foregroundDeletion`, delete the owner again with `--cascade=background`.',
  causes: { finalizerBlocker: checkGarbageCollector, ownedObjects: checkOperator },
};

export function blocks(dependent: ObjectSummary, { ref }: FinalizerContext): boolean {
  return dependent.owners.some(({ uid, blockOwnerDeletion }) => uid === ref.uid && blockOwnerDeletion);
}

export function isRecreated({ created = 0 }: ObjectSummary, { deletion }: FinalizerContext): boolean {
  return created > deletion.requested;
}

function messageFor(dependents: ObjectSummary[]): string {
  const [only] = dependents;
  return `Waiting on ${only && dependents.length === 1 ? `its dependent ${labelOf(only)}` : count(dependents.length, 'dependent')}`;
}

/** For `foregroundDeletion` and `orphan`, the two finalizers of the garbage collector. */
async function checkGarbageCollector(context: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, finalizer } = context;
  const orphaning = finalizer === 'orphan';
  if (!orphaning && finalizer !== 'foregroundDeletion') return [];
  const { items, failed } = await facts.dependents(ref);
  const blockers = orphaning ? items : items.filter((dependent) => blocks(dependent, context));
  // On older clusters, one kind that cannot be listed stops the collector for all kinds.
  const stalled = (): Promise<Finding[]> => conversionFailures(context, failed, 'likely');
  if (blockers.length === 0) return stalled();
  if (!orphaning && blockers.every((each) => !each.deletion && isRecreated(each, context))) return [];

  const { evidence, causes } = await context.explainBlockers(blockers);
  if (orphaning || blockers.some((each) => !each.deletion && !isRecreated(each, context))) {
    const task = orphaning ? 'removed this owner from their ownerReferences' : 'deleted all of them';
    evidence.push({
      text: `The garbage collector has not ${task}. It may be slow, stopped, or blocked by an admission webhook or policy`,
    });
    causes.push(...(await stalled()), ...controllerDownFindings(context, await controlPlane(facts)));
  }
  return [
    cause(context, {
      rule: ID,
      verdict: waitingOn(blockers),
      message: messageFor(blockers),
      confidence: 'confirmed',
      evidence,
      fixes: orphaning
        ? [
            {
              text: 'Remove this owner from each dependent’s ownerReferences. If that fails, the error shows what blocks the garbage collector',
            },
          ]
        : [
            { text: 'Fix the last dependent in the chain first' },
            {
              text: 'Delete it again in the background. It is then deleted at once, and its dependents afterwards',
              command: kubectl('delete', ref, '--cascade=background', '--wait=false'),
            },
          ],
      causes,
    }),
  ];
}

/** An operator often keeps its own finalizer until the objects that it created are gone. */
async function checkOperator(context: FinalizerContext): Promise<Finding[]> {
  if (
    !isCustomGroup(groupOf(context.ref.apiVersion)) ||
    /^(orphan|foregroundDeletion)$/.test(context.finalizer)
  )
    return [];
  const terminating = (await context.facts.dependents(context.ref)).items.filter(
    (dependent) => dependent.deletion,
  );
  if (terminating.length === 0) return [];
  const { evidence, causes } = await context.explainBlockers(terminating);
  const byOperator =
    terminating.some((dependent) => (dependent.deletion?.requested ?? 0) >= context.deletion.requested) &&
    !context.object.metadata.finalizers?.includes('foregroundDeletion') &&
    !(await isNamespaceTerminating(context));
  return [
    cause(context, {
      rule: ID,
      verdict: waitingOn(terminating),
      message: messageFor(terminating),
      confidence: byOperator ? 'likely' : 'possible',
      evidence: [...evidence, { text: 'Many controllers wait until the objects that they own are gone' }],
      fixes: [{ text: 'Fix the last dependent in the chain first' }],
      causes,
    }),
  ];
}
