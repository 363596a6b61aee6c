import * as vscode from 'vscode';
import type { TreeRow } from '../../protocol/tree.ts';
import type { CommandId } from '../ids.ts';
import { Marker, restoreRows } from './row-lookup.ts';
import { itemId, type Element, type Rows } from './rows.ts';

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
  private readonly reveal: (marker: Marker) => Thenable<void>;
  /** What to call when VS Code asks for a changed row again, by which time it has dropped the rows below it. */
  private readonly onRedrawn = new WeakMap<Element, () => void>();
  private rows: Rows | undefined;

  constructor(onExpanded: (element: Element) => void, reveal: (marker: Marker) => Thenable<void>) {
    this.reveal = reveal;
    this.onExpanded = onExpanded;
  }

  /** With no rows, the welcome view shows. */
  show(rows: Rows | undefined, changed: Element[] | 'all' = []): void {
    const replaced = rows !== this.rows;
    this.rows = rows;
    if (replaced || (rows && changed === 'all')) this.changes.fire(undefined);
    else if (rows && changed !== 'all' && changed.length > 0) this.redraw(rows, changed);
  }

  private redraw(rows: Rows, changed: Element[]): void {
    for (const element of changed) {
      const forgotten = new Promise<void>((resolve) => this.onRedrawn.set(element, resolve));
      restoreRows(rows.firstOfEachLevel(element), forgotten, this.reveal);
    }
    this.changes.fire(changed);
  }

  getChildren(parent?: Element): Element[] {
    if (parent && this.rows?.row(parent.row)?.children) this.awaitingChildren.delete(parent);
    else if (parent && !this.awaitingChildren.has(parent)) this.awaitChildren(parent);
    return this.rows?.children(parent) ?? [];
  }

  getParent(element: Element | Marker): vscode.ProviderResult<Element> {
    return element instanceof Marker ? element.parent : this.rows?.parent(element);
  }

  getTreeItem(element: Element | Marker): vscode.TreeItem | Promise<vscode.TreeItem> {
    if (element instanceof Marker) return element.treeItem();
    this.onRedrawn.get(element)?.();
    const row = this.rows?.row(element.row);
    if (!row) return new vscode.TreeItem('');
    const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const more = row.flags.includes('more');
    const command: CommandId = more ? 'linger.showMore' : 'linger.openTimeline';
    return Object.assign(new vscode.TreeItem(row.label), {
      id: element.source + itemId(row),
      description: row.description,
      tooltip: row.tooltip && new vscode.MarkdownString(row.tooltip),
      iconPath:
        row.icon && new vscode.ThemeIcon(row.icon, row.tone && new vscode.ThemeColor(COLORS[row.tone])),
      collapsibleState: row.expanded === undefined ? None : row.expanded ? Expanded : Collapsed,
      contextValue: row.flags.join(' '),
      command: more || row.object ? { command, title: row.label, arguments: [element] } : undefined,
      accessibilityInformation: { label: [row.label, row.description].filter(Boolean).join(', ') },
    } satisfies Partial<vscode.TreeItem>);
  }

  /** When a row is expanded during a redraw, VS Code can lose the event, or the refresh that follows it. So refresh again. */
  private awaitChildren(element: Element): void {
    this.awaitingChildren.add(element);
    this.onExpanded(element);
    setTimeout(() => {
      if (this.awaitingChildren.delete(element) && this.rows?.row(element.row)?.children)
        this.redraw(this.rows, [element]);
    }, 1000);
  }
}
