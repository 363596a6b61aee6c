import type { Path } from './json.ts';
import type { Deletion, ObjectRef } from './objects.ts';
import type { FinalizerEntry } from './settings.ts';
import type { Skipped } from './skipped.ts';

export const FIELD_MANAGER = 'linger';

/** Every write that Linger can make. */
export type WriteRequest = { object: ObjectRef } & (
  | {
      action: 'remove-finalizer';
      finalizer: string;
      /** Also on an object that is not terminating. */
      allowLive?: boolean;
    }
  | {
      action: 'finalize-namespace';
      /** One entry of `spec.finalizers`. All of them when missing. */
      finalizer?: string;
    }
  | { action: 'force-delete-pod' }
  | { action: 'delete' }
  | {
      action: 'restore-value';
      path: Path;
      /** What the field holds now. */
      expected: unknown;
      value: unknown;
    }
);

/** A finalizer that holds a terminating object, and so is a candidate for a bulk removal. */
export interface PendingFinalizer {
  object: ObjectRef;
  finalizer: string;
  deletion: Deletion;
  /** If not, its controller may still be at work, so it is left out unless the user asks for it. */
  overdue: boolean;
  /** Such as `terminating for 5 s`. */
  state: string;
}

/** The state of the object that the user confirmed. If it changes, the write stops or says so. */
export interface ConfirmedState {
  terminating: boolean;
  /** Every finalizer, with a Namespace's `spec.finalizers`. */
  finalizers: string[];
  specFinalizers: string[];
  /** The names of the list items on the way to a restored field. */
  items: string[];
}

export interface KubectlCommand {
  argv: string[];
  /** For its standard input, where kubectl has no flag for the guard. */
  input?: string;
}

/** What a finalized Namespace would leave in storage. */
export interface Stranded {
  /** The first few. */
  objects: ObjectRef[];
  /** Each kind with its number of objects. */
  kinds: [kind: string, count: number][];
  skipped: Skipped[];
}

interface Dependent extends ObjectRef {
  /** It is storage, a Namespace or a CRD, or its controller destroys something real when it is deleted. */
  holdsData: boolean;
  terminating: boolean;
  /** False if an owner that could not be read may keep it. */
  certain: boolean;
}

/** What is deleted together with an object: its dependents at any depth, and the content of a Namespace or a CRD. */
export interface Dependents {
  /** `later`: other finalizers remain. `orphaned`: the finalizer `orphan` remains, so the dependents are kept. */
  when: 'now' | 'later' | 'orphaned';
  deleted: Dependent[];
  /** Dependents that another owner keeps. */
  kept: ObjectRef[];
  /** Kinds that could not be listed. With any, `deleted` may be incomplete. */
  skipped: Skipped[];
  /** Claims, volumes or snapshots are among the skipped kinds. */
  storageUnchecked: boolean;
}

/** A write that has passed the server's dry run, with all that its confirmation shows. Its texts are plain. */
export interface WritePlan {
  request: WriteRequest;
  context: string;
  server: string;
  basis: ConfirmedState;
  /** Whether the object is gone once the write is made. */
  vanishes: boolean;
  /** What will happen to the object, as a sentence. */
  effect: string;
  catalog?: FinalizerEntry;
  /** It can destroy data, so the user types the object's name. */
  typeName: boolean;
  warnings: string[];
  stranded?: Stranded;
  /** Missing if the object is not terminating after the write. */
  dependents?: Dependents;
  /** Why the object is stuck, and the fix for that, where known. */
  cause?: { message: string; saferFix?: string; saferCommand?: string[] };
  kubectl: KubectlCommand;
}

/** Each outcome, and whether what was asked for now holds. docs/writes.md describes them. */
export const OUTCOMES = {
  deleted: true,
  replaced: true,
  held: true,
  'grace-period': true,
  removed: true,
  restored: true,
  unverified: true,
  'not-needed': true,
  'put-back': false,
  changed: false,
  failed: false,
  unknown: false,
  cancelled: false,
} as const;

export interface WriteResult {
  outcome: keyof typeof OUTCOMES;
  /** The action and its outcome in plain words. */
  text: string;
  /** The backup file's path, once one has been written. */
  backup?: string;
}

/** A write, or a step before it, that failed. */
export interface FailedWrite {
  object: ObjectRef;
  /** It quotes the server's answer, if there was one. */
  reason: string;
}

/** One write that Linger made or tried. */
export interface JournalEntry {
  id: string;
  time: number;
  context: string;
  object: ObjectRef;
  action: WriteRequest['action'];
  outcome: string;
  /** The action and its outcome in plain words. */
  text: string;
  backup?: string;
}
