import { describe, expect, test } from 'vitest';
import { everyFinding } from '../../../src/model/causes.ts';
import {
  ago,
  deleted,
  event,
  FINALIZER,
  heldBy,
  make,
  namespace,
  operator,
  ownedBy,
  stuck,
  widget,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const says = (message, secondsAgo = 500) => ({
  status: {
    conditions: [
      { type: 'Ready', status: 'False', reason: 'Pending', message, lastTransitionTime: ago(secondsAgo) },
    ],
  },
});
const claim = (path = 'shop/data') =>
  deleted(make('v1', 'PersistentVolumeClaim', path, heldBy(['kubernetes.io/pvc-protection'])));
const user = make('v1', 'Pod', 'shop/db', {
  spec: { nodeName: 'worker', volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
});
const cluster = [...operator(), claim(), user];
const inUse = { rule: 'volume-in-use' };
const WAITING = 'Waiting for PersistentVolumeClaim data to be deleted';
const refers = { status: { volumes: [{ kind: 'PersistentVolumeClaim', name: 'data' }] } };
const waitsEvent = (component) =>
  event(stuck(), 'Normal', 'Waiting', 'waiting for pvc/data', 30, { source: { component } });
const silent = { rule: 'controller-silent' };

ruleTable('named-object', {
  finds: [
    [
      'an object that a condition names, and follows it',
      why(stuck(says(WAITING)), cluster),
      {
        message: 'Waiting on PersistentVolumeClaim shop/data',
        confidence: 'likely',
        evidence: mentions(WAITING),
      },
      inUse,
    ],
    [
      'an object that an Event names',
      why(stuck(), [cluster, waitsEvent('widget-controller')]),
      { confidence: 'likely' },
      inUse,
    ],
    [
      'only a lead, if the Event names no component',
      why(stuck(), [cluster, waitsEvent('')]),
      { confidence: 'possible' },
      inUse,
      silent,
    ],
    [
      'only a lead, if the status just refers to it',
      why(stuck(refers), cluster),
      { message: 'May be waiting on PersistentVolumeClaim shop/data', confidence: 'possible' },
      inUse,
      silent,
    ],
    [
      'two objects that wait for each other, and ends there',
      why(stuck(says('waiting for Widget b'), 'a'), [operator(), stuck(says('waiting for Widget a'), 'b')]),
      {},
      {},
      {
        rule: 'ownership-cycle',
        confidence: 'likely',
        fixes: expect.not.arrayContaining([
          expect.objectContaining({ text: expect.stringContaining('ownerReference') }),
        ]),
      },
    ],
  ],
  ignores: [
    [
      'an object that is not terminating',
      why(stuck(says(WAITING)), [operator(), make('v1', 'PersistentVolumeClaim', 'shop/data')]),
      'cleanup-pending',
    ],
    [
      'a namesake in another namespace',
      why(stuck(says(WAITING)), [operator(), claim('other/data')]),
      'cleanup-pending',
    ],
    [
      'an object that cannot be read',
      why(stuck(says(WAITING)), cluster, forbidden('PersistentVolumeClaim')),
      'cleanup-pending',
    ],
    [
      'a wait from before the deletion',
      why(stuck(says('Waiting for PersistentVolumeClaim data', 3000)), cluster),
      'controller-silent',
    ],
    [
      'a wait for something to start',
      why(stuck(says('Waiting for PVC data to be bound')), cluster),
      'cleanup-pending',
    ],
    ['the Event of another component', why(stuck(), [cluster, waitsEvent('velero')]), 'controller-silent'],
    ['its own name', why(stuck(says('Waiting for Widget w')), cluster), 'cleanup-pending'],
    [
      'its owner',
      why(stuck({ ...says('Waiting for Widget top'), metadata: ownedBy(widget({}, 'top')) }), [
        cluster,
        stuck({}, 'top'),
      ]),
      'cleanup-pending',
    ],
    [
      'a reference in a namespace where everything is deleted',
      why(stuck(refers), [cluster, deleted(namespace())]),
      'controller-silent',
    ],
    [
      'the last words of a controller that is down',
      why(stuck(says(WAITING)), [operator({ replicas: 0 }), claim()]),
      'controller-down',
    ],
  ],
});

describe('named-object', () => {
  const confidences = async (object) =>
    everyFinding(await why(object, cluster)())
      .filter(({ rule }) => rule === 'named-object')
      .map(({ confidence }) => confidence);

  test.each([
    'waiting for persistentvolumeclaims "data" to be deleted',
    'blocked by PersistentVolumeClaim/shop/data',
    'still in use by PVC shop/data.',
    'waiting for PVCs logs, data',
    'dependents remain: PersistentVolumeClaims: [logs data]',
    'cannot delete: PersistentVolumeClaim data still exists',
  ])('reads %s', async (message) => {
    expect(await confidences(stuck(says(message)))).toEqual(['likely']);
  });

  test.each(['waiting for PVC data-2', 'waiting for the snapshots of PVC data', 'waiting for data'])(
    'finds nothing in %s',
    async (message) => expect(await confidences(stuck(says(message)))).toEqual([]),
  );

  test('gives the wait to the kind’s own finalizer, and not to that of another party', async () => {
    const shared = stuck({ ...says(WAITING), ...heldBy([FINALIZER, 'other.io/hold']) });
    const waits = (await why(shared, cluster)()).filter(({ rule }) => rule === 'named-object');
    expect(waits).toMatchObject([{ finalizer: FINALIZER, confidence: 'likely' }]);
  });
});
