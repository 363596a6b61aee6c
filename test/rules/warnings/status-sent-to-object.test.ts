import { definition, event, widget } from '../../store/audit/log.ts';
import { statusEntry } from '../builders.ts';
import { onAuditLog } from '../replay.ts';
import { mentions, ruleTable } from '../table.ts';
import { bare, onRequest, PROXIED } from '../writes.ts';

const READY = { phase: 'Ready' };
const empty = bare();
const reportedBy = (manager, status) =>
  bare({ metadata: { managedFields: [statusEntry(manager, 9)] }, status });
/** An Update that changed nothing. */
const updated = (object, status, more = {}) =>
  onRequest(object, { ...object, status }, object, { verb: 'update', ...more });
const labelled = (object) => ({ ...object, metadata: { ...object.metadata, labels: { a: 'b' } } });

const ignoredUpdate = (seconds) => [
  seconds,
  event('update', widget(1), { requestObject: widget(1, {}, { status: READY }) }),
];
const storedAfter = (seconds) =>
  onAuditLog([0, definition(true)], [0, event('create', widget(1))], ignoredUpdate(1), ignoredUpdate(2), [
    1 + seconds,
    event('update', widget(2, {}, { status: READY }), { ref: { subresource: 'status' } }),
  ]);

ruleTable('status-sent-to-object', {
  finds: [
    [
      'an Update that changed nothing',
      updated(empty, READY),
      { severity: 'warning', confidence: 'confirmed', evidence: mentions('sets status.phase') },
    ],
    ['a merge patch', onRequest(empty, { status: READY }, empty), { severity: 'warning' }],
    [
      'a JSON Patch',
      onRequest(empty, [{ op: 'add', path: '/status', value: READY }], empty),
      { severity: 'warning' },
    ],
    [
      'one path of a controller that also writes to /status',
      updated(reportedBy('manager', READY), { phase: 'Failed' }),
      { severity: 'warning' },
    ],
    ['less surely without the CRD', updated(empty, READY, { schema: undefined }), { confidence: 'possible' }],
    [
      'as a hint, a write that changed something else',
      onRequest(empty, { ...labelled(empty), status: READY }, labelled(empty), { verb: 'update' }),
      { severity: 'hint' },
    ],
    ['once, a status that is stored only much later', storedAfter(11), { resourceVersion: '1' }],
    [
      'an operator on the Python client, through the proxy',
      updated(empty, READY, { manager: 'OpenAPI-Generator', proxied: PROXIED }),
      { confidence: 'confirmed', evidence: mentions('Linger forwarded') },
    ],
  ],
  ignores: [
    ['a status that goes to /status next', storedAfter(2)],
    ['the status as it was read', updated(reportedBy('manager', READY), READY)],
    ['the zero values of a Go struct', updated(empty, { ready: false, replicas: 0, conditions: null })],
    [
      "another client's status, as Go spells it",
      updated(reportedBy('kopf', { every: '1m' }), { every: '1m0s' }),
    ],
    [
      'a time that lost its fraction',
      updated(reportedBy('manager', { at: '2030-01-01T00:00:00.5Z' }), { at: '2030-01-01T00:00:00Z' }),
    ],
    [
      'a child that was built from scratch, with the default status',
      onRequest(empty, { metadata: { name: 'w' }, status: READY }, empty, { verb: 'update' }),
    ],
    ['a create', onRequest(undefined, bare({ status: READY }), empty, { verb: 'create' })],
    ['a manifest that has a status', updated(empty, READY, { manager: 'kubectl-replace' })],
    ['a built-in kind', updated({ ...empty, apiVersion: 'apps/v1' }, READY)],
    ['kubectl through the proxy', updated(empty, READY, { manager: 'kubectl', proxied: PROXIED })],
    [
      'an Update through the proxy that lacks the defaults of the status',
      updated(reportedBy('manager', { ...READY, ready: true }), READY, { proxied: PROXIED }),
    ],
  ],
});
