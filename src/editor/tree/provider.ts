import * as vscode from 'vscode';
import type { TreeRow } from '../../protocol/tree.ts';
import type { CommandId } from '../ids.ts';
import { itemId, type Element, type Rows } from './rows.ts';

const COLORS: Record<NonNullable<TreeRow['tone']>, string> = {
  error: 'problemsErrorIcon.foreground',
  warning: 'problemsWarningIcon.foreground',
  good: 'testing.iconPassed',
  quiet: 'descriptionForeground',
};

/** Answers at once from the rows at hand: a slow answer would overlap the next refresh, and VS Code would see ids twice. */
export class Provider implements vscode.TreeDataProvider<Element> {
  private readonly changes = new vscode.EventEmitter<Element[] | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly onUnfolded: (element: Element) => void;
  /** Rows whose children were asked for before they were at hand. */
  private readonly owed = new Set<Element>();
  private rows: Rows | undefined;

  constructor(onUnfolded: (element: Element) => void) {
    this.onUnfolded = onUnfolded;
  }

  /** With no rows, the welcome view shows. */
  show(rows: Rows | undefined, changed: Element[] | 'all' = []): void {
    const replaced = rows !== this.rows;
    this.rows = rows;
    if (replaced || (rows && changed === 'all')) this.changes.fire(undefined);
    else if (rows && changed !== 'all' && changed.length > 0) this.changes.fire(changed);
  }

  getChildren(parent?: Element): Element[] {
    if (parent && this.rows?.row(parent.row)?.children) this.owed.delete(parent);
    else if (parent && !this.owed.has(parent)) this.owe(parent);
    return this.rows?.children(parent) ?? [];
  }

  getParent(element: Element): Element | undefined {
    return this.rows?.parent(element);
  }

  getTreeItem(element: Element): vscode.TreeItem {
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

  /** When a row is unfolded during a redraw, VS Code can lose its own event, or the refresh that answers it. */
  private owe(element: Element): void {
    this.owed.add(element);
    this.onUnfolded(element);
    setTimeout(() => {
      if (this.owed.delete(element) && this.rows?.row(element.row)?.children) this.changes.fire([element]);
    }, 1000);
  }
}
