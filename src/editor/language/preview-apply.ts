import * as vscode from 'vscode';
import { LingerError } from '../../model/errors.ts';
import { parseJson, type JsonRecord } from '../../model/json.ts';
import type { ApplyPreview, Callout } from '../../protocol/preview.ts';
import { printable } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import type { Argument, Context } from '../context.ts';
import type { LanguageServer } from './client.ts';

export type PreviewArgument = Argument & { uri?: string; line?: number };

const HEADINGS: Record<Callout['kind'], string> = {
  finalizer: 'FINALIZER REMOVED',
  default: 'RESET TO DEFAULT',
  pruned: 'PRUNED',
  taken: 'OWNERSHIP CHANGES',
};

/** Wraps text as YAML comments that fit on one side of a diff. */
function comment(text: string, indent = ''): string {
  return (printable(text).match(/\S.{0,45}(?=\s|$)|\S+/g) ?? [])
    .map((line) => `# ${indent}${line}\n`)
    .join('');
}

/** Both sides start with the same comments. As added lines they would be green text on green. */
function sides({ how, before, after, callouts }: ApplyPreview, cluster: string): [string, string] {
  const outcome =
    before === '' ? ' The object would be created.' : before === after ? ' Nothing would change.' : '';
  const head = `${comment(`Dry run on ${cluster}. Nothing was written.${outcome}`)}${comment(how)}`;
  const notes = callouts.map(({ kind, text }) => `#\n# ⚠ ${HEADINGS[kind]}\n${comment(text, '  ')}`).join('');
  return [`${head}${notes}\n${before}`, `${head}${notes}\n${after}`];
}

export function registerPreviewApply(context: Context, server: () => Promise<LanguageServer>): void {
  context.command('linger.previewApply', async (argument?: PreviewArgument) => {
    const editor = vscode.window.activeTextEditor;
    const uri = argument?.uri ?? editor?.document.uri.toString() ?? '';
    const line = argument?.line ?? editor?.selection.active.line ?? 0;
    const found = await (await server()).ask('linger/manifestAt', { uri, line });
    if ('refusal' in found) throw new LingerError('bad-input', found.refusal);
    const source = argument?.source ?? (await context.sources.current());
    const cluster = context.sources.status(source)?.name ?? 'the cluster';
    const preview = await context.withProgress(`Dry run of ${found.label} on ${cluster}`, (_task, signal) =>
      context.engine.previewApply({ source, manifest: parseJson(found.json) as JsonRecord }, signal),
    );
    const [before, after] = sides(preview, cluster);
    const name = found.label.replace(/[^\w.-]+/g, '-');
    const warnings = preview.callouts.length > 0 ? ` · ${count(preview.callouts.length, 'warning')}` : '';
    await vscode.commands.executeCommand(
      'vscode.diff',
      context.document(`${name}.live.yaml`, before),
      context.document(`${name}.applied.yaml`, after),
      printable(`${found.label}: live ↔ applied${warnings}`),
      { selection: new vscode.Range(0, 0, 0, 0) },
    );
  });
}
