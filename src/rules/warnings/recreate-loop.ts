import type { Finding } from '../../model/findings.ts';
import { mayBeController } from '../../model/ownership.ts';
import type { Rule } from '../rule.ts';
import { byManager, isControlPlane, repeatFinding, timesIn } from '../shared/repeated-writes.ts';
import type { RecreationsInput } from '../warning-inputs.ts';

const ID = 'recreate-loop';
const MIN_RECREATIONS = 5;
/** Nothing shows why an object with no owner is created again, and a Pod or a Job may be meant to run often. */
const MIN_UNEXPLAINED = 20;
/** At the pace of a `RequeueAfter`: this many in as many minutes. */
const MIN_PACED = 10;

export const recreateLoop: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-repeating',
  summary: 'An object is deleted and created again and again.',
  explanation: [
    `Within a minute, a controller created an object with the same name again ${MIN_RECREATIONS} times, while the spec of its owner did not change. ${MIN_PACED} times in ${MIN_PACED} minutes count too. With pauses of up to 30 minutes, it is a hint. A Pod or a Job needs ${MIN_UNEXPLAINED} times in a minute. The finding is on the newest object with the name.`,
    `An object with no owner gets a hint after ${MIN_UNEXPLAINED} times, because a test suite that reuses a name looks the same. Linger does not report a Lease, or what Kubernetes itself creates, such as the Pods of a StatefulSet.`,
  ],
  fix: 'Update the object in place. If the controller does not delete it, find out who does: an audit log names the client.',
  warnings: { recreations: check },
};

function check({ change: { object, writer, time }, recreations }: RecreationsInput): Finding[] {
  const { manager } = writer;
  if (manager === undefined || isControlPlane(manager) || !mayBeController(manager)) return [];
  // A Lease may be a lock, which is taken by creating it.
  if (object.kind === 'Lease') return [];
  const owner = recreations.at(-1)?.owner;
  const run = recreations.slice(recreations.findLastIndex((each) => each.owner !== owner) + 1);
  const isOwned = owner !== undefined;
  if (!isOwned && manager.endsWith('.test')) return [];
  const within = (minutes: number): number =>
    run.filter((each) => time - each.time <= minutes * 60_000).length;
  const isMeantToStay = isOwned && !/^(Pod|Job)$/.test(object.kind);
  if (isMeantToStay ? run.length < MIN_RECREATIONS : within(1) < MIN_UNEXPLAINED) return [];
  // A slower pace may be on purpose, as for a Secret that is rotated.
  const isSure = isOwned && (within(1) >= MIN_RECREATIONS || within(MIN_PACED) >= MIN_PACED);
  return [
    repeatFinding(object, {
      rule: ID,
      severity: isSure ? 'warning' : 'hint',
      confidence: isSure ? 'likely' : 'possible',
      message: `it keeps being deleted, and created again${byManager(manager)}`,
      evidence: [
        { text: `It was created again ${timesIn(run.length, run)}, each time with a new UID.` },
        {
          text: isOwned
            ? 'It had the same owner each time, and Linger saw no change to the spec of that owner.'
            : 'It has no owner, so a test that reuses the name would look the same.',
        },
      ],
      manager,
      fixes: [
        { text: 'Update the object in place, for example with CreateOrUpdate or server-side apply.' },
        {
          text: 'If the controller does not delete it, check its ownerReferences: the garbage collector deletes an object whose owner is in another namespace.',
        },
      ],
    }),
  ];
}
