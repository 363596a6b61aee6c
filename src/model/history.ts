import type { Finding } from './findings.ts';
import type { KubeObject, ObjectRef } from './objects.ts';
import type { KindSchema } from './schema.ts';

export const CATEGORIES = ['finalizers', 'deletion', 'status', 'spec', 'metadata', 'events'] as const;
export type Category = (typeof CATEGORIES)[number];

/** A set of categories is stored as a bit mask, in the order of `CATEGORIES`. */
export function categoryBit(category: Category): number {
  return 1 << CATEGORIES.indexOf(category);
}

/** Who made a write. Every field is missing when that is not known. */
export interface Writer {
  manager?: string;
  subresource?: string;
  /** Set when the manager is deduced from what it owns, rather than named by this revision. */
  deduced?: boolean;
  /** The authenticated user, which only an audit log knows. */
  user?: string;
}

/** What an audit log, or the proxy of `linger run`, says about the request behind a revision or a note. */
export interface AuditedRequest {
  verb: string;
  writer: Writer;
  /** The request body: an object, a merge or apply patch, or a JSON Patch list. */
  sent?: unknown;
  /** On a note: the request succeeded, and left the object as it was. */
  unchanged?: boolean;
  /** On a note: the request succeeded, and the log does not show its result. */
  unseen?: boolean;
  /** On a note: the request failed. */
  refusal?: RefusedAnswer;
  /** Only from the proxy, whose `sent` is the body before the server pruned it and filled in defaults. */
  proxied?: ProxiedExchange;
}

export interface ProxiedExchange {
  /** The version in the request's path. The history may hold the object in another. */
  apiVersion: string;
  /** Of the request's body, without parameters. Empty if it has none. */
  contentType: string;
  code: number;
  /** The answer's `Warning` headers. */
  warnings: string[];
}

/** A body that was sent to another version of the API cannot be compared with the stored object, so it is left out. */
export function comparableWith(object: { apiVersion: string }, request: AuditedRequest): AuditedRequest {
  const { apiVersion = object.apiVersion } = request.proxied ?? {};
  return apiVersion === object.apiVersion ? request : { ...request, sent: undefined };
}

export interface RefusedAnswer {
  code: number;
  /** Such as `Conflict` or `AlreadyExists`. Empty if the server gave none. */
  reason: string;
  message: string;
}

export interface Revision {
  /** `listed` comes from a list: the object was like this, since an unknown time. */
  event: 'listed' | 'added' | 'modified' | 'deleted';
  time: number;
  object: KubeObject;
  /** Only metadata was read. */
  partial: boolean;
  /** Not seen as it happened: it happened at or before `time`. */
  inferred: boolean;
  request?: AuditedRequest;
}

export const NOTE_KINDS = ['event', 'journal', 'request', 'log', 'fault'] as const;

/** Something that happened to an object without being a revision of it. */
export interface Note {
  /**
   * A Kubernetes Event, a write by Linger, or a request that made no revision or whose result is not known.
   * Under `linger run`, also a line of the command's output, or a fault that Linger injected.
   */
  kind: (typeof NOTE_KINDS)[number];
  /** Unique for the object, so that a note is stored once. */
  key: string;
  object: ObjectRef;
  time: number;
  text: string;
  writer: Writer;
  /** A Warning Event, a refusal, or an error in a log. */
  alarming: boolean;
  /** Shown when the row is opened. */
  detail?: unknown;
}

/** A time in which writes to one kind may have been missed. */
export interface Gap {
  /** A `kindKey`. */
  kind: string;
  /** Empty for all namespaces. */
  namespace: string;
  from: number;
  to: number;
  reason: string;
}

/** What every source of history (a watch, a recording, an audit log) feeds to the recorder. */
export type HistoryEntry =
  | ({ type: 'revision' } & Revision)
  | ({ type: 'note' } & Note)
  | ({ type: 'gap' } & Gap)
  | ({ type: 'schema' } & KindSchema)
  /** An audit log has shown the UID of an object that had only a placeholder or notes. */
  | { type: 'identified'; placeholder: string; uid: string };

/**
 * A lane of the timeline takes a value from this row on; null ends it.
 * Lanes: `life` (`live`, `terminating`), `finalizer:NAME` (`held`), `condition:TYPE` (its status), `phase`.
 */
export type Mark = [lane: string, value: string | null];

/** A revision or a note in plain words. */
export interface Summary {
  /** One phrase for each thing that changed, the most important first, such as `Ready False → True (Provisioned)`. */
  phrases: string[];
  categories: number;
  /** Equal for writes that change the same fields, and for requests with the same outcome, so that a loop can be folded. */
  shape: number;
  marks: Mark[];
}

export interface Row extends Summary {
  id: number;
  object: ObjectRef;
  /** `listed` is the first revision seen of an object that already existed. */
  type: 'listed' | 'created' | 'changed' | 'deleted' | Note['kind'];
  time: number;
  /** Empty for a note. */
  resourceVersion: string;
  writer: Writer;
  inferred: boolean;
  partial: boolean;
  alarming: boolean;
}

/** A finding about a write, with the row that showed it. */
export interface RowFinding {
  row: number;
  time: number;
  finding: Finding;
}

/** Which objects a timeline or an export covers. */
export type Subject =
  | { scope: 'object'; object: ObjectRef }
  /** The object and, at any depth, what it owns. */
  | { scope: 'family'; object: ObjectRef }
  /** The Namespace and everything in it. */
  | { scope: 'namespace'; namespace: string };

/** Whether a row of this type is a state of the object, which can be compared with another. */
export function isRevision(type: string): type is Exclude<Row['type'], Note['kind']> {
  return type === 'listed' || type === 'created' || type === 'changed' || type === 'deleted';
}
