import type { ExtensionContext } from 'vscode';
import { registerConnection } from './editor/commands/connection.ts';
import { registerFollowDeletion } from './editor/commands/follow-deletion.ts';
import { registerHistory } from './editor/commands/history.ts';
import { registerManual } from './editor/commands/manual.ts';
import { registerRules } from './editor/commands/rules.ts';
import { registerWhy } from './editor/commands/why.ts';
import { createServices } from './editor/create-services.ts';
import { registerLanguageModelTools } from './editor/language-model-tools.ts';
import { registerLanguage } from './editor/language/language.ts';
import { registerLogin } from './editor/login.ts';
import { registerRecordings } from './editor/recordings/recordings.ts';
import { registerRuns } from './editor/run/register.ts';
import type { Services } from './editor/services.ts';
import { registerTimeline } from './editor/timeline/timeline.ts';
import { registerTree } from './editor/tree/view.ts';
import { registerWrites } from './editor/writes/register.ts';

let services: Services | undefined;

export function activate(extension: ExtensionContext): void {
  const context = (services = createServices(extension));
  registerTree(context);
  registerTimeline(context);
  registerConnection(context);
  registerLogin(context);
  registerWhy(context);
  registerFollowDeletion(context);
  registerRules(context);
  registerManual(context);
  registerHistory(context);
  registerRecordings(context);
  registerRuns(context);
  registerLanguage(context);
  registerLanguageModelTools(context);
  registerWrites(context);
}

export async function deactivate(): Promise<void> {
  await services?.stop();
}
