import { createRequire } from 'node:module';
import * as vscode from 'vscode';
import { LingerError, messageOf } from '../../model/errors.ts';
import { printable } from '../../text/escape.ts';
import type { Context } from '../context.ts';
import { notify } from '../messages.ts';
import { requireNode } from '../require-node.ts';
import type { LanguageServer, startLanguageServer } from './client.ts';
import { SELECTOR } from './editor-state.ts';
import { registerGoToSource } from './go-to-source.ts';
import { registerLenses } from './lenses.ts';
import { registerPreviewApply } from './preview-apply.ts';

/** Hints in YAML and Go. Nothing is loaded or started until such a file is open, or a command needs it. */
export function registerLanguage(context: Context): void {
  let starting: Promise<LanguageServer> | undefined;
  // A start that failed is not repeated, or every file that is opened and every CodeLens would start another process.
  const server = (): Promise<LanguageServer> => (starting ??= start(context));
  const failed = (error: unknown): void => {
    context.log.error(printable(messageOf(error)));
    // As the view reports a failure, so that VS Code shows one notification if both have the same cause.
    notify('warning', messageOf(error), { 'Show Log': ['linger.showLog'] });
  };
  const startFor = (documents: readonly vscode.TextDocument[]): void => {
    if (!starting && documents.some((document) => vscode.languages.match(SELECTOR, document) > 0))
      server().catch(failed);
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
  requireNode();
  const bundle = context.extension.asAbsolutePath('dist/language-client.cjs');
  const client = createRequire(bundle)(bundle) as { startLanguageServer: typeof startLanguageServer };
  return client.startLanguageServer(context).catch((error: unknown) => {
    throw new LingerError(
      'refused',
      `Linger's hints for YAML and Go could not start (${messageOf(error)}). Reload the window to try again.`,
    );
  });
}
