/** The API server's time, from the `Date` header of its answers. Timestamps in objects are on that clock, and a laptop's may be minutes off. */
export class ServerClock {
  #aheadMs = 0;

  now(): number {
    return Date.now() + this.#aheadMs;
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
