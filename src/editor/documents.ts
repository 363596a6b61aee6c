import * as vscode from 'vscode';

const SCHEME = 'linger';

/** Serves read-only documents, each for as long as it is open. Returns a function that creates one. */
export function registerDocuments({
  subscriptions,
}: vscode.ExtensionContext): (name: string, text: string) => vscode.Uri {
  const texts = new Map<string, string>();
  // A tab restored after a reload must not show a later document's text.
  let serial = Date.now();
  subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) =>
        texts.get(query) ?? '# This text is no longer kept. Open it again from Linger.\n',
    }),
    vscode.workspace.onDidCloseTextDocument((document) => {
      // A change of language also fires this, and leaves the document open.
      if (document.uri.scheme === SCHEME && document.isClosed) texts.delete(document.uri.query);
    }),
  );
  return (name, text) => {
    const query = String(serial++);
    texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name.replace(/^\/+/, '')}`, query });
  };
}
