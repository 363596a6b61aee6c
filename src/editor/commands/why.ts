// Asking why an object is stuck, copying a report, and reading a Pod's log.
import * as vscode from 'vscode';
import { labelOf } from '../../model/objects.ts';
import type { Argument, Context } from '../context.ts';
import { notify } from '../messages.ts';
import { registerWhatIf } from './what-if.ts';

export function registerWhy(context: Context): void {
  const { engine } = context;
  registerWhatIf(context);

  context.command('linger.why', async (argument) => {
    const target = await context.chooseObject(argument, { title: 'Why Is This Stuck?' });
    if (!target) return;
    const { source, object } = target;
    await context.withProgress(`Checking ${labelOf(object)}`, (_task, signal) =>
      engine.why({ source, object, probe: true }, signal),
    );
    await vscode.commands.executeCommand('linger.openTimeline', { source, object } satisfies Argument);
  });

  // A menu shows a command's one title, so an object that is not being deleted needs a command of its own.
  context.command('linger.whyNotReady', (argument) => vscode.commands.executeCommand('linger.why', argument));

  context.command('linger.copyReport', async (argument) => {
    const target = await context.chooseObject(argument, { title: 'Copy Report' });
    if (!target) return;
    const { source, object } = target;
    const report = await context.withProgress(`Writing a report on ${labelOf(object)}`, (_task, signal) =>
      engine.report({ source, object }, signal),
    );
    await vscode.env.clipboard.writeText(report);
    notify('info', `Copied a Markdown report on ${labelOf(object)}. What looks like a credential is masked.`);
  });

  context.command('linger.showPodLogs', async (argument) => {
    const offered = argument?.fix?.logs ?? argument?.finding?.fixes?.find(({ logs }) => logs)?.logs;
    const target = await context.chooseObject(
      argument && offered ? { ...argument, object: offered } : argument,
      {
        title: 'Show Pod Logs',
        only: { kind: 'Pod', existing: true },
      },
    );
    if (!target) return;
    const { source, object: pod } = target;
    const text = await context.withProgress(`Reading the log of ${labelOf(pod)}`, (_task, signal) =>
      engine.podLogs({ source, pod }, signal),
    );
    await vscode.window.showTextDocument(context.document(`${pod.name}.log`, text));
  });
}
