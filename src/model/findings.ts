import type { Path } from './json.ts';
import type { Deletion, ObjectMeta, ObjectRef, OwnerReference } from './objects.ts';
import type { NotReady } from './readiness.ts';
import type { Skipped } from './skipped.ts';
import type { WriteRequest } from './writes.ts';

export type Confidence = 'confirmed' | 'likely' | 'possible';

/** A `cause` says why a deletion waits, or why an object is not ready. A `warning` fails a CI check; a `hint` does not. */
export type Severity = 'cause' | 'warning' | 'hint';

export interface Evidence {
  text: string;
  /** The object that shows it, which front ends turn into a link. */
  object?: ObjectRef;
}

/** Something that the user can do about a finding. A finding lists its best fix first. */
export interface Fix {
  text: string;
  /** For the user to copy, as an argument list; `shellCommand` quotes it. */
  command?: string[];
  /** Linger can do this itself, through the write path. */
  write?: WriteRequest;
  /** It skips the cleanup. Set only where `write`, which would show that, is left out: for a file or a read-only context. */
  forces?: true;
  /** A Pod whose last log lines would help. */
  logs?: ObjectRef;
}

/** An object that is in the way of a deletion, as its metadata shows it. */
export interface Blocker extends ObjectRef {
  finalizers: readonly string[];
  owners?: readonly OwnerReference[];
  deletion?: Deletion;
}

/** A symbol, so that thousands of blockers stay out of JSON and out of the messages between processes. */
export const SAMPLED_FROM = Symbol('sampled from');

/** A cause in a few words, for where its message does not fit. */
export interface Verdict {
  /** At most 21 characters, as in the middle of a sentence. They do not hedge: the finding's confidence does that. */
  words: string;
  /** The name of what the words are about. Without it, they are about the finding's finalizer. */
  subject?: string;
  /** All the objects that the words count. The evidence names only some of them. */
  blockers?: readonly ObjectRef[];
}

/** The words for a finding that names no cause, and so needs no hedge. */
export const NO_CAUSE = 'no cause found';

/** A symbol, for the same reason as `SAMPLED_FROM`. */
export const VERDICT = Symbol('verdict');

export interface Finding {
  rule: string;
  severity: Severity;
  message: string;
  confidence: Confidence;
  evidence: Evidence[];
  object?: ObjectRef;
  /** Readable, such as `spec.ports[0].name`; `path` is the same as data. */
  field?: string;
  path?: Path;
  finalizer?: string;
  /** The field manager that made the write. */
  manager?: string;
  /** The revision that the write made, where one write is to blame. */
  resourceVersion?: string;
  fixes?: Fix[];
  /** The causes of this cause, down to the root cause. */
  causes?: Finding[];
  /** In a long chain, how many objects between this cause and the one above it are not shown. */
  leftOut?: number;
  /** All the objects that the cause above this one waits for. Only some of them were explained. */
  [SAMPLED_FROM]?: readonly Blocker[];
  /** Every cause has one. */
  [VERDICT]?: Verdict;
}

export interface Explanation {
  object: ObjectRef;
  findings: Finding[];
  skipped: Skipped[];
  /** Set if the causes are those of an object that is not ready. */
  notReady?: Pick<NotReady, 'shownBy' | 'state' | 'since'>;
}

/** What a read of one object showed. */
export interface ObjectState {
  state: 'exists' | 'gone' | 'unreadable';
  /** Only for an object that exists. */
  metadata?: ObjectMeta;
  deletion?: Deletion;
}
