import type { Context } from './context.ts';
import type { SourcePool } from './source-pool.ts';
import type { Viewing } from './viewing.ts';

export interface Shell extends Context {
  readonly pool: SourcePool;
  readonly viewing: Viewing;
  /** Resolves once the engine has saved what was pending. */
  stop(): Promise<void>;
}
