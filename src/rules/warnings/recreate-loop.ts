import type { Rule } from '../rule.ts';

export const recreateLoop: Rule = {
  id: 'recreate-loop',
  group: 'writes',
  severity: 'warning',
  lasts: 'while-repeating',
  summary: 'An object is deleted and created again and again.',
  explanation: [],
  fix: '',
};
