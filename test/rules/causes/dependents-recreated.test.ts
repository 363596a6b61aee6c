import { ago, heldBy, make, ownedBy, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { ruleTable } from '../table.ts';

const owner = stuck(heldBy(['foregroundDeletion']), 'owner');
const child = (secondsAgo, blocking = true) =>
  make('v1', 'ConfigMap', 'shop/child', {
    metadata: { ...ownedBy(owner, blocking), creationTimestamp: ago(secondsAgo) },
  });

ruleTable('dependents-recreated', {
  finds: [
    [
      'a dependent that was created long after the deletion',
      why(owner, [child(10)]),
      { confidence: 'confirmed' },
    ],
    [
      'one that a controller with an old cache may have created',
      why(owner, [child(598)]),
      { confidence: 'likely' },
    ],
  ],
  ignores: [
    ['a dependent from before the deletion', why(owner, [child(700)]), 'blocking-dependent'],
    ['a new dependent that does not block', why(owner, [child(10, false)]), 'controller-silent'],
  ],
});
