import type { Rule } from '../rule.ts';

export const goStatusSubresourceMissing = {
  id: 'go-status-subresource-missing',
  group: 'files',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'Go code writes to /status, but the type has no status subresource.',
  explanation: [],
  fix: '',
} as const satisfies Rule;
