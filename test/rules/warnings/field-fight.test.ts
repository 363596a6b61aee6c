import { expect } from 'vitest';
import { event, widget } from '../../store/audit/log.ts';
import { entry } from '../builders.ts';
import { onAuditLog, onHistory, seen } from '../replay.ts';
import { mentions, ruleTable } from '../table.ts';
import { alternating, bare, onRepeats } from '../writes.ts';

const size = (turn) => ({ size: turn % 2 ? 1 : 5 });

/** Each turn is a manager and the value that it sets. The findings are those of a live view, 20 minutes later. */
const slowly = (turns, { root = 'spec', pause = 600, answerAfter = 5 } = {}) =>
  onHistory(
    [['installer', 0], ...turns].map(([manager, size], turn) => {
      const managedFields = [entry(manager, size === undefined ? {} : { [`f:${root}`]: { 'f:size': {} } })];
      const seconds = turn % 2 || turn === 0 ? turn * pause : (turn - 1) * pause + answerAfter;
      return seen(seconds, bare({ metadata: { managedFields }, [root]: { size } }));
    }),
    turns.length * pause + 600,
  );
const rounds = (...round) => [...round, ...round, ...round];
const fight = rounds(['autoscaler', 4], ['manager', 1]);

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
    [
      'three rounds in an hour',
      slowly(fight),
      { severity: 'warning', confidence: 'likely', evidence: mentions('3 times in 40 min') },
    ],
    [
      'as a hint, a person whose change is undone',
      slowly(rounds(['kubectl-edit', 4], ['manager', 1])),
      { severity: 'hint' },
    ],
    [
      'as a hint, an idler and an activator',
      slowly(rounds(['activator', 1], ['idler', 0]), { answerAfter: 600 }),
      { severity: 'hint' },
    ],
    ['as a hint, three rounds in the status', slowly(fight, { root: 'status' }), { severity: 'hint' }],
    [
      'an audit log with no managedFields',
      onAuditLog(
        ...[['installer', 0], ...fight].map(([userAgent, size], turn) => [
          60 * turn,
          event('patch', widget(turn + 1, {}, { spec: { size } }), { userAgent }),
        ]),
      ),
      { severity: 'warning' },
    ],
  ],
  ignores: [
    ['five slow turns', slowly(fight.slice(1))],
    ['a scale down each night', slowly(fight, { pause: 12 * 3600 })],
    ['an autoscaler by itself', slowly(rounds(['autoscaler', 4], ['autoscaler', 1]))],
    [
      'one scaler for 0 and another for the rest',
      slowly(rounds(['keda', 1], ['autoscaler', 3], ['keda', 0])),
    ],
    ['a request that the other writer clears', slowly(rounds(['scheduler', 1], ['manager', undefined]))],
    ['two writers that both move on', slowly(fight.map(([manager], turn) => [manager, turn + 1]))],
    ['19 turns', onRepeats(19, size, alternating)],
    ['a shared counter', onRepeats(45, (turn) => ({ done: turn }), alternating)],
    ['one writer', onRepeats(24, size), 'status-hot-loop'],
  ],
});
