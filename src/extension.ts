import type { ExtensionContext } from 'vscode';
import { registerConnection } from './editor/commands/connection.ts';
import { registerHistory } from './editor/commands/history.ts';
import { registerRules } from './editor/commands/rules.ts';
import { registerWhy } from './editor/commands/why.ts';
import { registerLanguageModelTools } from './editor/language-model-tools.ts';
import { registerLanguage } from './editor/language/language.ts';
import { registerRecordings } from './editor/recordings/recordings.ts';
import type { Shell } from './editor/services.ts';
import { createShell } from './editor/shell.ts';
import { registerTimeline } from './editor/timeline/timeline.ts';
import { registerTree } from './editor/tree/view.ts';
import { registerWrites } from './editor/writes/register.ts';

let shell: Shell | undefined;

export function activate(extension: ExtensionContext): void {
  const context = (shell = createShell(extension));
  registerTree(context);
  registerTimeline(context);
  registerConnection(context);
  registerWhy(context);
  registerRules(context);
  registerHistory(context);
  registerRecordings(context);
  registerLanguage(context);
  registerLanguageModelTools(context);
  registerWrites(context);
}

export async function deactivate(): Promise<void> {
  await shell?.stop();
}
