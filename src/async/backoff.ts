export interface BackoffLimits {
  firstMs: number;
  maxMs: number;
}

/** Waits that double, from the first up to the maximum. */
export class Backoff {
  private readonly limits: BackoffLimits;
  private readonly random: (() => number) | undefined;
  private attempts = 0;

  /** With `random`, each wait is cut by up to a half, so that clients do not all retry at the same moment. */
  constructor(limits: BackoffLimits, random?: () => number) {
    this.limits = limits;
    this.random = random;
  }

  /** The next wait in milliseconds. */
  next(): number {
    const wait = Math.min(this.limits.maxMs, this.limits.firstMs * 2 ** this.attempts++);
    return this.random ? wait * (0.5 + this.random() / 2) : wait;
  }

  reset(): void {
    this.attempts = 0;
  }
}
