import { INJECTED } from '../../../src/model/run.ts';
import {
  conditions,
  deleted,
  entry,
  FINALIZER,
  heldBy,
  ownsFinalizers,
  statusEntry,
  widget,
  withFields,
} from '../builders.ts';
import { onHistory, reported, seen } from '../replay.ts';
import { mentions, ruleTable } from '../table.ts';
import { PROXIED } from '../writes.ts';

const DENIED = ['Warning', 'CleanupFailed', 'cannot delete the record: access denied'];
const TIMEOUT = ['Warning', 'CleanupFailed', 'cannot delete the record: timed out'];
const dying = deleted(widget(), 0);
const from = (component) => ({ source: { component } });
const gone = (seconds, manager?, object = dying) => seen(seconds, object, 'deleted', manager);
const after = (...entries) => onHistory([seen(0, dying, 'listed'), ...entries]);
const says = (seconds, words, fields = from('widget-controller')) => reported(seconds, dying, words, fields);

const failing = (message) =>
  withFields(dying, {
    ...heldBy([FINALIZER], 'manager', statusEntry('manager', -5, { 'f:status': { 'f:conditions': {} } })),
    ...conditions(['Ready', 'False', 'DeleteFailed', message]),
  });
const denied = failing('access denied');

const OTHER = 'archive.test/keep';
const shared = withFields(dying, {
  metadata: {
    ...heldBy([FINALIZER], 'manager', entry('archiver', ownsFinalizers(OTHER))).metadata,
    finalizers: [FINALIZER, OTHER],
  },
});
const releasedBeside = (component) =>
  onHistory([
    seen(0, shared, 'listed'),
    says(1, DENIED, from(component)),
    seen(1.1, withFields(dying, heldBy([OTHER], 'archiver'))),
  ]);
/** The operator reports a failure, and its next write through the proxy removes the finalizer. */
const throughProxy = (message, manager = 'main') =>
  after(says(1, ['Warning', 'CleanupFailed', message]), {
    ...gone(1.1),
    request: { verb: 'patch', writer: { manager }, proxied: PROXIED },
  });
const WARNING = { severity: 'warning', confidence: 'likely', finalizer: FINALIZER };
const HINT = { severity: 'hint', confidence: 'possible' };

ruleTable('finalizer-released-early', {
  finds: [
    [
      'one lasting error, and the finalizer goes',
      after(says(1, DENIED), gone(1.1)),
      { ...WARNING, evidence: mentions('access denied') },
    ],
    ['an Event that arrives after the object is gone', after(gone(1), says(1.1, DENIED)), WARNING],
    [
      'a controller that gives up',
      after(says(1, TIMEOUT), says(9, ['Warning', 'GaveUp', 'cleanup failed 5 times, giving up']), gone(12)),
      WARNING,
    ],
    ['the finalizer of the reporter, among two', releasedBeside('acme-operator'), WARNING],
    ['as a hint, an error that a quick retry may have cured', after(says(1, TIMEOUT), gone(1.1)), HINT],
    ['as a hint, a failure in a condition', after(seen(5, denied), gone(5.1, undefined, denied)), HINT],
    [
      'an operator on the Python client, through the proxy',
      throughProxy(DENIED[2], 'OpenAPI-Generator'),
      WARNING,
    ],
    ['a controller that gives up at a lost reply', throughProxy('cleanup failed: EOF, giving up'), WARNING],
  ],
  ignores: [
    ['a failure, and a silent retry that succeeds', after(says(1, DENIED), gone(3))],
    ['the same with a condition that is left as it was', after(seen(5, denied), gone(9, undefined, denied))],
    ['quick retries until the error is fixed', after(says(1, DENIED), says(1.1, DENIED), gone(1.2))],
    ['the same when the second Event is late', after(says(1, DENIED), gone(1.2), says(1.3, DENIED))],
    [
      'a retry that reports its success',
      after(says(1, DENIED), says(1.1, ['Normal', 'Deleted', 'deleted the record']), gone(1.2)),
    ],
    [
      'advice on how to delete it anyway',
      after(
        says(1, ['Warning', 'DeleteFailed', 'cannot delete: not empty. Set spec.force to delete it anyway']),
        gone(9),
      ),
    ],
    [
      'a controller that gave up, and later succeeded',
      after(says(1, ['Warning', 'GaveUp', 'cleanup failed, giving up']), gone(600)),
    ],
    ['a person who forces the finalizer', after(says(1, DENIED), gone(1.1, 'kubectl-patch'))],
    [
      'something that was gone already',
      after(says(1, ['Warning', 'CleanupFailed', 'cannot delete the record: not found']), gone(1.1)),
    ],
    ['a wait', after(says(1, ['Warning', 'DeleteBlocked', 'waiting for the Pods to be deleted']), gone(1.1))],
    [
      'a failure that is not about the cleanup',
      after(says(1, ['Warning', 'SyncFailed', 'access denied']), gone(1.1)),
    ],
    ['a failure from before the deletion', after(says(-0.5, DENIED), gone(0.1))],
    ['another component', after(says(1, DENIED, from('velero')), gone(1.1))],
    ["the failure of another finalizer's controller", releasedBeside('archiver')],
    ['kubectl through the proxy', throughProxy(DENIED[2], 'kubectl')],
    ['an injected error', throughProxy(`cannot remove the finalizer: 500 (${INJECTED})`)],
    [
      'a lost reply',
      throughProxy(
        'cannot remove the finalizer: Patch "https://127.0.0.1:4/apis/acme.test/v1/widgets/protected": EOF',
      ),
    ],
  ],
});
