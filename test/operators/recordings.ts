// The recordings of the real operators, and the warnings that each must give. `npm run record:operators` makes them.
import { join } from 'node:path';
import { linger } from '../lab/cli.ts';

export const RECORDINGS = {
  'controller-runtime-correct': [],
  'kopf-correct': [],
  'java-operator-sdk-correct': [],
  'controller-runtime-finalizer-to-status': ['finalizer-sent-to-status'],
  'java-operator-sdk-finalizer-to-status': ['finalizer-sent-to-status'],
  'controller-runtime-update-whole-object': ['default-overwrite'],
  'java-operator-sdk-replace-without-finalizers': ['finalizer-wiped'],
  'kopf-replace-finalizers': ['finalizer-wiped'],
};

export const pathOf = (name: string): string => join(import.meta.dirname, 'fixtures', `${name}.linger`);

/** What `linger history` finds in a file, with the rule of each warning once. */
export async function replay(file: string) {
  const { code, json } = await linger(['history', file, '-o', 'json']);
  const warnings = json.findings.filter(({ severity }) => severity === 'warning');
  return { code, ...json, warnings: [...new Set(warnings.map(({ rule }) => rule))] };
}
