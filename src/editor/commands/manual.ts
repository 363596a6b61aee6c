// The manual that comes with the extension.
import * as vscode from 'vscode';
import { printable } from '../../text/escape.ts';
import type { Context } from '../context.ts';
import type { CommandId } from '../ids.ts';
import { staticPage } from '../static-page.ts';

const OPEN_MANUAL: CommandId = 'linger.openManual';

const STYLE = `
body { max-width: 52em; margin: 0 auto; padding: 1em 2em 80vh; font-size: 14px; line-height: 1.6; }
h2, h3 { margin: 1.6em 0 0.4em; scroll-margin-top: 1em; }
td, th { padding: 0.3em 1em 0.3em 0; text-align: left; vertical-align: top; }
pre { overflow-x: auto; } pre code { padding: 0; background: none; }`;

export function registerManual(context: Context): void {
  context.command('linger.explainRule', (argument) => explainRule(context, argument?.finding?.rule));
  context.extension.subscriptions.push(
    vscode.commands.registerCommand(OPEN_MANUAL, (page: string = 'manual.md', fragment: string = '') =>
      vscode.commands.executeCommand(
        'markdown.showPreview',
        vscode.Uri.joinPath(context.extension.extensionUri, page).with({ fragment }),
      ),
    ),
  );
}

/** Has a page of its own, since the Markdown preview stays blank until the scripts of every extension that adds to it have arrived. */
async function explainRule({ extension }: Context, given: string | undefined): Promise<void> {
  const manual = vscode.Uri.joinPath(extension.extensionUri, 'docs', 'rules.md');
  const text = new TextDecoder().decode(await vscode.workspace.fs.readFile(manual));
  const rules = [...text.matchAll(/^#+ `?([a-z]+(?:-[a-z]+)+)`?\s*$/gm)].flatMap((match) => match[1] ?? []);
  const rule = given ?? (await vscode.window.showQuickPick(rules, { title: 'Explain Rule' }));
  if (rule === undefined) return;
  const linked = text.replace(
    /\]\(([\w-]+\.md)(?:#([\w-]+))?\)/g,
    (_link, name: string, heading: string = '') =>
      `](command:${OPEN_MANUAL}?${encodeURIComponent(JSON.stringify([`docs/${name}`, heading]))})`,
  );
  const html = await vscode.commands.executeCommand<string>('markdown.api.render', linked);
  const { webview } = vscode.window.createWebviewPanel(
    'linger.rule',
    `Rule ${printable(rule)}`,
    vscode.ViewColumn.Active,
    {
      enableScripts: true,
      enableCommandUris: [OPEN_MANUAL],
      enableFindWidget: true,
      localResourceRoots: [],
    },
  );
  const scroll = `document.getElementById(${JSON.stringify(rules.includes(rule) ? rule : '')})?.scrollIntoView()`;
  webview.html = staticPage(STYLE, html, `addEventListener('load', () => ${scroll});`);
}
