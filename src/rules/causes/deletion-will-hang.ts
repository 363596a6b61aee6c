import { lessSureOf } from '../../model/confidence.ts';
import type { Finding } from '../../model/findings.ts';
import { isForcing } from '../../model/fixes.ts';
import { textAt } from '../../model/json.ts';
import { isStuck, type ObjectRef } from '../../model/objects.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';
import { isBuiltInFinalizer } from '../controller/identify.ts';
import { conditionDoubt, controllerDoubt, withDoubt } from '../forecast/brief-outages.ts';
import { controllerLoss, specLoss } from '../forecast/controller-needs.ts';
import type { DeletionSet } from '../forecast/deletion-set.ts';
import type { Hazard } from '../forecast/hazard.ts';
import { admissionHazards } from '../forecast/servers.ts';
import type { Rule } from '../rule.ts';
import { target, timestamp } from '../shared/finding-parts.ts';
import { controllerDown } from './controller-down.ts';
import { controllerForbidden } from './controller-forbidden.ts';
import { controllerMissing } from './controller-missing.ts';
import { controllerPaused } from './controller-paused.ts';
import { nodeUnreachable } from './node-unreachable.ts';
import { stillInUse } from './still-in-use.ts';
import { volumeInUse } from './volume-in-use.ts';

export const deletionWillHang: Rule = {
  id: 'deletion-will-hang',
  group: 'forecast',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'If you delete this, an object will stay terminating.',
  explanation: [
    '`why --if-deleted` and "What If I Delete This?" report it for each object that would hang. The usual reason is that the controller of a finalizer is deleted together with its own objects, or loses its ServiceAccount or its last binding. A cleanup that ends before the controller stops gets through, so the finding is never more than `likely`.',
    'Linger also reports a controller that is down, missing, paused or forbidden; a webhook, a conversion webhook or an aggregated API whose server is down or would be deleted; a volume or another protected object that stays in use; a Pod on a Node that is not ready; and an object that is stuck already.',
    'What may end by itself is only `possible`: a controller, a server or a Node that has been not ready for less than 5 minutes, as in a rollout, and a use that is ending, such as by a terminating Pod or a snapshot in progress. A workload that is scaled to 0, crash-loops or cannot pull its image counts at once.',
    'It is a hint when the spec names a Secret or a ServiceAccount that would be deleted too, since the cleanup may not need it, and when the signs of a pause or a missing permission are weak.',
  ],
  fix: 'Follow the order that Linger gives: fix what is broken, delete the objects while their controller still runs, and delete the controller last.',
};

export function findingOf({
  message,
  confidence,
  evidence,
  object,
  finalizer,
  fixes,
  isHint,
}: Hazard): Finding {
  return {
    rule: deletionWillHang.id,
    severity: isHint ? 'hint' : 'warning',
    message,
    confidence: lessSureOf(confidence, 'likely'),
    object,
    ...(finalizer && { finalizer }),
    evidence,
    ...(fixes && { fixes }),
  };
}

/** What would keep one object of the set. `finalizers` has a context for each of its finalizers. */
export async function hazardsOf(
  context: ObjectContext,
  finalizers: FinalizerContext[],
  set: DeletionSet,
): Promise<Hazard[]> {
  const { facts, ref, deletion } = context;
  const found = await Promise.all([
    ...finalizers.map((each) => finalizerHazards(each, set)),
    admissionHazards(context, set),
    nodeHazards(context),
  ]);
  const hazards = found.flat();
  if (hazards.some(({ isHint }) => !isHint) || !isStuck(deletion, facts.now, facts.settings)) return hazards;
  if (context.foreseen) return hazards;
  const stuck: Hazard = {
    object: ref,
    message: 'It is stuck already',
    // A healthy controller with a slow cleanup looks the same.
    confidence: 'possible',
    evidence: [{ text: `It was deleted at ${timestamp(deletion.requested)}` }],
    fixes: [{ text: 'Find out why, and fix that', command: ['linger', 'why', ...target(ref)] }],
  };
  return [stuck, ...hazards];
}

async function finalizerHazards(context: FinalizerContext, set: DeletionSet): Promise<Hazard[]> {
  const doubt = await controllerDoubt(context);
  const run = async (step: 'finalizerBlocker' | 'controllerFault', rule: Rule): Promise<Hazard[]> =>
    ((await rule.causes?.[step]?.(context)) ?? []).map((cause) => ({
      ...withDoubt(
        hazardFrom(cause, context.ref),
        [controllerDown, controllerMissing].includes(rule) ? doubt : undefined,
      ),
      ...(rule !== controllerMissing && rule.causes?.isGuess?.(cause) && { isHint: true }),
    }));
  const found = await Promise.all([
    ...[controllerPaused, controllerDown, controllerForbidden, controllerMissing].map((rule) =>
      run('controllerFault', rule),
    ),
    ...[volumeInUse, stillInUse].map((rule) => run('finalizerBlocker', rule)),
  ]);
  const losses = isBuiltInFinalizer(context)
    ? []
    : [await controllerLoss(context, set), specLoss(context, set)];
  return [...found.flat(), ...losses.flatMap((loss) => loss ?? [])];
}

/** The control plane deletes the Pods of a Node that is gone. */
async function nodeHazards(context: ObjectContext): Promise<Hazard[]> {
  const causes = (await nodeUnreachable.causes?.objectBlocker?.(context)) ?? [];
  const name = textAt(context.object, 'spec', 'nodeName') ?? '';
  const node = causes.length > 0 && (await context.facts.get('Node', '', name));
  if (!node) return [];
  const doubt = conditionDoubt(context.facts, node, 'Ready');
  return causes.map((cause) => withDoubt(hazardFrom(cause, context.ref), doubt));
}

/** Before a deletion, nothing needs to be forced. */
function hazardFrom(
  { message, confidence, evidence, finalizer, fixes = [] }: Finding,
  object: ObjectRef,
): Hazard {
  return { object, message, confidence, evidence, finalizer, fixes: fixes.filter((fix) => !isForcing(fix)) };
}
