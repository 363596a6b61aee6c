import type { Rule } from '../rule.ts';

export const statusSubresourceMissing: Rule = {
  id: 'status-subresource-missing',
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'A write to /status failed, because the CRD has no status subresource.',
  explanation: [],
  fix: '',
};
