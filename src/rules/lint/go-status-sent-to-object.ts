import type { Rule } from '../rule.ts';

export const goStatusSentToObject = {
  id: 'go-status-sent-to-object',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'Go code changes the status, and writes only the object.',
  explanation: [],
  fix: '',
} as const satisfies Rule;
