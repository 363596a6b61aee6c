import type { Rule } from '../rule.ts';

export const statusSentToObject: Rule = {
  id: 'status-sent-to-object',
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'A status was sent to the object, which ignores it.',
  explanation: [],
  fix: '',
};
