import { setTimeout as sleep } from 'node:timers/promises';

/** Time and random numbers. They are passed in, so that tests do not have to wait. */
export interface Clock {
  now(): number;
  /** Rejects when the signal aborts. */
  sleep(milliseconds: number, signal: AbortSignal): Promise<void>;
  /** Calls `job` once, later. Returns a function that cancels the call. */
  after(milliseconds: number, job: () => void): () => void;
  random(): number;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }),
  after(milliseconds, job) {
    const timer = setTimeout(job, milliseconds);
    return () => clearTimeout(timer);
  },
  random: () => Math.random(),
};

/** A job with at most one pending run. */
export class Timer {
  private readonly clock: Clock;
  private readonly job: () => void;
  private cancelRun: (() => void) | undefined;

  constructor(clock: Clock, job: () => void) {
    this.clock = clock;
    this.job = job;
  }

  /** Does nothing if a run is already pending. */
  start(milliseconds: number): void {
    this.cancelRun ??= this.clock.after(milliseconds, () => {
      this.cancelRun = undefined;
      this.job();
    });
  }

  restart(milliseconds: number): void {
    this.cancel();
    this.start(milliseconds);
  }

  cancel(): void {
    this.cancelRun?.();
    this.cancelRun = undefined;
  }
}

/** Stops waiting for shared work when the signal aborts. The work continues for its other callers. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
