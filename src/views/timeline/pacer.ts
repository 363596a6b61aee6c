/** A job may take at most a quarter of the engine's time, however often it is asked for. */
const REST_FACTOR = 3;

/** Runs a job at once after a quiet spell, then no more often than its pause and its own cost allow. */
export class Pacer {
  private readonly pause: number;
  private readonly job: () => void;
  private timer: NodeJS.Timeout | undefined;
  private restUntil = 0;

  constructor(pause: number, job: () => void) {
    this.pause = pause;
    this.job = job;
  }

  ask(): void {
    this.timer ??= setTimeout(
      () => {
        const started = performance.now();
        this.timer = undefined;
        this.job();
        const ended = performance.now();
        this.restUntil = ended + Math.max(this.pause, (ended - started) * REST_FACTOR);
      },
      Math.max(0, this.restUntil - performance.now()),
    ).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
