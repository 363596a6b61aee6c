import type { ExplainedSource } from '../../explain/tracker.ts';
import { LingerError } from '../../model/errors.ts';
import type { Subject } from '../../model/history.ts';
import type { Update } from '../../protocol/timeline-page.ts';
import type { Source } from '../../watch/source.ts';
import { TimelineView } from './timeline-view.ts';

/** The timelines that are open, by the id that the editor chose. Each has its subject watched as full objects. */
export class OpenTimelines {
  private readonly timelines = new Map<
    string,
    { source: Source; unfollow: () => void; view?: TimelineView }
  >();

  /** Also shows a hidden timeline again. */
  open(
    id: string,
    explained: ExplainedSource,
    subject: Subject,
    push: (update: Update) => void,
  ): TimelineView {
    const { source } = explained;
    if (this.timelines.get(id)?.source !== source) this.close(id);
    const timeline = this.timelines.get(id) ?? { source, unfollow: source.follow(subject) };
    this.timelines.set(id, timeline);
    return (timeline.view ??= new TimelineView(explained, subject, push));
  }

  get(id: string): TimelineView {
    const view = this.timelines.get(id)?.view;
    if (!view) throw new LingerError('not-found', 'This timeline is no longer open in the engine.');
    return view;
  }

  /** Frees the rows, but goes on recording the subject. */
  hide(id: string): void {
    const timeline = this.timelines.get(id);
    timeline?.view?.stop();
    delete timeline?.view;
  }

  close(id: string): void {
    this.hide(id);
    this.timelines.get(id)?.unfollow();
    this.timelines.delete(id);
  }
}
