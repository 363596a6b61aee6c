import type { Rule } from '../rule.ts';

export const goFakeClientDeleting = {
  id: 'go-fake-client-deleting',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'A Go test expects a deletion that the fake client does not do.',
  explanation: [],
  fix: '',
} as const satisfies Rule;
