import * as vscode from 'vscode';
import { LingerError, messageOf } from '../../model/errors.ts';
import { labelOf } from '../../model/objects.ts';
import { fixKey } from '../../model/timeline-keys.ts';
import type { WriteRequest } from '../../model/writes.ts';
import { lookupFinalizer } from '../../rules/catalog.ts';
import { escapeUiText, printable } from '../../text/escape.ts';
import type { Argument, Context, PickOptions } from '../context.ts';
import type { CommandId } from '../ids.ts';
import { removeFromMany } from './bulk.ts';
import { SURVIVES_DOUBLE_CLICK } from './dialogs.ts';
import { findRefusals, showFailedWrite } from './failure.ts';
import { applyFix, restoreValue } from './fixes.ts';
import { copyWrite, overrideLive, requireCluster, runWrite } from './flow.ts';

type Run = (context: Context, source: string, argument?: Argument) => Promise<void>;

export function registerWrites(context: Context): void {
  const underWay = new Set<string>();
  const command = (id: CommandId, run: Run): void =>
    context.command(id, async (argument) => {
      const source = argument?.source ?? (await context.sources.current());
      // A double click runs a command twice, and VS Code would queue the second confirmation behind the first.
      const click = argument && !argument.followsDialog ? clickKey(id, argument) : undefined;
      if (click && underWay.has(click)) return;
      // The view may switch to another source while a confirmation is open.
      const hold = context.sources.retain(source);
      if (click) underWay.add(click);
      try {
        await run(context, source, argument);
      } finally {
        hold.dispose();
        if (click) underWay.delete(click);
      }
    });
  command('linger.removeFinalizer', removeFinalizer);
  command('linger.removeFinalizerFromMany', removeFromMany);
  command(
    'linger.finalizeNamespace',
    onObject('finalize-namespace', 'Finalize Namespace', { kind: 'Namespace', terminating: true }),
  );
  command(
    'linger.forceDeletePod',
    onObject('force-delete-pod', 'Force-Delete Pod', { kind: 'Pod', terminating: true }),
  );
  command('linger.deleteObject', onObject('delete', 'Delete Object', { existing: true }));
  command('linger.restoreValue', restoreValue);
  command('linger.copyKubectl', copyKubectl);
  command('linger.applyFix', applyFix);
  command('linger.openJournal', openJournal);
}

function clickKey(id: CommandId, { source, row, object, finalizer, fix }: Argument): string {
  return JSON.stringify([id, source, row, object?.uid, finalizer, fix && fixKey(fix)]);
}

function onObject(
  action: 'finalize-namespace' | 'force-delete-pod' | 'delete',
  title: string,
  only?: PickOptions['only'],
): Run {
  return async (context, source, argument) => {
    requireCluster(context, source);
    // A cause's row may show one object while its fix acts on another.
    const fixed = argument?.fix?.write?.action === action ? argument.fix.write : undefined;
    const target = fixed ?? (await context.chooseObject({ ...argument, source }, { title, only }));
    if (target) await runWrite(context, source, fixed ?? { action, object: target.object });
  };
}

async function removeFinalizer(context: Context, source: string, argument?: Argument): Promise<void> {
  const removal = await pickRemoval(context, source, argument, 'Remove Finalizer');
  if (removal) await runWrite(context, source, removal);
}

async function copyKubectl(context: Context, source: string, argument?: Argument): Promise<void> {
  const request =
    argument?.fix?.write ?? (await pickRemoval(context, source, argument, 'Copy as kubectl Command'));
  if (!request) return;
  if (request.action === 'remove-finalizer' && request.allowLive && !(await overrideLive(request))) return;
  await copyWrite(context, source, request);
}

/** `allowLive` is set for an object that is not terminating; the caller asks before it acts on that. */
async function pickRemoval(
  context: Context,
  source: string,
  argument: Argument | undefined,
  title: string,
): Promise<WriteRequest | undefined> {
  requireCluster(context, source);
  const target = await context.chooseObject({ ...argument, source }, { title, only: { finalizers: true } });
  if (!target) return undefined;
  const { object } = target;
  const current = await context.engine.currentFinalizers({ source, object }).catch(async (error: unknown) => {
    const reason = messageOf(error);
    const [finding] = await findRefusals(context, source, [{ object, reason }]);
    if (!finding) throw error;
    await showFailedWrite(source, { heading: `${labelOf(object)} cannot be read.`, reason, finding });
  });
  if (!current) return undefined;
  const { terminating, finalizers } = current;
  const names = [...new Set(finalizers)];
  if (names.length === 0)
    throw new LingerError(
      'refused',
      `${labelOf(object)} has no finalizer. "Why Is This Stuck?" shows what else it waits for.`,
    );
  let finalizer = target.finalizer ?? (names.length === 1 ? names[0] : undefined);
  if (finalizer === undefined) {
    const items = names.map((name) => {
      const entry = lookupFinalizer(name, object.kind, context.setting('finalizerCatalog'));
      return {
        label: escapeUiText(name),
        description: entry && escapeUiText(entry.owner),
        detail: entry && escapeUiText(`If removed: ${entry.ifForced}`),
        name,
      };
    });
    finalizer = (
      await vscode.window.showQuickPick(items, {
        title: escapeUiText(`Which finalizer of ${labelOf(object)}?`),
        ...SURVIVES_DOUBLE_CLICK,
      })
    )?.name;
  }
  return finalizer === undefined
    ? undefined
    : { action: 'remove-finalizer', object, finalizer, allowLive: !terminating };
}

async function openJournal(context: Context, source: string): Promise<void> {
  if (context.sources.spec(source).kind === 'file')
    throw new LingerError('refused', 'The journal belongs to a cluster. Connect to one, then open it again.');
  const { path, entries } = await context.engine.journal({ source });
  const lines = entries
    .toReversed()
    .flatMap(({ time, context: name, outcome, text, backup }) => [
      '',
      `${new Date(time).toISOString()}  ${name}  [${outcome}]`,
      `  ${text}`,
      ...(backup ? [`  Backup: ${backup}`] : []),
    ]);
  const head =
    entries.length > 0
      ? `Linger's writes to this cluster, newest first, from ${path}`
      : 'Linger has not written to this cluster.';
  await vscode.window.showTextDocument(
    context.document('Journal.txt', `${[head, ...lines].map(printable).join('\n')}\n`),
  );
}
