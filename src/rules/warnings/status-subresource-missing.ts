import type { Finding } from '../../model/findings.ts';
import { groupOf, isCustomGroup } from '../../model/objects.ts';
import type { Rule } from '../rule.ts';
import { keepsFailing, refusalEvidence } from '../shared/audited-request.ts';
import type { RefusalsInput } from '../warning-inputs.ts';

const ID = 'status-subresource-missing';

export const statusSubresourceMissing: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'A write to /status failed, because the CRD has no status subresource.',
  explanation: [
    'A write to `/status` got 404, the same answer as for an object that is gone. A controller that ignores NotFound then fails silently. Only `linger run` or an audit log shows this.',
    'The finding is `confirmed` if Linger has seen the CRD. Otherwise it is `likely`, and needs a later write that shows that the object still existed, or a client that keeps getting the 404.',
  ],
  fix: 'Add `+kubebuilder:subresource:status` to the Go type, then generate the CRD again and apply it.',
  warnings: { refusals: check },
};

function check(input: RefusalsInput): Finding[] {
  const { ref, request, refusal, object, outlived, schema } = input;
  const { manager = '', subresource } = request.writer;
  if (refusal.code !== 404 || subresource !== 'status' || !isCustomGroup(groupOf(ref.apiVersion))) return [];
  if (schema?.statusSubresource || refusal.message.startsWith('namespaces ')) return [];
  const hadStatusWrite = object?.metadata.managedFields?.some((entry) => entry.subresource === 'status');
  if (!schema && (!object || hadStatusWrite || !(outlived || keepsFailing(input)))) return [];
  const proof = outlived
    ? 'A later write shows that the object still existed.'
    : 'Linger saw no deletion of the object.';
  return [
    {
      rule: ID,
      severity: 'warning',
      message: `the status was not stored: "${manager}" sent it to /status, which the CRD does not have`,
      confidence: schema ? 'confirmed' : 'likely',
      evidence: [
        refusalEvidence(input),
        { text: schema ? `The CRD has no status subresource for ${ref.apiVersion}.` : proof },
      ],
      object: ref,
      field: 'status',
      path: ['status'],
      manager,
      fixes: [
        {
          text: 'Add subresources.status to the CRD. In Go, put +kubebuilder:subresource:status on the type, generate the CRD again and apply it.',
        },
      ],
    },
  ];
}
