import type { Rule } from '../rule.ts';

/** The check is in lint/yaml/violations.ts. */
export const yamlInvalidValue = {
  id: 'yaml-invalid-value',
  group: 'files',
  severity: 'error',
  otherSeverities: ['hint'],
  lasts: 'while-true',
  summary: 'The API server would refuse a value.',
  explanation: [
    'The value has the wrong type, range, length, pattern or format, or is not one of the allowed values. Linger also reports a list that repeats a key, and an `apiVersion` that the CRD does not serve. It does not evaluate CEL rules.',
    'The finding is only a hint when the server accepts the value but a Go client cannot read it, such as a number that is too large for an `int32`.',
  ],
  fix: 'Correct the value. kubectl reads `no`, `off`, `y` and `1.10` as booleans and numbers, so put them in quotes where you mean a string.',
} as const satisfies Rule;
