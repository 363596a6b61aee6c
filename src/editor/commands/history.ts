// Exporting and clearing what has been recorded.
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { LingerError } from '../../model/errors.ts';
import type { Subject } from '../../model/history.ts';
import { labelOf, namespaceOf, type ObjectRef } from '../../model/objects.ts';
import { escapeUiText, printable } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import type { Argument, Context } from '../context.ts';
import { RECORDING_EDITOR } from '../ids.ts';
import { notify } from '../messages.ts';
import { startingWith } from '../recent-timelines.ts';

type Extent = Pick<Argument, 'subject' | 'from' | 'to'>;
const title = 'Export Recording';

export function registerHistory(context: Context): void {
  context.command('linger.export', (argument) => exportHistory(context, argument));
  context.command('linger.clearHistory', () => clearHistory(context));
}

async function exportHistory(context: Context, argument: Argument | undefined): Promise<void> {
  const source = argument?.source ?? (await context.sources.current());
  const chosen = argument && (argument.subject ?? argument.from) !== undefined;
  const extent = chosen ? argument : await pickExtent(context, source, argument?.object);
  if (!extent) return;
  const { subject, from, to } = extent;
  const name = !subject
    ? (context.sources.status(source)?.name ?? 'cluster')
    : subject.scope === 'namespace'
      ? subject.namespace
      : subject.object.name;
  const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.scheme === 'file')?.uri;
  const uri = await vscode.window.showSaveDialog({
    title,
    defaultUri: vscode.Uri.joinPath(
      folder ?? vscode.Uri.file(homedir()),
      `${name.replace(/[^\w-]+/g, '-')}.linger`,
    ),
    filters: { 'Linger recording': ['linger'] },
  });
  if (!uri) return;
  if (uri.scheme !== 'file')
    throw new LingerError('bad-input', 'Pick a folder on the disk of the machine on which Linger runs.');
  const mask = context.setting('export.mask');
  const { objects, changes, hasRelatedObjects, endsInPast } = await context.withProgress(
    'Exporting',
    (task, signal) =>
      context.engine.exportHistory({ source, path: uri.fsPath, subject, from, to, mask, task }, signal),
  );
  const masking = mask ? 'Env values, and what looks like a credential, are masked.' : 'Nothing is masked.';
  const related = hasRelatedObjects
    ? ' It also holds what explains them, such as roles, workloads and log lines of any namespace.'
    : '';
  const past = endsInPast
    ? ' The range ends in the past, so the file may not tell why an object is stuck.'
    : '';
  notify(
    'info',
    `Exported ${count(changes, 'change')} of ${count(objects, 'object')} to ${uri.fsPath}.${related}${past} ${masking}`,
    {
      Open: ['vscode.openWith', uri, RECORDING_EDITOR],
    },
  );
}

async function pickExtent(
  context: Context,
  source: string,
  given: ObjectRef | undefined,
): Promise<Extent | undefined> {
  const ofObject = (scope: 'object' | 'family') => async (): Promise<Extent | undefined> => {
    const target = await context.chooseObject({ source, object: given }, { title });
    return target && { subject: { scope, object: target.object } };
  };
  const own = given && namespaceOf(given);
  const ofNamespace = async (): Promise<Extent | undefined> => {
    const names = async (): Promise<(vscode.QuickPickItem & { name: string })[]> =>
      startingWith(
        (await context.engine.listNamespaces({ source })).names,
        (name) => name === context.timelines.namespace,
      ).map((name) => ({
        label: escapeUiText(name),
        name,
      }));
    const namespace = own || (await vscode.window.showQuickPick(names(), { title }))?.name;
    return namespace === undefined
      ? undefined
      : { subject: { scope: 'namespace', namespace } satisfies Subject };
  };
  const label = given ? escapeUiText(labelOf(given)) : 'An object';
  const choice = await vscode.window.showQuickPick(
    [
      { label, run: ofObject('object') },
      { label: `${label} and its dependents`, run: ofObject('family') },
      { label: own ? escapeUiText(`Everything in namespace ${own}`) : 'A namespace', run: ofNamespace },
      {
        label: 'A time range',
        description: 'of all objects',
        run: () => pickRange(Date.now() + (context.sources.status(source)?.serverAheadMs ?? 0)),
      },
      { label: 'Everything', run: () => Promise.resolve({}) },
    ],
    { title },
  );
  return choice?.run();
}

async function pickRange(now: number): Promise<Extent | undefined> {
  const ask = async (prompt: string, initial: number, earliest: number): Promise<number | undefined> => {
    const local = new Date(initial - new Date(initial).getTimezoneOffset() * 60_000);
    const value = local.toISOString().slice(0, 19).replace('T', ' ');
    const text = await vscode.window.showInputBox({
      title,
      prompt,
      value,
      validateInput: (typed) => {
        if (!/^\d{4}-\d\d-\d\d[ T]\d\d:\d\d/.test(typed) || Number.isNaN(Date.parse(typed)))
          return `Write a time such as ${value}.`;
        return Date.parse(typed) > earliest ? undefined : 'The end must be after the start.';
      },
    });
    return text === undefined ? undefined : Date.parse(text);
  };
  const from = await ask('From, in local time', now - 3_600_000, -Infinity);
  const to = from === undefined ? undefined : await ask('To, in local time', now + 2000, from);
  return to === undefined ? undefined : { from, to };
}

async function clearHistory({ engine, sources }: Context): Promise<void> {
  const source = await sources.current();
  if (sources.spec(source).kind !== 'cluster')
    throw new LingerError(
      'refused',
      'A recording or a run is read-only. Return to the cluster to clear its history.',
    );
  const name = sources.status(source)?.name ?? '';
  const confirmed = await vscode.window.showWarningMessage(
    `Clear the history of ${printable(name)}?`,
    {
      modal: true,
      detail:
        'Every recorded change of this cluster is deleted permanently. The journal and the backups are kept, and the cluster is not changed.',
    },
    'Clear History',
  );
  if (!confirmed) return;
  await engine.clearHistory({ source });
  notify('info', `Cleared the history of ${name}.`);
}
