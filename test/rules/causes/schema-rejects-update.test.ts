import { crd, operator, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { offersWrites, ruleTable } from '../table.ts';

const refused = (status, message, fields = []) =>
  why(stuck(), [operator(), crd()], { dryRun: { status, message, fields } });

ruleTable('schema-rejects-update', {
  finds: [
    [
      'an invalid field',
      refused(422, 'Widget "w" is invalid', ['spec.size']),
      {
        message: 'The Widget schema rejects spec.size, so every update fails',
        field: 'spec.size',
        fixes: offersWrites(),
      },
    ],
    [
      'a rule on the whole object',
      refused(422, 'Widget "w" is invalid', ['<nil>']),
      { message: 'The Widget schema rejects the stored object, so every update fails' },
    ],
  ],
  ignores: [
    [
      'a 422 that is not about validation',
      refused(422, 'the server rejected our request'),
      'admission-blocks',
    ],
    ['a dry run that passes', why(stuck(), [operator()], { dryRun: null }), 'controller-silent'],
  ],
});
