import { expect } from 'vitest';
import { entry, make, ownedBy } from '../builders.ts';
import { onHistory, seen, times } from '../replay.ts';
import { mentions, ruleTable } from '../table.ts';
import { bare } from '../writes.ts';

const parent = (metadata = {}) => bare({ metadata: { generation: 1, ...metadata } });

/** `count` objects with one name. `ownerAt` gives the owner of each, or nothing. */
const namesakes = (
  count,
  { kind = 'Service', manager = 'manager', pause = 1, ownerAt = () => parent() } = {},
) =>
  onHistory(
    times(count, (turn) => {
      const owner = ownerAt(turn);
      const metadata = {
        uid: `uid-${turn}`,
        managedFields: [entry(manager, {})],
        ...(owner && ownedBy(owner)),
      };
      const child = make('v1', kind, 'shop/child', { metadata });
      const life = [seen(turn * pause, child, 'added'), seen(turn * pause, child, 'deleted')];
      return [
        ...(owner ? [seen(turn * pause, owner, 'listed')] : []),
        ...life.slice(0, turn < count - 1 ? 2 : 1),
      ];
    }),
  );
const noOwner = () => undefined;

ruleTable('recreate-loop', {
  finds: [
    [
      'a child that is created again five times',
      namesakes(6),
      { severity: 'warning', confidence: 'likely', evidence: mentions('5 times in 4 s') },
    ],
    [
      'a long loop once, on the newest object',
      namesakes(40),
      { object: expect.objectContaining({ uid: 'uid-39' }) },
    ],
    ['three times a minute, after ten times', namesakes(11, { pause: 20 }), { severity: 'warning' }],
    ['as a hint, every ten minutes', namesakes(20, { pause: 600 }), { severity: 'hint' }],
    ['a Pod, after 20 times', namesakes(21, { kind: 'Pod' }), { severity: 'warning' }],
    ['as a hint, an object with no owner', namesakes(21, { ownerAt: noOwner }), { severity: 'hint' }],
  ],
  ignores: [
    ['four times', namesakes(5)],
    ['once an hour', namesakes(20, { pause: 3600 })],
    ['a Lease that is used as a lock', namesakes(30, { kind: 'Lease' })],
    ['the Pod of a StatefulSet', namesakes(30, { kind: 'Pod', manager: 'kube-controller-manager' })],
    ['a Pod that runs every 5 seconds', namesakes(30, { kind: 'Pod', pause: 5 })],
    ['a test suite that reuses a name', namesakes(30, { ownerAt: noOwner, manager: 'controller.test' })],
    ['the child of such an object', namesakes(30, { ownerAt: (turn) => parent({ uid: `parent-${turn}` }) })],
    [
      'a child that is replaced for each edit of its owner',
      namesakes(30, { ownerAt: (turn) => parent({ generation: turn }) }),
    ],
    ['a script', namesakes(30, { manager: 'kubectl-create' })],
  ],
});
