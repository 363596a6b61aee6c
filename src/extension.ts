import type { ExtensionContext } from 'vscode';
import { createShell, type Shell } from './editor/shell.ts';

let shell: Shell | undefined;

export function activate(extension: ExtensionContext): void {
  const context = (shell = createShell(extension));
  context.log.info('Linger is active.');
}

export async function deactivate(): Promise<void> {
  await shell?.stop();
}
