import type { Evidence, Finding, Fix } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import { isStuck, type KubeObject } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import { eventsOf } from '../shared/events.ts';
import { cause, kubectl, when } from '../shared/finding-parts.ts';

/** The kubelet confirms that a Pod has stopped by deleting it again with no grace period. */
export function awaitsKubelet({ kind, apiVersion, metadata }: KubeObject): boolean {
  return kind === 'Pod' && apiVersion === 'v1' && (metadata.deletionGracePeriodSeconds ?? 0) > 0;
}

/** Such a Pod is only waiting, and whoever holds a finalizer on it may be waiting too. */
export function isInGrace({ object, deletion, facts }: ObjectContext): boolean {
  if (!awaitsKubelet(object) || facts.now >= deletion.deadline) return false;
  facts.recheckAt(deletion.deadline);
  return true;
}

export function forceDelete({ ref }: ObjectContext, risk: string): Fix {
  return {
    text: `Force-delete the Pod. ${risk}`,
    command: kubectl('delete', ref, '--force', '--grace-period=0'),
    write: { action: 'force-delete-pod', object: ref },
  };
}

export async function gracePeriod(subject: ObjectContext): Promise<Finding[]> {
  const { object, deletion, facts, ref } = subject;
  if (!awaitsKubelet(object)) return [];
  const waiting = isInGrace(subject);
  const overdue = isStuck(deletion, facts.now, facts.settings.stuckAfterSeconds);
  const hooked = listAt(object, 'spec', 'containers')
    .filter((container) => at(container, 'lifecycle', 'preStop'))
    .map((container) => textAt(container, 'name') ?? '');
  const evidence: Evidence[] = [
    {
      text: `It was given ${object.metadata.deletionGracePeriodSeconds ?? 0} s to stop, until ${when(deletion.deadline)}`,
    },
    ...(hooked.length > 0 ? [{ text: `A preStop hook runs first in ${listNames(hooked)}` }] : []),
    ...(overdue ? await eventsOf(subject) : [])
      .filter(({ warning }) => warning)
      .slice(0, 2)
      .map(({ text }) => ({ text })),
  ];
  const node = textAt(object, 'spec', 'nodeName') ?? '';
  return [
    cause(subject, {
      rule: 'grace-period',
      message: waiting
        ? 'Its grace period has not ended'
        : `Its grace period is over, and the kubelet on ${node} has not confirmed the stop`,
      confidence: waiting ? 'confirmed' : 'likely',
      evidence,
      fixes: overdue
        ? [
            {
              text: `Check the kubelet and the container runtime on ${node}`,
              command: kubectl('describe', ref),
              logs: ref,
            },
            forceDelete(subject, 'Its containers may go on running beside a replacement'),
          ]
        : [
            {
              text: 'Wait. If it always takes this long, make the process stop on SIGTERM, or shorten its preStop hook',
            },
          ],
    }),
  ];
}
