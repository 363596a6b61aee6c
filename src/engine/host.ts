import type { Emit } from './api.ts';
import type { Source } from './sources/source.ts';

/** What each part of the engine's interface is built on. */
export interface Host {
  /** Throws when no such source is open. */
  source(id: string): Source;
  emit: Emit;
}
