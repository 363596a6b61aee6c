import { systemClock, type Clock } from '../../src/async/clock.ts';

/** A clock that runs in real time, and that a test can also move forward. */
export function skippableClock() {
  const pending = new Set<{ dueAt: number; run: () => void }>();
  let skipped = 0;
  const clock: Clock = {
    now: () => Date.now() + skipped,
    random: Math.random,
    after(milliseconds, job) {
      const timer = { dueAt: clock.now() + milliseconds, run: () => (cancel(), job()) };
      const cancelReal = systemClock.after(milliseconds, timer.run);
      const cancel = () => (pending.delete(timer), cancelReal());
      pending.add(timer);
      return cancel;
    },
    sleep: (milliseconds, signal) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const abort = () => (cancel(), reject(signal.reason));
        const cancel = clock.after(
          milliseconds,
          () => (signal.removeEventListener('abort', abort), resolve()),
        );
        signal.addEventListener('abort', abort);
      }),
  };
  return {
    ...clock,
    /** Moves the time forward, and runs the jobs that are due by then. */
    skip(milliseconds: number): void {
      skipped += milliseconds;
      for (const timer of [...pending]) if (timer.dueAt <= clock.now() && pending.has(timer)) timer.run();
    },
  };
}
