// Muting rules, and the notifications that the engine asks for.
import * as vscode from 'vscode';
import type { Finding } from '../../model/findings.ts';
import { kindKey, labelOf } from '../../model/objects.ts';
import { escapeUiText } from '../../text/escape.ts';
import type { Argument, Context } from '../context.ts';
import { notify } from '../messages.ts';
import { startingWith } from '../recent-timelines.ts';

export function registerRules(context: Context): void {
  context.command('linger.muteRule', (argument) => muteRule(context, argument));

  // A restarted engine, or a second source on one cluster, sees the same overwrite for the first time again.
  const notified = new Set<string>();
  context.extension.subscriptions.push(
    context.on('overwrite', ({ source, finding }) => {
      const { object, field } = finding;
      const status = context.sources.status(source);
      const key = [status?.clusterId, muteKey(finding), field].join(' ');
      if (!object || !status || context.sources.spec(source).kind === 'file' || notified.has(key)) return;
      notified.add(key);
      const argument: Argument = { source, object, finding };
      notify('warning', `${labelOf(object)}: ${finding.message}`, {
        'Open Timeline': ['linger.openTimeline', argument],
        [escapeUiText(`Mute for ${object.kind}`)]: ['linger.muteRule', argument],
      });
    }),
    context.on('alert', ({ message }) => notify('warning', message, { 'Show Log': ['linger.showLog'] })),
  );
}

async function muteRule(context: Context, argument: Argument | undefined): Promise<void> {
  const key = argument?.finding ? muteKey(argument.finding) : await pickRule(context);
  if (key === undefined) return;
  const configuration = vscode.workspace.getConfiguration('linger');
  // A workspace's list replaces the user's, so adding to the user's would mute nothing.
  const inWorkspace = configuration.inspect('mutedRules')?.workspaceValue !== undefined;
  await configuration.update(
    'mutedRules',
    [...new Set([...context.setting('mutedRules'), key])],
    !inWorkspace,
  );
  notify('info', `Muted ${key.replace(':', ' for ')}.`, {
    'Edit Muted Rules': ['workbench.action.openSettings', 'linger.mutedRules'],
  });
}

async function pickRule({ engine, sources, timelines }: Context): Promise<string | undefined> {
  const keys = await engine.listWarningKinds({ source: await sources.current() });
  if (keys.length === 0) {
    notify('info', 'There are no warnings or hints to mute.');
    return undefined;
  }
  const open = timelines.object;
  const items = startingWith(keys, ({ kind }) => kind === (open && kindKey(open))).map(({ rule, kind }) => ({
    label: escapeUiText(rule),
    description: escapeUiText(kind),
    key: `${rule}:${kind}`,
  }));
  return (
    await vscode.window.showQuickPick(items, { title: 'Mute Rule for a Kind', matchOnDescription: true })
  )?.key;
}

function muteKey({ rule, object }: Finding): string {
  return object ? `${rule}:${kindKey(object)}` : rule;
}
