// The language server: a process of its own, so that reading and parsing never hold up the extension host.
import { setTimeout as sleep } from 'node:timers/promises';
import { TextDocument } from 'vscode-languageserver-textdocument';
import {
  CodeActionKind,
  CodeActionTriggerKind,
  createConnection,
  TextDocuments,
  TextDocumentSyncKind,
} from 'vscode-languageserver/node';
import { messageOf } from '../model/errors.ts';
import type { TypeName } from '../model/objects.ts';
import type { EditorState, Folders, LanguageRequests } from '../protocol/language.ts';
import { printable } from '../text/escape.ts';
import { Analysis } from './analysis.ts';
import { ClusterSchemas } from './cluster-schemas.ts';
import { completions } from './completion.ts';
import { diagnostics, quickFixes } from './diagnostics.ts';
import { hover, inlayHints } from './hints.ts';
import { listManifests, manifestAt } from './manifests.ts';
import { keyOf, WorkspaceFiles } from './workspace-files.ts';

/** Answers wait this long for the first reading of a huge workspace, and are refreshed once it ends. */
const FIRST_SCAN_WAIT_MS = 3000;

const connection = createConnection();
const documents = new TextDocuments(TextDocument);
const files = new WorkspaceFiles((message) => connection.console.warn(printable(message)));
const analysis = new Analysis(
  files,
  new ClusterSchemas((request) => connection.sendRequest('linger/clusterSchema', request), refresh),
);
const clusterTypes = (source: string): Promise<TypeName[]> =>
  connection.sendRequest('linger/clusterTypes', { source });
let scanned: Promise<unknown> = Promise.resolve();
let refreshing: NodeJS.Timeout | undefined;

/** Something other than a document's own text has changed. */
function refresh(): void {
  clearTimeout(refreshing);
  refreshing = setTimeout(() => {
    void connection.languages.diagnostics.refresh();
    void connection.languages.inlayHint.refresh();
  }, 200);
}

function refreshIf(changed: boolean): void {
  if (changed) refresh();
}

/** Empty for a document that has been closed, or is not YAML. */
async function inYaml<Result>(
  uri: string,
  answer: (document: TextDocument) => Result | Promise<Result>,
): Promise<Result | undefined> {
  await scanned;
  const document = documents.get(uri);
  return document && document.languageId !== 'go' ? answer(document) : undefined;
}

function handle<Name extends keyof LanguageRequests>(
  name: Name,
  answer: (params: LanguageRequests[Name][0]) => Promise<LanguageRequests[Name][1]>,
): void {
  connection.onRequest(name, answer);
}

connection.onInitialize(({ initializationOptions, workspaceFolders }) => {
  analysis.state = { ...analysis.state, ...(initializationOptions as EditorState | undefined) };
  const scan = files.setRoots(workspaceFolders?.map(({ uri }) => uri) ?? []);
  scanned = Promise.race([scan, sleep(FIRST_SCAN_WAIT_MS)]);
  void scan.then(refresh);
  return {
    capabilities: {
      textDocumentSync: TextDocumentSyncKind.Incremental,
      diagnosticProvider: { identifier: 'linger', interFileDependencies: true, workspaceDiagnostics: false },
      hoverProvider: true,
      completionProvider: {},
      inlayHintProvider: true,
      codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
    },
  };
});

connection.onNotification('linger/state', (state: EditorState) => {
  analysis.state = state;
  refresh();
});
connection.onNotification('linger/folders', ({ uris }: Folders) => void files.setRoots(uris).then(refresh));
connection.onDidChangeWatchedFiles(({ changes }) => void files.reread(changes.map(keyOf)).then(refreshIf));
documents.onDidChangeContent(({ document }) => refreshIf(files.edit(document)));
documents.onDidClose(({ document }) => void files.close(document).then(refreshIf));

connection.languages.diagnostics.on(async ({ textDocument }) => {
  await scanned;
  const document = documents.get(textDocument.uri);
  return { kind: 'full', items: document ? await diagnostics(analysis, document) : [] };
});
connection.onCodeAction(({ textDocument, range, context }) => {
  const document = documents.get(textDocument.uri);
  // The editor asks on every move of the cursor.
  const asked =
    context.triggerKind === CodeActionTriggerKind.Invoked ||
    context.diagnostics.some(({ source }) => source === 'Linger');
  return document && asked ? quickFixes(analysis, document, range) : [];
});
connection.onHover(({ textDocument, position }) =>
  inYaml(textDocument.uri, (document) => hover(analysis, document, position)),
);
connection.onCompletion(({ textDocument, position }) =>
  inYaml(textDocument.uri, (document) => completions(analysis, clusterTypes, document, position)),
);
connection.languages.inlayHint.on(({ textDocument, range }) =>
  inYaml(textDocument.uri, (document) => inlayHints(analysis, document, range)),
);

handle(
  'linger/manifests',
  async ({ uri }) => (await inYaml(uri, (document) => listManifests(analysis, document))) ?? [],
);
handle(
  'linger/manifestAt',
  async ({ uri, line }) =>
    (await inYaml(uri, (document) => manifestAt(analysis, document, line))) ?? {
      refusal: 'Open a YAML manifest first.',
    },
);
handle('linger/goField', async ({ path, ...type }) => {
  await files.loadGo();
  const field = files.workspace.go?.field(type, path);
  return field ? analysis.goLocation(field) : null;
});
handle('linger/goCode', ({ rule, kind }) => analysis.flaggedCode(rule, kind));

process.on('unhandledRejection', (error) => connection.console.error(printable(messageOf(error))));
documents.listen(connection);
connection.listen();
