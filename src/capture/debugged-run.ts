import { withPaused, type Pause } from '../model/deadlines.ts';
import type { RunSource } from './run.ts';

/** Keeps what a debugger did with the program, and tells each source of the run, also one that opens later. */
export class DebuggedRun {
  /** By this machine's clock. */
  private pauses: readonly Pause[] = [];
  private inTerminal = false;

  update(paused: boolean, inTerminal: boolean): void {
    this.pauses = withPaused(this.pauses, paused, Date.now());
    this.inTerminal = inTerminal;
  }

  /** Call again when the source's status changes: only once it has connected is the server's clock known. */
  tell(source: RunSource): void {
    const ahead = source.status.serverAheadMs ?? 0;
    const pauses = this.pauses.map(({ from, to }) => ({ from: from + ahead, to: to && to + ahead }));
    source.describeRun({
      pauses: pauses.length > 0 ? pauses : undefined,
      inTerminal: this.inTerminal || undefined,
    });
  }
}
