import type { Rule } from '../rule.ts';

export const statusErased: Rule = {
  id: 'status-erased',
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'One writer dropped what another had put in the status.',
  explanation: [],
  fix: '',
};
