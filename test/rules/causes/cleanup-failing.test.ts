import { expect, test } from 'vitest';
import {
  ago,
  conditions,
  deleted,
  event,
  FINALIZER,
  heldBy,
  logged,
  make,
  namespace,
  operator,
  operatorPod,
  statusEntry,
  stuck,
  withFields,
} from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const ERROR = 'cannot get credentials: Secret "creds" not found';
const failing = (secondsAgo, message = ERROR) =>
  stuck({
    status: {
      conditions: [
        {
          type: 'Synced',
          status: 'False',
          reason: 'ReconcileError',
          message,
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
  event(
    service,
    'Warning',
    'SyncLoadBalancerFailed',
    'failed to delete: sg-1 has a dependent object',
    secondsAgo,
    {
      source: { component: 'service-controller' },
    },
  );
const attachment = deleted(
  make('storage.k8s.io/v1', 'VolumeAttachment', 'a', {
    metadata: { finalizers: ['external-attacher/disk'] },
    status: { detachError: { message: 'persistentvolume "lost" not found' } },
  }),
);

const CONFLICT = 'Operation cannot be fulfilled on widgets "w": the object has been modified';
const running = (object, ...others) => why(object, [operator(), ...others]);
const from = (component) => ({ source: { component } });
const sent = (reason, message, fields = {}) =>
  event(stuck(), 'Warning', reason, message, 30, { ...from('widget-controller'), ...fields });
const ownsSynced = (manager) =>
  statusEntry(manager, 30, { 'f:status': { 'f:conditions': { 'k:{"type":"Synced"}': {} } } });

ruleTable('cleanup-failing', {
  finds: [
    [
      'a Warning of the controller',
      running(stuck(), sent('DeleteFailed', 'access denied')),
      { confidence: 'confirmed', message: `Cleanup for ${FINALIZER} fails (DeleteFailed)` },
    ],
    [
      'only a lead, if the Warning may be from another component',
      running(stuck(), sent('CleanupError', 'access denied', from('janitor'))),
      { confidence: 'possible', message: `Cleanup for ${FINALIZER} may be failing (CleanupError)` },
    ],
    [
      'only a lead, if it reports the health of the object',
      running(stuck(), sent('Unhealthy', 'Readiness probe failed: connection refused')),
      { confidence: 'possible', evidence: mentions('only an effect of the deletion') },
    ],
    [
      'only a lead, if the Warning names no component',
      running(stuck(), sent('FailedCleanup', 'failed to remove old snapshots', { source: {} })),
      { confidence: 'possible' },
    ],
    [
      'only a lead, and no sure cause below it, if a Forbidden error is older than the deletion',
      running(failing(2400, 'User "system:serviceaccount:ops:zebra" cannot create resource "secrets"')),
      { confidence: 'possible' },
      { rule: 'controller-forbidden', confidence: 'possible' },
    ],
    [
      'conflicts without end',
      running(stuck(), sent('UpdateFailed', CONFLICT, { count: 229 })),
      { confidence: 'likely', fixes: mentions('who else writes') },
    ],
    [
      'an error that is only in the log',
      why(stuck(), [operator(), operatorPod({ spec: { nodeName: 'worker' } }, 'p')], {
        logs: { p: [logged('{"level":"error","widget":"shop/w","error":"bucket is locked"}')] },
      }),
      { confidence: 'likely', evidence: mentions('bucket is locked') },
    ],
    [
      'a condition, and the missing Secret that it names',
      why(failing(30), [operator()]),
      { confidence: 'likely', evidence: mentions(ERROR), fixes: mentions('Restore Secret shop/creds') },
    ],
    [
      'a condition from before the deletion',
      why(failing(900), [operator()]),
      { confidence: 'possible', evidence: mentions('may be out of date') },
    ],
    [
      'a Warning Event',
      why(service, [warning(30)]),
      { confidence: 'confirmed', evidence: mentions('sg-1 has a dependent object') },
    ],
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
      'cleanup-pending',
    ],
    [
      'a condition that says what a terminating object cannot do',
      running(
        stuck(
          conditions([
            'Active',
            'False',
            'Terminating',
            "Can't admit new workloads; clusterQueue is terminating",
          ]),
        ),
      ),
      'cleanup-pending',
    ],
    [
      'a Warning that only announces the deletion',
      running(stuck(), sent('Deleting', 'Deleting the bucket')),
      'cleanup-in-progress',
    ],
    [
      'a wait that is sent as a Warning',
      running(
        stuck(),
        sent('FailedDraining', 'Failed to drain node, 7 pods are waiting to be evicted', { count: 9 }),
      ),
      'cleanup-pending',
    ],
    [
      'the Warning of a policy scanner',
      running(
        stuck(),
        sent('PolicyViolation', 'policy require-labels fail: validation error', from('kyverno-scan')),
      ),
      'controller-silent',
    ],
    [
      'the Warning of another component',
      running(stuck(), sent('SyncFailed', 'failed to export the object', from('backup-exporter'))),
      'controller-silent',
    ],
    [
      'a failing condition that another controller owns',
      running(withFields(failing(30), heldBy([FINALIZER], 'manager', ownsSynced('cost-reporter')))),
      'controller-silent',
    ],
    [
      'parts that are missing because they are deleted',
      running(
        stuck(
          conditions(
            ['Ready', 'False', 'Deleting'],
            ['NodeHealthy', 'False', 'NodeNotFound', 'Node not found'],
            ['Degraded', 'True', 'NoReplicas', '0 of 3'],
          ),
        ),
      ),
      'cleanup-pending',
    ],
    ['one conflict', running(stuck(), sent('UpdateFailed', CONFLICT)), 'controller-silent'],
    [
      'an error that later steps have left behind',
      running(
        stuck(),
        event(stuck(), 'Warning', 'DeleteFailed', 'timeout', 400, from('widget-controller')),
        event(stuck(), 'Normal', 'Deleting', 'Emptying the bucket', 20, from('widget-controller')),
      ),
      'cleanup-in-progress',
    ],
    [
      'an error that a success has followed',
      running(
        stuck(conditions(['Ready', 'False', 'Deleting'])),
        event(stuck(), 'Warning', 'DeleteFailed', 'throttled', 590, from('widget-controller')),
        event(stuck(), 'Normal', 'Deleted', 'Successfully requested deletion', 20, from('widget-controller')),
      ),
      'cleanup-pending',
    ],
  ],
});

test.each([
  ['failed to delete the stack; will retry until it succeeds', 'cleanup-failing'],
  ['cannot delete until deletion protection is disabled', 'cleanup-failing'],
  ['failed to delete the stack, 0 retries remaining', 'cleanup-failing'],
  ['failed to delete the stack, waiting 30s before the next retry', 'cleanup-failing'],
  ['waiting for its queues before retrying', 'cleanup-pending'],
  ['cannot delete until its queues are gone', 'cleanup-pending'],
  ['failed to delete the stack, 3 queues remaining', 'cleanup-pending'],
  ['Failed to drain node, evicting pod violates a PDB', 'cleanup-pending'],
  ["Cannot evict pod as it would violate the pod's disruption budget.", 'cleanup-pending'],
])('DeleteFailed with "%s" is %s', async (message, rule) => {
  expect(await running(stuck(), sent('DeleteFailed', message, { count: 5 }))()).toMatchObject([{ rule }]);
});

test('an error is the cause of only the finalizer that it is about', async () => {
  const object = stuck(heldBy(['acme.test/dns', 'acme.test/bucket', 'other.io/hold']));
  const findings = await running(object, sent('DeleteFailed', 'cannot delete the bucket: access denied'))();
  const failing = findings.filter(({ rule }) => rule === 'cleanup-failing');
  expect(failing.map(({ finalizer }) => finalizer)).toEqual(['acme.test/bucket']);
});
