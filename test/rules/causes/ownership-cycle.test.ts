import { deleted, make, ownedBy, withFields } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { offersWrites, ruleTable } from '../table.ts';

const waiting = (name) =>
  deleted(make('v1', 'ConfigMap', `shop/${name}`, { metadata: { finalizers: ['foregroundDeletion'] } }));
const owned = (name, owner) => withFields(waiting(name), { metadata: ownedBy(waiting(owner)) });
const step = { rule: 'blocking-dependent' };

ruleTable('ownership-cycle', {
  finds: [
    [
      'two objects that own each other',
      why(owned('a', 'b'), [owned('b', 'a')]),
      step,
      step,
      {
        message: 'ConfigMap shop/a, ConfigMap shop/b wait for each other',
        confidence: 'confirmed',
        fixes: offersWrites('remove-finalizer'),
      },
    ],
    ['an object that owns itself', why(owned('a', 'a')), step, { message: 'ConfigMap shop/a owns itself' }],
  ],
  ignores: [
    ['a chain that ends', why(waiting('a'), [owned('b', 'a')]), 'blocking-dependent', 'controller-silent'],
  ],
});
