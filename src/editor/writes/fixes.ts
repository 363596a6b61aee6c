import * as vscode from 'vscode';
import type { Finding, Fix } from '../../model/findings.ts';
import { isForcing, orderedFixes, type OfferedFix } from '../../model/fixes.ts';
import { labelOf } from '../../model/objects.ts';
import type { WriteRequest } from '../../model/writes.ts';
import { escapeUiText } from '../../text/escape.ts';
import { actionText } from '../../text/write-text.ts';
import type { Argument, Context } from '../context.ts';
import { notify } from '../messages.ts';
import { startingWith } from '../recent-timelines.ts';
import { ask, SURVIVES_DOUBLE_CLICK } from './dialogs.ts';
import { copyCommand, requireCluster, runWrite } from './flow.ts';

export async function applyFix(context: Context, source: string, argument?: Argument): Promise<void> {
  const fix = argument?.fix ?? (await pickFix(context, source, argument));
  if (!fix) return;
  if (fix.write) await runWrite(context, source, fix.write);
  else if (fix.command) await copyCommand({ argv: fix.command }, fix.text);
  else if (fix.logs) await vscode.commands.executeCommand('linger.showPodLogs', { source, object: fix.logs });
  else await ask('Linger cannot apply this fix for you.', [[fix.text]]);
}

async function pickFix(context: Context, source: string, argument?: Argument): Promise<Fix | undefined> {
  let findings: Finding[];
  if (argument?.finding) findings = [argument.finding];
  else {
    const target = await context.chooseObject(
      { ...argument, source },
      { title: 'Apply or Copy Fix', only: { terminating: true } },
    );
    if (!target) return undefined;
    findings = await context.engine.knownFindings({ source, uid: target.object.uid });
  }
  const offered = orderedFixes(findings);
  if (offered.length > 0) return pickFromFixes(offered);
  notify('info', 'No fix is known for this yet. "Why Is This Stuck?" makes more checks.');
  return undefined;
}

export async function restoreValue(context: Context, source: string, argument?: Argument): Promise<void> {
  requireCluster(context, source);
  let write = argument?.fix?.write;
  if (write?.action !== 'restore-value') {
    const uids = argument?.objects?.map(({ uid }) => uid);
    const findings =
      argument?.finding && !uids
        ? [argument.finding]
        : await context.engine.warnings({ source, uid: uids ? undefined : argument?.object?.uid });
    const offered = orderedFixes(findings).filter(
      ({ fix }) => fix.write?.action === 'restore-value' && (uids?.includes(fix.write.object.uid) ?? true),
    );
    if (offered.length === 0)
      return notify('info', 'Linger has not seen an overwritten value that it could restore here.');
    write = offered.length === 1 && argument ? offered[0]?.fix.write : await pickValue(context, offered);
  }
  if (write) await runWrite(context, source, write);
}

async function pickValue({ timelines }: Context, offered: OfferedFix[]): Promise<WriteRequest | undefined> {
  const items = offered.flatMap(({ fix: { write }, finding }) =>
    write ? { label: escapeUiText(actionText(write)), detail: escapeUiText(finding.message), write } : [],
  );
  const picked = await vscode.window.showQuickPick(
    startingWith(items, ({ write }) => write.object.uid === timelines.object?.uid),
    { title: 'Restore which value?', matchOnDetail: true, ...SURVIVES_DOUBLE_CLICK },
  );
  return picked?.write;
}

async function pickFromFixes(offered: OfferedFix[]): Promise<Fix | undefined> {
  const items = offered.map(({ fix, finding }) => {
    const [icon, what] = kindOf(fix);
    return {
      label: escapeUiText(fix.text),
      iconPath: new vscode.ThemeIcon(icon),
      detail: escapeUiText(`${what} · ${finding.message}`),
      fix,
    };
  });
  return (
    await vscode.window.showQuickPick(items, {
      title: 'Fixes, best first',
      matchOnDetail: true,
      ...SURVIVES_DOUBLE_CLICK,
    })
  )?.fix;
}

function kindOf(fix: Fix): [icon: string, description: string] {
  if (fix.write) return [isForcing(fix) ? 'warning' : 'wrench', labelOf(fix.write.object)];
  if (fix.command) return ['copy', 'Copies a command'];
  return fix.logs ? ['output', 'Shows logs'] : ['lightbulb', 'A manual step'];
}
