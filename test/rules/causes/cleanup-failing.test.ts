import { ago, conditions, deleted, event, FINALIZER, make, namespace, operator, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const ERROR = 'cannot get credentials: Secret "creds" not found';
const failing = (secondsAgo) =>
  stuck({
    status: {
      conditions: [
        {
          type: 'Synced',
          status: 'False',
          reason: 'ReconcileError',
          message: ERROR,
          lastTransitionTime: ago(secondsAgo),
        },
      ],
    },
  });
const service = deleted(
  make('v1', 'Service', 'shop/lb', {
    metadata: { finalizers: ['service.kubernetes.io/load-balancer-cleanup'] },
  }),
);
const warning = (secondsAgo) =>
  event(service, 'Warning', 'SyncLoadBalancerFailed', 'sg-1 has a dependent object', secondsAgo);
const attachment = deleted(
  make('storage.k8s.io/v1', 'VolumeAttachment', 'a', {
    metadata: { finalizers: ['external-attacher/disk'] },
    status: { detachError: { message: 'persistentvolume "lost" not found' } },
  }),
);

ruleTable('cleanup-failing', {
  finds: [
    [
      'a condition, and the missing Secret that it names',
      why(failing(30), [operator()]),
      { confidence: 'confirmed', evidence: mentions(ERROR), fixes: mentions('Restore Secret shop/creds') },
    ],
    [
      'a condition from before the deletion',
      why(failing(900), [operator()]),
      { confidence: 'possible', evidence: mentions('may be out of date') },
    ],
    ['a Warning Event', why(service, [warning(30)]), { evidence: mentions('sg-1 has a dependent object') }],
    [
      'an error field in the status',
      why(attachment),
      { evidence: mentions('PersistentVolume lost does not exist') },
    ],
    [
      'a failed phase',
      why(stuck({ status: { phase: 'DeleteFailed' } }), [operator()]),
      { message: `Cleanup for ${FINALIZER} fails (DeleteFailed)` },
    ],
    [
      'an empty namespace that reports a failure',
      why(
        deleted(
          namespace(
            conditions(['NamespaceDeletionContentFailure', 'True', 'ContentDeletionFailed', 'timeout']),
          ),
        ),
      ),
      { message: 'The namespace controller cannot delete its content' },
    ],
  ],
  ignores: [
    ['a Warning Event from before the deletion', why(service, [warning(900)]), 'controller-silent'],
    [
      'an old error of a controller that is down',
      why(failing(900), [operator({ replicas: 0 })]),
      'controller-down',
    ],
    [
      'conditions that only sound like failures',
      why(
        stuck(
          conditions(
            ['FailoverReady', 'True'],
            ['Degraded', 'False', 'NoErrors'],
            ['Ready', 'False', 'Deleting'],
          ),
        ),
        [operator()],
      ),
      'controller-silent',
    ],
  ],
});
