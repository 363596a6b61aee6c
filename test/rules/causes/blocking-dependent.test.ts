import { FINALIZER, heldBy, make, operator, ownedBy, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const owner = (finalizer) => stuck(heldBy([finalizer]), 'owner');
const foreground = owner('foregroundDeletion');
const child = (blocking) =>
  make('v1', 'ConfigMap', 'shop/child', { metadata: ownedBy(foreground, blocking) });

ruleTable('blocking-dependent', {
  finds: [
    [
      'a stuck dependent of a foreground deletion',
      why(foreground, [stuck({ metadata: ownedBy(foreground) }, 'child')]),
      { message: 'Waiting on its dependent Widget shop/child', confidence: 'confirmed' },
      { rule: 'controller-missing' },
    ],
    [
      'a dependent that the garbage collector has not deleted',
      why(foreground, [child(true)]),
      { evidence: mentions('has not deleted all of them') },
    ],
    [
      'any dependent of an orphaning deletion',
      why(owner('orphan'), [child(false)]),
      { evidence: mentions('has not removed this owner') },
    ],
    [
      'a terminating dependent that an operator may wait for',
      why(owner(FINALIZER), [operator(), stuck({ metadata: ownedBy(foreground) }, 'child')]),
      { confidence: 'likely' },
      { rule: 'controller-silent' },
    ],
  ],
  ignores: [
    ['a dependent without blockOwnerDeletion', why(foreground, [child(false)]), 'controller-silent'],
    [
      'a live dependent of an operator’s object',
      why(owner(FINALIZER), [operator(), child(true)]),
      'controller-silent',
    ],
  ],
});
