import type { Rule } from '../rule.ts';

/** The check is in lint/yaml/violations.ts. */
export const yamlMissingField = {
  id: 'yaml-missing-field',
  group: 'files',
  severity: 'error',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'A required field is missing.',
  explanation: [
    'A required field is absent or null, and has no default. Linger does not report this in Helm templates, Kustomize patches, snippets, or the files of kuttl and Chainsaw tests.',
    'The finding is only a hint when a MutatingWebhookConfiguration among the files names the kind, since the webhook may fill in the field.',
  ],
  fix: 'Add the field. If a Kustomize overlay adds it to this base, silence the finding with `# linger:ignore yaml-missing-field`.',
} as const satisfies Rule;
