import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createMessageConnection, IPCMessageReader, IPCMessageWriter } from 'vscode-jsonrpc/node';
import { dist } from '../lab/cli.ts';
import type { Json } from '../lab/http.ts';

export const STATE = { overwrites: [], finalizerCatalog: [], schemaHints: 'auto' };

const CLUSTER_TYPES = [
  { apiVersion: 'example.com/v1', kind: 'Widget' },
  { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' },
  { apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler' },
];

/** The built language server, spoken to as the editor does. Files are named relative to `folder`. */
export async function startServer(folder: string, clusterSchema: (request: Json) => Json = () => null) {
  const child = fork(join(dist, 'language.cjs'), ['--node-ipc'], { execArgv: [] });
  const connection = createMessageConnection(new IPCMessageReader(child), new IPCMessageWriter(child));
  connection.onRequest('linger/clusterSchema', clusterSchema);
  connection.onRequest('linger/clusterTypes', () => CLUSTER_TYPES);
  connection.onRequest(() => null);
  connection.listen();
  const uriOf = (name: string) => pathToFileURL(join(folder, name)).href;
  await connection.sendRequest('initialize', {
    capabilities: {},
    initializationOptions: STATE,
    workspaceFolders: [{ uri: uriOf(''), name: 'test' }],
  });
  const opened = new Set<string>();
  let version = 0;
  const notify = (method: string, params: Json) => connection.sendNotification(method, params);

  return {
    uriOf,
    notify,
    /** Opens a file with this text, or replaces its text. */
    async type(name: string, text: string) {
      const textDocument = { uri: uriOf(name), version: ++version };
      const languageId = name.endsWith('.go') ? 'go' : 'yaml';
      if (opened.has(name))
        await notify('textDocument/didChange', { textDocument, contentChanges: [{ text }] });
      else await notify('textDocument/didOpen', { textDocument: { ...textDocument, languageId, text } });
      opened.add(name);
    },
    close(name: string) {
      opened.delete(name);
      return notify('textDocument/didClose', { textDocument: { uri: uriOf(name) } });
    },
    ask: (method: string, name: string, params = {}): Promise<Json> =>
      connection.sendRequest(method, { uri: uriOf(name), textDocument: { uri: uriOf(name) }, ...params }),
    async stop() {
      connection.dispose();
      child.kill();
      await once(child, 'exit');
    },
  };
}
