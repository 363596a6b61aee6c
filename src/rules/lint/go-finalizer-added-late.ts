import type { Rule } from '../rule.ts';

export const goFinalizerAddedLate = {
  id: 'go-finalizer-added-late',
  group: 'files',
  severity: 'hint',
  lasts: 'while-true',
  summary: 'Go code can add a finalizer to an object that is being deleted.',
  explanation: [],
  fix: '',
} as const satisfies Rule;
