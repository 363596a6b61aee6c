// What a cause rule may know. Rules do no I/O of their own, so they run alike on a cluster and on a file.
import type { Evidence, Finding } from '../model/findings.ts';
import type { Note } from '../model/history.ts';
import type { Deletion, KubeObject, ObjectRef, OwnerReference, ResourceType } from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { Skipped } from '../model/skipped.ts';
import type { CatalogEntry } from './catalog-entry.ts';

/** The `kindKey`s that more than one rule reads. */
export const KIND = {
  crd: 'CustomResourceDefinition.apiextensions.k8s.io',
  lease: 'Lease.coordination.k8s.io',
  mutatingWebhooks: 'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  validatingWebhooks: 'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
} as const;

/** What is known of every object without reading it whole. */
export interface ObjectSummary extends ObjectRef {
  created: number | undefined;
  finalizers: readonly string[];
  owners: readonly OwnerReference[];
  deletion?: Deletion;
}

export interface ListResult<Item> {
  items: Item[];
  /** Only then does it prove anything that an item is not there. */
  complete: boolean;
  failed: Skipped[];
}

export interface Account {
  namespace: string;
  name: string;
}

/** The API server's answer to a dry run that it turned down. */
export interface Refusal {
  status: number;
  message: string;
  /** The fields that it found invalid. */
  fields: string[];
}

/**
 * Reads are shared, have a deadline and never reject: one that fails is reported as skipped.
 * Kinds are `kindKey`s, and an empty namespace stands for all of them.
 */
export interface ClusterFacts {
  readonly now: number;
  readonly settings: Settings;
  /** Nobody is waiting for this answer, so a deletion that is on schedule is not worth a request. */
  readonly background: boolean;
  typeOf(kind: string): ResourceType | undefined;
  /** Null when there is no such object, undefined when that cannot be told. */
  get(kind: string, namespace: string, name: string): Promise<KubeObject | null | undefined>;
  /** As `get`, where metadata will do. */
  getMetadata(kind: string, namespace: string, name: string): Promise<KubeObject | null | undefined>;
  /** The object with this UID: whole, or else as far as it is known. */
  objectOf(ref: ObjectRef): Promise<KubeObject | undefined>;
  /** Whole objects. The selector only saves work: a file ignores it. */
  list(kind: string, namespace: string, fieldSelector?: string): Promise<ListResult<KubeObject>>;
  listSummaries(kind: string, namespace: string): Promise<ListResult<ObjectSummary>>;
  hasNamespace(name: string): Promise<boolean | undefined>;
  /** Everything in a namespace. */
  contents(namespace: string): Promise<ListResult<ObjectSummary>>;
  dependents(owner: ObjectRef): Promise<ListResult<ObjectSummary>>;
  /** The other objects of a kind that are cheap to know, and each kind's latest write by a field manager. */
  peers(
    object: ObjectRef,
  ): Promise<{ items: ObjectSummary[]; lastWrites(manager: string): [string, number][] }>;
  events(object: ObjectRef): Promise<Pick<Note, 'time' | 'detail'>[]>;
  /** Whether the server lets an account update or patch an object; undefined when it cannot be asked. */
  mayWrite(account: Account, type: ResourceType, namespace: string): Promise<boolean | undefined>;
  /** How a dry run of the removal was refused: null when it passed, undefined when none was made. */
  dryRunRemoval(object: KubeObject, finalizer: string): Promise<Refusal | null | undefined>;
  /** What a recording has seen of an object's writes. */
  warnings(uid: string): Finding[];
  /** The verdict may change at this time even if the cluster does not. */
  recheckAt(time: number): void;
  /** Works something out once for all objects. `compute` must read through the facts that it is given. */
  cached<Value>(key: string, compute: (facts: ClusterFacts) => Promise<Value>): Promise<Value>;
}

/** One terminating object under examination. */
export interface ObjectContext {
  facts: ClusterFacts;
  /** Whole where it could be read, else its metadata. */
  object: KubeObject;
  ref: ObjectRef;
  deletion: Deletion;
  /** The objects that wait for this one, outermost first. */
  waiting: readonly KubeObject[];
  /** Names the objects that this one waits for, and explains those that are terminating. Many alike are sampled. */
  explainBlockers(blockers: readonly ObjectSummary[]): Promise<{ evidence: Evidence[]; causes: Finding[] }>;
}

/** One finalizer on it. */
export interface FinalizerContext extends ObjectContext {
  finalizer: string;
  /** What the catalog knows of it. */
  entry: CatalogEntry | undefined;
}

export type Rule<Subject> = (subject: Subject) => Promise<Finding[]> | Finding[];
