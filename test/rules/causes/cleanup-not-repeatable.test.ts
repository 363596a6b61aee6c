import { expect } from 'vitest';
import { INJECTED } from '../../../src/model/run.ts';
import {
  conditions,
  event,
  FINALIZER,
  heldBy,
  NOW,
  printed,
  statusEntry,
  stuck,
  webhook,
  withFields,
} from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const CONFLICT = `Operation cannot be fulfilled on widgets "w": the object has been modified (${INJECTED})`;
const GONE = 'deleting the bucket: 404 Not Found';
const fault = (secondsAgo = 500, fields = {}) => ({
  time: NOW - secondsAgo * 1000,
  fault: 'conflict',
  change: 'finalizer-removed',
  finalizers: [FINALIZER],
  ...fields,
});
const afterFault = (lines, run = {}, others = [], object = stuck()) =>
  why(object, others, { run: { finalizers: [FINALIZER], faults: [fault()], lines, ...run } });
const withStatus = (secondsAgo, reason, message) =>
  withFields(
    stuck(conditions(['Ready', 'False', reason, message])),
    heldBy(
      [FINALIZER],
      'manager',
      statusEntry('manager', secondsAgo, { 'f:status': { 'f:conditions': {} } }),
    ),
  );

const FAILS = { message: `Cleanup for ${FINALIZER} cannot run a second time`, confidence: 'likely' };
const SILENT = {
  message: `The operator did not try again to remove ${FINALIZER}`,
  confidence: 'possible',
  fixes: mentions('requeue'),
};
const waiting = (secondsAgo) =>
  printed('Waiting for the bucket to be deleted', secondsAgo, { isError: false });

ruleTable('cleanup-not-repeatable', {
  finds: [
    [
      'an error in the output after the fault',
      afterFault([printed(CONFLICT, 500), printed(GONE)]),
      {
        ...FAILS,
        evidence: [
          { text: expect.stringContaining('--fault conflict') },
          { text: expect.stringContaining(GONE) },
        ],
        fixes: mentions('safe to run twice'),
      },
    ],
    [
      'a Warning Event after it',
      afterFault([], {}, [
        event(stuck(), 'Warning', 'CleanupFailed', GONE, 30, { source: { component: 'widget-controller' } }),
      ]),
      FAILS,
    ],
    ['an error in the status after it', afterFault([], {}, [], withStatus(400, 'DeleteFailed', GONE)), FAILS],
    [
      'a wait that never ends',
      afterFault([waiting(5)]),
      { message: expect.stringContaining('waits again'), confidence: 'possible' },
    ],
    [
      'an error before the fault was noted',
      afterFault([printed(CONFLICT, 500.02), printed(GONE, 500.01)]),
      FAILS,
    ],
    ...['removing the finalizer: (409) Conflict', 'unable to remove finalizer from shop/w'].map((text) => [
      `silence, after "${text}"`,
      afterFault([printed(text, 499.9)]),
      SILENT,
    ]),
    [
      'a 409 from a provider, on a later attempt',
      afterFault([printed('deleting the bucket: 409', 490)]),
      FAILS,
    ],
    ['an error at once, in those words', afterFault([printed(`removing finalizer: ${GONE}`, 499.9)]), FAILS],
    ['silence', afterFault([printed(CONFLICT, 500)]), SILENT],
    ['silence, with an error from before the cleanup finished', afterFault([printed(GONE, 550)]), SILENT],
    [
      'silence, with a status from before it',
      afterFault([], {}, [], withStatus(550, 'Deleting', '')),
      SILENT,
    ],
  ],
  ignores: [
    [
      'a retry that is still to come',
      afterFault([printed(CONFLICT, 2)], { faults: [fault(2)] }),
      'controller-silent',
    ],
    [
      'a second cleanup that has just begun',
      afterFault([waiting(5)], { faults: [fault(20)] }),
      'cleanup-pending',
    ],
    [
      'a fault on a status write',
      afterFault([printed(GONE)], { faults: [fault(500, { change: 'status', finalizers: [] })] }),
      'cleanup-failing',
    ],
    [
      'a fault on another finalizer',
      afterFault([printed(GONE)], { faults: [fault(500, { finalizers: ['a.test/b'] })] }),
      'cleanup-failing',
    ],
    [
      'a fault from before the deletion',
      afterFault([printed(GONE)], { faults: [fault(700)] }),
      'cleanup-failing',
    ],
    [
      'a second removal that was refused',
      afterFault([printed('patch failed')], { refusedAt: NOW - 30_000 }),
      'cleanup-failing',
    ],
    [
      'a webhook that has gone down since',
      afterFault([printed('failed calling webhook "check.acme.test": connection refused')], {}, [webhook()]),
      'admission-blocks',
      'cleanup-failing',
      'admission-blocks',
    ],
  ],
});
