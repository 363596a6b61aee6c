import * as vscode from 'vscode';
import { LingerError, messageOf } from '../../model/errors.ts';
import { kindKey } from '../../model/objects.ts';
import { escapeUiText } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { VIEW } from '../ids.ts';
import { notify } from '../messages.ts';
import { startingWith } from '../recent-timelines.ts';
import { searchPick, type SearchRow } from '../search-pick.ts';
import type { Services } from '../services.ts';
import { requireTrust } from '../source-pool.ts';

export function registerConnection(services: Services): void {
  const { selection } = services;
  services.command('linger.connect', async () => {
    const status = services.sources.status(await selection.liveCluster());
    if (status?.state === 'reconnecting') await selection.connect(true);
    selection.showCluster();
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  });
  services.command('linger.disconnect', () => selection.disconnect());
  services.command('linger.selectContext', () => selectContext(services));
  services.command('linger.selectNamespace', () => selectNamespace(services));
  services.command('linger.showLog', () => services.log.show());
  registerFollowKind(services);
}

async function selectContext({ engine, selection }: Services): Promise<void> {
  requireTrust();
  const { current, contexts } = await engine.contexts({ kubeconfig: selection.kubeconfig });
  if (contexts.length === 0)
    throw new LingerError(
      'bad-kubeconfig',
      'The kubeconfig has no contexts. Add one, or set linger.kubeconfig.',
    );
  const item = (
    context: string | undefined,
    label: string,
    description: string,
  ): vscode.QuickPickItem & { context?: string } => ({
    label: escapeUiText(label),
    description: escapeUiText(description),
    iconPath: new vscode.ThemeIcon(context === selection.pickedContext ? 'check' : 'blank'),
    context,
  });
  const choice = await vscode.window.showQuickPick(
    [
      ...contexts.map(({ name, server }) => item(name, name, server)),
      item(undefined, "Follow kubectl's current context", current ?? 'none is set'),
    ],
    { title: 'Select Context', placeHolder: 'Your kubeconfig is not changed' },
  );
  if (choice) await selection.pickContext(choice.context);
}

const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

async function selectNamespace(services: Services): Promise<void> {
  const source = await services.selection.liveCluster();
  // The source may be replaced while the user picks, as when the kubeconfig changes.
  const context = services.sources.status(source)?.name ?? '';
  const listedEvent = new vscode.EventEmitter<void>();
  const abort = new AbortController();
  let listed: { names: string[]; problem?: string } | undefined;
  void services.pool
    .ready(source, abort.signal)
    .then(() => services.engine.listNamespaces({ source }, abort.signal))
    .catch((error: unknown) => ({ names: [], problem: messageOf(error) }))
    .then((result) => {
      listed = result;
      listedEvent.fire();
    });
  const namespace = await searchPick({
    title: 'Select Namespace',
    placeholder: 'Pick a namespace, or type its name',
    onDidChange: listedEvent.event,
    search: (text) =>
      Promise.resolve({
        rows: namespaceRows(listed?.names ?? [], text.trim()),
        complete: listed !== undefined,
        placeholder: listed?.problem && escapeUiText(`Type a name. ${listed.problem}`),
      }),
  });
  abort.abort();
  if (namespace !== undefined) await services.selection.pickNamespace(context, namespace);
}

/** A name that is not listed can be used too, since a user may have no right to list namespaces. */
function namespaceRows(names: string[], text: string): SearchRow<string>[] {
  const row = (name: string, label = escapeUiText(name)): SearchRow<string> => ({
    label,
    key: name,
    value: name,
    exact: text !== '' && name === text,
  });
  const listed = [row('', 'All namespaces'), ...names.map((name) => row(name))]
    .filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()))
    .sort((a, b) => Number(b.exact) - Number(a.exact));
  return NAMESPACE_NAME.test(text) && !names.includes(text)
    ? [...listed, row(text, `Use "${text}"`)]
    : listed;
}

function registerFollowKind(services: Services): void {
  const { engine, sources } = services;
  const followed = new Map<string, Set<string>>();
  services.command('linger.followKind', async (argument) => {
    const source = argument?.source ?? (await sources.current());
    const kinds = followed.get(source) ?? new Set<string>();
    const choose = async (): Promise<string | undefined> => {
      const open = services.timelines.object;
      const listed = startingWith(
        await engine.listKinds({ source }),
        ({ kind }) => kind === (open && kindKey(open)),
      );
      const items = listed.map(({ kind, count: objects }) => ({
        label: escapeUiText(kind),
        description: `${count(objects, 'object')}${kinds.has(kind) ? ' · followed (pick it to stop following)' : ''}`,
        key: kind,
      }));
      const placeHolder = 'Record spec and status too, not only metadata';
      return (await vscode.window.showQuickPick(items, { title: 'Follow Kind', placeHolder }))?.key;
    };
    const kind = argument?.kind ?? (await choose());
    if (kind === undefined) return;
    if (kind === 'Secret') throw new LingerError('refused', 'Linger reads Secrets only as metadata.');
    const follow = !kinds.has(kind);
    await engine.followKind({ source, kind, follow });
    followed.set(source, kinds);
    if (follow) kinds.add(kind);
    else kinds.delete(kind);
    notify(
      'info',
      follow ? `Following ${kind}: spec and status are recorded too.` : `No longer following ${kind}.`,
    );
  });
  services.extension.subscriptions.push(
    services.onDidRestart(() => {
      for (const [source, kinds] of followed) {
        if (!sources.status(source)) continue;
        for (const kind of kinds)
          engine
            .followKind({ source, kind, follow: true })
            .catch((error: unknown) => services.log.warn(messageOf(error)));
      }
    }),
  );
}
