import {
  ago,
  allows,
  GROUP,
  heldBy,
  loggedError,
  make,
  NOW,
  operator,
  operatorPod,
  reporting,
  withFields,
} from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const bare = (fields = {}) => withFields(make(`${GROUP}/v1`, 'Widget', 'shop/w', { spec: {} }), fields);
const ready = reporting([['Ready', 'True']], {}, 'other');
const declaring = (...fields) => ({
  schema: {
    properties: {
      status: {
        type: 'object',
        ...(fields.length > 0 && { properties: Object.fromEntries(fields.map((field) => [field, {}])) }),
      },
    },
  },
});
const pod = operatorPod({ spec: { nodeName: 'worker' } });
const FAULT = { severity: 'cause', message: 'No controller has written its status' };
const MAY_BE_NORMAL = { severity: 'hint', confidence: 'possible' };
const repository = (name, fields) =>
  make('source.toolkit.fluxcd.io/v1', 'HelmRepository', `shop/${name}`, fields);

ruleTable('never-reconciled', {
  finds: [
    [
      'an object whose operator is scaled to 0',
      why(bare(), [operator({ replicas: 0 })]),
      { ...FAULT, confidence: 'likely' },
      { rule: 'controller-down' },
    ],
    [
      'an object that a running operator skips',
      why(bare(), [operator(), ready]),
      {
        ...FAULT,
        confidence: 'possible',
        evidence: mentions('Other objects of the kind Widget have conditions'),
      },
    ],
    [
      'a status that is still the default of its CRD',
      why(bare({ status: { observedGeneration: -1 } }), [operator()]),
      { ...FAULT, confidence: 'likely' },
    ],
    [
      'a CRD that was installed without its operator',
      why(bare(), [], declaring('conditions')),
      { ...FAULT, confidence: 'possible' },
      { rule: 'controller-missing', confidence: 'possible' },
    ],
    [
      'an operator that added its finalizer, and may not write the status',
      why(bare(heldBy([`${GROUP}/cleanup`])), [operator({ rules: [allows(['*'], ['widgets'])] }), ready], {
        mayWrite: false,
      }),
      { evidence: mentions('a controller has seen the object') },
      {
        rule: 'controller-forbidden',
        message: `ServiceAccount ops/zebra-account is not allowed to update widgets.${GROUP}/status`,
      },
    ],
    [
      'the first object of its kind, on which the operator fails',
      why(bare(), [operator(), pod], { logs: { [pod.metadata.name]: [loggedError('connection refused')] } }),
      { ...FAULT, confidence: 'likely', evidence: mentions('connection refused') },
    ],
    [
      'only a hint where the operator runs, and no object has a status',
      why(bare(), [operator()], declaring('conditions')),
      MAY_BE_NORMAL,
    ],
    [
      'only a hint for a kind that a program only reads',
      why(bare(), [operator({ rules: [allows(['watch'], ['*'])] })], declaring('conditions')),
      MAY_BE_NORMAL,
    ],
    [
      'only a hint for a status that reports no readiness, although the operator is down',
      why(bare(), [operator({ replicas: 0 })], declaring('bindings')),
      MAY_BE_NORMAL,
    ],
    [
      'only a hint, and no missing permission, for an operator that writes no status',
      why(bare(), [operator({ rules: [allows(['*'], ['widgets'])] })], { mayWrite: false }),
      MAY_BE_NORMAL,
    ],
    [
      'only a hint where few objects get a condition',
      why(bare(), [
        operator(),
        ready,
        [...'abcde'].map((name) => make(`${GROUP}/v1`, 'Widget', `shop/${name}`)),
      ]),
      MAY_BE_NORMAL,
    ],
    [
      'only a hint where another object has a status only because it is in use',
      why(bare(), [operator(), make(`${GROUP}/v1`, 'Widget', 'shop/used', { status: { users: 1 } })]),
      MAY_BE_NORMAL,
    ],
  ],
  ignores: [
    [
      'an object that was created during a pause at a breakpoint',
      why(bare(), [operator(), ready], { pauses: [{ from: 0, to: NOW - 10_000 }] }),
    ],
    [
      'an object that was just created',
      why(bare({ metadata: { creationTimestamp: ago(5) } }), [operator({ replicas: 0 }), ready]),
    ],
    ['a kind with no status subresource', why(bare(), [operator({ replicas: 0 })], { subresources: [] })],
    ['a scaffold whose status has no fields', why(bare(), [operator({ replicas: 0 })], declaring())],
    [
      'an object that has a status',
      why(bare({ status: { endpoint: 'db:5432' } }), [operator({ replicas: 0 }), ready]),
    ],
    [
      'a HelmRepository for an OCI registry',
      why(repository('oci', { spec: { type: 'oci' }, status: {} }), [
        repository('http', { status: ready.status }),
      ]),
    ],
  ],
});
