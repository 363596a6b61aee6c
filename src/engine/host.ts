import type { ExplainedSource } from '../explain/tracker.ts';
import type { Emit } from '../protocol/engine.ts';

/** What each group of the engine's methods is built on. */
export interface Host {
  /** Throws when no such source is open. */
  get(id: string): ExplainedSource;
  emit: Emit;
}
