import { randomUUID } from 'node:crypto';
import { errorOf } from './kind-state.ts';
import type { KindWatch } from './kind-watch.ts';
import type { Source } from './source.ts';

const REPORT_EVERY_MS = 10_000;
/** An open watch with no events has missed nothing, except for writes that are this recent. */
const DELIVERY_MS = 1000;

/** Stores in the history how far each watch has got, so that the next window to watch a kind knows its gap. */
export class CoverageReporter {
  private readonly id = randomUUID();
  private readonly source: Source;
  private readonly watches: ReadonlyMap<string, KindWatch>;
  private reportedAt = 0;

  constructor(source: Source, watches: ReadonlyMap<string, KindWatch>) {
    this.source = source;
    this.watches = watches;
  }

  /** A watch that is missing writes counts as ended, so that no other window relies on it. */
  report(watch: KindWatch): void {
    const { state } = watch;
    const missesWrites = state.gap || state.name === 'stopped' || errorOf(state)?.problem === 'forbidden';
    this.store(watch, !missesWrites, watch.completeUntil);
  }

  reportAllIfDue(now: number): void {
    if (now - this.reportedAt <= REPORT_EVERY_MS) return;
    this.reportedAt = now;
    for (const watch of this.watches.values()) this.report(watch);
  }

  /** With `distrust`, an open watch counts only up to its last event. */
  reportEnd(watch: KindWatch, distrust: boolean): void {
    const isOpen = watch.state.name === 'watching' && !distrust;
    this.store(watch, false, isOpen ? this.source.now() - DELIVERY_MS : watch.completeUntil);
  }

  private store({ kind, state, onlyName }: KindWatch, running: boolean, until: number | undefined): void {
    if (until !== undefined && onlyName === undefined)
      this.source.history.coverage.report(kind, state.namespace, this.id, until, running);
  }
}
