import type { Rule } from '../rule.ts';

/** The check is in language/analysis.ts. */
export const yamlNotChecked = {
  id: 'yaml-not-checked',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'The editor could not check a YAML file or document.',
  explanation: [
    'The file or document is over a size limit, or the schema could not be read from the connected cluster. The message says which. `linger lint` reports input that is over a limit as a failure, and exits with 2.',
  ],
  fix: 'Split the file, or fix the connection to the cluster.',
} as const satisfies Rule;
