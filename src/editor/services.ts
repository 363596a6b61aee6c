import type { Context } from './context.ts';
import type { SourcePool } from './source-pool.ts';
import type { Viewing } from './viewing.ts';

/** The context, and what only the view and the commands that control it may use. */
export interface Shell extends Context {
  readonly pool: SourcePool;
  readonly viewing: Viewing;
  /** Resolves once the engine has saved what was pending. */
  stop(): Promise<void>;
}
