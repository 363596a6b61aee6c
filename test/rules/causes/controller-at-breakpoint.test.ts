import { FINALIZER, NOW, operator, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { offersWrites, ruleTable } from '../table.ts';

const BEFORE_DELETION = NOW - 86_400_000;
const withPause = (pause, run = {}) => why(stuck(), [operator()], { pauses: [pause], run });

ruleTable('controller-at-breakpoint', {
  finds: [
    [
      'a deletion that waits while the program is stopped, and does not offer the removal',
      withPause({ from: BEFORE_DELETION }),
      { message: 'Stopped at a breakpoint', confidence: 'possible', fixes: offersWrites() },
    ],
    [
      'a finalizer that the program writes, after it has continued',
      withPause({ from: BEFORE_DELETION, to: NOW }, { finalizers: [FINALIZER] }),
      { message: 'Delayed by a breakpoint', confidence: 'likely' },
    ],
  ],
  ignores: [
    [
      'a pause that ended before the deletion',
      withPause({ from: 0, to: BEFORE_DELETION }),
      'controller-silent',
    ],
    [
      'the finalizer of another controller',
      withPause({ from: BEFORE_DELETION }, { finalizers: ['other.test/own'] }),
      'controller-silent',
    ],
    ['a deletion that was stuck before', withPause({ from: NOW - 1000 }), 'controller-silent'],
  ],
});
