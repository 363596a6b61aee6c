/**
 * Runs a job whenever asked, but never twice at once, and rests in between: for `rest()` milliseconds, or longer
 * after a slow run. However many requests arrive meanwhile, they make one more run.
 */
export class Pacer {
  private readonly job: () => Promise<void>;
  private readonly rest: () => number;
  private running = false;
  private wanted: 'no' | 'soon' | 'now' = 'no';
  private resting: NodeJS.Timeout | undefined;
  private alarm: NodeJS.Timeout | undefined;

  /** `job` must not reject. */
  constructor(job: () => Promise<void>, rest: () => number) {
    this.job = job;
    this.rest = rest;
  }

  soon(): void {
    if (this.wanted === 'no') this.wanted = 'soon';
    void this.run();
  }

  /** For what the user just did, which does not wait out the rest. */
  now(): void {
    this.wanted = 'now';
    void this.run();
  }

  /** Replaces the last such request. */
  after(milliseconds: number | undefined): void {
    clearTimeout(this.alarm);
    // A longer delay would overflow and fire at once.
    if (milliseconds !== undefined)
      this.alarm = setTimeout(() => this.soon(), Math.min(milliseconds, 2 ** 31 - 1));
  }

  dispose(): void {
    this.wanted = 'no';
    clearTimeout(this.resting);
    clearTimeout(this.alarm);
  }

  private async run(): Promise<void> {
    if (this.running || this.wanted === 'no' || (this.resting && this.wanted !== 'now')) return;
    clearTimeout(this.resting);
    this.wanted = 'no';
    this.running = true;
    const started = Date.now();
    await this.job();
    this.running = false;
    this.resting = setTimeout(
      () => {
        this.resting = undefined;
        void this.run();
      },
      Math.max(this.rest(), Math.min(3 * (Date.now() - started), 2000)),
    );
    await this.run();
  }
}
