import type { Finding } from '../model/findings.ts';
import type { ObjectRef } from '../model/objects.ts';
import type {
  Dependents,
  FailedWrite,
  JournalEntry,
  KubectlCommand,
  PendingFinalizer,
  WritePlan,
  WriteRequest,
  WriteResult,
} from '../model/writes.ts';
import type { Method } from './method.ts';

interface Planning {
  source: string;
  request: WriteRequest;
}

export interface WritesApi {
  /** Reads, asks for the right and dry-runs. Rejects, with the reason, when the write cannot be made. */
  planWrite: Method<Planning, WritePlan>;
  /** The same for one write of many: if it cannot be made, that is its result. */
  checkWrite: Method<Planning, WritePlan | WriteResult>;
  /** What a bulk removal deletes as a whole. Confirm and perform the plans that it returns. */
  planTogether: Method<
    { source: string; plans: WritePlan[] },
    { plans: WritePlan[]; dependents?: Dependents }
  >;
  /** Call only with a plan that the user has confirmed. It cannot be cancelled, and a failure is a result. */
  performWrite: Method<{ source: string; plan: WritePlan }, WriteResult>;
  /** The webhooks and policies that refused these writes, with their fixes. It only reads. */
  explainFailedWrites: Method<{ source: string; failed: FailedWrite[] }, Finding[]>;
  /** Only reads, so it works in a read-only context. */
  planKubectl: Method<Planning, KubectlCommand>;
  /** From a fresh read; includes a Namespace's `spec.finalizers`. */
  currentFinalizers: Method<
    { source: string; object: ObjectRef },
    { terminating: boolean; finalizers: string[] }
  >;
  /** Each finalizer on terminating objects, the most common first. `uids` limits it to those objects. */
  pendingFinalizers: Method<
    { source: string; uids?: string[] },
    { finalizer: string; held: PendingFinalizer[] }[]
  >;
  /** The causes worked out so far for an object, and its warnings. It sends no request. */
  knownFindings: Method<{ source: string; uid: string }, Finding[]>;
  journal: Method<{ source: string }, { path: string; entries: JournalEntry[] }>;
}
