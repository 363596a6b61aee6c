import type { Rule } from '../rule.ts';
import { statusSubresourceMissing } from '../warnings/status-subresource-missing.ts';

/** The check is in lint/go/status-subresource-missing.ts. */
export const goStatusSubresourceMissing = {
  id: 'go-status-subresource-missing',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'Go code writes to /status, but the type has no status subresource.',
  explanation: [
    'The code calls `Status().Update` or `Status().Patch` on a type that has the marker `+kubebuilder:object:root`, but not `+kubebuilder:subresource:status`. The CRD that controller-gen makes from it has no `/status`, so the write fails with the same 404 as for a missing object. `IgnoreNotFound` hides that error.',
    'Linger reads the markers, not the CRD. If you add the subresource to the CRD in another way, silence the finding. Test files are not checked.',
  ],
  fix: 'Add `// +kubebuilder:subresource:status` to the type. Then generate the CRD again, and apply it.',
  linkedFrom: { rule: statusSubresourceMissing.id, opens: 'code' },
} as const satisfies Rule;
