import type { Rule } from '../rule.ts';
import { writesRefused } from '../warnings/writes-refused.ts';

/** The check is in lint/go/finalizer-added-late.ts. */
export const goFinalizerAddedLate = {
  id: 'go-finalizer-added-late',
  group: 'files',
  severity: 'hint',
  lasts: 'while-true',
  summary: 'Go code can add a finalizer to an object that is being deleted.',
  explanation: [
    'The code adds a finalizer and saves it, and only then tests the `deletionTimestamp`. The API server refuses a new finalizer on a terminating object with 422.',
    'This happens when the controller has removed its finalizer and another one still holds the object, or when the object is deleted before its first reconcile. Each reconcile then fails until the object is gone. It is a hint, because the order does no harm while the object has no other finalizer.',
    'Linger reports it only if it sees the later test, in the same function or in all of its callers. Test files are not checked.',
  ],
  fix: 'Add the finalizer only if the `deletionTimestamp` is zero.',
  // As a cause, that finding names the finalizer that waits, whatever write was refused.
  linkedFrom: { rule: writesRefused.id, needs: 'finalizer', severity: 'warning', opens: 'code' },
} as const satisfies Rule;
