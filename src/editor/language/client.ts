import * as vscode from 'vscode';
import { LanguageClient, RevealOutputChannelOn, TransportKind } from 'vscode-languageclient/node';
import { messageOf } from '../../model/errors.ts';
import type { EditorState, Folders, LanguageRequests, SchemaRequest } from '../../protocol/language.ts';
import { printable } from '../../text/escape.ts';
import type { Context } from '../context.ts';
import { editorState, readOverwrites, SELECTOR } from './editor-state.ts';

export interface LanguageServer {
  ask<Name extends keyof LanguageRequests>(
    name: Name,
    params: LanguageRequests[Name][0],
  ): Promise<LanguageRequests[Name][1]>;
}

export async function startLanguageServer(context: Context): Promise<LanguageServer> {
  const { extension, log, sources } = context;
  let overwrites: EditorState['overwrites'] = [];
  const watchers = [
    // A folder that is moved or deleted is one event, under its own name.
    vscode.workspace.createFileSystemWatcher('**/*', false, true, false),
    vscode.workspace.createFileSystemWatcher(
      '**/{*.yaml,*.yml,*.json,*.go,Kustomization,.gitignore}',
      true,
      false,
      true,
    ),
  ];
  const client = new LanguageClient(
    'linger.language',
    'Linger hints',
    { module: extension.asAbsolutePath('dist/language.cjs'), transport: TransportKind.ipc },
    {
      documentSelector: SELECTOR,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationOptions: () => editorState(context, overwrites),
      synchronize: { fileEvents: watchers },
      diagnosticPullOptions: { onChange: true, onFocus: true },
    },
  );
  client.onRequest('linger/clusterSchema', (request: SchemaRequest) => context.engine.clusterSchema(request));
  client.onRequest('linger/clusterTypes', (request: { source: string }) =>
    context.engine.clusterTypes(request),
  );
  extension.subscriptions.push(client, ...watchers);
  await client.start();

  const warn = (error: unknown): void => log.warn(printable(`Hints may be out of date: ${messageOf(error)}`));
  let sent = '';
  const sendState = (): void => {
    const state = editorState(context, overwrites);
    if (JSON.stringify(state) === sent) return;
    sent = JSON.stringify(state);
    client.sendNotification('linger/state', state).catch(warn);
  };
  let reading = 0;
  const reread = (): void => {
    const mine = ++reading;
    readOverwrites(context).then((found) => {
      if (mine === reading) overwrites = found;
      sendState();
    }, warn);
  };
  let shown = '';
  const sourcesChanged = (): void => {
    const now = JSON.stringify([sources.shown, sources.shown && sources.status(sources.shown)?.synced]);
    if (now !== shown) reread();
    shown = now;
    sendState();
  };
  extension.subscriptions.push(
    sources.onDidChange(sourcesChanged),
    context.on('overwrite', reread),
    vscode.workspace.onDidChangeConfiguration(sendState),
    vscode.workspace.onDidOpenTextDocument(sendState),
    vscode.extensions.onDidChange(sendState),
    vscode.workspace.onDidChangeWorkspaceFolders(() => {
      const folders: Folders = {
        uris: vscode.workspace.workspaceFolders?.map(({ uri }) => uri.toString()) ?? [],
      };
      client.sendNotification('linger/folders', folders).catch(warn);
    }),
  );
  sourcesChanged();
  return { ask: (name, params) => client.sendRequest(name, params) };
}
