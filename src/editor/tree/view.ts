import * as vscode from 'vscode';
import { Throttle } from '../../async/throttle.ts';
import { messageOf } from '../../model/errors.ts';
import type { SourceStatus } from '../../protocol/sources.ts';
import type { TreeCounts } from '../../protocol/tree.ts';
import { escapeUiText, printable } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { VIEW, type CommandId } from '../ids.ts';
import { notify, showFailure } from '../messages.ts';
import type { Services } from '../services.ts';
import { OPEN_SELECTED_ROW, Provider } from './provider.ts';
import { Rows, type Element } from './rows.ts';
import { runMessage, runStatusBarText, runTitle, runViewState } from './run-wording.ts';
import { messageFor, statusBarText, titleOf, viewState, type ViewState } from './wording.ts';

/** VS Code draws nothing while changes come less than 200 ms apart. */
const VISIBLE_PAUSE_MS = 300;
const HIDDEN_PAUSE_MS = 2000;
const RETRY_MS = 5000;

/** The state of the source that is shown. */
interface Shown {
  rows: Rows;
  counts?: TreeCounts;
  /** The tree has been shown, so a welcome view no longer replaces it. */
  browsing: boolean;
  /** Why the last refresh failed. */
  refreshError?: string;
  /** The connection failure that the user has been notified of. */
  notified?: string;
}

export function registerTree(services: Services): void {
  const view = new TreeController(services);
  services.command('linger.showMore', (argument) => argument?.row && view.showMore(argument.row));
  // VS Code passes the focused row to a command in the view's title, and this one must always ask.
  services.command('linger.findObject', () => vscode.commands.executeCommand('linger.openTimeline'));
  services.command('linger.browse', async () => {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    await services.sources.current();
    view.browse();
  });
}

/** Keeps the tree, its title and badge, the welcome views and the status bar item up to date. */
class TreeController {
  private readonly services: Services;
  private readonly provider: Provider = new Provider(
    (element) => this.setExpanded(element, true),
    // VS Code only hands a marker back to the provider, so no event of the tree has one.
    (marker) => (this.tree as vscode.TreeView<unknown>).reveal(marker),
  );
  private readonly tree = vscode.window.createTreeView(VIEW, {
    treeDataProvider: this.provider,
  }) as vscode.TreeView<Element>;
  private readonly statusBar = vscode.window.createStatusBarItem(
    'linger.status',
    vscode.StatusBarAlignment.Left,
  );
  private readonly throttle = new Throttle(
    () => this.provider.redrawn().then(() => this.refresh()),
    (elapsedMs) =>
      Math.max(this.tree.visible ? VISIBLE_PAUSE_MS : HIDDEN_PAUSE_MS, Math.min(3 * elapsedMs, 2000)),
  );
  private readonly keys = new Map<string, unknown>();
  private shown: Shown | undefined;

  constructor(services: Services) {
    this.services = services;
    this.statusBar.name = 'Linger';
    this.statusBar.command = `${VIEW}.focus`;
    services.extension.subscriptions.push(
      this.tree,
      this.statusBar,
      this.throttle,
      vscode.commands.registerCommand(OPEN_SELECTED_ROW, () => this.openSelectedRow()),
      this.tree.onDidChangeVisibility(() => this.opened()),
      this.tree.onDidExpandElement(({ element }) => this.setExpanded(element, true)),
      this.tree.onDidCollapseElement(({ element }) => this.setExpanded(element, false)),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.opened()),
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration('linger') && this.throttle.request(),
      ),
      services.sources.onDidChange(() => this.sourcesChanged()),
      services.on('changed', ({ source }) => source === this.shown?.rows.source && this.throttle.request()),
    );
    this.opened();
  }

  browse(): void {
    if (this.shown) this.shown.browsing = true;
    this.draw();
  }

  showMore(row: string): void {
    const pages = this.shown?.rows.expansion.pages ?? {};
    const parent = row.slice(0, row.lastIndexOf('/'));
    pages[parent] = (pages[parent] ?? 1) + 1;
    this.throttle.requestNow();
  }

  private openSelectedRow(): Thenable<unknown> {
    const [element] = this.tree.selection;
    const more = element && this.shown?.rows.row(element.row)?.flags.includes('more');
    const command: CommandId = more ? 'linger.showMore' : 'linger.openTimeline';
    return vscode.commands.executeCommand(command, element);
  }

  private opened(): void {
    const { selection, log } = this.services;
    if (this.tree.visible && selection.shown === undefined && !selection.paused && vscode.workspace.isTrusted)
      selection.liveCluster().catch((error: unknown) => showFailure(log, error));
    this.draw();
    this.throttle.requestNow();
  }

  private setExpanded({ row }: Element, expanded: boolean): void {
    if (this.shown) this.shown.rows.expansion.expanded[row] = expanded;
    this.throttle.requestNow();
  }

  private sourcesChanged(): void {
    const { shown: source, showsFile } = this.services.selection;
    if (source === this.shown?.rows.source) {
      this.draw();
      this.throttle.request();
    } else {
      this.shown = source === undefined ? undefined : { rows: new Rows(source), browsing: showsFile };
      this.opened();
    }
  }

  private async refresh(): Promise<void> {
    const { shown } = this;
    const { engine, sources, log } = this.services;
    const status = shown && sources.status(shown.rows.source);
    if (!shown || !status || status.state === 'connecting' || status.state === 'failed') return;
    // A restarted engine starts empty. The old rows stay, marked as stale, until it has caught up.
    if (status.staleSince !== undefined && !status.synced && !shown.rows.isEmpty) return;
    const { source, expansion } = shown.rows;
    let changed: Element[] | 'all' = [];
    try {
      if (this.tree.visible) {
        const { rows, counts } = await engine.tree({ source, ...expansion });
        changed = shown.rows.update(rows);
        shown.counts = counts;
      } else shown.counts = await engine.treeCounts({ source });
      shown.refreshError = undefined;
      this.throttle.request(shown.counts.changesIn ?? Infinity);
    } catch (error) {
      if (shown !== this.shown) return;
      if (shown.refreshError !== messageOf(error))
        log.error(error instanceof Error ? error : messageOf(error));
      shown.refreshError = messageOf(error);
      shown.browsing = true;
      this.throttle.request(RETRY_MS);
    }
    if (shown !== this.shown) return;
    const [selected] = this.tree.selection;
    this.draw(changed);
    const moved = selected && this.tree.visible ? shown.rows.successor(selected) : undefined;
    if (moved) this.tree.reveal(moved, { select: true }).then(undefined, () => undefined);
  }

  private draw(changed?: Element[] | 'all'): void {
    const { shown, tree } = this;
    const { sources, selection } = this.services;
    const status = shown && sources.status(shown.rows.source);
    const idle: ViewState = !vscode.workspace.isTrusted
      ? 'untrusted'
      : selection.paused
        ? 'disconnected'
        : 'connecting';
    const { showsFile, showsRun } = selection;
    const state =
      shown && status ? (showsRun ? runViewState : viewState)(status, shown.counts, shown.browsing) : idle;
    if (shown && state === 'tree') shown.browsing = true;
    this.provider.show(state === 'tree' ? shown?.rows : undefined, changed);
    this.setKey('linger.state', state);
    this.setKey('linger.recording', showsFile || showsRun);
    this.setKey('linger.run', showsRun);
    this.setKey('linger.searchable', ['tree', 'looking', 'clear'].includes(state));

    const title = printable((status && (showsRun ? runTitle : titleOf)(status, showsFile)) || 'Linger');
    if (tree.title !== title) tree.title = title;
    // Any message hides the welcome view.
    const refreshError =
      shown?.refreshError === undefined ? '' : `This view could not be updated: ${shown.refreshError} `;
    const message = escapeUiText(
      status && state === 'tree'
        ? refreshError + (showsRun ? runMessage : messageFor)(status, showsFile)
        : '',
    );
    if ((tree.message ?? '') !== message) tree.message = message;
    const stuck = state === 'tree' ? (shown?.counts?.stuck ?? 0) : 0;
    // An undefined badge does not clear the last one.
    if ((tree.badge?.value ?? 0) !== stuck)
      tree.badge = { value: stuck, tooltip: count(stuck, 'stuck object') };

    if (!shown || !status) return this.statusBar.hide();
    this.statusBar.text = (showsRun ? runStatusBarText : statusBarText)(status, shown.counts, showsFile);
    this.statusBar.tooltip = escapeUiText(`Linger: ${title}. ${status.error?.message ?? ''}`.trim());
    this.statusBar.show();
    if (!showsFile) notifyFailure(shown, status);
  }

  private setKey(key: string, value: unknown): void {
    if (this.keys.get(key) !== value) void vscode.commands.executeCommand('setContext', key, value);
    this.keys.set(key, value);
  }
}

/** A welcome view has fixed text, so a notification gives the cause, such as a login plugin's own message. */
function notifyFailure(shown: Shown, { state, error }: SourceStatus): void {
  if (state !== 'failed' || !error || error.problem === 'no-kubeconfig' || shown.notified === error.problem)
    return;
  shown.notified = error.problem;
  notify('warning', error.message, { 'Show Log': ['linger.showLog'] });
}
