import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { timeOf } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isRecent, ownWrite } from '../controller/activity.ts';
import { controllerOf, isControlPlaneHold } from '../controller/identify.ts';
import { eventsOf } from '../shared/events.ts';
import { cause, quoteCondition, when } from '../shared/finding-parts.ts';

/** Slow is not dead: the controller has worked on this object lately, and reports no failure. */
export async function cleanupInProgress(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, object, deletion, finalizer } = hold;
  if (isControlPlaneHold(hold)) return [];
  const write = ownWrite(hold);
  const event = (await eventsOf(hold)).find(({ warning, time }) => !warning && time > deletion.requested);
  const conditions = conditionsOf(object).filter(
    ({ type, reason = '', lastTransitionTime }) =>
      /delet|terminat|finaliz|clean/i.test(type + reason) &&
      (timeOf(lastTransitionTime) ?? 0) >= deletion.requested,
  );
  const times = [write?.time, event?.time, ...conditions.map((each) => timeOf(each.lastTransitionTime))];
  if (!isRecent(facts, Math.max(...times.map((time) => time ?? 0)))) return [];
  return [
    cause(hold, {
      rule: 'cleanup-in-progress',
      message: `Cleanup for ${finalizer} is making progress`,
      confidence: 'likely',
      evidence: [
        ...(write
          ? [{ text: `Field manager "${write.manager}" wrote it at ${when(write.time)}, after the deletion` }]
          : []),
        ...conditions.slice(0, 2).map((condition) => quoteCondition(condition)),
        ...(event ? [{ text: event.text }] : []),
        ...(await controllerOf(hold)).evidence.filter((each) => each.object),
      ],
      fixes: [{ text: 'Wait: removing the finalizer now would cut the cleanup short' }],
    }),
  ];
}
