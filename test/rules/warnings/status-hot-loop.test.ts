import { expect } from 'vitest';
import { conditions, lease } from '../builders.ts';
import { ruleTable } from '../table.ts';
import { onRepeats, timeAt } from '../writes.ts';

const ready = (field) => (turn) => ({
  conditions: [{ type: 'Ready', status: 'True', [field]: timeAt(turn) }],
});
const cycle = (turn) => ({ phase: ['A', 'B', 'C'][turn % 3], at: timeAt(turn) });

ruleTable('status-hot-loop', {
  finds: [
    [
      'writes that change only a timestamp',
      onRepeats(20, ready('lastTransitionTime')),
      {
        field: 'status.conditions[Ready].lastTransitionTime',
        message: expect.stringMatching(/^only the timestamp .* changes, \d+ writes a minute by "manager"$/),
      },
    ],
    [
      'a field that returns to earlier values',
      onRepeats(20, cycle),
      { message: expect.stringContaining('status.phase keeps returning to earlier values') },
    ],
    [
      'a field that is set and cleared',
      onRepeats(24, (turn) => (turn % 2 ? {} : { error: 'no' })),
      { field: 'status.error' },
    ],
  ],
  ignores: [
    ['19 writes that change only a timestamp', onRepeats(19, ready('lastTransitionTime'))],
    ['19 writes that return to earlier values', onRepeats(19, cycle)],
    ['real progress', onRepeats(45, (turn) => ({ done: turn, at: timeAt(turn), busy: turn % 2 === 0 }))],
    ['a heartbeat', onRepeats(45, ready('lastHeartbeatTime'))],
    ['a counter that goes up and then down', onRepeats(44, (turn) => ({ ready: 22 - Math.abs(22 - turn) }))],
    ['a Lease', onRepeats(45, cycle, undefined, lease('a', 0))],
    [
      'a loop that is a flapping condition',
      onRepeats(20, (turn) => conditions(['Ready', turn % 2 ? 'True' : 'False']).status),
      'condition-flapping',
    ],
  ],
});
