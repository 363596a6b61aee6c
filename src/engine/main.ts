// The engine as a child process of the editor. It lives as long as its IPC channel.
import {
  createMessageConnection,
  ErrorCodes,
  IPCMessageReader,
  IPCMessageWriter,
  ResponseError,
} from 'vscode-jsonrpc/node';
import { showLoginPromptsWith } from '../kube/exec-plugin.ts';
import { messageOf, problemOf } from '../model/errors.ts';
import { parseJson, textAt } from '../model/json.ts';
import type { Failure, Packed } from '../protocol/engine-process.ts';
import type { Emit } from '../protocol/engine.ts';
import type { Method } from '../protocol/method.ts';
import { keepHeapSmall } from '../watch/heap.ts';
import { createEngine } from './engine.ts';

const FLUSH_LIMIT_MS = 10_000;

// Node's own listener prints warnings, such as the one for node:sqlite, that a user can do nothing about.
process.removeAllListeners('warning');
keepHeapSmall();

const connection = createMessageConnection(new IPCMessageReader(process), new IPCMessageWriter(process));
const emit: Emit = (name, event) => {
  if (process.connected) void connection.sendNotification(name, { json: JSON.stringify(event) });
};
showLoginPromptsWith((prompt) => emit('login', prompt));
const engine = createEngine(emit);
const methods = new Map(Object.entries(engine) as [string, Method<unknown, unknown>][]);
const open = new Set<string>();

connection.onRequest(async (name, packed, token): Promise<Packed | ResponseError<Failure>> => {
  const method = methods.get(name);
  if (!method) return new ResponseError(ErrorCodes.MethodNotFound, `The engine has no method "${name}".`);
  const abort = new AbortController();
  if (token.isCancellationRequested) abort.abort();
  const cancellation = token.onCancellationRequested(() => abort.abort());
  try {
    const params = parseJson(textAt(packed, 'json') ?? '{}');
    if (name === 'open') open.add(textAt(params, 'source') ?? '');
    return { json: JSON.stringify(await method(params, abort.signal)) };
  } catch (error) {
    const problem = problemOf(error) ?? (abort.signal.aborted ? 'cancelled' : undefined);
    const stack = error instanceof Error ? error.stack : undefined;
    return new ResponseError(ErrorCodes.InternalError, messageOf(error), { problem, stack });
  } finally {
    cancellation.dispose();
  }
});

let leaving: Promise<void> | undefined;
function leave(): void {
  setTimeout(() => process.exit(1), FLUSH_LIMIT_MS);
  leaving ??= Promise.allSettled([...open].map(async (source) => engine.close({ source }))).then(() =>
    process.exit(0),
  );
}

for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, leave);
// One failed background task must not cost every source its watches.
process.on('unhandledRejection', (error) =>
  emit('log', {
    level: 'error',
    message: (error instanceof Error ? error.stack : undefined) ?? String(error),
  }),
);
connection.listen();
// By its first message, the editor tells an engine that crashed from one that cannot start.
emit('log', { level: 'info', message: `The engine is ready, on Node.js ${process.versions.node}.` });
if (!process.connected) leave();
