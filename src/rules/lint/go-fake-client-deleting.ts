import type { Rule } from '../rule.ts';

/** The check is in lint/go/fake-client-deleting.ts. */
export const goFakeClientDeleting = {
  id: 'go-fake-client-deleting',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'A Go test expects a deletion that the fake client does not do.',
  explanation: [
    'The test gives the fake client of controller-runtime an object that has a `deletionTimestamp` and no finalizers. A real Pod is like that during its grace period, but since version 0.15 the builder panics on it. `Create` is no way around this, because it drops the `deletionTimestamp`.',
    'Or the test calls `Delete` on an object that has finalizers, and at once expects `Get` to fail. Like the API server, the fake client only sets the `deletionTimestamp`, and keeps the object until its finalizers are removed.',
    'Linger reads only objects that are written out in the same test function. It does not report the first mistake if `go.mod` names an older controller-runtime.',
  ],
  fix: 'For an object that must be terminating, add a finalizer that only the test uses. After a `Delete`, run the reconciler or remove the finalizers before you expect the object to be gone.',
} as const satisfies Rule;
