import {
  ago,
  allows,
  deleted,
  entry,
  FINALIZER,
  GROUP,
  heldBy,
  lease,
  make,
  namespace,
  node,
  operator,
  stoppingPod,
  stuck,
  widget,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const running = (object, ...others) => why(object, [operator(), ...others]);
const newer = widget({ metadata: { finalizers: ['acme.test/v2'], creationTimestamp: ago(60) } }, 'newer');
const applied = stuck(heldBy([FINALIZER], 'manager', entry('manager', {}, { operation: 'Apply' })));
const pod = deleted(make('v1', 'Pod', 'shop/p', heldBy([FINALIZER])));
const WEBHOOKS = 'ValidatingWebhookConfiguration.admissionregistration.k8s.io';
const checked = [
  make('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'check', {
    webhooks: [
      {
        name: 'check.acme.test',
        clientConfig: { service: { namespace: 'ops', name: 'check' } },
        rules: [{ operations: ['*'], apiGroups: [GROUP], apiVersions: ['*'], resources: ['*'] }],
      },
    ],
  }),
  make('v1', 'Service', 'ops/check'),
  make('discovery.k8s.io/v1', 'EndpointSlice', 'ops/check-1', {
    metadata: { labels: { 'kubernetes.io/service-name': 'check' } },
    endpoints: [{ conditions: { ready: true } }],
  }),
];

ruleTable('controller-silent', {
  finds: [
    [
      'a running controller',
      running(stuck()),
      {
        message: `Deployment ops/zebra is running, but has not removed ${FINALIZER}`,
        confidence: 'likely',
        fixes: offersWrites('remove-finalizer'),
      },
    ],
    [
      'roles that cannot be read',
      why(stuck(), [], forbidden('ClusterRole.rbac.authorization.k8s.io')),
      {
        message: `Cannot tell why ${FINALIZER} stays`,
        confidence: 'possible',
        evidence: mentions('Not all workloads and roles could be read'),
      },
    ],
    ...[WEBHOOKS, 'Service', 'EndpointSlice.discovery.k8s.io'].map((kind) => [
      `a webhook that cannot be checked without ${kind}`,
      why(stuck(), [operator(), ...checked], forbidden(kind)),
      {
        message: `Cannot tell why ${FINALIZER} stays, though Deployment ops/zebra is running`,
        confidence: 'possible',
        evidence: mentions('The admission webhooks could not be checked'),
      },
    ]),
    ['a webhook that has a server', running(stuck(), ...checked), { confidence: 'likely' }],
    [
      'webhooks that cannot be read, after a dry run that passed',
      why(stuck(), [operator()], { ...forbidden(WEBHOOKS), dryRun: null }),
      { confidence: 'likely' },
    ],
    [
      'a Lease of the group, whose holder may be any workload that cannot be read',
      why(stuck(), [lease('okapi-5d9c7b-x2x4z_1', 1)], forbidden('Deployment.apps')),
      { confidence: 'possible' },
    ],
    [
      'a neighbour with a Lease of the group, when not all roles can be read',
      why(
        stuck(),
        [
          operator(
            { rules: [{ apiGroups: [`other.${GROUP}`], resources: ['gadgets'], verbs: ['*'] }] },
            'okapi',
          ),
          lease('okapi-5d9c7b-x2x4z_1', 1),
        ],
        forbidden('Role.rbac.authorization.k8s.io'),
      ),
      { confidence: 'possible' },
    ],
    [
      'a finalizer that an upgrade renamed',
      running(stuck(), newer),
      { evidence: mentions('has acme.test/v2: an upgrade may have renamed it') },
    ],
    [
      'a finalizer that is listed twice',
      running(stuck(heldBy([FINALIZER, FINALIZER]))),
      { evidence: mentions('listed more than once') },
    ],
    [
      'a controller that changed to server-side apply',
      running(applied),
      { evidence: mentions('cannot remove a finalizer that an Update added') },
    ],
    [
      'a terminating namespace, which refuses a cleanup Job',
      running(stuck(), deleted(namespace())),
      { evidence: mentions('refuses new objects') },
    ],
    [
      'the workload that may handle a finalizer on a Pod',
      why(pod, [operator({ rules: [allows(['watch', 'update'], ['pods'], '')] }, 'acme')]),
      { evidence: mentions('ops/acme') },
    ],
    [
      'a built-in finalizer',
      why(stuck(heldBy(['orphan']))),
      { message: 'The control plane has not removed orphan' },
    ],
    [
      'another finalizer in the spec of a Namespace',
      why(deleted(namespace({ spec: { finalizers: ['other'] } }))),
      { message: 'No controller has removed other from spec.finalizers' },
    ],
    ['an object with no finalizers', why(stuck(heldBy([]))), { fixes: offersWrites('delete') }],
  ],
  ignores: [
    ['a finalizer with an observed cause', why(stuck(), [operator({ replicas: 0 })]), 'controller-down'],
    ['an object that is not terminating', running(widget())],
    [
      'a finalizer on a Pod that is still stopping',
      why(stoppingPod(-100, heldBy(['batch.kubernetes.io/job-tracking'])), [node('True')]),
      'grace-period',
    ],
  ],
});
