import type { Rule } from '../rule.ts';
import { statusSentToObject } from '../warnings/status-sent-to-object.ts';

/** The check is in lint/go/status-sent-to-object.ts. */
export const goStatusSentToObject = {
  id: 'go-status-sent-to-object',
  group: 'files',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'Go code changes the status, and writes only the object.',
  explanation: [
    'The code assigns to the `Status` of an object, or calls `SetStatusCondition` on it, and the only write after that is an `Update` or `Patch` of the object itself. The type has the marker `+kubebuilder:subresource:status`, so that write succeeds, but the API server ignores the status in it.',
    'The write may be in a helper, whatever its name. If a status write follows, but nothing sets the status again before it, the finding is a hint: the answer to the first write has replaced the status in memory.',
    'Linger does not report code in which a status write, a patch helper or a helper that it cannot read may follow. The type must be declared in the workspace. Test files are not checked.',
  ],
  fix: 'Write the status with `Status().Update` or `Status().Patch`. If the code also changes the spec or the metadata, it needs both writes: write the object, then set the status and write it.',
  linkedFrom: { rule: statusSentToObject.id, opens: 'code' },
} as const satisfies Rule;
