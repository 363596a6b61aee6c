// How every front end says how long a deletion has taken.
import { isPaused, pausedMs, type WaitLimit } from '../model/deadlines.ts';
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
  limit: WaitLimit,
  durations = durationsAt(now),
): string {
  const state = isStuck(deletion, now, limit) ? 'stuck' : 'terminating';
  const grace = gracePeriodText(deletion, now, durations);
  return `${state} for ${durations.since(deletion.requested)}${grace ? `, ${grace}` : ''}${breakpointText(deletion.requested, now, limit)}`;
}

/** Why a deletion does not count as stuck. */
export function notStuckText(deletion: Deletion | undefined): string {
  return deletion?.verdict === 'waits-in-envtest' ? 'may wait for what envtest lacks' : 'not overdue yet';
}

/** Follows the length of a wait: ` (now at a breakpoint)`, ` (4 min of it at a breakpoint)`, or nothing. */
export function breakpointText(since: number, now: number, { pauses }: WaitLimit): string {
  if (isPaused(pauses)) return ' (now at a breakpoint)';
  const paused = pausedMs(since, now, pauses);
  return paused >= 1000 ? ` (${duration(paused)} of it at a breakpoint)` : '';
}

/** Stands for the middle of a long chain of deletions that wait for each other. */
export function leftOutText(objects: number): string {
  return `${count(objects, 'more object')} in the chain, left out`;
}
