import { expect } from 'vitest';
import {
  allows,
  conditions,
  deployment,
  FINALIZER,
  heldBy,
  lease,
  make,
  operator,
  role,
  stuck,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { ruleTable } from '../table.ts';

const denied = { mayWrite: false };
const reader = [
  operator({ rules: [allows(['list', 'watch'], ['widgets'])] }),
  lease('zebra-5d9c7b-x2x4z_1', 5),
];
const notAllowed = { message: 'ServiceAccount ops/zebra-account is not allowed to update widgets.acme.test' };
const asDeployer = stuck({ spec: { serviceAccountName: 'deployer' } });
const ERROR = 'delete: User "system:serviceaccount:ops:zebra-account" cannot delete resource "secrets"';

ruleTable('controller-forbidden', {
  finds: [
    [
      'the field manager that added the finalizer and may now only read, as the server confirms',
      why(stuck(heldBy([FINALIZER], 'zebra')), reader, denied),
      { ...notAllowed, confidence: 'confirmed' },
    ],
    [
      'the same, when the server cannot be asked',
      why(stuck(heldBy([FINALIZER], 'zebra')), reader),
      { ...notAllowed, confidence: 'likely' },
    ],
    [
      'a reader that only its Lease connects to the kind, and offers no command to give it more',
      why(stuck(), [...reader, role('zebra-admin')], denied),
      {
        ...notAllowed,
        confidence: 'possible',
        fixes: [expect.not.objectContaining({ command: expect.anything() }), {}],
      },
    ],
    [
      'a workload whose role lost its binding, and offers to bind it',
      why(stuck(), [deployment('acme-operator'), role('acme-operator-role')], denied),
      { fixes: [{ command: expect.arrayContaining(['--clusterrole=acme-operator-role']) }, {}] },
    ],
    [
      'a workload with no binding that is known by its Lease',
      why(stuck(), [deployment('zebra'), lease('zebra-5d9c7b-x2x4z_1', 5)], denied),
      notAllowed,
    ],
    [
      'a controller whose ServiceAccount is gone',
      why(stuck(), [operator().filter(({ kind }) => kind !== 'ServiceAccount')]),
      { message: 'ServiceAccount ops/zebra-account is gone' },
    ],
    [
      'a missing ServiceAccount in the spec',
      why(asDeployer, [operator()]),
      { message: 'ServiceAccount shop/deployer is gone' },
    ],
    [
      'a permission that an error names',
      why(stuck(conditions(['Ready', 'False', 'DeleteFailed', ERROR])), [operator()]),
      { rule: 'cleanup-failing' },
      { message: 'ServiceAccount ops/zebra-account is not allowed to delete secrets', finalizer: FINALIZER },
    ],
  ],
  ignores: [
    [
      'a controller with a role that allows the update',
      why(stuck(), [operator()], denied),
      'controller-silent',
    ],
    [
      'a controller that another authorizer allows',
      why(stuck(), reader, { mayWrite: true }),
      'controller-silent',
    ],
    [
      'a ServiceAccount in the spec that exists',
      why(asDeployer, [operator(), make('v1', 'ServiceAccount', 'shop/deployer')]),
      'controller-silent',
    ],
    [
      'a ServiceAccount that cannot be read',
      why(asDeployer, [operator()], forbidden('ServiceAccount')),
      'controller-silent',
    ],
  ],
});
