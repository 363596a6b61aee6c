// Shows what a credential plugin says while it waits for the user, such as a device code.
import * as vscode from 'vscode';
import { loginSteps, type LoginPrompt } from '../model/login-prompt.ts';
import { escapeUiText } from '../text/escape.ts';
import { shorten } from '../text/format.ts';
import type { Context } from './context.ts';
import { notify, showFailure } from './messages.ts';

/** Only the status bar item runs it, so it is not in the manifest. */
const SHOW_PROMPT = 'linger.showLoginPrompt';
/** VS Code cuts a notification at 1,000 characters. */
const MAX_TEXT = 700;

export function registerLogin(context: Context): void {
  const waiting = new Map<number, LoginPrompt>();
  // A notification hides itself long before a person is back from the browser.
  const item = vscode.window.createStatusBarItem('linger.login', vscode.StatusBarAlignment.Left);
  item.name = 'Linger Login';
  item.text = '$(key) Linger: waiting for login';
  item.command = SHOW_PROMPT;
  item.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
  const draw = (): void => (waiting.size > 0 ? item.show() : item.hide());
  const show = (prompt: LoginPrompt): void =>
    void showPrompt(prompt, () => waiting.get(prompt.id)).catch((error: unknown) =>
      showFailure(context.log, error),
    );

  context.extension.subscriptions.push(
    item,
    vscode.commands.registerCommand(SHOW_PROMPT, () => waiting.forEach(show)),
    context.on('login', (prompt) => {
      const before = loginSteps(waiting.get(prompt.id)?.text ?? '');
      const { address, code } = loginSteps(prompt.text ?? '');
      if (prompt.text === undefined) waiting.delete(prompt.id);
      else waiting.set(prompt.id, prompt);
      draw();
      // Other text may be no more than a slow plugin's warning, so it waits for a click on the item.
      if ((address ?? code) && (address !== before.address || code !== before.code)) show(prompt);
    }),
    context.onDidRestart(() => {
      waiting.clear();
      draw();
    }),
  );
}

async function showPrompt(
  { context, text = '' }: LoginPrompt,
  latest: () => LoginPrompt | undefined,
): Promise<void> {
  const offered = loginSteps(text);
  // The button names the host, so that the plugin's text cannot pass one address off as another.
  const open = offered.address && `Open ${new URL(offered.address).host}`;
  const buttons = [open && (offered.code ? `Copy Code and ${open}` : open), offered.code && 'Copy Code'];
  const choice = await vscode.window.showWarningMessage(
    escapeUiText(`The login plugin of ${context} says: ${shorten(text, MAX_TEXT)}`),
    ...buttons.flatMap((label) => (label ? escapeUiText(label) : [])),
  );
  if (choice === undefined) return;
  const now = latest();
  if (!now) return notify('info', `That login to ${context} has already ended.`);
  const { code } = loginSteps(now.text ?? '');
  if (code && offered.code) await vscode.env.clipboard.writeText(code);
  // VS Code opens a string as it is, whereas a Uri would have the escapes in its query decoded.
  if (offered.address && choice !== 'Copy Code')
    await vscode.env.openExternal(offered.address as unknown as vscode.Uri);
}
