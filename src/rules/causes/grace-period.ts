import type { Evidence, Finding } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import { isStuck } from '../../model/objects.ts';
import { awaitsKubelet } from '../../model/pods.ts';
import { listNames } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { eventsOf } from '../shared/events.ts';
import { cause, kubectl, timestamp } from '../shared/finding-parts.ts';
import { forceDeletePodFix } from '../shared/forcing-fixes.ts';
import { isInGracePeriod } from '../shared/grace.ts';

const ID = 'grace-period';

export const gracePeriod: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A Pod has not stopped yet.',
  explanation: [
    'A deleted Pod has time to stop until its `deletionTimestamp`. That time includes its preStop hooks. The Pod stays, even with no finalizer, until its kubelet confirms that the containers have stopped.',
  ],
  fix: 'Before the `deletionTimestamp`, wait. After it, check the kubelet and the container runtime on the Node.',
  causes: { objectDelay: check },
};

async function check(context: ObjectContext): Promise<Finding[]> {
  const { object, deletion, facts, ref } = context;
  if (!awaitsKubelet(object)) return [];
  const waiting = isInGracePeriod(context);
  const overdue = isStuck(deletion, facts.now, facts.settings);
  const hooked = listAt(object, 'spec', 'containers')
    .filter((container) => at(container, 'lifecycle', 'preStop'))
    .map((container) => textAt(container, 'name') ?? '');
  const evidence: Evidence[] = [
    {
      text: `It was given ${object.metadata.deletionGracePeriodSeconds ?? 0} s to stop, until ${timestamp(deletion.deadline)}`,
    },
    ...(hooked.length > 0 ? [{ text: `A preStop hook runs first in ${listNames(hooked)}` }] : []),
    ...(overdue ? await eventsOf(context) : [])
      .filter(({ warning }) => warning)
      .slice(0, 2)
      .map(({ text }) => ({ text })),
  ];
  const node = textAt(object, 'spec', 'nodeName') ?? '';
  return [
    cause(context, {
      rule: ID,
      verdict: { words: waiting ? 'in its grace period' : 'waiting on kubelet', subject: node },
      message: waiting
        ? 'Its grace period has not ended'
        : `Its grace period is over, and the kubelet on ${node} has not confirmed that it stopped`,
      confidence: waiting ? 'confirmed' : 'likely',
      evidence,
      fixes: overdue
        ? [
            {
              text: `Check the kubelet and the container runtime on ${node}`,
              command: kubectl('describe', ref),
              logs: ref,
            },
            forceDeletePodFix(
              context,
              'Its containers may keep running at the same time as a replacement Pod',
            ),
          ]
        : [
            {
              text: 'Wait. If it always takes this long, make the process stop on SIGTERM, or shorten its preStop hook',
            },
          ],
    }),
  ];
}
