import type { Rule } from '../rule.ts';

export const writesRefused: Rule = {
  id: 'writes-refused',
  group: 'writes',
  severity: 'warning',
  lasts: 'while-repeating',
  summary: 'The API server keeps refusing the writes of a client.',
  explanation: [],
  fix: '',
};
