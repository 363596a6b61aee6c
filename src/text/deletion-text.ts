// How every front end says how long a deletion has taken.
import { isStuck, type Deletion } from '../model/objects.ts';
import { count, duration } from './format.ts';

/** Words the time between a moment and now. The tree has its own, which notes when the words change. */
export interface Durations {
  since(time: number): string;
  until(time: number): string;
}

function durationsAt(now: number): Durations {
  return { since: (time) => duration(now - time), until: (time) => duration(time - now) };
}

/** `grace period ends in 20 s`, or undefined when no grace period is running. */
export function gracePeriodText(
  { requested, deadline }: Deletion,
  now: number,
  durations = durationsAt(now),
): string | undefined {
  return deadline > requested && deadline > now
    ? `grace period ends in ${durations.until(deadline)}`
    : undefined;
}

/** `stuck for 2 h`, `terminating for 5 s`, or `terminating for 10 s, grace period ends in 20 s` */
export function deletionText(
  deletion: Deletion,
  now: number,
  stuckAfterSeconds: number,
  durations = durationsAt(now),
): string {
  const state = isStuck(deletion, now, stuckAfterSeconds) ? 'stuck' : 'terminating';
  const grace = gracePeriodText(deletion, now, durations);
  return `${state} for ${durations.since(deletion.requested)}${grace ? `, ${grace}` : ''}`;
}

/** Stands for the middle of a long chain of deletions that wait for each other. */
export function leftOutText(objects: number): string {
  return `${count(objects, 'more object')} in the chain, left out`;
}
