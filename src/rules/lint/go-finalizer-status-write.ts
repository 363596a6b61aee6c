import type { Rule } from '../rule.ts';
import { finalizerSentToStatus } from '../warnings/finalizer-sent-to-status.ts';

/** The check is in lint/go/finalizer-status-write.ts. */
export const goFinalizerStatusWrite = {
  id: 'go-finalizer-status-write',
  group: 'files',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'Go code changes finalizers, and then writes only the status.',
  explanation: [
    'The code calls `AddFinalizer`, `RemoveFinalizer` or `SetFinalizers`, or assigns to `Finalizers`. On some path, the only write after that is a status write (`Status()`, `SubResource("status")` or `UpdateStatus`). That write succeeds, but the API server ignores the change to the finalizers.',
    'The finding is a hint when a write of the full object follows the status write, because the status write may already have replaced the object in memory.',
    'Linger does not report code that may write the object: with `Update`, `Patch` or `Create`, in a helper, in a deferred patch, in a caller, or through a closure such as that of `CreateOrUpdate`. A helper whose source Linger cannot read counts as a write. A function with a syntax error is not checked.',
  ],
  fix: '`Update` or `Patch` the object before you write its status.',
  linkedFrom: { rule: finalizerSentToStatus.id, needs: 'finalizer', opens: 'code' },
} as const satisfies Rule;
