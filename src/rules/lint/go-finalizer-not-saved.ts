import type { Rule } from '../rule.ts';

export const goFinalizerNotSaved = {
  id: 'go-finalizer-not-saved',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'Go code changes finalizers, and never sends the change.',
  explanation: [],
  fix: '',
} as const satisfies Rule;
