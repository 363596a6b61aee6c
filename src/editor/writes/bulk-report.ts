import * as vscode from 'vscode';
import { OUTCOMES, type WriteRequest, type WriteResult } from '../../model/writes.ts';
import { refusalLines } from '../../rules/confirmation.ts';
import { printable } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { splitResult } from '../../text/write-text.ts';
import type { Context } from '../context.ts';
import { notify } from '../messages.ts';
import { userShell } from '../user-shell.ts';
import { findRefusals } from './failure.ts';

export type ObjectResult = WriteResult & { request: WriteRequest };

/** Opens a document with what refused any removal and its fixes, and then the outcome for each object. */
export async function reportResults(
  context: Context,
  source: string,
  finalizer: string,
  results: ObjectResult[],
): Promise<void> {
  const undone = results.filter(({ outcome }) => !OUTCOMES[outcome]);
  const done = results.filter(({ outcome }) => OUTCOMES[outcome]);
  const summary = `${finalizer} is removed from ${done.length} of ${count(results.length, 'object')}.`;
  const failed = undone.map(({ request, text }) => ({ object: request.object, reason: text }));
  const refusals = failed.length > 0 ? await findRefusals(context, source, failed) : [];
  const causes = refusals.flatMap((finding) => ['', ...refusalLines(finding, userShell())]);
  const lines = [...undone, ...done].flatMap(({ request, outcome, text, backup }) => {
    const { heading, reason } = splitResult(request, text);
    return ['', `[${outcome}] ${heading}`, `  ${reason}`, ...(backup ? [`  Backup: ${backup}`] : [])];
  });
  await vscode.window.showTextDocument(
    context.document('Removal results.txt', `${[summary, ...causes, ...lines].map(printable).join('\n')}\n`),
  );
  notify(undone.length > 0 ? 'warning' : 'info', summary, {
    ...(refusals.length === 1 && { 'Show Fixes…': ['linger.applyFix', { source, finding: refusals[0] }] }),
  });
}
