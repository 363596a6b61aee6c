// Who the controller is, among neighbours. test/addons/ asks the same of real installs.
import { expect, test } from 'vitest';
import {
  allows,
  deleted,
  deployment,
  FINALIZER,
  grant,
  GROUP,
  heldBy,
  lease,
  logged,
  make,
  operator,
  operatorPod,
  statusEntry,
  stuck,
  withFields,
} from '../builders.ts';
import { why } from '../memory-facts.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const written = (manager, finalizer = FINALIZER) =>
  stuck(heldBy([finalizer], manager, statusEntry(manager, 3600)));
const ingress = deleted(
  make(
    'networking.k8s.io/v1',
    'Ingress',
    'shop/web',
    heldBy(['ingress.balancer.test/resources'], 'controller'),
  ),
);
const writesIngresses = (name, options = {}) =>
  operator({ rules: [allows(['watch', 'update'], ['ingresses'], 'networking.k8s.io')], ...options }, name);
const neighbour = operator(
  { rules: [allows(['*'], ['*']), allows(['*'], ['ships', 'ships/status'], `core.${GROUP}`)] },
  'core',
);
const helper = [
  ...operator({}, 'acme-deployer'),
  operatorPod({ metadata: { labels: { app: 'acme-deployer' } }, spec: { nodeName: 'worker' } }, 'p'),
];
const reader = operator({ rules: [allows(['list', 'watch'], ['widgets'])] }, 'acme-dashboard');
const admin = (name, options) => [
  ...deployment(name, options),
  make(RBAC, 'ClusterRole', 'cluster-admin', { rules: [allows(['*'], ['*'], '*')] }),
  make(RBAC, 'ClusterRoleBinding', name, {
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'ops', name: `${name}-account` }],
  }),
];
const forOneName = (name) => operator({ rules: [{ ...allows(['*']), resourceNames: [name] }] });
const podOf = (name) =>
  withFields(operatorPod({ spec: { nodeName: 'worker' } }, name), { metadata: { labels: { app: name } } });
const twins = [operator({}, 'okapi'), operator({}, 'zebra'), podOf('okapi'), podOf('zebra')];

const down = (name) => `controller-down: Deployment ops/${name} is scaled to 0`;
const running = (name) => `controller-silent: Deployment ops/${name} is running, but`;
const MISSING = 'controller-missing: No controller found';

test.for([
  [
    'is scaled to 0 beside a running neighbour',
    why(written('manager'), [operator({ replicas: 0 }), neighbour]),
    down('zebra'),
    'likely',
  ],
  [
    'runs beside a neighbour that is scaled to 0',
    why(written('manager'), [operator(), operator({ replicas: 0, rules: [allows(['*'], ['*'])] }, 'core')]),
    running('zebra'),
    'likely',
  ],
  [
    'is uninstalled, and a neighbour may write the whole group',
    why(written('manager'), [neighbour]),
    MISSING,
    'possible',
  ],
  [
    'is uninstalled, and a reader of the product runs',
    why(written('manager'), [reader], { mayWrite: false }),
    MISSING,
    'possible',
  ],
  [
    'has a field manager that fits no workload',
    why(written('mongoose'), [operator({ rules: [allows(['*'], ['*'])] })]),
    MISSING,
    'possible',
  ],
  [
    'belongs to another party, whose finalizer is in the manifest',
    why(stuck(heldBy(['other.io/hold'], 'kubectl-create', statusEntry('manager', 3600))), [operator()]),
    MISSING,
    'possible',
  ],
  [
    'is bound to cluster-admin',
    why(written('acme-operator'), [admin('acme-operator', { replicas: 0 })]),
    down('acme-operator'),
    'confirmed',
  ],
  [
    'of a built-in kind is scaled to 0, and another add-on may write that kind',
    why(ingress, [writesIngresses('balancer', { replicas: 0 }), writesIngresses('cert-manager')]),
    down('balancer'),
    'likely',
  ],
  [
    'shares only a chance word with a workload',
    why(withFields(ingress, heldBy(['cert.edge.test/cleanup'], 'controller')), [
      writesIngresses('cert-manager'),
    ]),
    MISSING,
    'possible',
  ],
  [
    'has left only its Lease',
    why(ingress, [
      writesIngresses('cert-manager'),
      lease('balancer-5d9c7b-x2x4z_1', 3600, 'ops/leader.balancer.test'),
    ]),
    MISSING,
    'likely',
  ],
  [
    'has a role for this object by name',
    why(written('manager'), [forOneName('w')]),
    running('zebra'),
    'likely',
  ],
  [
    'is not a workload whose role names another object',
    why(written('manager'), [forOneName('other')]),
    MISSING,
    'possible',
  ],
  [
    'is uninstalled, and the ServiceAccount in the spec is gone too',
    why(withFields(written('manager'), { spec: { serviceAccountName: 'gone' } }), [grant('zebra')]),
    MISSING,
    'likely',
  ],
  [
    'is one of two that fit equally',
    why(written('manager'), twins),
    'controller-silent: No controller has removed',
    'possible',
  ],
  [
    'is the one of the two whose log names the object',
    why(written('manager'), twins, {
      logs: { okapi: [logged('INFO Reconciling widget shop/w')], zebra: [] },
    }),
    running('okapi'),
    'likely',
  ],
  [
    'may be the one of the two whose log cannot be read',
    why(written('manager'), twins, { logs: { okapi: [logged('ERROR Backup of widget shop/w failed')] } }),
    'controller-silent',
    'possible',
  ],
  [
    'is the one of the two whose log names the finalizer',
    why(written('manager'), twins, { logs: { okapi: [logged(`INFO Widget shop/w has ${FINALIZER}`)] } }),
    running('okapi'),
    'likely',
  ],
  [
    'is deleted, and a helper of the product logs about the object',
    why(written('manager'), helper, { logs: { p: [logged('INFO Checked widget shop/w')] } }),
    'controller-silent: Deployment ops/acme-deployer is running, and may be',
    'possible',
  ],
  [
    'is named like a helper, but logs about the deletion',
    why(written('manager'), helper, { logs: { p: [logged('INFO Widget shop/w has a deletionTimestamp')] } }),
    running('acme-deployer'),
    'likely',
  ],
  [
    'ran under go run, beside a workload that is scaled to 0',
    why(written('main'), [operator({ replicas: 0 })]),
    down('zebra'),
    'possible',
  ],
  [
    'is deleted, and a helper of the product has the same role',
    why(written('manager'), [operator({}, 'acme-deployer')]),
    'controller-silent: Deployment ops/acme-deployer is running, and may be',
    'possible',
  ],
  [
    'is uninstalled, and a bridge to another product has the same role',
    why(stuck({ metadata: { managedFields: [] } }), [
      operator(
        { rules: [allows(['*']), allows(['*'], ['ships/status'], 'fleet.test')] },
        'acme-fleet-controller',
      ),
    ]),
    'controller-silent: Deployment ops/acme-fleet-controller is running, and may be',
    'possible',
  ],
])('the controller %s', async ([, run, start, confidence]) => {
  const answers = (await run()).map((finding) => [
    `${finding.rule}: ${finding.message}`.slice(0, start.length),
    finding.confidence,
  ]);
  expect(answers).toEqual([[start, confidence]]);
});

test.for(['main', 'controller.test', '__debug_bin4021'])(
  'a process named %s gets no advice to install it',
  async (manager) => {
    const [{ message, confidence, fixes }] = await why(written(manager))();
    expect([message, confidence]).toEqual([
      expect.stringContaining('seems to be a local process'),
      'possible',
    ]);
    expect(fixes.map(({ text }) => text).join()).not.toMatch(/install/i);
  },
);
