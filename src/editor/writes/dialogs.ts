import * as vscode from 'vscode';
import { escapeUiText } from '../../text/escape.ts';
import type { Argument } from '../context.ts';

/** For a quick pick that a click opens: a second click takes the focus back, which would close it. */
export const SURVIVES_DOUBLE_CLICK = { ignoreFocusOut: true };

/** A modal dialog. Its paragraphs are escaped, so they cannot hold links. */
export function ask(
  question: string,
  paragraphs: string[][],
  ...buttons: string[]
): Thenable<string | undefined> {
  const options = { modal: true, detail: detailOf(paragraphs) };
  return vscode.window.showWarningMessage(escapeUiText(question), options, ...buttons);
}

/** The same for a failure. It has Close in place of Cancel, since nothing is left to cancel. */
export async function tellFailure(
  heading: string,
  paragraphs: string[][],
  ...buttons: string[]
): Promise<string | undefined> {
  const items = [...buttons.map((title) => ({ title })), { title: 'Close', isCloseAffordance: true }];
  const options = { modal: true, detail: detailOf(paragraphs) };
  return (await vscode.window.showErrorMessage(escapeUiText(heading), options, ...items))?.title;
}

function detailOf(paragraphs: string[][]): string {
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(escapeUiText).join('\n'))
    .join('\n\n');
}

/** Whether the user typed exactly `expected`. */
export async function confirmByTyping(title: string, expected: string): Promise<boolean> {
  const answer = await vscode.window.showInputBox({
    title: escapeUiText(title),
    prompt: escapeUiText(`This can destroy data. Type "${expected}" to continue.`),
    ignoreFocusOut: true,
    validateInput: (text) =>
      text === '' || text === expected
        ? undefined
        : escapeUiText(`Type "${expected}" exactly, or press Escape.`),
  });
  return answer === expected;
}

/** For a dialog's button that leads to the list of fixes. */
export async function showFixes(argument: Argument): Promise<void> {
  await vscode.commands.executeCommand('linger.applyFix', {
    ...argument,
    followsDialog: true,
  } satisfies Argument);
}
