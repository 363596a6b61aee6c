import * as vscode from 'vscode';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import { escapeUiText, printable } from '../text/escape.ts';
import { shorten } from '../text/format.ts';

const SHOW_LOG = 'Show Log';

/** Shows and logs a failure, unless it is a cancellation. */
export function showFailure(log: vscode.LogOutputChannel, error: unknown): void {
  if (problemOf(error) === 'cancelled' || error instanceof vscode.CancellationError) return;
  log.error(error instanceof Error && !(error instanceof LingerError) ? error : printable(messageOf(error)));
  void vscode.window
    .showErrorMessage(escapeUiText(shorten(messageOf(error), 1000)), SHOW_LOG)
    .then((choice) => choice && log.show());
}

/** Shows a notification without waiting for it to be dismissed, and runs the action that the user picks. */
export function notify(
  level: 'info' | 'warning',
  message: string,
  actions: Record<string, [command: string, ...args: unknown[]]> = {},
): void {
  const show = level === 'info' ? 'showInformationMessage' : 'showWarningMessage';
  void vscode.window[show](escapeUiText(message), ...Object.keys(actions)).then((choice) => {
    const action = choice === undefined ? undefined : actions[choice];
    return action && vscode.commands.executeCommand(...action);
  });
}
