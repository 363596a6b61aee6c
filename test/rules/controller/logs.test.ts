import { expect, test } from 'vitest';
import { deletionOf, refOf } from '../../../src/model/objects.ts';
import { searchLogs } from '../../../src/rules/controller/logs.ts';
import { deleted, deployment, lease, logged, make, operatorPod, stuck } from '../builders.ts';
import { memoryFacts } from '../memory-facts.ts';

const object = stuck();
const [, workload] = deployment('zebra');
const line = (secondsAgo, msg, error?) =>
  logged(JSON.stringify({ level: error ? 'error' : 'info', msg, widget: 'shop/w', error }), secondsAgo);
const failed = (secondsAgo, error = 'bucket is locked') => line(secondsAgo, 'Reconciler error', error);
const CONFLICT = 'Operation cannot be fulfilled on widgets "w": the object has been modified';

function search(logs, others = []) {
  const pods = Object.keys(logs).map((name) => operatorPod({ spec: { nodeName: 'worker' } }, name));
  const facts = memoryFacts([object, ...pods, ...others], { logs });
  return searchLogs({ facts, object, ref: refOf(object), deletion: deletionOf(object.metadata) }, [workload]);
}

test.each([
  ['the last of several errors', [failed(60, 'first'), failed(30)], { text: 'bucket is locked', count: 2 }],
  ['an error whose retry has just begun', [failed(60), line(2, 'Reconciling')], { count: 1 }],
  ['an error before one conflict', [failed(60), failed(30, CONFLICT)], { text: 'bucket is locked' }],
  ['conflicts without end', Array(12).fill(failed(5, CONFLICT)), { text: CONFLICT, count: 12 }],
  ['a 409 from another service', [failed(5, '409 Conflict: deletion protection')], { count: 1 }],
  ['a timeout of a wait', [failed(5, 'timed out waiting for the condition')], { count: 1 }],
  ['an error and then a success', [failed(60), line(50, 'Deleted the bucket successfully')], undefined],
  ['an error and then a long attempt', [failed(400), line(390, 'Emptying the bucket')], undefined],
  ['an error and then a wait', [failed(60), line(50, 'Waiting for the bucket')], undefined],
  [
    'an error and then quiet retries',
    [failed(60), ...[30, 20, 10].map((s) => line(s, 'Checking'))],
    undefined,
  ],
  ['one conflict', [failed(30, CONFLICT)], undefined],
  ['a wait that is logged as an error', [failed(30, 'cannot delete: 3 queues still exist')], undefined],
])('the error in a log with %s', async (_what, log, error) => {
  const [match] = await search({ a: log });
  expect(match.workload).toBe(workload);
  expect(match.error).toEqual(error && expect.objectContaining(error));
});

test('a log that does not name the object is no match', async () => {
  expect(await search({ a: [logged('INFO starting')] })).toEqual([]);
});

test.each([
  'validate update',
  'Validation for Widget upon deletion',
  'Defaulting for Widget',
  'GET /apis/acme.test/v1/namespaces/shop/widgets/w 200',
])('"%s" is from a webhook or a reader, and is no match', async (message) => {
  expect(await search({ a: [line(30, message)] })).toEqual([]);
});

test('the error of a former leader does not count', async () => {
  const [match] = await search({ a: [failed(300)], b: [line(10, 'Reconciling')] });
  expect([match.pod.metadata.name, match.error]).toEqual(['b', undefined]);
});

test('the leader is among the few replicas that are read', async () => {
  const logs = { a: [], b: [], c: [], d: [], leader: [failed(30)] };
  expect(await search(logs)).toEqual([]);
  expect(await search(logs, [lease('leader_6f1c', 5)])).toMatchObject([{ error: { count: 1 } }]);
});

test('a line without a kind does not count if another terminating kind has the same name', async () => {
  const logs = { a: [logged("ERROR [shop/w] Handler 'delete' failed")] };
  const gadget = make('acme.test/v1', 'Gadget', 'shop/w');
  expect(await search(logs, [gadget])).toHaveLength(1);
  expect(await search(logs, [deleted(gadget)])).toEqual([]);
});
