import type { Finding, Fix } from '../model/findings.ts';
import type { Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { Method } from './method.ts';

/** What can be done with a row. The manifest's menus test for these words. */
export const ROW_FLAGS = [
  'object',
  'deleted',
  'terminating',
  'notReady',
  'namespace',
  'owner',
  'kind',
  'rule',
  'mutable',
  'field',
  'code',
  'logs',
  'fix',
  'removeFinalizer',
  'removeFromMany',
  'finalizeNamespace',
  'forceDeletePod',
  'deleteObject',
  'restoreValue',
  'more',
] as const;
export type RowFlag = (typeof ROW_FLAGS)[number];

export interface TreeRow {
  /** Unique in the tree, and the same for as long as the row means the same thing. */
  id: string;
  label: string;
  description?: string;
  /** Markdown, with everything from the cluster escaped. */
  tooltip?: string;
  /** A codicon. */
  icon?: string;
  tone?: 'error' | 'warning' | 'good' | 'quiet';
  flags: RowFlag[];
  /** Missing for a leaf. */
  expanded?: boolean;
  /** Only while expanded. */
  children?: TreeRow[];
  object?: ObjectRef;
  finalizer?: string;
  /** Without its nested causes. */
  finding?: Finding;
  fix?: Fix;
  /** The `kindKey` of a row under Resources. */
  kind?: string;
}

/** How far the user has opened the tree, by row id. */
export interface Expansion {
  expanded: Record<string, boolean>;
  pages: Record<string, number>;
}

export interface TreeCounts {
  stuck: number;
  terminating: number;
  notReady: number;
  warnings: number;
  /** In how many milliseconds the answer changes with no write: an age goes up, or an object becomes stuck. */
  changesIn?: number;
}

export interface ObjectQuery {
  source: string;
  /** Words that must all occur in the kind, namespace or name. */
  text: string;
  /** Only objects that still exist, that are terminating, that have finalizers, or of this `kindKey`. */
  only?: { existing?: boolean; terminating?: boolean; finalizers?: boolean; kind?: string };
  /** While there is no text, the object of this timeline comes first, if `only` allows it. */
  first?: Subject;
}

export interface FoundObject {
  object: ObjectRef;
  state: 'stuck' | 'terminating' | 'live' | 'deleted';
  description: string;
  /** A word of the query is exactly its name. */
  exact: boolean;
  /** It is the query's `first`. */
  isFirst?: boolean;
}

export interface OverviewRow {
  object: ObjectRef;
  state: 'stuck' | 'warning' | 'plain';
  description: string;
}

export interface OverviewList {
  rows: OverviewRow[];
  /** How many objects are left out. */
  more: number;
}

export interface Overview {
  /** Objects that are stuck, are not ready, have warnings or are terminating, in that order. */
  notable: OverviewList;
  others: OverviewList;
}

export interface TreeApi {
  /** The roots and the children of each expanded row, a page at a time. */
  tree: Method<{ source: string } & Expansion, { rows: TreeRow[]; counts: TreeCounts }>;
  /** The objects that a row with the flag `removeFromMany` groups. */
  treeObjects: Method<{ source: string; id: string }, ObjectRef[]>;
  treeCounts: Method<{ source: string }, TreeCounts>;
  /** The best matches, stuck objects first and deleted ones last. */
  searchObjects: Method<ObjectQuery, { found: FoundObject[]; more: boolean }>;
  /** What the page of a file lists. */
  overview: Method<{ source: string }, Overview>;
  /** The kinds that have objects. */
  listKinds: Method<{ source: string }, { kind: string; count: number }[]>;
  /** Each rule that has a warning or a hint, with the `kindKey`. */
  listWarningKinds: Method<{ source: string }, { rule: string; kind: string }[]>;
  /** `problem` says why these may not be all. */
  listNamespaces: Method<{ source: string }, { names: string[]; problem?: string }>;
}
