// "What If I Delete This?"
import * as vscode from 'vscode';
import { labelOf } from '../../model/objects.ts';
import { printable } from '../../text/escape.ts';
import { forecastBlocks } from '../../text/forecast-text.ts';
import type { Context } from '../context.ts';
import { commandLink } from '../static-page.ts';
import { userShell } from '../user-shell.ts';
import { FORECAST_COMMANDS, forecastPage } from './forecast-page.ts';

export function registerWhatIf(context: Context): void {
  let shown: { panel: vscode.WebviewPanel; hold: vscode.Disposable } | undefined;

  context.command('linger.whatIfDeleted', async (argument) => {
    const target = await context.chooseObject(argument, {
      title: 'What If I Delete This?',
      only: { existing: true },
    });
    if (!target) return;
    const { source, object } = target;
    const { forecast, place } = await context.withProgress(`Checking ${labelOf(object)}`, (_task, signal) =>
      context.engine.forecast({ source, object }, signal),
    );
    const hold = context.sources.retain(source);
    shown?.hold.dispose();
    const { panel } = (shown = { panel: shown?.panel ?? openPanel(), hold });
    const again = commandLink('linger.whatIfDeleted', 'Check again', { source, object });
    panel.title = printable(`If deleted: ${object.name}`);
    panel.webview.html = forecastPage(
      forecastBlocks(forecast, place, true),
      source,
      userShell(),
      `<p>Nothing was changed. Checked at ${new Date().toLocaleTimeString()}. ${again}</p>`,
    );
    panel.reveal();
  });

  function openPanel(): vscode.WebviewPanel {
    const options = { enableCommandUris: FORECAST_COMMANDS, localResourceRoots: [], enableFindWidget: true };
    const panel = vscode.window.createWebviewPanel('linger.forecast', '', vscode.ViewColumn.Active, options);
    panel.onDidDispose(() => {
      shown?.hold.dispose();
      shown = undefined;
    });
    return panel;
  }
}
