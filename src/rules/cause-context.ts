// The input of a cause rule. Rules read only through `ClusterFacts`, so they work the same on a cluster and on a file.
import type { Evidence, Finding } from '../model/findings.ts';
import type { Note } from '../model/history.ts';
import type { Deletion, KubeObject, ObjectRef, OwnerReference, ResourceType } from '../model/objects.ts';
import type { ServiceAccount } from '../model/rbac.ts';
import type { NotReady } from '../model/readiness.ts';
import type { RunRecord, RunWrites } from '../model/run.ts';
import type { KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';
import type { Skipped } from '../model/skipped.ts';
import type { LogLine } from '../text/log-lines.ts';
import type { CatalogEntry } from './catalog-entry.ts';

/** The `kindKey`s that more than one rule reads. */
export const KIND = {
  crd: 'CustomResourceDefinition.apiextensions.k8s.io',
  lease: 'Lease.coordination.k8s.io',
  mutatingWebhooks: 'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  validatingWebhooks: 'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
} as const;

/** What the object index knows of every object, without reading the full object. */
export interface ObjectSummary extends ObjectRef {
  created: number | undefined;
  finalizers: readonly string[];
  owners: readonly OwnerReference[];
  deletion?: Deletion;
}

export type EventNote = Pick<Note, 'time' | 'detail' | 'writer'>;

export interface ListResult<Item> {
  items: Item[];
  /** Every read succeeded. Only then does a missing item prove that the item does not exist. */
  complete: boolean;
  failed: Skipped[];
}

/** The objects of one kind. */
export interface Peers {
  items: ObjectSummary[];
  /** How many of them have conditions or a phase in their status. */
  reporting: number;
  /** For each kind, the time of a field manager's latest write. */
  lastWrites(manager: string): [string, number][];
}

export interface RunFacts extends RunWrites, RunRecord {
  /** When a reply was cut, for any object: an operator logs the error of a write to a child under its owner. */
  lostReplies: number[];
  /** The command is then a suite, so its writes are also those of the tests. */
  isEnvtest: boolean;
}

/** The API server's answer to a dry run that it refused. */
export interface Refusal {
  status: number;
  message: string;
  /** The fields that the server found invalid. */
  fields: string[];
}

/**
 * Reads are shared between rules, have a deadline and never reject. A read that fails is reported as not checked.
 * Kinds are `kindKey`s, and an empty namespace means all namespaces.
 */
export interface ClusterFacts {
  readonly now: number;
  readonly settings: Settings;
  /** No user asked for this answer, so rules make no requests for a deletion that is not late. */
  readonly background: boolean;
  typeOf(kind: string): ResourceType | undefined;
  /** The kinds that the cluster serves, or that the file has objects of. */
  kinds(): string[];
  /** Null when there is no such object, undefined when the read failed. */
  get(kind: string, namespace: string, name: string): Promise<KubeObject | null | undefined>;
  /** Like `get`, but may return only the metadata. */
  getMetadata(kind: string, namespace: string, name: string): Promise<KubeObject | null | undefined>;
  /** The full object with this UID, or its metadata if it cannot be read. Undefined if it is gone. */
  objectOf(ref: ObjectRef): Promise<KubeObject | undefined>;
  /** Full objects. The selector only saves work: a file ignores it, so the caller must filter too. */
  list(kind: string, namespace: string, fieldSelector?: string): Promise<ListResult<KubeObject>>;
  listSummaries(kind: string, namespace: string): Promise<ListResult<ObjectSummary>>;
  hasNamespace(name: string): Promise<boolean | undefined>;
  /** Everything in a namespace. */
  contents(namespace: string): Promise<ListResult<ObjectSummary>>;
  /** `only` saves lists of the kinds for which `hasReadiness` is false. The caller must filter too. */
  dependents(owner: ObjectRef, only?: 'with readiness'): Promise<ListResult<ObjectSummary>>;
  peers(object: ObjectRef): Promise<Peers>;
  /** Undefined for a file, and where it could not be read. */
  schemaOf(object: ObjectRef): Promise<KindSchema | undefined>;
  events(object: ObjectRef): Promise<EventNote[]>;
  /** The object's last few full revisions, oldest first. None unless a history is kept. */
  revisions(object: ObjectRef): { object: KubeObject; time: number }[];
  /**
   * The lines of a Pod's recent log that name an object, oldest first. For a terminating object, only those since its
   * deletion. Undefined if the log was not read: it is read only when a user asks why.
   */
  logLines(pod: KubeObject, object: KubeObject): Promise<LogLine[] | undefined>;
  /** What the command of `linger run` did with an object and its kind. Undefined outside a run. */
  run(object: ObjectRef): Promise<RunFacts | undefined>;
  /** Whether the server lets an account update or patch an object or its status; undefined when it cannot be asked. */
  mayWrite(
    account: ServiceAccount,
    type: ResourceType,
    namespace: string,
    subresource?: 'status',
  ): Promise<boolean | undefined>;
  /** The refusal that a dry run of the removal got. Null if it passed, undefined if no dry run was made. */
  dryRunRemoval(object: KubeObject, finalizer: string): Promise<Refusal | null | undefined>;
  /** The warnings about writes to this object that were seen while watching or recording. */
  warnings(uid: string): Finding[];
  /** Says that the answer may change at this time, even if the cluster does not. */
  recheckAt(time: number): void;
  /** Says that the answer may change at any time, in a way that no watch reports. */
  recheckPeriodically(): void;
  /** Computes a value once for all objects. `compute` must read through the facts that it is given. */
  cached<Value>(key: string, compute: (facts: ClusterFacts) => Promise<Value>): Promise<Value>;
}

/** An object that is known only by its identity. */
export interface RefContext {
  facts: ClusterFacts;
  ref: ObjectRef;
}

/** The terminating object that is being explained. */
export interface ObjectContext extends RefContext {
  /** The full object, or only its metadata if it could not be read. */
  object: KubeObject;
  deletion: Deletion;
  /** The object is not terminating. `deletion` is one that would begin now, and `object` is as it would be then. */
  foreseen?: true;
  /** Whether another object would be deleted together with this one. */
  goesToo?: (uid: string) => boolean;
  /** The objects that wait for this one, outermost first. */
  waiting: readonly KubeObject[];
  /** Names the objects that this one waits for, and explains those that are terminating. Of many similar objects, it takes a few. */
  explainBlockers(blockers: readonly ObjectSummary[]): Promise<{ evidence: Evidence[]; causes: Finding[] }>;
  /** The causes behind an error message that a controller reports, such as a webhook that it names. */
  explainError(error: string): Promise<Finding[]>;
}

/** One finalizer of the terminating object. */
export interface FinalizerContext extends ObjectContext {
  finalizer: string;
  catalogEntry: CatalogEntry | undefined;
}

/** An object that is not being deleted, and is not ready. */
export interface LiveContext extends RefContext, Pick<ObjectContext, 'object' | 'explainError'> {
  notReady: NotReady;
  /** The entry for a finalizer that the kind's own controller added, which helps to find that controller. */
  catalogEntry: CatalogEntry | undefined;
  /** The causes of an object that this one owns: why it is not ready, or why its deletion is stuck. */
  explainOwned(owned: KubeObject): Promise<Finding[]>;
  /** What keeps its controller from working. None for a built-in kind. */
  controllerFaults(): Promise<Finding[]>;
  finalizer?: never;
  deletion?: never;
  foreseen?: never;
}

/** Something that a controller has not done: removed a finalizer, or made an object ready. */
export type ControllerContext = FinalizerContext | LiveContext;

/** When the deletion was requested, or when the object stopped being ready. Before a deletion, all of the past counts. */
export function waitingSince(context: ObjectContext | LiveContext): number {
  if (context.foreseen) return 0;
  return context.deletion ? context.deletion.requested : context.notReady.since;
}
