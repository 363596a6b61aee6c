import type { Rule } from '../rule.ts';

export const finalizerReleasedEarly: Rule = {
  id: 'finalizer-released-early',
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'A finalizer was removed while its cleanup was still failing.',
  explanation: [],
  fix: '',
};
