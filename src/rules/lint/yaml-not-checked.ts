import type { Rule } from '../rule.ts';

/** The check is in language/analysis.ts and cli/sarif.ts. */
export const yamlNotChecked = {
  id: 'yaml-not-checked',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'Linger could not check a YAML or JSON file, or a document in it.',
  explanation: [
    'The file or document cannot be read or is over a size limit, or the schema could not be read from the connected cluster. The message says which. `linger lint` reports such input as a failure, and exits with 2. In SARIF it is also a result of this rule.',
  ],
  fix: 'Fix or split the file, or leave it out with `--exclude`. For a schema, fix the connection to the cluster.',
} as const satisfies Rule;
