// What the user sees of a write that failed. A toast would cut the reason short, and soon hide it.
import * as vscode from 'vscode';
import { messageOf } from '../../model/errors.ts';
import type { Finding } from '../../model/findings.ts';
import type { FailedWrite } from '../../model/writes.ts';
import { refusalLines } from '../../rules/confirmation.ts';
import { printable } from '../../text/escape.ts';
import type { Context } from '../context.ts';
import { showFixes, tellFailure } from './dialogs.ts';

const FIXES = 'Show Fixes…';
const BACKUP = 'Open Backup';
const COPY_REASON = 'Copy Reason';

/** It never rejects, since the reason must be shown even if its cause cannot be found. */
export function findRefusals(context: Context, source: string, failed: FailedWrite[]): Promise<Finding[]> {
  return context
    .withProgress('Looking for the cause', (_task, signal) =>
      context.engine.explainFailedWrites({ source, failed }, signal),
    )
    .catch((error: unknown) => {
      context.log.warn(printable(`Could not look for the cause of a failed write. ${messageOf(error)}`));
      return [];
    });
}

export async function showFailedWrite(
  source: string,
  {
    heading,
    reason,
    finding,
    backup,
  }: { heading: string; reason: string; finding?: Finding; backup?: string },
): Promise<void> {
  const choice = await tellFailure(
    heading,
    [[reason], finding ? refusalLines(finding) : []],
    ...(finding ? [FIXES] : []),
    ...(backup ? [BACKUP] : []),
    COPY_REASON,
  );
  if (choice === FIXES) await showFixes({ source, finding });
  if (choice === COPY_REASON) await vscode.env.clipboard.writeText(printable(`${heading} ${reason}`));
  if (choice === BACKUP && backup)
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(backup));
}
