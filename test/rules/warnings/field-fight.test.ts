import { expect } from 'vitest';
import { mentions, ruleTable } from '../table.ts';
import { alternating, onRepeats } from '../writes.ts';

const size = (turn) => ({ size: turn % 2 ? 1 : 5 });

ruleTable('field-fight', {
  finds: [
    [
      'two writers with two values',
      onRepeats(20, size, alternating),
      {
        field: 'status.size',
        message: expect.stringContaining('"left" and "right"'),
        evidence: mentions('"left" sets it to 1.'),
      },
    ],
    [
      'two writers with a new value each time',
      onRepeats(24, (turn) => ({ owner: `v${turn}` }), alternating),
      { field: 'status.owner' },
    ],
  ],
  ignores: [
    ['19 turns', onRepeats(19, size, alternating)],
    ['a shared counter', onRepeats(45, (turn) => ({ done: turn }), alternating)],
    ['one writer', onRepeats(24, size), 'status-hot-loop'],
  ],
});
