import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { LingerError } from '../../model/errors.ts';
import { textAt } from '../../model/json.ts';
import { escapeUiText } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import { VIEW } from '../ids.ts';
import type { Services } from '../services.ts';
import { requireTrust } from '../source-pool.ts';
import { CommandTerminal } from './command-terminal.ts';
import { registerDebugRuns } from './debug-runs.ts';
import { Runs } from './runs.ts';

const LAST_COMMAND = 'runCommand';

export function registerRuns(services: Services): void {
  const runs = new Runs(services);
  registerDebugRuns(services, runs);
  const terminals = new Map<vscode.Terminal, CommandTerminal>();
  services.extension.subscriptions.push(
    vscode.window.onDidCloseTerminal((terminal) => terminals.delete(terminal)),
    new vscode.Disposable(() => terminals.forEach((pty) => pty.close())),
  );

  services.command('linger.runOperator', async () => {
    requireTrust();
    const asked = await askForCommand(services.extension.workspaceState);
    if (!asked) return;
    const run = await runs.start({ command: asked.command, faults: [] });
    runs.show(run);
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    const pty = new CommandTerminal(runs, run, asked.command, asked.cwd);
    const name = escapeUiText(`Linger: ${shorten(run.command, 40)}`);
    const terminal = vscode.window.createTerminal({ name, pty, isTransient: true });
    terminals.set(terminal, pty);
    terminal.show();
  });

  services.command('linger.showRun', async (argument) => {
    // VS Code passes the focused row to a command in the view's title.
    const given = argument?.row === undefined ? argument?.source : undefined;
    const source = given ?? (await pickSource(services, runs));
    if (source === undefined) return;
    if (!services.pool.status(source))
      throw new LingerError('not-found', 'The history of that run is no longer kept. Start it again.');
    services.selection.showInstead(source);
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  });

  services.command('linger.returnToCluster', () => services.selection.showCluster());
}

async function askForCommand(memory: vscode.Memento): Promise<{ command: string; cwd: string } | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  if (folders.length > 1 && !folder) return undefined;
  const command = await vscode.window.showInputBox({
    title: 'Run Operator',
    prompt: 'A command that runs your operator or its envtest suite. Linger records what it sends.',
    value: textAt([memory.get(LAST_COMMAND)], 0) ?? 'make run',
    validateInput: (typed) => (typed.trim() ? undefined : 'Type a command, such as: make run'),
  });
  if (command === undefined) return undefined;
  await memory.update(LAST_COMMAND, command);
  return { command, cwd: folder?.uri.scheme === 'file' ? folder.uri.fsPath : homedir() };
}

async function pickSource({ pool, selection }: Services, runs: Runs): Promise<string | undefined> {
  const items = [...runs.all].reverse().flatMap(({ command, holds, hasEnded }) =>
    [...holds.keys()].map((source) => ({
      label: escapeUiText(command),
      description: escapeUiText(
        [pool.status(source)?.name, hasEnded ? 'ended' : 'running'].filter(Boolean).join(' · '),
      ),
      iconPath: new vscode.ThemeIcon(source === selection.shown ? 'check' : 'blank'),
      source,
    })),
  );
  if (items.length === 0)
    throw new LingerError(
      'not-found',
      'This window has no run. Use "Linger: Run Operator…", or put "linger": true in a launch configuration.',
    );
  const placeHolder = 'The latest run is first. A run has one entry for each cluster that it used';
  return (await vscode.window.showQuickPick(items, { title: 'Show Run', placeHolder }))?.source;
}
