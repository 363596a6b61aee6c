import * as vscode from 'vscode';
import type { TreeRow } from '../../protocol/tree.ts';
import { redrawn, restoreRows, type Marker, type Reveal } from './row-lookup.ts';
import { itemId, type Element, type Rows } from './rows.ts';

/**
 * What a click on a row runs. It takes no argument, because VS Code discards a command's arguments when it redraws
 * the row, and a click that is already on its way then fails. The click also selects the row, which is enough.
 */
export const OPEN_SELECTED_ROW = '_linger.openSelectedRow';

const COLORS: Record<NonNullable<TreeRow['tone']>, string> = {
  error: 'problemsErrorIcon.foreground',
  warning: 'problemsWarningIcon.foreground',
  good: 'testing.iconPassed',
  quiet: 'descriptionForeground',
};

/** Answers at once from the rows that it has. A slow answer would overlap the next refresh, and VS Code would see ids twice. */
export class Provider implements vscode.TreeDataProvider<Element | Marker> {
  private readonly changes = new vscode.EventEmitter<Element[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly onExpanded: (element: Element) => void;
  /** Rows whose children were asked for before they had arrived from the engine. */
  private readonly awaitingChildren = new Set<Element>();
  private readonly reveal: Reveal;
  /** What to call when VS Code asks for a changed row again, by which time it has dropped the rows below it. */
  private readonly onRedrawn = new WeakMap<Element, () => void>();
  private rows: Rows | undefined;

  constructor(onExpanded: (element: Element) => void, reveal: Reveal) {
    this.reveal = reveal;
    this.onExpanded = onExpanded;
  }

  /** With no rows, the welcome view shows. */
  show(rows: Rows | undefined, changed: Element[] | 'all' = []): void {
    const replaced = rows !== this.rows;
    this.rows = rows;
    if (replaced || (rows && changed === 'all')) this.changes.fire(undefined);
    else if (rows && changed !== 'all' && changed.length > 0) this.redraw(rows, changed);
    this.redrawArrivedChildren();
  }

  /** VS Code queues every change, so a slow window would fall further and further behind without this wait. */
  redrawn(): Promise<void> {
    return redrawn(this.reveal);
  }

  private redraw(rows: Rows, changed: Element[]): void {
    for (const element of changed) {
      const forgotten = new Promise<void>((resolve) => this.onRedrawn.set(element, resolve));
      restoreRows(rows.firstOfEachLevel(element), forgotten, this.reveal);
    }
    this.changes.fire(changed);
  }

  getChildren(parent?: Element): Element[] {
    if (parent && !this.rows?.row(parent.row)?.children) {
      this.awaitingChildren.add(parent);
      // When a row is expanded during a redraw, VS Code can lose the event.
      this.onExpanded(parent);
    }
    return this.rows?.children(parent) ?? [];
  }

  getParent(element: Element | Marker): vscode.ProviderResult<Element> {
    return 'getParent' in element ? element.getParent() : this.rows?.parent(element);
  }

  getTreeItem(element: Element | Marker): vscode.TreeItem | Promise<vscode.TreeItem> {
    if ('getTreeItem' in element) return element.getTreeItem();
    this.onRedrawn.get(element)?.();
    const row = this.rows?.row(element.row);
    if (!row) return new vscode.TreeItem('');
    const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const opens = row.flags.includes('more') || row.object !== undefined;
    return Object.assign(new vscode.TreeItem(row.label), {
      id: element.source + itemId(row),
      description: row.description,
      tooltip: row.tooltip && new vscode.MarkdownString(row.tooltip),
      iconPath:
        row.icon && new vscode.ThemeIcon(row.icon, row.tone && new vscode.ThemeColor(COLORS[row.tone])),
      collapsibleState: row.expanded === undefined ? None : row.expanded ? Expanded : Collapsed,
      contextValue: row.flags.join(' '),
      command: opens ? { command: OPEN_SELECTED_ROW, title: row.label } : undefined,
      accessibilityInformation: { label: [row.label, row.description].filter(Boolean).join(', ') },
    } satisfies Partial<vscode.TreeItem>);
  }

  /**
   * If the window gets an empty list of children and the next change together, it keeps the empty list.
   * Once it has drawn that change, no empty list is on its way any more, so a second change gets through.
   */
  private redrawArrivedChildren(): void {
    const { rows } = this;
    for (const element of this.awaitingChildren) {
      const row = rows?.row(element.row);
      if (!row || row.children) this.awaitingChildren.delete(element);
      if (rows && row?.children)
        void this.redrawn().then(() => rows === this.rows && this.redraw(rows, [element]));
    }
  }
}
