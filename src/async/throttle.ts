/** A longer delay overflows `setTimeout`, which then fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs a job on request, never twice at once, with a pause between runs. Requests that pile up make one more run. */
export class Throttle {
  private readonly job: () => Promise<void> | void;
  private readonly pauseAfter: (elapsedMs: number) => number;
  private state: 'idle' | 'running' | 'disposed' = 'idle';
  private timer: NodeJS.Timeout | undefined;
  /** When the next run is wanted. */
  private dueAt = Infinity;
  private skipPause = false;
  private pausedUntil = 0;

  /** `job` must not fail. `pauseAfter` gives the pause in milliseconds, from how long the job took. */
  constructor(job: () => Promise<void> | void, pauseAfter: (elapsedMs: number) => number) {
    this.job = job;
    this.pauseAfter = pauseAfter;
  }

  /** The earliest request wins, and the run that it starts answers the later ones too. */
  request(delayMs = 0): void {
    const dueAt = performance.now() + delayMs;
    if (dueAt >= this.dueAt) return;
    this.dueAt = dueAt;
    this.schedule();
  }

  /** For what the user just did, which does not wait for the pause to end. */
  requestNow(): void {
    this.skipPause = true;
    this.dueAt = performance.now();
    this.schedule();
  }

  dispose(): void {
    this.state = 'disposed';
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (this.state !== 'idle' || this.dueAt === Infinity) return;
    clearTimeout(this.timer);
    const delay = Math.max(this.dueAt, this.skipPause ? 0 : this.pausedUntil) - performance.now();
    this.timer = setTimeout(() => void this.run(), Math.min(Math.max(0, delay), MAX_TIMER_MS)).unref();
  }

  private async run(): Promise<void> {
    this.state = 'running';
    this.dueAt = Infinity;
    this.skipPause = false;
    const started = performance.now();
    try {
      await this.job();
    } finally {
      this.finish(performance.now() - started);
    }
  }

  private finish(elapsedMs: number): void {
    if (this.state === 'disposed') return;
    this.state = 'idle';
    this.pausedUntil = performance.now() + this.pauseAfter(elapsedMs);
    this.schedule();
  }
}
