import { expect } from 'vitest';
import { conditions, make } from '../builders.ts';
import { ruleTable } from '../table.ts';
import { onRepeats } from '../writes.ts';

const flipping = (turn) => conditions(['Ready', turn % 2 ? 'True' : 'False']).status;

ruleTable('condition-flapping', {
  finds: [
    [
      '20 changes',
      onRepeats(20, flipping),
      {
        field: 'status.conditions[Ready].status',
        message: expect.stringMatching(/^condition Ready flaps between False and True, \d+ writes a minute$/),
      },
    ],
  ],
  ignores: [
    ['19 changes', onRepeats(19, flipping)],
    [
      'the kubelet, which reports the state of a Pod',
      onRepeats(30, flipping, () => 'kubelet', make('v1', 'Pod', 'shop/p')),
    ],
  ],
});
