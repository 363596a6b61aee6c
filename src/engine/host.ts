import type { Emit } from '../protocol/engine.ts';
import type { Source } from '../watch/source.ts';

/** What each part of the engine's interface is built on. */
export interface Host {
  /** Throws when no such source is open. */
  source(id: string): Source;
  emit: Emit;
}
