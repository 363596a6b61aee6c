import { event, heldBy, node, stoppingPod } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const hooked = { spec: { containers: [{ name: 'main', lifecycle: { preStop: {} } }] } };

ruleTable('grace-period', {
  finds: [
    [
      'a Pod that still has time',
      why(stoppingPod(-100, hooked), [node('True')]),
      {
        message: 'Its grace period has not ended',
        confidence: 'confirmed',
        evidence: mentions('preStop hook runs first in main'),
        fixes: offersWrites(),
      },
    ],
    [
      'a Pod that is overdue on a ready Node',
      why(stoppingPod(600), [
        node('True'),
        event(stoppingPod(600), 'Warning', 'FailedKillPod', 'runtime is down'),
      ]),
      {
        confidence: 'likely',
        evidence: mentions('runtime is down'),
        fixes: offersWrites('force-delete-pod'),
      },
    ],
    [
      'a Pod whose finalizer waits for the kubelet too',
      why(stoppingPod(-100, heldBy(['batch.kubernetes.io/job-tracking'])), [node('True')]),
      { fixes: offersWrites() },
    ],
  ],
  ignores: [
    [
      'a Pod that the kubelet has stopped',
      why(
        stoppingPod(600, {
          metadata: { deletionGracePeriodSeconds: 0, finalizers: ['batch.kubernetes.io/job-tracking'] },
        }),
        [node('True')],
      ),
      'controller-silent',
    ],
    [
      'a custom kind that is named Pod',
      why({ ...stoppingPod(600), apiVersion: 'acme.test/v1' }),
      'controller-silent',
    ],
  ],
});
