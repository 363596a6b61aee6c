import { conditions, FINALIZER, grant, logged, operator, operatorPod, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const waiting = stuck(conditions(['Active', 'False', 'Terminating', 'Waiting for 2 workloads']));

ruleTable('cleanup-pending', {
  finds: [
    [
      'a condition that reports a wait, and does not offer the removal',
      why(waiting, [operator()]),
      {
        message: `Cleanup for ${FINALIZER} has not finished (Terminating)`,
        confidence: 'likely',
        evidence: mentions('Waiting for 2 workloads'),
        fixes: offersWrites(),
      },
    ],
    [
      'a wait that is only in the log',
      why(stuck(), [operator(), operatorPod({ spec: { nodeName: 'worker' } }, 'p')], {
        logs: { p: [logged('{"level":"info","msg":"Waiting for the snapshot","widget":"shop/w"}')] },
      }),
      { evidence: mentions('Waiting for the snapshot') },
    ],
  ],
  ignores: [
    [
      'the last words of a controller that is scaled to 0',
      why(waiting, [operator({ replicas: 0 })]),
      'controller-down',
    ],
    [
      'the last words of a controller that is uninstalled',
      why(waiting, [grant('zebra')]),
      'controller-missing',
    ],
    [
      'a condition that is false for another reason',
      why(stuck(conditions(['Ready', 'False', 'Starting'])), [operator()]),
      'controller-silent',
    ],
    [
      'a wait that timed out',
      why(stuck(conditions(['Ready', 'False', 'Deleting', 'timed out waiting for the bucket'])), [
        operator(),
      ]),
      'cleanup-failing',
    ],
  ],
});
