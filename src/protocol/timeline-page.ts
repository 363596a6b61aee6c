// What the timeline page, the extension host and the engine say to each other.
// The page states what it looks at; the engine answers, and pushes the same view again when it changes.
import type { Explanation, Finding } from '../model/findings.ts';
import type { Row, Subject, Writer } from '../model/history.ts';
import type { Deletion, ObjectRef } from '../model/objects.ts';
import type { Axis, TimeRange } from '../model/time-axis.ts';
import type { SourceStatus } from './sources.ts';

export interface Head {
  subject: Subject;
  /** The object at the top; missing for a namespace whose own object was never read. */
  object?: ObjectRef;
  /** Missing when nothing is known of the object. */
  life?: { created?: number; deletion?: Deletion; gone?: number };
  stuckAfterSeconds: number;
  source: SourceStatus;
  /** The engine's clock, which may be on another machine, or the time at which a file ends. */
  now: number;
  /** With what the catalog says of each, as labelled sentences. */
  finalizers: { name: string; facts: [label: string, text: string][] }[];
  explanation?: Explanation;
  warnings: Finding[];
  /** The row whose details show at first. In the recording of a run, that is the first write with a warning. */
  opensAt?: number;
  /** Other objects that had or have this name. */
  sameName: { object: ObjectRef; later: boolean }[];
  /** Limits on what is shown. */
  notes: string[];
}

export interface Filter {
  /** A mask of categories; 0 matches every row. */
  categories: number;
  /** Only rows with a finding, Warning Events, refusals and logged errors. */
  flagged: boolean;
  search: string;
  /** The keys of the folds that are open. */
  expanded: string[];
  /** While paused: the newest row id to show. */
  until?: number;
}

export interface ListQuery extends Filter {
  start: number | 'end';
  count: number;
  /** The page's, so that a search finds a time as the page shows it. */
  timeZone?: string;
}

/** One line of the list. All lines have the same height. */
export interface Item {
  /** A row's id, or `f` and the id of a fold's first row. The lines under a row add `/` and a number. */
  key: string;
  type: Row['type'] | 'past' | 'gap' | 'fold' | 'finding' | 'fix';
  time: number;
  /** Where a fold or a gap ends. */
  until?: number;
  object?: ObjectRef;
  writer?: Writer;
  phrases: string[];
  /** `before`: it happened at or before `time`. `dated`: the object itself gives the time, to the second. */
  inferred?: 'before' | 'dated';
  alarming?: boolean;
  /** The line of the open fold that it is in. */
  parent?: { key: string; index: number };
  fold?: { size: number; open: boolean; of: Item['type'] };
}

export interface ListPage {
  start: number;
  items: Item[];
  total: number;
  /** Rows that pass the filter, and all rows, however they are folded. */
  matching: number;
  rows: number;
  /** The newest row id. */
  latest: number;
  /** Rows that have arrived since the list was paused. */
  waiting: number;
  /** The search has not read every row yet, and an update will follow. */
  searching: boolean;
  /** Nothing passes the filter. Gaps are listed all the same. */
  noMatch: boolean;
  /** Where the row that was asked for is, with the folds that must be open for that. */
  revealed?: { index: number; expanded: string[] };
}

export interface ChartQuery {
  /** In pixels; it bounds the number of segments. */
  width: number;
  zoom?: TimeRange;
  /** The newest row id to draw, and the time at which the axis ends. */
  pause?: { until: number; time: number };
}

export interface Segment extends TimeRange {
  value: string;
  /** The row at which it starts. */
  row: number;
  inferred: boolean;
  /** More than 1 where changes come too fast to draw apart. */
  changes: number;
  /** The row that ends the lane, such as the removal of a finalizer. */
  endRow?: number;
  /** It goes on past the edge of the chart. */
  open: boolean;
}

export interface Lane {
  /** As in a `Mark`. */
  name: string;
  segments: Segment[];
}

/** The rows that fall on a few pixels of the axis. */
export interface ActivityBar {
  time: number;
  row: number;
  rows: number;
  flagged: boolean;
  /** One of the rows is a fault that Linger injected. */
  injected: boolean;
}

export interface Chart {
  axis: Axis;
  /** The axis with no zoom, along which the page pans and zooms out. */
  overview: Axis;
  objects: { object: ObjectRef; terminating: boolean; lanes: Lane[]; moreLanes: number }[];
  moreObjects: number;
  activity: ActivityBar[];
  gaps: TimeRange[];
}

/** Adjacent lines of a diff. A `skipped` block says how many unchanged lines are left out. */
export interface DiffBlock {
  type: 'same' | 'removed' | 'added' | 'skipped';
  text: string;
}

/** The lines of a field's YAML that differ, with a few unchanged lines around each change. */
export interface FieldDiff {
  field: string;
  blocks: DiffBlock[];
  /** The side on which the field does not exist. */
  absent?: 'from' | 'to';
}

/** What an audit log or `linger run` has of a request. The texts are YAML. */
export interface RequestDetail {
  verb: string;
  sent?: string;
  stored?: string;
  /** Where the result differs from what was sent. Missing if the two cannot be compared. */
  differences?: FieldDiff[];
  /** The answer of the server, if it refused. */
  refusal?: string;
  /** Of the answer. Only `linger run` sees its `Warning` headers. */
  code?: number;
  warnings: string[];
}

export interface Detail {
  item: Item;
  /** Set for a revision, which can be compared with another. */
  resourceVersion?: string;
  findings: Finding[];
  changes: FieldDiff[];
  request?: RequestDetail;
  /** The object as it was first seen, or the Event, as YAML. */
  body?: string;
  notes: string[];
}

/** Two revisions by row id; with no `base`, the row and the revision before, or the body that was sent. */
export interface Comparison {
  row: number;
  base?: number | 'sent';
}

export const HEAD_COMMANDS = [
  'linger.removeFinalizer',
  'linger.why',
  'linger.copyReport',
  'linger.export',
  'linger.openTimeline',
  'linger.openFamilyTimeline',
  'linger.openNamespaceTimeline',
] as const;

export const FINDING_COMMANDS = [
  'linger.applyFix',
  'linger.explainRule',
  'linger.goToField',
  'linger.goToCode',
] as const;

export type Request =
  | { type: 'list'; query: ListQuery; reveal?: number }
  | { type: 'chart'; query: ChartQuery }
  | { type: 'detail'; key: string }
  | ({ type: 'compare' } & Comparison)
  | { type: 'link'; object: ObjectRef }
  | { type: 'command'; command: (typeof HEAD_COMMANDS)[number]; finalizer?: string; range?: TimeRange }
  /** The finding and fix are named by their keys: the host acts only on its own copy. */
  | { type: 'finding'; command: (typeof FINDING_COMMANDS)[number]; finding: string; fix?: string };

export interface Update {
  head?: Head;
  list?: ListPage;
  chart?: Chart;
  /** Rows were renumbered, so row ids that the page holds are no longer valid. */
  reset?: boolean;
  error?: string;
}

export type ToHost =
  /** `retry` is true if the user asked to connect again. Only showing the page does not connect. */
  { type: 'ready'; retry: boolean } | { type: 'request'; id: number; request: Request };

export type ToPage =
  /** The page keeps `restore` for the host, and asks again for everything that it shows. */
  | { type: 'opened'; head: Head; restore: unknown }
  | ({ type: 'update' } & Update)
  | { type: 'reply'; id: number; result?: unknown; error?: string };
