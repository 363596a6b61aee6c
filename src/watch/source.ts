import type { Cluster } from '../kube/cluster.ts';
import type { Finding } from '../model/findings.ts';
import type { Gap, HistoryEntry, Note, Subject } from '../model/history.ts';
import type { KubeObject, ResourceType } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import type { History } from '../store/history.ts';
import type { SavedAnswers } from '../store/saved-answers.ts';
import type { Dump } from './dump.ts';
import type { ReadonlyObjectIndex } from './object-index.ts';

/** What a source tells its listeners. `kind` is a `kindKey`, and `namespace` is empty for a cluster-scoped object. */
export type SourceChange =
  /** An object was added, changed or deleted. Lease renewals are not reported. */
  | { type: 'object'; uid: string; kind: string; namespace: string }
  /** An object got a note, such as an Event. */
  | { type: 'note'; uid: string; namespace: string; note: Note['kind'] }
  /** The full object was read for a revision that was stored as metadata, so its rows were rewritten. */
  | { type: 'full-object'; uid: string }
  /** A kind got a gap or a schema, or is no longer watched. */
  | { type: 'kind'; kind: string }
  /** Rows were removed or renumbered, so row ids that a listener holds are no longer valid. */
  | { type: 'history-reset' }
  /** Only causes or warnings changed. The cluster and the history did not. */
  | { type: 'findings' }
  /** A kind has joined or left `status.skipped`. */
  | { type: 'skipped' }
  /** Anything may have changed: the settings did, or the first lists are done. */
  | { type: 'all' };

/** The objects of a timeline, or all objects of a `kindKey`. */
export type FollowTarget = Subject | { scope: 'kind'; kind: string };

export interface WatchedScope {
  namespace: string;
  /** Watched too, where it is the user's rights and not their choice that limits the scope. */
  clusterKinds: string[];
}

/** A watched cluster or an opened file. */
export interface Source {
  readonly id: string;
  readonly settings: Settings;
  readonly status: SourceStatus;
  /** Undefined for a file, until connected, and once the context leads to another cluster. */
  readonly cluster: Cluster | undefined;
  /** Only for a dump, once it has been read. */
  readonly dump?: Dump;
  /** Only for a recording, once it has been read. */
  readonly saved?: SavedAnswers;
  /** Set if only this part of the history is watched. Nothing keeps the rest up to date. */
  readonly scope?: WatchedScope;
  /** The objects that exist now, or at the end of the file. */
  readonly index: ReadonlyObjectIndex;
  /** May be replaced (after a storage failure, say), so do not keep it. */
  readonly history: History;
  /** The server's clock, or the time at which the file ends. */
  now(): number;
  /** Warnings and hints that are not muted, for one object or for all. */
  warnings(uid?: string): Finding[];
  /** Listeners run synchronously, thousands of times a second: they must only mark what has changed. Returns a function that unsubscribes. */
  subscribe(listener: (change: SourceChange) => void): () => void;
  notify(change: SourceChange): void;
  /** Reads the target's objects in full until the returned function is called. */
  follow(target: FollowTarget): () => void;
  /** Gaps that have not ended, and so are not in the history yet. */
  openGaps(): Gap[];
  configure(settings: Settings): void;
  close(): Promise<void>;
}

/** A source as the watches that feed it see it. These methods are the only way to change its index. */
export interface WritableSource extends Source {
  /** Stores an entry in the history, and updates the index and the warnings. */
  record(entry: HistoryEntry): void;
  /** Puts an object in the index, with no row in the history. Listeners are not told. */
  indexOnly(object: KubeObject): void;
  /** Takes an object out of the index, with no row in the history. Listeners are not told. */
  removeFromIndex(uid: string): void;
}

/** The kinds that discovery reported, now or when the recording was made. Undefined for any other file. */
export function discoveredTypes({
  cluster,
  saved,
}: Pick<Source, 'cluster' | 'saved'>): ResourceType[] | undefined {
  return (cluster ?? saved?.cluster)?.types;
}

/** Whether `now()` moves on. It does for a cluster, and for an envtest server while that runs. */
export function isAdvancing({ cluster, status }: Source): boolean {
  return cluster !== undefined || status.state === 'live';
}
