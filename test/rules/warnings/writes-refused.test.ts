import { expect } from 'vitest';
import { event, status, widget } from '../../store/audit/log.ts';
import { FINALIZER, heldBy, operator, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { onAuditLog, onHistory, refusedThroughProxy, seen, times } from '../replay.ts';
import { mentions, ruleTable } from '../table.ts';

const CONFLICT = [
  409,
  'Conflict',
  'the object has been modified; please apply your changes to the latest version',
];
const INVALID = [422, 'Invalid', 'spec.size: Invalid value: 10'];
const NEW_FINALIZER = [
  422,
  'Invalid',
  'metadata.finalizers: Forbidden: no new finalizers can be added if the object is being deleted, found new finalizers []string{"acme.test/dns"}',
];
const WEBHOOK = [500, 'InternalError', 'failed calling webhook "check.acme.test": connection refused'];
const TERMINATING = [
  403,
  'Forbidden',
  'unable to create new content in namespace shop because it is being terminated',
];

const refusal = ([code, reason, message], { verb = 'update', ...more } = {}) =>
  event(verb, { ...status(code, reason), message }, more);
/** `count` refusals, `pause` seconds apart. */
const refusals = (count, answer, more = {}, pause = 0.1) =>
  times(count, (turn) => [1 + turn * pause, refusal(answer, more)]);
const created = [0, event('create', widget(1))];
const refused = (...args) => onAuditLog(created, ...refusals(...args));
const CREATE = { verb: 'create' };
const PYTHON = { userAgent: 'OpenAPI-Generator/31.0.0/python' };
const createdInTest = (sizeAt) =>
  onAuditLog(
    ...times(12, (turn) => [
      turn,
      refusal(INVALID, { ...CREATE, userAgent: 'v1.test/v0.0.0', requestObject: widget(sizeAt(turn)) }),
    ]),
  );
const throughProxy = (manager, fields = {}) =>
  onHistory([
    seen(0, stuck(), 'listed'),
    times(10, (turn) => ({ ...refusedThroughProxy(turn, stuck(), { manager }, CONFLICT), ...fields })),
  ]);
const says = (text) => ({ message: expect.stringContaining(text) });

const warning = {
  rule: 'writes-refused',
  message: 'the patch keeps being refused',
  evidence: [],
  manager: 'manager',
  resourceVersion: '1',
};
const whyAfter = (more, object = stuck()) => why(object, operator(), { warnings: [{ ...warning, ...more }] });
const OTHER = 'archive.test/keep';
const heldByTwo = stuck(heldBy([FINALIZER, OTHER]));

ruleTable('writes-refused', {
  finds: [
    [
      'ten conflicts',
      refused(10, CONFLICT),
      {
        message: 'the update by "manager" keeps being refused (409 Conflict): it sends a stale copy',
        evidence: mentions('10 times in 1 s, with "the object has been modified'),
      },
    ],
    [
      'a finalizer that is added too late, once',
      refused(30, NEW_FINALIZER),
      { finalizer: 'acme.test/dns', evidence: mentions('30 times') },
    ],
    [
      'a value that differs in each attempt',
      onAuditLog(
        created,
        ...times(10, (turn) => [
          1 + turn,
          refusal([422, 'Invalid', `status.at: Invalid value: "12:00:0${turn}"`]),
        ]),
      ),
      says('(422 Invalid)'),
    ],
    ['a controller under go test that sends one bad object', createdInTest(() => 1), says('(422 Invalid)')],
    [
      'an operator on the Python client',
      refused(10, INVALID, { ...PYTHON, user: { username: 'system:serviceaccount:ops:zebra' } }),
      says('OpenAPI-Generator'),
    ],
    ['five slow retries', refused(5, INVALID, {}, 60), says('(422 Invalid)')],
    [
      'a create that never succeeds',
      onAuditLog(...refusals(10, WEBHOOK, CREATE)),
      says('a webhook does not answer'),
    ],
    [
      'a create that succeeds only after minutes, under the UID that it gets',
      onAuditLog(...refusals(10, WEBHOOK, CREATE), [300, event('create', widget(1))]),
      { object: expect.objectContaining({ uid: 'uid-a' }) },
    ],
    [
      'refused status writes between good writes of the object',
      onAuditLog(
        created,
        ...refusals(10, CONFLICT, { ref: { subresource: 'status' } }).flatMap((each, turn) => [
          each,
          [each[0], event('update', widget(turn + 2))],
        ]),
      ),
      says('the update of /status'),
    ],
    [
      'the cause of a stuck deletion',
      whyAfter({}),
      {
        severity: 'cause',
        confidence: 'likely',
        finalizer: FINALIZER,
        message: 'The patch keeps being refused',
      },
    ],
    [
      'less surely for the finalizer of another product, whose controller has the same name',
      whyAfter({}, heldByTwo),
      { finalizer: FINALIZER, confidence: 'likely' },
      { finalizer: OTHER, confidence: 'possible' },
    ],
    [
      'an operator on the Python client, through the proxy',
      throughProxy('OpenAPI-Generator'),
      { confidence: 'confirmed', evidence: mentions('Linger forwarded') },
    ],
  ],
  ignores: [
    ['nine conflicts, however slow', refused(9, CONFLICT, {}, 60)],
    [
      'a conflict and a retry in each reconcile',
      onAuditLog(
        created,
        ...refusals(20, CONFLICT).flatMap((each, turn) => [
          each,
          [each[0], event('update', widget(turn + 2))],
        ]),
      ),
    ],
    [
      'a webhook that is still starting',
      onAuditLog(...refusals(12, WEBHOOK, CREATE), [20, event('create', widget(1))]),
    ],
    [
      'the same for a generated name',
      onAuditLog(
        ...refusals(12, WEBHOOK, {
          ...CREATE,
          ref: { name: '' },
          requestObject: { metadata: { generateName: 'g-' } },
        }),
        [20, event('create', widget(1, { name: 'g-x', generateName: 'g-' }))],
      ),
    ],
    ['a create that gets AlreadyExists', refused(20, [409, 'AlreadyExists', 'already exists'], CREATE)],
    [
      'a client that loses one race each minute, and then has nothing to write',
      onAuditLog(
        created,
        ...refusals(20, CONFLICT, {}, 60).flatMap((each, turn) => [
          [each[0], event('patch', widget(turn + 2))],
          each,
        ]),
      ),
    ],
    ['a terminating namespace', onAuditLog(...refusals(20, TERMINATING, CREATE))],
    [
      'the same for a Secret',
      onAuditLog(...refusals(20, TERMINATING, { ...CREATE, ref: { resource: 'secrets', apiGroup: '' } })),
    ],
    [
      'a test of validation',
      onAuditLog(...times(20, (turn) => [turn, refusal([422, 'Invalid', `spec.field${turn}`], CREATE)])),
    ],
    ['an eviction that a budget delays', refused(20, [429, 'TooManyRequests', 'disruption budget'])],
    [
      'a leader Lease',
      onAuditLog(...refusals(20, CONFLICT, { ref: { resource: 'leases', apiGroup: 'coordination.k8s.io' } })),
    ],
    ['a test whose bad objects all break one rule', createdInTest((turn) => turn)],
    ['a script on the Python client', refused(10, INVALID, PYTHON)],
    ['a person', refused(20, INVALID, { userAgent: 'kubectl/v1.34' })],
    ['Kubernetes itself', refused(20, CONFLICT, { userAgent: 'kube-controller-manager/v1.34' })],
    ['one refusal a day', refused(10, INVALID, {}, 86_400)],
    [
      'as a cause, the refusals of another client',
      whyAfter({ manager: 'backup-agent' }),
      'controller-silent',
    ],
    [
      'as a cause, the refusals of an earlier revision',
      whyAfter({ resourceVersion: '0' }),
      'controller-silent',
    ],
    ['kubectl through the proxy', throughProxy('kubectl')],
    ['injected conflicts', throughProxy('main', { kind: 'fault', alarming: false })],
  ],
});
