import type { Rule } from '../rule.ts';

/** The check is in lint/yaml/violations.ts. */
export const yamlMissingField = {
  id: 'yaml-missing-field',
  group: 'files',
  severity: 'error',
  lasts: 'while-true',
  summary: 'A required field is missing.',
  explanation: [
    'A required field is absent or null, and has no default. Linger does not report this in Helm templates or Kustomize patches.',
  ],
  fix: 'Add the field. If a Kustomize overlay adds it to this base, silence the finding with `# linger:ignore yaml-missing-field`.',
} as const satisfies Rule;
