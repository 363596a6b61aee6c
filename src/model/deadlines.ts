// When a wait is overdue. The time in which a debugger holds the program does not count.

/** A time in which the program of a run was stopped by its debugger. It has no `to` while that lasts. */
export interface Pause {
  from: number;
  to?: number;
}

export interface WaitLimit {
  /** How long past its deadline a deletion must be to count as stuck. */
  stuckAfterSeconds: number;
  /** Oldest first. The user does not set these: a source adds those of its run. */
  pauses?: readonly Pause[];
}

/** A step in the debugger lets the program run for a moment, which does not end the pause. */
const STEP_MS = 1000;
export const MAX_PAUSES = 1000;

/** When the program will have run for `waitMs` since `since`. Infinity while a pause holds that up. */
export function endOfWait(since: number, waitMs: number, pauses: readonly Pause[] = []): number {
  let end = since + waitMs;
  for (const { from, to = Infinity } of pauses)
    if (from < end && to > since) end += to - Math.max(from, since);
  return end;
}

export function overdueAt(since: number, { stuckAfterSeconds, pauses }: WaitLimit): number {
  return endOfWait(since, stuckAfterSeconds * 1000, pauses);
}

export function isPaused(pauses: readonly Pause[] = []): boolean {
  return pauses.length > 0 && pauses.at(-1)?.to === undefined;
}

export function pausedMs(since: number, now: number, pauses: readonly Pause[] = []): number {
  return pauses.reduce(
    (sum, { from, to = now }) => sum + Math.max(0, Math.min(to, now) - Math.max(from, since)),
    0,
  );
}

/** The pauses once the program has stopped, or has continued, at `now`. */
export function withPaused(pauses: readonly Pause[], paused: boolean, now: number): readonly Pause[] {
  const last = pauses.at(-1);
  if (paused === isPaused(pauses)) return pauses;
  if (!last || now - (last.to ?? now) >= STEP_MS) return [...pauses, { from: now }].slice(-MAX_PAUSES);
  return pauses.with(-1, paused ? { from: last.from } : { from: last.from, to: now });
}
