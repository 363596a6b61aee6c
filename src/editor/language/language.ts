import { createRequire } from 'node:module';
import * as vscode from 'vscode';
import type { Context } from '../context.ts';
import { showFailure } from '../messages.ts';
import type { LanguageServer, startLanguageServer } from './client.ts';
import { SELECTOR } from './editor-state.ts';
import { registerGoToSource } from './go-to-source.ts';
import { registerLenses } from './lenses.ts';
import { registerPreviewApply } from './preview-apply.ts';

/** Hints in YAML and Go. Nothing is loaded or started until such a file is open, or a command needs it. */
export function registerLanguage(context: Context): void {
  let starting: Promise<LanguageServer> | undefined;
  const server = (): Promise<LanguageServer> =>
    (starting ??= start(context).catch((error: unknown) => {
      starting = undefined;
      throw error;
    }));
  const startFor = (documents: readonly vscode.TextDocument[]): void => {
    if (!starting && documents.some((document) => vscode.languages.match(SELECTOR, document) > 0))
      server().catch((error: unknown) => showFailure(context.log, error));
  };
  // The timer keeps this out of the extension's activation time.
  const soon = setTimeout(() => startFor(vscode.workspace.textDocuments));
  context.extension.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument((document) => startFor([document])),
    { dispose: () => clearTimeout(soon) },
  );
  registerLenses(context, server);
  registerPreviewApply(context, server);
  registerGoToSource(context, server);
}

async function start(context: Context): Promise<LanguageServer> {
  const bundle = context.extension.asAbsolutePath('dist/language-client.cjs');
  const client = createRequire(bundle)(bundle) as { startLanguageServer: typeof startLanguageServer };
  return client.startLanguageServer(context);
}
