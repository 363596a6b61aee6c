import type * as vscode from 'vscode';
import type { Subject } from '../model/history.ts';
import { namespaceOf, type ObjectRef } from '../model/objects.ts';

/** Its subject changes when a file is replaced by one in which the name has another UID. */
interface Timeline {
  readonly panel: vscode.WebviewPanel;
  readonly subject: Subject;
}

/** Which timeline the user is looking at, so that a picker can start on its object. */
export class RecentTimelines {
  /** The one that last had the focus comes last. */
  private readonly open = new Set<Timeline>();

  add(timeline: Timeline): void {
    const { panel } = timeline;
    this.open.add(timeline);
    panel.onDidChangeViewState(() => {
      if (panel.active && this.open.delete(timeline)) this.open.add(timeline);
    });
    panel.onDidDispose(() => this.open.delete(timeline));
  }

  /** A timeline on screen comes before one in a background tab. */
  get subject(): Subject | undefined {
    const open = [...this.open];
    return (open.findLast(({ panel }) => panel.visible) ?? open.at(-1))?.subject;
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
