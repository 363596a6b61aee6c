import { expect, test } from 'vitest';
import {
  allows,
  deployment,
  entry,
  FINALIZER,
  grant,
  heldBy,
  lease,
  make,
  operator,
  ownsFinalizers,
  ago,
  role,
  stuck,
  widget,
  withFields,
} from '../builders.ts';
import { ifDeleted, usesIn } from '../forecast.ts';
import { forbidden } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const scan = (objects, options?) => async () =>
  (await usesIn(objects, options)).flatMap(({ abandoned }) => abandoned ?? []);
const RBAC = 'rbac.authorization.k8s.io/v1';
const sure = { message: `Nobody is left to release ${FINALIZER}`, confidence: 'likely', severity: 'warning' };
const outside = { confidence: 'possible', severity: 'hint' };
const zebra = operator();

ruleTable('finalizer-abandoned', {
  finds: [
    ['an uninstall that left its binding', scan([widget(), grant('zebra')]), sure],
    ['an uninstall that left its Lease', scan([widget(), lease('zebra-5d9c7b-x2x4z_1', 3600)]), sure],
    [
      'an install that has got as far as its binding, as only possible',
      scan([
        widget(),
        grant('zebra').map((each) => withFields(each, { metadata: { creationTimestamp: ago(2) } })),
      ]),
      { confidence: 'possible', evidence: mentions('An install may be under way') },
    ],
    ['an uninstall that left nothing', scan([widget()]), { confidence: 'possible', severity: 'warning' }],
    [
      'a finalizer that a manifest put on a built-in kind',
      scan([make('v1', 'ConfigMap', 'shop/c', heldBy([FINALIZER], 'kubectl-client-side-apply'))]),
      { confidence: 'possible', severity: 'warning' },
    ],
    [
      'a finalizer that a program put on a built-in kind',
      scan([make('v1', 'Service', 'shop/s', heldBy([FINALIZER], 'cloudy'))]),
      outside,
    ],
    ['a finalizer of go run', scan([widget(heldBy([FINALIZER], 'main'))]), outside],
    [
      'a kind that a user may write',
      scan([
        widget(),
        role('cloudy'),
        make(RBAC, 'ClusterRoleBinding', 'cloudy', {
          roleRef: { kind: 'ClusterRole', name: 'cloudy' },
          subjects: [{ kind: 'User', name: 'cloud:controller' }],
        }),
      ]),
      { ...outside, evidence: mentions('cloud:controller') },
    ],
    [
      'objects that stay when their operator is deleted',
      ifDeleted([zebra[3]], [widget(), zebra]),
      { severity: 'hint', message: `Nobody would be left to release ${FINALIZER}` },
    ],
  ],
  ignores: [
    ['a running controller', scan([widget(), zebra])],
    ['a controller that is scaled to 0', scan([widget(), operator({ replicas: 0 })])],
    ['a controller between two Pods', scan([widget(), operator({ ready: 0 })])],
    ['a controller on a laptop that holds the Lease', scan([widget(), lease('laptop_1', 5)])],
    [
      'a controller that wrote a moment ago',
      scan([
        widget({
          metadata: { managedFields: [entry('manager', ownsFinalizers(FINALIZER), { time: ago(5) })] },
        }),
      ]),
    ],
    ['workloads that may not be read', scan([widget(), grant('zebra')], forbidden('Deployment.apps'))],
    [
      'a finalizer of Kubernetes',
      scan([make('v1', 'PersistentVolumeClaim', 'shop/data', heldBy(['kubernetes.io/pvc-protection']))]),
    ],
    ['the deletion of another workload', ifDeleted(deployment('okapi'), [widget(), zebra])],
  ],
});

test('a finalizer is one row, with its objects counted by kind', async () => {
  const gadget = { ...widget({}, 'g'), kind: 'Gadget' };
  const twice = widget(heldBy([FINALIZER, FINALIZER]), 'twice');
  const rules = [allows(['*'], ['widgets', 'widgets/status', 'gadgets', 'gadgets/status'])];
  expect(await usesIn([widget(), stuck({}, 'old'), twice, gadget, operator({ rules })])).toMatchObject([
    {
      finalizer: FINALIZER,
      objects: 4,
      terminating: 1,
      kinds: [
        { kind: 'Widget.acme.test', count: 3, namespaces: ['shop'] },
        { kind: 'Gadget.acme.test', count: 1 },
      ],
      controller: { state: 'running', workload: { name: 'zebra' } },
    },
  ]);
});

test('namespaces with controllers of their own get a row each, the one that is down first', async () => {
  const own = (name, namespace, options) => {
    const [clusterRole, binding, ...rest] = operator(options, name);
    const elsewhere = withFields(widget({}, name), { metadata: { namespace } });
    return [
      elsewhere,
      clusterRole,
      withFields({ ...binding, kind: 'RoleBinding' }, { metadata: { namespace } }),
      ...rest,
    ];
  };
  const uses = await usesIn([own('zebra', 'a'), own('okapi', 'b', { replicas: 0 })]);
  expect(
    uses.map(({ controller, kinds }) => [controller.workload.name, controller.state, kinds[0].namespaces]),
  ).toEqual([
    ['okapi', 'down', ['b']],
    ['zebra', 'running', ['a']],
  ]);
});
