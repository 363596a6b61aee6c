import { expect } from 'vitest';
import {
  deleted,
  entry,
  FINALIZER,
  operator,
  ownsFinalizers,
  statusEntry,
  stuck,
  webhook,
  widget,
  withFields,
  conditions,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { ruleTable } from '../table.ts';
import { bare, onObject, onRequest, onWrite, PROXIED } from '../writes.ts';

const claiming = (fieldsV1, metadata = {}) =>
  bare({ metadata: { ...metadata, managedFields: [statusEntry('manager', 30, fieldsV1)] } });
const unowned = widget({ metadata: { managedFields: [statusEntry('manager', 30)] } });
const neverWritten = stuck({ metadata: { managedFields: [entry('kubectl-create', { 'f:spec': {} })] } });
const STATUS = { manager: 'manager', subresource: 'status' };
const mutating = webhook({ failurePolicy: 'Ignore' }, 'MutatingWebhookConfiguration');
const stillThere = {
  message: `finalizer ${FINALIZER} is still there: "manager" sent its removal to /status`,
};
const neverStored = { message: `finalizer ${FINALIZER} was never stored: "manager" sent it to /status` };
/** Only its content type tells this merge patch from an apply. */
const emptiedThroughProxy = (contentType) =>
  onRequest(
    widget(),
    { apiVersion: PROXIED.apiVersion, kind: 'Widget', metadata: { finalizers: [] } },
    widget(),
    { manager: 'main', subresource: 'status', proxied: { ...PROXIED, contentType } },
  );

ruleTable('finalizer-sent-to-status', {
  finds: [
    [
      'an added finalizer that only managedFields has',
      onObject(claiming(ownsFinalizers(FINALIZER))),
      { ...neverStored, severity: 'warning', confidence: 'confirmed' },
    ],
    [
      'a lost label, as a hint',
      onObject(claiming({ 'f:metadata': { 'f:labels': { 'f:tier': {} } } })),
      { severity: 'hint', message: expect.stringContaining('label tier') },
    ],
    [
      'a removal that it sees',
      onWrite(widget(), unowned, STATUS),
      { ...stillThere, confidence: 'confirmed' },
    ],
    [
      'a removal during a gap',
      onWrite(widget(), unowned, STATUS, { event: 'listed' }),
      { confidence: 'likely' },
    ],
    [
      'an audited merge patch that adds one',
      onRequest(bare(), { metadata: { finalizers: [FINALIZER] } }, bare(), STATUS),
      neverStored,
    ],
    [
      'an audited JSON Patch that removes one',
      onRequest(widget(), [{ op: 'remove', path: '/metadata/finalizers/0' }], widget(), STATUS),
      stillThere,
    ],
    [
      'a merge patch through the proxy that removes one',
      emptiedThroughProxy('application/merge-patch+json'),
      { confidence: 'confirmed', field: 'metadata.finalizers' },
    ],
    [
      'the cause of a stuck deletion',
      why(deleted(unowned), [operator()]),
      { severity: 'cause', confidence: 'likely', manager: 'manager' },
    ],
    [
      'the cause, when the write was seen',
      why(deleted(unowned), [operator()], {
        warnings: [{ rule: 'finalizer-sent-to-status', finalizer: FINALIZER, evidence: [] }],
      }),
      { confidence: 'confirmed' },
    ],
    [
      'a possible cause, when the webhooks cannot be read',
      why(
        deleted(unowned),
        [operator()],
        forbidden('MutatingWebhookConfiguration.admissionregistration.k8s.io'),
      ),
      { confidence: 'possible' },
    ],
  ],
  ignores: [
    [
      'an apply through the proxy, which removes only what its manager owns',
      emptiedThroughProxy('application/apply-patch+yaml'),
    ],
    [
      'a status entry that lists a finalizer that the object has',
      onObject(claiming(ownsFinalizers(FINALIZER), { finalizers: [FINALIZER] })),
    ],
    ['a write to the object itself', onWrite(widget(), unowned, { manager: 'manager' })],
    [
      'an audited status update that repeats the finalizers',
      onRequest(widget(), widget(), widget(), { ...STATUS, verb: 'update' }),
    ],
    ['a finalizer that a webhook added', why(deleted(unowned), [operator(), mutating]), 'controller-silent'],
    [
      'a finalizer with no owner, and no write since the deletion',
      why(neverWritten, [operator()]),
      'controller-silent',
    ],
    [
      'a controller that says that it waits',
      why(
        withFields(
          deleted(unowned),
          conditions(['Active', 'False', 'Terminating', 'Waiting for 2 workloads']),
        ),
        [operator()],
      ),
      'cleanup-in-progress',
    ],
    ['a finalizer that has its owner', why(stuck(), [operator()]), 'controller-silent'],
    [
      'a finalizer that a webhook added, with no status write',
      why(neverWritten, [operator(), mutating]),
      'controller-silent',
    ],
  ],
});
