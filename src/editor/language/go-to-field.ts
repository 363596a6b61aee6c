import * as vscode from 'vscode';
import { LingerError } from '../../model/errors.ts';
import { fieldName } from '../../model/json.ts';
import type { Context } from '../context.ts';
import { notify } from '../messages.ts';
import type { LanguageServer } from './client.ts';

export function registerGoToField(context: Context, server: () => Promise<LanguageServer>): void {
  context.command('linger.goToField', async (argument) => {
    const object = argument?.finding?.object ?? argument?.object;
    const path = argument?.finding?.path;
    if (!object || !path)
      throw new LingerError('bad-input', 'Pick a warning about a field in the Linger view or a timeline.');
    const { apiVersion, kind } = object;
    const location = await (await server()).ask('linger/goField', { apiVersion, kind, path });
    if (!location) {
      notify(
        'info',
        `This workspace has no Go field for ${fieldName(path)} of ${kind}. Open the folder that holds the operator's API types.`,
      );
      return;
    }
    const { start, end } = location.range;
    const selection = new vscode.Range(start.line, start.character, end.line, end.character);
    await vscode.window.showTextDocument(vscode.Uri.parse(location.uri), { selection });
  });
}
