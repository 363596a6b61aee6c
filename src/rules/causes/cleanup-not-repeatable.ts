import type { Evidence, Finding } from '../../model/findings.ts';
import { INJECTED } from '../../model/run.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { lastWriteToObject } from '../controller/activity.ts';
import { ongoingSignals, recentStep } from '../controller/progress.ts';
import { isOwn, type Signal } from '../controller/signals.ts';
import type { Rule } from '../rule.ts';
import { hasWaited } from '../shared/deadlines.ts';
import { cause, timestamp } from '../shared/finding-parts.ts';
import { failuresOf } from './cleanup-failing.ts';

const ID = 'cleanup-not-repeatable';
/** Operator frameworks retry a conflict well within this time. */
const RETRY_MS = 10_000;
const REPEAT_FIX = 'Make the cleanup safe to run twice: treat what is already gone as done';

export const cleanupNotRepeatable: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The cleanup had finished, and does not survive a failed removal of the finalizer.',
  explanation: [
    'Only under `linger run --fault conflict`. The operator tried to remove the finalizer, so its cleanup had finished. Linger made that write fail, as a conflict can in any cluster, and the finalizer is still there.',
    `The finding is \`likely\` if the operator has reported another error since, in its output, an Event or the status. It is \`possible\` if the operator has been waiting again for longer than \`--stuck-after\`, or has done nothing for ${RETRY_MS / 1000} s, in which case it may not retry at all. An error that only reports the injected fault never counts.`,
  ],
  fix: `${REPEAT_FIX}. Return the error of the write that removes the finalizer, so that it is retried.`,
  causes: { finalizerBlocker: check },
};

/** Such a deletion counts as stuck before it is overdue, since a run seldom lasts that long. */
export function neverEnds({ rule, confidence }: Finding): boolean {
  return rule === ID && confidence !== 'possible';
}

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, finalizer, deletion } = context;
  const run = await facts.run(ref);
  // With a lost reply, the removal is stored.
  const fault = run?.faults.findLast(
    ({ fault, change, finalizers, time }) =>
      fault === 'conflict' &&
      change === 'finalizer-removed' &&
      finalizers.includes(finalizer) &&
      time >= deletion.requested,
  );
  // If the API server has refused a write since, the cleanup may have run again.
  if (!fault || (run?.refusedAt ?? 0) > fault.time) return [];

  // A fault is noted after its answer was sent, so a fast operator may log it first.
  const logged = run?.lines.findLast(
    ({ text, time }) => text.includes(INJECTED) && Math.abs(time - fault.time) < 1000,
  );
  const failedAt = Math.min(fault.time, logged?.time ?? Infinity);
  // Only a log has times that are finer than a second.
  const second = Math.floor(fault.time / 1000) * 1000;
  const statusWrittenAt = lastWriteToObject(context, 'status')?.time ?? 0;
  const isLater = ({ source, time = 0 }: Signal): boolean =>
    source === 'log' ? time >= failedAt : (source === 'event' ? time : statusWrittenAt) > second;
  const finding = (
    words: string,
    message: string,
    isSure: boolean,
    after: Evidence,
    fix = REPEAT_FIX,
  ): Finding[] => [
    cause(context, {
      rule: ID,
      verdict: { words },
      message,
      confidence: isSure ? 'likely' : 'possible',
      evidence: [
        {
          text: `The operator tried to remove the finalizer at ${timestamp(fault.time)}, so its cleanup had finished. Linger made that write fail (--fault conflict)`,
        },
        after,
      ],
      fixes: [{ text: fix }],
    }),
  ];

  const failure = (await failuresOf(context)).find((each) => isOwn(each) && isLater(each));
  if (failure) {
    // Such an error would have stopped the first cleanup too, so it has a cause of its own.
    const hasOwnCause =
      failure.meaning === 'conflict' || (await context.explainError(failure.message)).length > 0;
    const isSure = failure.confidence !== 'possible';
    const message = `Cleanup for ${finalizer} ${isSure ? 'cannot' : 'may not be able to'} run a second time`;
    return hasOwnCause ? [] : finding('second cleanup fails', message, isSure, failure.evidence);
  }

  const wait = (await ongoingSignals(context)).find(isLater);
  if (wait)
    return hasWaited(facts, fault.time) && !(await recentStep(context))
      ? finding(
          'cleanup waits again',
          `Cleanup for ${finalizer} had finished, and now waits again`,
          false,
          wait.evidence,
        )
      : [];
  if (!hasWaited(facts, fault.time, Math.min(RETRY_MS, facts.settings.stuckAfterSeconds * 1000))) return [];
  return finding(
    'removal not retried',
    `The operator did not try again to remove ${finalizer}`,
    false,
    { text: 'Linger saw no second attempt, and no other error about the object' },
    'Return the error of the write that removes the finalizer, or requeue. If the operator does retry, find where its second cleanup stops',
  );
}
