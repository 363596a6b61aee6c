import type { Rule } from '../rule.ts';

/** The check is in lint/yaml/check.ts. */
export const yamlSyntax = {
  id: 'yaml-syntax',
  group: 'files',
  severity: 'error',
  lasts: 'while-true',
  summary: 'kubectl cannot read this YAML.',
  explanation: [
    'A document with an `apiVersion` has a YAML syntax error, so Linger checked nothing else in that document. It still checks the other documents in the file.',
  ],
  fix: 'Correct the syntax at the place that the finding marks.',
} as const satisfies Rule;
