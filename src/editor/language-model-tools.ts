// Tools for the editor's assistant. A user can allow a tool permanently, so these tools only read, make no dry run, and mask secrets.
import * as vscode from 'vscode';
import { LingerError, messageOf } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import type { ObjectRef } from '../model/objects.ts';
import { isComplete } from '../model/skipped.ts';
import { printableJson } from '../text/escape.ts';
import { shorten } from '../text/format.ts';
import { LANGUAGE_MODEL_TOOLS } from './ids.ts';
import { redact } from './redact-answer.ts';
import type { Services } from './services.ts';
import { requireTrust } from './source-pool.ts';

const MAX_ANSWER_LENGTH = 40_000;
const SYNC_WAIT_MS = 30_000;

type Tool = (source: string, input: unknown, signal: AbortSignal) => Promise<unknown>;

export function registerLanguageModelTools(services: Services): void {
  const { engine } = services;
  const find = (source: string, input: unknown): Promise<ObjectRef> => {
    const [type, name] = [textAt(input, 'type'), textAt(input, 'name')];
    if (!type || !name) throw new LingerError('bad-input', "Give the object's type and name, as strings.");
    return engine.find({ source, type, name, namespace: textAt(input, 'namespace') ?? '' });
  };
  const tools: Record<(typeof LANGUAGE_MODEL_TOOLS)[number], Tool> = {
    linger_scan_cluster: (source, _input, signal) => engine.scanSummary({ source }, signal),
    linger_explain_object: async (source, input, signal) =>
      engine.why({ source, object: await find(source, input), probe: false }, signal),
    linger_get_history: async (source, input, signal) =>
      engine.historyDigest({ source, object: await find(source, input), limit: 100 }, signal),
  };
  try {
    for (const name of LANGUAGE_MODEL_TOOLS) {
      services.extension.subscriptions.push(
        vscode.lm.registerTool(name, {
          invoke: ({ input }, token) => invoke(services, tools[name], input, token),
        }),
      );
    }
  } catch (error) {
    // Other editors that are built on VS Code lack `lm` or `registerTool`, or have one that throws.
    services.log.info(`This editor takes no tools for its assistant: ${messageOf(error)}`);
  }
}

async function invoke(
  { sources, pool, selection }: Services,
  tool: Tool,
  input: unknown,
  token: vscode.CancellationToken,
): Promise<vscode.LanguageModelToolResult> {
  requireTrust();
  if (selection.paused && selection.shown === undefined)
    throw new LingerError('refused', 'The user has disconnected Linger. Ask them to run "Linger: Connect".');
  const abort = new AbortController();
  token.onCancellationRequested(() => abort.abort());
  const source = await sources.current();
  const deadline = AbortSignal.any([abort.signal, AbortSignal.timeout(SYNC_WAIT_MS)]);
  // After that wait the answer is partial, and `complete` says so.
  await pool.until(source, ({ synced }) => synced, deadline).catch(() => undefined);
  const result = redact(await tool(source, input, abort.signal));
  const status = sources.status(source);
  const complete = status !== undefined && isComplete(status);
  const text = printableJson({
    source: status?.name,
    namespace: status?.namespace || 'all',
    complete,
    result,
  });
  const cut =
    text.length > MAX_ANSWER_LENGTH ? '\nThe answer was cut here. Ask about one object for the rest.' : '';
  return new vscode.LanguageModelToolResult([
    new vscode.LanguageModelTextPart(shorten(text, MAX_ANSWER_LENGTH) + cut),
  ]);
}
