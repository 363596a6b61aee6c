import type * as vscode from 'vscode';
import type { Subject } from '../model/history.ts';
import { namespaceOf, type ObjectRef } from '../model/objects.ts';

/** Which timeline the user is looking at, so that a picker can start on its object. */
export class RecentTimelines {
  /** The one that last had the focus comes last. */
  private readonly subjects = new Map<vscode.WebviewPanel, Subject>();

  add(panel: vscode.WebviewPanel, subject: Subject): void {
    this.subjects.set(panel, subject);
    panel.onDidChangeViewState(() => {
      if (panel.active && this.subjects.delete(panel)) this.subjects.set(panel, subject);
    });
    panel.onDidDispose(() => this.subjects.delete(panel));
  }

  /** A timeline on screen comes before one in a background tab. */
  get subject(): Subject | undefined {
    const open = [...this.subjects];
    return (open.findLast(([panel]) => panel.visible) ?? open.at(-1))?.[1];
  }

  get object(): ObjectRef | undefined {
    const { subject } = this;
    return subject?.scope === 'namespace' ? undefined : subject?.object;
  }

  get namespace(): string | undefined {
    const { subject } = this;
    return subject?.scope === 'namespace' ? subject.namespace : subject && namespaceOf(subject.object);
  }
}

/** Moves some items to the top, where a quick pick starts. */
export function startingWith<Item>(items: readonly Item[], isFirst: (item: Item) => boolean): Item[] {
  return [...items.filter(isFirst), ...items.filter((item) => !isFirst(item))];
}
