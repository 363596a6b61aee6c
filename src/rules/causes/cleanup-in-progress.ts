import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { timeOf } from '../../model/objects.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isRecent, lastWriteToObject } from '../controller/activity.ts';
import { controllerOf, isBuiltInFinalizer } from '../controller/identify.ts';
import type { Rule } from '../rule.ts';
import { eventsOf } from '../shared/events.ts';
import { cause, quoteCondition, timestamp } from '../shared/finding-parts.ts';

const ID = 'cleanup-in-progress';

export const cleanupInProgress: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller is still working on its cleanup.',
  explanation: [
    'In the last 5 minutes, the controller wrote to the object or sent an Event about it, and it reports no failure. The deletion is slow, but it continues, so Linger does not offer to remove the finalizer.',
  ],
  fix: 'Wait.',
  causes: { progress: check, isGuess: () => true, keepsFinalizer: true },
};

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, object, deletion, finalizer } = context;
  if (isBuiltInFinalizer(context)) return [];
  const write = lastWriteToObject(context);
  const event = (await eventsOf(context)).find(({ warning, time }) => !warning && time > deletion.requested);
  const conditions = conditionsOf(object).filter(
    ({ type, reason = '', lastTransitionTime }) =>
      /delet|terminat|finaliz|clean/i.test(type + reason) &&
      (timeOf(lastTransitionTime) ?? 0) >= deletion.requested,
  );
  const times = [write?.time, event?.time, ...conditions.map((each) => timeOf(each.lastTransitionTime))];
  if (!isRecent(facts, Math.max(...times.map((time) => time ?? 0)))) return [];
  return [
    cause(context, {
      rule: ID,
      message: `Cleanup for ${finalizer} is making progress`,
      confidence: 'likely',
      evidence: [
        ...(write
          ? [
              {
                text: `Field manager "${write.manager}" wrote to it at ${timestamp(write.time)}, after the deletion`,
              },
            ]
          : []),
        ...conditions.slice(0, 2).map((condition) => quoteCondition(condition)),
        ...(event ? [{ text: event.text }] : []),
        ...(await controllerOf(context)).evidence.filter((each) => each.object),
      ],
      fixes: [{ text: 'Wait. If you remove the finalizer now, the cleanup stays unfinished' }],
    }),
  ];
}
