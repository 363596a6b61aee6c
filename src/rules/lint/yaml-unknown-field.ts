import type { Rule } from '../rule.ts';

/** The check is in lint/yaml/violations.ts. */
export const yamlUnknownField = {
  id: 'yaml-unknown-field',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'A custom resource has a field that its CRD does not declare.',
  explanation: [
    'kubectl refuses such an object. With a client that does not ask for strict validation, the write succeeds and the API server drops the field.',
  ],
  fix: 'If the name is misspelt, use the quick fix. If the field is new, update the CRD in the workspace or in the cluster.',
} as const satisfies Rule;
