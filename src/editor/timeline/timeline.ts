import * as vscode from 'vscode';
import { LingerError } from '../../model/errors.ts';
import type { Subject } from '../../model/history.ts';
import { labelOf, namespaceOf, type ObjectRef } from '../../model/objects.ts';
import { escapeUiText } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import type { Context } from '../context.ts';
import { TIMELINE_PANEL } from '../ids.ts';
import { readRestore, type Restore } from './messages.ts';
import { TimelinePanel } from './panel.ts';

export function registerTimeline(context: Context): void {
  const panels = new Set<TimelinePanel>();
  const adopt = (panel: vscode.WebviewPanel, restore: Restore, source?: string): void => {
    const timeline = new TimelinePanel(context, panel, restore, source);
    panel.iconPath = vscode.Uri.joinPath(context.extension.extensionUri, 'media', 'icon.svg');
    panels.add(timeline);
    context.timelines.add(timeline);
    panel.onDidDispose(() => panels.delete(timeline));
  };
  const show = (source: string, subject: Subject): void => {
    const open = [...panels].find(
      (other) => other.source === source && keyOf(other.subject) === keyOf(subject),
    );
    if (open) return open.panel.reveal();
    const spec = context.sources.spec(source);
    const panel = vscode.window.createWebviewPanel(
      TIMELINE_PANEL,
      titleOf(subject),
      vscode.ViewColumn.Active,
    );
    adopt(panel, { spec, subject }, source);
  };

  context.command('linger.openTimeline', async (argument) => {
    if (argument?.subject) return show(argument.source, argument.subject);
    const target = await context.chooseObject(argument, { title: 'Open Timeline' });
    if (target) show(target.source, { scope: 'object', object: target.object });
  });
  context.command('linger.openFamilyTimeline', async (argument) => {
    const target = await context.chooseObject(argument, {
      title: 'Open the Timeline of an Owner and Its Dependents',
    });
    if (target) show(target.source, { scope: 'family', object: target.object });
  });
  context.command('linger.openNamespaceTimeline', async (argument) => {
    if (argument?.subject?.scope === 'namespace') return show(argument.source, argument.subject);
    // Any object in the namespace is accepted, since a user may not have permission to list Namespaces.
    const target = await context.chooseObject(argument, {
      title: 'Open the Timeline of a Namespace: Pick It, or Anything in It',
    });
    if (target) show(target.source, { scope: 'namespace', namespace: requireNamespace(target.object) });
  });

  context.extension.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(TIMELINE_PANEL, {
      deserializeWebviewPanel: (panel, state) => {
        const restore = readRestore(state);
        const kubeconfig = context.setting('kubeconfig') || undefined;
        if (!restore) panel.dispose();
        else
          adopt(
            panel,
            restore.spec.kind !== 'cluster' ? restore : { ...restore, spec: { ...restore.spec, kubeconfig } },
          );
        return Promise.resolve();
      },
    }),
  );
}

function requireNamespace(object: ObjectRef): string {
  const namespace = namespaceOf(object);
  if (namespace === '')
    throw new LingerError(
      'bad-input',
      `${labelOf(object)} is in no namespace. Pick a Namespace, or an object in one.`,
    );
  return namespace;
}

function keyOf(subject: Subject): string {
  return `${subject.scope} ${subject.scope === 'namespace' ? subject.namespace : subject.object.uid}`;
}

function titleOf(subject: Subject): string {
  if (subject.scope === 'namespace') return escapeUiText(`All in ${subject.namespace}`);
  const name = shorten(`${subject.object.kind} ${subject.object.name}`, 48);
  return escapeUiText(subject.scope === 'family' ? `${name} and dependents` : name);
}
