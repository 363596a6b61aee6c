import * as vscode from 'vscode';
import { LingerError, messageOf } from '../../model/errors.ts';
import { escapeUiText } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { VIEW } from '../ids.ts';
import { notify } from '../messages.ts';
import type { Shell } from '../services.ts';
import { requireTrust } from '../source-pool.ts';

export function registerConnection(shell: Shell): void {
  const { viewing } = shell;
  shell.command('linger.connect', async () => {
    const status = shell.sources.status(await viewing.liveCluster());
    if (status?.state === 'reconnecting') await viewing.connect(true);
    viewing.closeFile();
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  });
  shell.command('linger.disconnect', () => viewing.disconnect());
  shell.command('linger.selectContext', () => selectContext(shell));
  shell.command('linger.selectNamespace', () => selectNamespace(shell));
  shell.command('linger.showLog', () => shell.log.show());
  registerFollowKind(shell);
}

async function selectContext({ engine, viewing }: Shell): Promise<void> {
  requireTrust();
  const { current, contexts } = await engine.contexts({ kubeconfig: viewing.kubeconfig });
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
    iconPath: new vscode.ThemeIcon(context === viewing.pickedContext ? 'check' : 'blank'),
    context,
  });
  const choice = await vscode.window.showQuickPick(
    [
      ...contexts.map(({ name, server }) => item(name, name, server)),
      item(undefined, "Follow kubectl's current context", current ?? 'none is set'),
    ],
    { title: 'Select Context', placeHolder: 'Your kubeconfig is not changed' },
  );
  if (choice) await viewing.pickContext(choice.context);
}

const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

async function selectNamespace(shell: Shell): Promise<void> {
  type Item = vscode.QuickPickItem & { namespace: string };
  const source = await shell.viewing.liveCluster();
  // The source may be replaced while the user picks, as when the kubeconfig changes.
  const context = shell.sources.status(source)?.name ?? '';
  const pick = vscode.window.createQuickPick<Item>();
  let names: string[] = [];
  const fill = (): void => {
    const typed = pick.value.trim();
    const unlisted = NAMESPACE_NAME.test(typed) && !names.includes(typed);
    pick.items = [
      { label: 'All namespaces', namespace: '' },
      ...names.map((name) => ({ label: escapeUiText(name), namespace: name })),
      // Matched by `alwaysShow` alone, so that it sorts after the listed names.
      ...(unlisted ? [{ label: 'Use', description: typed, alwaysShow: true, namespace: typed }] : []),
    ];
  };
  pick.title = 'Select Namespace';
  pick.placeholder = 'Pick a namespace, or type its name';
  pick.busy = true;
  fill();
  const abort = new AbortController();
  void shell.pool
    .ready(source, abort.signal)
    .then(() => shell.engine.listNamespaces({ source }, abort.signal))
    .catch((error: unknown) => ({ names: [], problem: messageOf(error) }))
    .then((listed) => {
      if (abort.signal.aborted) return;
      names = listed.names;
      if (listed.problem) pick.placeholder = escapeUiText(`Type a name. ${listed.problem}`);
      pick.busy = false;
      if (names.length > 0) fill();
    });
  const choice = await new Promise<Item | undefined>((resolve) => {
    pick.onDidChangeValue(fill);
    pick.onDidAccept(() => pick.selectedItems[0] && resolve(pick.selectedItems[0]));
    pick.onDidHide(() => resolve(undefined));
    pick.show();
  });
  abort.abort();
  pick.dispose();
  if (choice) await shell.viewing.pickNamespace(context, choice.namespace);
}

function registerFollowKind(shell: Shell): void {
  const { engine, sources } = shell;
  const followed = new Map<string, Set<string>>();
  shell.command('linger.followKind', async (argument) => {
    const source = argument?.source ?? (await sources.current());
    const kinds = followed.get(source) ?? new Set<string>();
    const choose = async (): Promise<string | undefined> => {
      const items = (await engine.listKinds({ source })).map(({ kind, count: objects }) => ({
        label: escapeUiText(kind),
        description: `${count(objects, 'object')}${kinds.has(kind) ? ' · followed, pick to stop' : ''}`,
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
  shell.extension.subscriptions.push(
    shell.onDidRestart(() => {
      for (const [source, kinds] of followed) {
        if (!sources.status(source)) continue;
        for (const kind of kinds)
          engine
            .followKind({ source, kind, follow: true })
            .catch((error: unknown) => shell.log.warn(messageOf(error)));
      }
    }),
  );
}
