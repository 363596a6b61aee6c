import type { Rule } from '../rule.ts';

export const rewriteLoop: Rule = {
  id: 'rewrite-loop',
  group: 'writes',
  severity: 'warning',
  lasts: 'while-repeating',
  summary: 'A spec is rewritten without end.',
  explanation: [],
  fix: '',
};
