import { expect } from 'vitest';
import {
  ago,
  allows,
  conditions,
  deleted,
  deployment,
  entry,
  event,
  grant,
  lease,
  loggedError,
  make,
  operator,
  operatorPod,
  ownedBy,
  reporting,
  statusEntry,
  withFields,
  widget,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const failing = (fields?) => reporting([['Ready', 'False', 'ApplyFailed', 'the quota is used up']], fields);
const waiting = (message = 'Waiting') => reporting([['Ready', 'False', 'Progressing', message]]);
const without = (text) =>
  expect.not.arrayContaining([expect.objectContaining({ text: expect.stringContaining(text) })]);
const pod = operatorPod({ spec: { nodeName: 'worker' } });
const logOf = (...lines) => ({ logs: { [pod.metadata.name]: lines } });
const scaledDownLongAgo = operator({
  replicas: 0,
  metadata: { managedFields: [entry('kubectl', {}, { time: ago(3000) })] },
});
const DENIED = 'User "system:serviceaccount:ops:zebra" cannot create resource "jobs"';

const owned = (apiVersion, kind, name, fields) =>
  withFields(make(apiVersion, kind, `shop/${name}`, { metadata: ownedBy(waiting()) }), fields);
const web = (available) =>
  owned('apps/v1', 'Deployment', 'web', {
    spec: { selector: { matchLabels: { app: 'web' } } },
    ...conditions(['Available', available]),
  });
const crashing = (name) =>
  make('v1', 'Pod', `shop/${name}`, {
    metadata: { labels: { app: 'web' } },
    status: {
      ...conditions(['Ready', 'False']).status,
      containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }],
    },
  });
const backup = owned('acme.test/v1', 'Backup', 'nightly', { status: { phase: 'Failed' } });
const backups = grant('zebra-backups', [allows(['*'], ['backups', 'backups/status'])]).map((each) =>
  each.subjects ? { ...each, subjects: [{ ...each.subjects[0], name: 'zebra-account' }] } : each,
);

ruleTable('not-ready', {
  finds: [
    [
      'a condition whose reason is empty',
      why(reporting([['Ready', 'False', '', 'no quota']]), [operator()]),
      { message: 'Its status shows Ready=False' },
    ],
    [
      'the failing conditions, by their polarity, and the controller that runs',
      why(
        reporting([
          ['Ready', 'False', 'ApplyFailed', 'the quota is used up'],
          ['Degraded', 'True'],
          ['Stalled', 'False'],
          ['Active', 'False'],
        ]),
        [operator()],
      ),
      {
        message: 'ApplyFailed (Ready=False)',
        confidence: 'confirmed',
        evidence: [
          { text: 'Condition Ready=False (ApplyFailed): "the quota is used up"' },
          { text: 'Condition Degraded=True' },
          { text: 'Deployment ops/zebra is running, and is its controller' },
        ],
      },
    ],
    [
      'the last Warning Event, and not that of a policy scanner',
      why(failing(), [
        operator(),
        event(failing(), 'Warning', 'Earlier', 'first', 300),
        event(failing(), 'Warning', 'Later', 'second', 200),
        event(failing(), 'Normal', 'Retrying', 'third', 100),
        event(failing(), 'Warning', 'PolicyViolation', 'no owner label', 50),
      ]),
      { evidence: mentions('Warning Event Later: "second"') },
    ],
    [
      'an operator that is scaled to 0, with no advice about a deletion',
      why(failing(), [operator({ replicas: 0 }), web('False')]),
      {},
      {
        rule: 'controller-down',
        message: 'Deployment ops/zebra is scaled to 0',
        confidence: 'likely',
        fixes: offersWrites(),
      },
    ],
    [
      'an operator that may write only the status, and was deleted',
      why(failing(), [
        grant('zebra', [allows(['watch'], ['widgets']), allows(['update'], ['widgets/status'])]),
      ]),
      {},
      {
        rule: 'controller-missing',
        message: expect.stringContaining('the kind Widget'),
        confidence: 'likely',
      },
    ],
    [
      'the operator that wrote Ready, and not another writer of the status',
      why(
        failing({
          metadata: {
            managedFields: [
              statusEntry('zebra', 600, { 'f:status': { 'f:conditions': {} } }),
              statusEntry('okapi', 5, { 'f:status': { 'f:usage': {} } }),
            ],
          },
        }),
        [operator({ replicas: 0 }), operator({}, 'okapi')],
      ),
      {},
      { rule: 'controller-down', message: 'Deployment ops/zebra is scaled to 0' },
    ],
    [
      'no outage while a laptop holds the Lease',
      why(failing(), [operator({ replicas: 0 }), lease('laptop_6f1c', 5)]),
      { evidence: mentions('seems to run outside the cluster') },
    ],
    [
      'no outage while a process elsewhere writes other objects',
      why(failing(), [
        scaledDownLongAgo,
        reporting([], { metadata: { managedFields: [statusEntry('manager', 5)] } }, 'other'),
      ]),
      { evidence: mentions('seems to run outside the cluster') },
    ],
    [
      'an outage as only a lead, if a process elsewhere has written since',
      why(failing(), [scaledDownLongAgo]),
      {},
      { rule: 'controller-down', confidence: 'possible' },
    ],
    [
      'no missing controller while a local process writes',
      why(failing({ metadata: { managedFields: [statusEntry('main', 10)] } })),
      { evidence: mentions('may run outside the cluster') },
    ],
    [
      'a workload that was scaled to 0 just after its last write, although little identifies it',
      why(failing({ metadata: { managedFields: [statusEntry('manager', 30)] } }), [
        operator({ replicas: 0, metadata: { managedFields: [entry('kubectl', {}, { time: ago(20) })] } }),
        operator(
          { replicas: 0, metadata: { managedFields: [entry('kubectl', {}, { time: ago(20) })] } },
          'okapi',
        ),
      ]),
      {},
      { rule: 'controller-down', confidence: 'possible' },
    ],
    [
      'no missing controller where roles cannot be read',
      why(failing(), [], forbidden('ClusterRole.rbac.authorization.k8s.io')),
      { evidence: mentions('Not all workloads and roles could be read') },
    ],
    [
      'no missing permission for an operator that may write only the status',
      why(failing(), [
        operator({ rules: [allows(['watch'], ['widgets']), allows(['update'], ['widgets/status'])] }),
      ]),
      { evidence: mentions('Deployment ops/zebra is running') },
    ],
    [
      'a suspended object',
      why(failing({ spec: { suspend: true } }), [operator()]),
      {},
      {
        rule: 'controller-paused',
        confidence: 'likely',
        fixes: [{ text: 'Find out why it was paused, then resume it' }],
      },
    ],
    [
      'a spec that no controller has seen',
      why(
        reporting([], {
          metadata: {
            generation: 3,
            managedFields: [
              statusEntry('manager', 600),
              entry('kubectl', { 'f:spec': {} }, { time: ago(300) }),
            ],
          },
          status: { observedGeneration: 2, ...conditions(['Ready', 'True']).status },
        }),
        [operator({ replicas: 0 })],
      ),
      {
        message: 'Its controller has not reconciled the latest spec',
        evidence: mentions('generation 2, and the spec is at 3'),
      },
      { rule: 'controller-down' },
    ],
    [
      'the error in the log, and the permission that it names',
      why(waiting(), [operator(), pod], logOf(loggedError(DENIED))),
      { evidence: mentions('cannot create resource') },
      {
        rule: 'controller-forbidden',
        message: 'ServiceAccount ops/zebra is not allowed to create jobs',
        confidence: 'likely',
      },
    ],
    [
      'no cause in an error or an Event from before it stopped being ready',
      why(
        waiting(),
        [operator(), pod, event(waiting(), 'Warning', 'Failed', DENIED, 3000)],
        logOf(loggedError(DENIED, 3000)),
      ),
      { evidence: without('logged at') },
    ],
    [
      'a webhook that its condition names',
      why(waiting('failed calling webhook "check.acme.test": connection refused'), [operator()]),
      {},
      { rule: 'admission-blocks', message: 'Webhook check.acme.test cannot be reached' },
    ],
    [
      'an owned Deployment, down to its Pods',
      why(waiting(), [operator(), web('False'), crashing('web-1'), crashing('web-2')]),
      {},
      { object: { kind: 'Deployment' }, confidence: 'likely' },
      {
        object: { name: 'web-1' },
        message: 'CrashLoopBackOff (Ready=False)',
        evidence: mentions('1 more Pod'),
      },
    ],
    ['no cause in an owned Deployment that is available', why(waiting(), [operator(), web('True')]), {}],
    [
      'an owned Deployment as only a lead, beside an error of its own',
      why(failing(), [operator(), web('False')]),
      {},
      { object: { kind: 'Deployment' }, confidence: 'possible' },
    ],
    [
      'a failed backup as only a lead',
      why(waiting(), [operator(), backups, backup]),
      {},
      { confidence: 'possible' },
    ],
    [
      'a failed backup that the status names',
      why(waiting('Waiting for Backup nightly'), [operator(), backups, backup]),
      {},
      { confidence: 'likely' },
    ],
    [
      'an owned object whose deletion is stuck',
      why(waiting(), [operator(), deleted(widget({ metadata: ownedBy(waiting()) }, 'old'))]),
      {},
      { rule: 'controller-silent', object: { name: 'old' } },
    ],
    [
      'no cause in an owned object that is just being deleted',
      why(waiting(), [operator(), deleted(widget({ metadata: ownedBy(waiting()) }, 'old'), 5)]),
      {},
    ],
    ['an object that owns itself, once', why(failing({ metadata: ownedBy(failing()) }), [operator()]), {}],
    [
      'a built-in kind, with no search for a controller',
      why(crashing('web-1'), [deployment('zebra', { replicas: 0 })]),
      {},
    ],
  ],
  ignores: [
    [
      'a ready object, although its operator is down and it had a Warning',
      why(reporting([['Ready', 'True']]), [
        operator({ replicas: 0 }),
        event(failing(), 'Warning', 'Failed', 'earlier'),
      ]),
    ],
    [
      'a terminating object',
      why(deleted(widget(conditions(['Ready', 'False']))), [operator({ replicas: 0 })]),
      'controller-down',
    ],
  ],
});
