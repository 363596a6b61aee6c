import { expect } from 'vitest';
import { conditions, lease } from '../builders.ts';
import { onHistory, seen, times } from '../replay.ts';
import { ruleTable } from '../table.ts';
import { bare, onRepeats, timeAt } from '../writes.ts';

const ready = (field) => (turn) => ({
  conditions: [{ type: 'Ready', status: 'True', [field]: timeAt(turn) }],
});
const cycle = (turn) => ({ phase: ['A', 'B', 'C'][turn % 3], at: timeAt(turn) });
const uuid = (turn) => `${String(turn).padStart(8, 'a')}-0000-4000-8000-000000000000`;
const message = (textAt) => onRepeats(20, (turn) => ({ message: textAt(turn) }));
const rotated = (turn) => ['a', 'b', 'c'].map((_, index, names) => names[(index + turn) % 3]);
const says = (text) => ({ severity: 'warning', message: expect.stringContaining(text) });
const lasting = (seconds, statusAt, pause = 1) =>
  onHistory(
    times(seconds / pause, (turn) =>
      seen(turn * pause, bare({ status: statusAt(turn) }), 'modified', 'manager'),
    ),
  );
const counter = (turn) => ({ attempts: turn, at: timeAt(turn) });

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
    [
      'a request id in a message',
      message((turn) => `AccessDenied, RequestID: X${turn}Y`),
      says('only an id'),
    ],
    ['an id with no name in an error', message((turn) => `call ${uuid(turn)} failed`), says('only an id')],
    [
      'a measured duration in a message',
      message((turn) => `failed after 12.${turn + 1}ms`),
      says('only an id or a time'),
    ],
    ['a time in a message', message((turn) => `checked at ${timeAt(turn)}`), says('only an id or a time')],
    [
      'a list in the order of a map',
      onRepeats(20, (turn) => ({ zones: rotated(turn).map((name) => ({ name })) })),
      says('only the order in status.zones'),
    ],
    [
      'a message in the order of a map',
      message((turn) => `missing: ${rotated(turn).join(', ')}`),
      says('only the order in status.message'),
    ],
    [
      'as a hint, a counter after five minutes',
      lasting(330, counter),
      { severity: 'hint', field: 'status.attempts' },
    ],
  ],
  ignores: [
    ['a counter for less than five minutes', lasting(299, counter)],
    ['a slow counter', lasting(900, counter, 5)],
    ['a counter beside other progress', lasting(330, (turn) => ({ done: turn, left: 999 - turn }))],
    ['the id of each finished job', message((turn) => `finished job ${uuid(turn)}`)],
    ['a new commit each time', onRepeats(20, (turn) => ({ revision: uuid(turn) }))],
    [
      'numbers that swap places',
      message((turn) => (turn % 2 ? `${turn} up, ${turn + 1} down` : `${turn} up, ${turn - 1} down`)),
    ],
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
