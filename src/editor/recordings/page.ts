import { labelOf } from '../../model/objects.ts';
import { splitCommand, type Skipped } from '../../model/skipped.ts';
import type { Overview, OverviewList, TreeCounts } from '../../protocol/tree.ts';
import { count, listNames } from '../../text/format.ts';
import type { CommandId } from '../ids.ts';
import { commandLink, htmlText, staticPage } from '../static-page.ts';

export const PAGE_COMMANDS: CommandId[] = [
  'linger.openTimeline',
  'linger.findObject',
  'linger.browse',
  'linger.closeRecording',
];

export interface Contents extends Overview {
  source: string;
  counts: TreeCounts;
  notices: string[];
  isDump: boolean;
  /** Shown here because a tree row cannot be copied, and a reason may end with a command. */
  skipped: Skipped[];
}

const MAX_NAMED = 8;
const STYLE = `
body { max-width: 52em; margin: 0 auto; padding: 2em; line-height: 1.5; }
h1 { font-size: 1.8em; font-weight: 400; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.1em; font-weight: 600; margin: 2em 0 0.4em; }
a { text-decoration: none; } a:hover { text-decoration: underline; }
nav { display: flex; flex-wrap: wrap; gap: 0.4em 2em; }
table { width: 100%; border-collapse: collapse; }
td { padding: 0.35em 1em 0.35em 0; border-top: 1px solid var(--vscode-widget-border, var(--vscode-panel-border)); overflow-wrap: anywhere; }
td + td { min-width: 14em; }
p, td + td { color: var(--vscode-descriptionForeground); }
dt { margin-top: 0.8em; overflow-wrap: anywhere; }
dd { margin: 0; color: var(--vscode-descriptionForeground); }
pre { white-space: pre-wrap; overflow-wrap: anywhere; user-select: all; margin: 0.4em 0; padding: 0.6em; color: var(--vscode-foreground); background: var(--vscode-textCodeBlock-background); }
td:first-child { width: 40%; }
.stuck { color: var(--vscode-errorForeground); }
.warning { color: var(--vscode-foreground); }`;

/** The tab of an opened recording or dump. It runs no script. `body` is a sentence until there is something to list. */
export function recordingPage(name: string, body: string | Contents): string {
  const content = typeof body === 'string' ? `<p role="status">${htmlText(body)}</p>` : overview(body);
  return staticPage(STYLE, `<h1>${htmlText(name)}</h1>${content}`);
}

function overview({ source, counts, notable, others, notices, isDump, skipped }: Contents): string {
  const lists =
    objectList(source, 'Look at these first', notable) +
    objectList(source, notable.rows.length > 0 ? 'Other objects' : 'Objects', others);
  const [noun, when] = isDump ? ['dump', 'It shows'] : ['recording', 'At its end:'];
  return `<p>This ${noun} is read-only, and needs no cluster. ${when} ${counts.stuck} stuck, ${counts.terminating} terminating, ${counts.notReady} not ready, ${count(counts.warnings, 'warning')}.</p>
${notices.map((notice) => `<p>${htmlText(notice)}</p>`).join('')}
<nav>${commandLink('linger.browse', 'Show causes and warnings')}${commandLink('linger.findObject', 'Find an object…')}${commandLink('linger.closeRecording', `Close the ${noun}`)}</nav>
${skipped.length > 0 ? `<h2>Not checked</h2><dl>${skipped.map(skippedItem).join('')}</dl>` : ''}
${lists || '<p>This file holds no objects.</p>'}`;
}

function objectList(source: string, title: string, { rows, more }: OverviewList): string {
  if (rows.length + more === 0) return '';
  const cells = rows.map(
    ({ object, state, description }) =>
      `<tr><td>${commandLink('linger.openTimeline', labelOf(object), { source, object })}</td><td class="${state}">${htmlText(description)}</td></tr>`,
  );
  const rest = count(more, rows.length > 0 ? 'more object' : 'object');
  return `<h2>${title}</h2><table>${cells.join('')}</table>${more > 0 ? `<p>${commandLink('linger.findObject', `${rest}…`)}</p>` : ''}`;
}

function skippedItem(entry: Skipped): string {
  const { words, command } = splitCommand(entry);
  const what = listNames(entry.what.split(', '), MAX_NAMED);
  return `<dt class="${entry.failed ? 'stuck' : ''}">${htmlText(what)}</dt><dd>${htmlText(words)}${command ? `<pre>${htmlText(command)}</pre>` : ''}</dd>`;
}
