import type { ClusterFacts } from '../cause-context.ts';

/** If the time is still to come, the answer is worked out again then. */
export function hasPassed(facts: ClusterFacts, time: number): boolean {
  if (facts.now < time) facts.recheckAt(time);
  return facts.now >= time;
}
