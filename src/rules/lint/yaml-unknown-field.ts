import type { Rule } from '../rule.ts';

/** The check is in lint/yaml/violations.ts. */
export const yamlUnknownField = {
  id: 'yaml-unknown-field',
  group: 'files',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'A custom resource has a field that its CRD does not declare.',
  explanation: [
    'kubectl refuses such an object. With a client that does not ask for strict validation, the write succeeds and the API server drops the field. In a kuttl or Chainsaw assert, no object can match such a field.',
    'The finding is only a hint when another copy of the CRD has the field. To choose the copy, give it to `linger lint` with `--crd`.',
  ],
  fix: 'If the name is misspelt, use the quick fix. If the field is new, update the CRD in the workspace or in the cluster.',
} as const satisfies Rule;
