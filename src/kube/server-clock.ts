import { systemClock, type Clock } from '../async/clock.ts';

const MAX_WAIT_MS = 2000;

/** The API server's time, from the `Date` header of its answers. Timestamps in objects are on that clock, and a laptop's may be minutes off. */
export class ServerClock {
  #aheadMs = 0;
  #latest = -Infinity;

  /** It waits out a small correction instead of going back, so that what is seen later never gets an earlier time. */
  now(): number {
    const estimate = Date.now() + this.#aheadMs;
    if (estimate > this.#latest || estimate < this.#latest - MAX_WAIT_MS) this.#latest = estimate;
    return this.#latest;
  }

  /**
   * The header was written between `sentAt` and `receivedAt`, and is cut to whole seconds. The estimate moves only
   * as far as it must to agree with that, so it stays still when the two clocks are in step.
   */
  observe(header: string | undefined, sentAt: number, receivedAt: number): void {
    const date = Date.parse(header ?? '');
    if (Number.isNaN(date)) return;
    this.#aheadMs = Math.min(Math.max(this.#aheadMs, date - receivedAt), date + 1000 - sentAt);
  }
}

/** `clock`, set to a server's time. A test's clock stays as far from that as it is from this machine's. */
export function onServerTime(clock: Clock, server: Pick<Clock, 'now'>): Clock {
  const shift = (): number => (clock === systemClock ? 0 : clock.now() - Date.now());
  return { ...clock, now: () => server.now() + shift() };
}
