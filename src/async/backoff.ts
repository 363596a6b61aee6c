export interface BackoffLimits {
  firstMs: number;
  maxMs: number;
}

/** Waits that double from the first up to the maximum, or that follow a list and then repeat its last value. */
export class Backoff {
  private readonly schedule: BackoffLimits | number[];
  private readonly random: (() => number) | undefined;
  private count = 0;

  /** With `random`, each wait is cut by up to a half, so that clients do not all retry at the same moment. */
  constructor(schedule: BackoffLimits | number[], random?: () => number) {
    this.schedule = schedule;
    this.random = random;
  }

  /** How many waits have been given since the last reset. */
  get attempts(): number {
    return this.count;
  }

  /** The next wait in milliseconds. */
  next(): number {
    const { schedule } = this;
    const attempt = this.count++;
    const wait = Array.isArray(schedule)
      ? (schedule[Math.min(attempt, schedule.length - 1)] ?? 0)
      : Math.min(schedule.maxMs, schedule.firstMs * 2 ** attempt);
    return this.random ? wait * (0.5 + this.random() / 2) : wait;
  }

  reset(): void {
    this.count = 0;
  }
}
