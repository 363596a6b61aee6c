import { endOfWait } from '../../model/deadlines.ts';
import type { ClusterFacts } from '../cause-context.ts';

/** If the time is still to come, the answer is worked out again then. */
export function hasPassed(facts: ClusterFacts, time: number): boolean {
  if (facts.now < time) facts.recheckAt(time);
  return facts.now >= time;
}

/** Whether `waitMs` have passed since a time. Time at a breakpoint does not count. */
export function hasWaited(
  facts: ClusterFacts,
  since: number,
  waitMs = facts.settings.stuckAfterSeconds * 1000,
): boolean {
  return hasPassed(facts, endOfWait(since, waitMs, facts.settings.pauses));
}
