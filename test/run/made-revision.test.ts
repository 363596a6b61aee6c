import { expect, test } from 'vitest';
import { madeRevision } from '../../src/capture/proxy/made-revision.ts';

const MERGE = 'application/merge-patch+json';
const APPLY = 'application/apply-patch+yaml';
const owns = (manager, fieldsV1, rest = {}) => ({
  manager,
  operation: 'Update',
  time: 't',
  fieldsV1,
  ...rest,
});
const [SIZE, PHASE] = [{ 'f:spec': { 'f:size': {} } }, { 'f:status': { 'f:phase': {} } }];
const ENTRIES = [owns('operator', SIZE), owns('operator', PHASE, { subresource: 'status' })];

function widget(resourceVersion, { metadata = {}, ...rest } = {}) {
  const base = { name: 'a', uid: 'u', resourceVersion, labels: { a: 'b' }, managedFields: ENTRIES };
  return {
    apiVersion: 'a.io/v1',
    kind: 'W',
    metadata: { ...base, ...metadata },
    spec: { size: 1 },
    status: { phase: 'A' },
    ...rest,
  };
}

const resized = { spec: { size: 2 } };
const unlabelled = { metadata: { labels: {} } };
const stamped = { metadata: { annotations: { seen: 'now' } } };
const deleting = { metadata: { deletionTimestamp: '2030-01-01T00:00:00Z' } };
const takenOver = { ...resized, metadata: { managedFields: [owns('kubectl', SIZE)] } };
const applied = { metadata: { managedFields: [...ENTRIES, owns('operator', SIZE, { operation: 'Apply' })] } };

// The answer to each write has resourceVersion 2, and so has the revision.
test.each([
  ['a patch that sets the value', resized, { sent: resized }, true],
  ['the same patch, just after kubectl set it', takenOver, { sent: resized }, false],
  ['a patch of a value that was there', resized, { sent: { spec: { size: 1 } } }, false],
  [
    'a patch of the object, after one of its status',
    { status: { phase: 'B' } },
    { sent: { spec: { pruned: 1 } } },
    false,
  ],
  ['a patch that removes the label', unlabelled, { sent: { metadata: { labels: { a: null } } } }, true],
  [
    'a JSON Patch that removes it',
    unlabelled,
    { sent: [{ op: 'remove', path: '/metadata/labels/a' }] },
    true,
  ],
  [
    'a patch that removes a label that was not there',
    unlabelled,
    { sent: { metadata: { labels: { x: null } } } },
    false,
  ],
  ['an apply that only takes ownership', applied, { sent: { spec: { size: 1 } }, contentType: APPLY }, true],
  [
    'an apply, after another client removed the label',
    unlabelled,
    { sent: { spec: { size: 1 } }, contentType: APPLY },
    false,
  ],
  ['a patch that only a webhook makes a change', stamped, { sent: { spec: { size: 1 } } }, true],
  [
    'a patch that removes the label, while a webhook sets a field of the status',
    { ...unlabelled, status: { phase: 'B' } },
    { sent: { metadata: { labels: null } } },
    true,
  ],
  ['an update of the revision before', resized, { verb: 'update', basedOn: '1' }, true],
  ['an update that sends this revision back', resized, { verb: 'update', basedOn: '2' }, false],
  ['a delete', deleting, { verb: 'delete' }, true],
  ['a patch, just after a delete', deleting, { sent: resized }, false],
  ['a delete of what was terminating, just after a patch', resized, { verb: 'delete' }, false],
  ['a write to a namesake', resized, { sent: resized, uid: 'other' }, false],
])('%s', (_name, change, { verb = 'patch', sent, contentType = MERGE, basedOn, uid = 'u' }, expected) => {
  const request = { verb, sent, writer: { manager: 'operator' }, proxied: { contentType, code: 200 } };
  const revision = { event: 'modified', object: widget('2', change), partial: false };
  const previous = () => ({ object: widget('1'), partial: false });
  expect(madeRevision({ uid, version: '2', gone: false, basedOn, request }, revision, previous)).toBe(
    expected,
  );
});
