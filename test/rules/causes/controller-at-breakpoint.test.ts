import { NOW, operator, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { offersWrites, ruleTable } from '../table.ts';

const BEFORE_DELETION = NOW - 86_400_000;
const withPause = (pause, object = stuck()) => why(object, [operator()], { pauses: [pause] });

ruleTable('controller-at-breakpoint', {
  finds: [
    [
      'a deletion that waits while the program is stopped, and does not offer the removal',
      withPause({ from: BEFORE_DELETION }),
      { message: 'Stopped at a breakpoint', confidence: 'possible', fixes: offersWrites() },
    ],
  ],
  ignores: [
    ['a program that has continued', withPause({ from: BEFORE_DELETION, to: NOW }), 'controller-silent'],
    ['a deletion that was stuck before', withPause({ from: NOW - 1000 }), 'controller-silent'],
  ],
});
