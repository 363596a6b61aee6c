import { make, node, stoppingPod } from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { offersWrites, ruleTable } from '../table.ts';

const tainted = make('v1', 'Node', 'worker', {
  spec: { taints: [{ key: 'node.kubernetes.io/unreachable' }] },
});

ruleTable('node-unreachable', {
  finds: [
    [
      'a Node that does not report',
      why(stoppingPod(600), [node('Unknown')]),
      {
        message: 'Node worker is unreachable',
        confidence: 'confirmed',
        fixes: offersWrites('force-delete-pod'),
      },
    ],
    [
      'a Node that reports that it is not ready',
      why(stoppingPod(600), [node('False')]),
      { message: 'Node worker is not ready', confidence: 'likely' },
    ],
    [
      'a Node that has only the taint',
      why(stoppingPod(600), [tainted]),
      { message: 'Node worker is unreachable' },
    ],
    ['a Node that is gone', why(stoppingPod(600)), { message: 'Node worker no longer exists' }],
  ],
  ignores: [
    ['a ready Node', why(stoppingPod(600), [node('True')]), 'grace-period'],
    ['a Node that cannot be read', why(stoppingPod(600), [], forbidden('Node')), 'grace-period'],
    [
      'a Pod that is not overdue, when no user asks',
      why(stoppingPod(-100), [node('Unknown')], { background: true }),
      'grace-period',
    ],
  ],
});
