import type { Cluster } from '../kube/cluster.ts';
import type { Explanation, Finding } from '../model/findings.ts';
import type { Entry, Gap, Subject } from '../model/history.ts';
import type { Settings } from '../model/settings.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import type { History } from '../store/history.ts';
import type { ObjectIndex } from './object-index.ts';

/** One object changed (a revision, a note or its findings), or, with no `uid`, anything may have. */
export interface SourceChange {
  uid?: string;
  /** A `kindKey`. Lease heartbeats are not announced. */
  kind?: string;
  namespace?: string;
  /** Only causes changed; the cluster and the history did not. */
  causes?: boolean;
  /** Rows were removed or renumbered, so cached row ids are void. */
  reset?: boolean;
}

/** A watched cluster or an opened file. */
export interface Source {
  readonly id: string;
  readonly settings: Settings;
  readonly status: SourceStatus;
  /** Undefined for a file, and until connected. */
  readonly cluster: Cluster | undefined;
  /** The objects that exist now, or at the end of the file. */
  readonly index: ObjectIndex;
  /** May be replaced (after a storage failure, say), so do not keep it. */
  readonly history: History;
  /** The clock, or the time at which the file ends. */
  now(): number;
  /** Warnings and hints that are not muted, for one object or for all. */
  warnings(uid?: string): Finding[];
  /** Why a terminating object waits; undefined until that has been worked out. */
  explanation(uid: string): Explanation | undefined;
  /** Listeners run synchronously, thousands of times a second: only mark what is dirty. Returns the way to stop. */
  subscribe(listener: (change: SourceChange) => void): () => void;
  notify(change: SourceChange): void;
  /** Reads whole objects for a subject, or for a `kindKey`, until the returned function is called. */
  follow(target: Subject | { scope: 'kind'; kind: string }): () => void;
  /** Gaps that have not ended, and so are not in the history yet. */
  openGaps(): Gap[];
  record(entry: Entry): void;
  configure(settings: Settings): void;
  close(): Promise<void>;
}
