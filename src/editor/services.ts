import type * as vscode from 'vscode';
import type { Context } from './context.ts';
import type { SourcePool } from './source-pool.ts';
import type { ViewSelection } from './view-selection.ts';

/** The context, and what only the view and the commands that control it may use. */
export interface Services extends Context {
  readonly pool: SourcePool;
  readonly selection: ViewSelection;
  /** Fires when the engine has died, and all runs with it. */
  readonly onDidDie: vscode.Event<void>;
  /** Resolves once the engine has saved what was pending. */
  stop(): Promise<void>;
}
