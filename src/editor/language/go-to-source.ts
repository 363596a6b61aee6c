// The commands that lead from a finding in a cluster or a recording to the Go source in the workspace.
import * as vscode from 'vscode';
import { LingerError } from '../../model/errors.ts';
import { fieldName } from '../../model/json.ts';
import { linkOf } from '../../model/source-links.ts';
import type { FlaggedCode } from '../../protocol/language.ts';
import { SOURCE_LINKS } from '../../rules/source-links.ts';
import { escapeUiText } from '../../text/escape.ts';
import type { Argument, Context } from '../context.ts';
import { notify } from '../messages.ts';
import type { LanguageServer } from './client.ts';

export function registerGoToSource(context: Context, server: () => Promise<LanguageServer>): void {
  context.command('linger.goToField', async (argument) => goToField(await server(), argument));
  context.command('linger.goToCode', async (argument) => goToCode(await server(), argument));
}

async function goToField(server: LanguageServer, argument: Argument | undefined): Promise<void> {
  const object = argument?.finding?.object ?? argument?.object;
  const path = argument?.finding?.path;
  if (!object || !path)
    throw new LingerError('bad-input', 'Pick a warning about a field in the Linger view or a timeline.');
  const { apiVersion, kind } = object;
  const location = await server.ask('linger/goField', { apiVersion, kind, path });
  if (location) return show(location);
  notify(
    'info',
    `This workspace has no Go field for ${fieldName(path)} of ${kind}. Open the folder that holds the operator's API types.`,
  );
}

async function goToCode(server: LanguageServer, argument: Argument | undefined): Promise<void> {
  const kind = (argument?.finding?.object ?? argument?.object)?.kind;
  const rule = argument?.finding && linkOf(SOURCE_LINKS, argument.finding)?.lintRule;
  if (kind === undefined || rule === undefined)
    throw new LingerError('bad-input', 'Pick a warning about a write in the Linger view or a timeline.');
  const found = await server.ask('linger/goCode', { rule, kind });
  const [first] = found;
  if (!first)
    return notify(
      'info',
      `${rule} reports no code for ${kind} in this workspace. Open the operator's folder. If it is open, the bug is in a form that the rule cannot see.`,
    );
  if (found.length === 1 && first.isOfKind) return show(first.location);
  const picked = await vscode.window.showQuickPick(
    found.map(({ code, where, location }) => ({
      label: escapeUiText(code),
      description: escapeUiText(where),
      location,
    })),
    {
      title: `Code that ${rule} reports`,
      placeHolder: first.isOfKind
        ? `Each of these writes a ${kind}`
        : `Linger cannot tell whether this code writes a ${kind}`,
      matchOnDescription: true,
    },
  );
  if (picked) await show(picked.location);
}

async function show({ uri, range: { start, end } }: FlaggedCode['location']): Promise<void> {
  const selection = new vscode.Range(start.line, start.character, end.line, end.character);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection });
}
