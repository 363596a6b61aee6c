import type { Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { Method } from './method.ts';
import type { Chart, ChartQuery, Comparison, Detail, Head, ListPage, ListQuery } from './timeline-page.ts';

/** Two texts for a diff editor. */
export interface Sides {
  title: string;
  left: { name: string; text: string };
  right: { name: string; text: string };
}

/** A view's head, and its last list and chart, come again in `timeline` events whenever they change. */
export interface TimelineApi {
  /** The caller chooses the `view` id. Until it is closed, its subject is watched as full objects. */
  timelineOpen: Method<{ view: string; source: string; subject: Subject }, Head>;
  /** With `reveal`, the lines around that row instead. */
  timelineList: Method<{ view: string; query: ListQuery; reveal?: number }, ListPage>;
  timelineChart: Method<{ view: string; query: ChartQuery }, Chart>;
  timelineDetail: Method<{ view: string; key: string }, Detail>;
  timelineCompare: Method<{ view: string } & Comparison, Sides>;
  /** For a hidden tab: stops the events and frees the rows, until the view is opened again. */
  timelineHide: Method<{ view: string }, void>;
  timelineClose: Method<{ view: string }, void>;
  /** An object's last rows as lines of plain text, oldest first, with sensitive values masked. */
  historyDigest: Method<{ source: string; object: ObjectRef; limit?: number }, string[]>;
}
