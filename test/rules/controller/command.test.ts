// The causes under `linger run`, where the controller is a local process.
import { expect, test } from 'vitest';
import { everyFinding } from '../../../src/model/causes.ts';
import { INJECTED } from '../../../src/model/run.ts';
import {
  conditions,
  deleted,
  event,
  FINALIZER,
  heldBy,
  make,
  NOW,
  operator,
  ownedBy,
  printed,
  reporting,
  stuck,
  widget,
} from '../builders.ts';
import { why } from '../memory-facts.ts';

const SCALED_DOWN = operator({ replicas: 0 });
const WROTE = { finalizers: [FINALIZER] };
const LOCKED = printed('bucket is locked');
const NAMED = printed('error syncing shop/w: locked', 30, { isSubject: false });
const CONFLICT = `failed to remove the finalizer (${INJECTED})`;
const CUT = 'failed to delete: Patch "https://127.0.0.1:4000/apis/acme.test/v1/widgets/w": EOF';
const LOST = { ...WROTE, lostReplies: [NOW - 30_500] };
const FOREIGN = stuck(heldBy(['backup.other.test/snapshot'], 'snapshot-controller'));
const warning = (message) =>
  event(stuck(), 'Warning', 'CleanupFailed', message, 30, { source: { component: 'widget-controller' } });

const verdicts = async (object, others, run) =>
  everyFinding(await why(object, others, { run })()).map(({ rule, confidence }) => `${rule} ${confidence}`);

test.each([
  [
    'wrote the finalizer, and fails',
    stuck(),
    SCALED_DOWN,
    { ...WROTE, lines: [LOCKED] },
    'cleanup-failing likely',
  ],
  ['wrote the finalizer, and was never installed', stuck(), [], WROTE, 'controller-silent likely'],
  [
    'is a suite, which may run no manager',
    stuck(),
    [],
    { ...WROTE, isEnvtest: true },
    'controller-silent possible',
  ],
  [
    'is a suite that logs an error',
    stuck(),
    [],
    { ...WROTE, isEnvtest: true, lines: [LOCKED] },
    'cleanup-failing likely',
  ],
  ['writes the status of the kind', stuck(), SCALED_DOWN, { writesStatus: true }, 'controller-silent likely'],
  [
    'only logs that it reconciles the object',
    stuck(),
    SCALED_DOWN,
    { lines: [LOCKED] },
    'cleanup-failing likely',
  ],
  ['only names it in an error', stuck(), SCALED_DOWN, { lines: [NAMED] }, 'cleanup-failing possible'],
  [
    'may own either finalizer',
    stuck(heldBy([FINALIZER, 'acme.test/dns'])),
    [],
    { lines: [LOCKED] },
    'cleanup-failing possible',
    'cleanup-failing possible',
  ],
  [
    'fails on a built-in kind',
    deleted(make('v1', 'Service', 'shop/w', heldBy([FINALIZER]))),
    [],
    { lines: [LOCKED] },
    'cleanup-failing possible',
  ],
  [
    'waits',
    stuck(),
    SCALED_DOWN,
    { ...WROTE, lines: [printed('Waiting for the bucket')] },
    'cleanup-pending likely',
  ],
  [
    'failed before the deletion',
    stuck(),
    [],
    { ...WROTE, lines: [printed('locked', 610)] },
    'controller-silent likely',
  ],
  [
    'was stopped in a reconcile',
    stuck(),
    [],
    { ...WROTE, lines: [printed('Get: context canceled')] },
    'controller-silent likely',
  ],
  [
    'logs an injected conflict',
    stuck(),
    [],
    { ...WROTE, lines: [printed(CONFLICT)] },
    'controller-silent likely',
  ],
  ['sends it as an Event', stuck(), [warning(CONFLICT)], WROTE, 'controller-silent likely'],
  [
    'logs a lost reply',
    stuck(),
    [warning(CUT)],
    { ...LOST, lines: [printed(CUT)] },
    'controller-silent likely',
  ],
  [
    'puts it in the status',
    stuck(conditions(['Ready', 'False', 'DeleteFailed', CUT])),
    [],
    LOST,
    'controller-silent likely',
  ],
  ['loses a connection later', stuck(), [], { ...LOST, lines: [printed(CUT, 10)] }, 'cleanup-failing likely'],
  [
    'has another error beside a lost reply',
    stuck(),
    [],
    { ...LOST, lines: [LOCKED] },
    'cleanup-failing likely',
  ],
])('a command that %s', async (_what, object, others, run, ...expected) => {
  expect(await verdicts(object, others, run)).toEqual(expected);
});

test.each([
  ['never touched the kind', stuck(), SCALED_DOWN, {}],
  ['has another finalizer', stuck(), SCALED_DOWN, { finalizers: ['acme.test/dns'], lines: [LOCKED] }],
  [
    'is the controller of the kind, not of the finalizer',
    FOREIGN,
    [],
    { writesStatus: true, lines: [LOCKED] },
  ],
  [
    'names a child that it waits for',
    stuck({ metadata: ownedBy(widget({}, 'owner')) }),
    SCALED_DOWN,
    { lines: [NAMED] },
  ],
  [
    'may be one of two on a built-in kind',
    deleted(make('v1', 'Service', 'shop/w', heldBy([FINALIZER, 'other.test/lb']))),
    [],
    { lines: [LOCKED] },
  ],
  ['only watches a kind whose controller runs', stuck(), operator(), { lines: [LOCKED] }],
])('a command that %s changes no cause', async (_what, object, others, run) => {
  expect(await why(object, others, { run })()).toEqual(await why(object, others)());
});

test('an object that is not ready gets the last error of the command, and no injected one', async () => {
  const object = reporting([['Ready', 'False', 'Pending']]);
  const run = { writesStatus: true, lines: [printed('quota exceeded', 40), printed(CONFLICT)] };
  const findings = everyFinding(
    await why(object, [SCALED_DOWN, event(object, 'Warning', 'Failed', CONFLICT)], { run })(),
  );
  expect(findings.map(({ rule }) => rule)).toEqual(['not-ready']);
  expect(JSON.stringify(findings)).toContain('quota exceeded');
  expect(JSON.stringify(findings)).not.toContain(INJECTED);
});
