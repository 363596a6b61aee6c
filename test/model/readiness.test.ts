import { expect, test } from 'vitest';
import { notReadyOf } from '../../src/model/readiness.ts';
import { ObjectIndex } from '../../src/watch/object-index.ts';
import { ago, conditions, deleted, entry, make, NOW, reporting, statusEntry } from '../rules/builders.ts';

const having = (...list) => reporting(list.map((each) => each.split(/[= ]/)));
const withStatus = (status, apiVersion = 'acme.test/v1', kind = 'Widget', spec = {}) =>
  make(apiVersion, kind, 'shop/w', { spec, status });
const parent = (observedGeneration, ...list) => ({
  conditions: conditions(...list).status.conditions.map((each) => ({ ...each, observedGeneration })),
});
const route = (...parents) =>
  make('acme.test/v1', 'Route', 'shop/w', { metadata: { generation: 2 }, status: { parents } });
const behind = (specAgo, ...statusEntries) =>
  make('acme.test/v1', 'Widget', 'shop/w', {
    metadata: {
      generation: 2,
      managedFields: [entry('kubectl', { 'f:spec': {} }, { time: ago(specAgo) }), ...statusEntries],
    },
    status: { observedGeneration: 1, ...conditions(['Ready', 'True']).status },
  });

test.for([
  ['Ready=False', having('Degraded=True', 'Ready=False')],
  ['Ready=Unknown', having('Ready=Unknown', 'Reconciling=True')],
  ['Stalled=True', having('Ready=True', 'Stalled=True')],
  ['Synced=False', having('Ready=True', 'Synced=False ReconcileError')],
  ['Progressing=False', having('Available=True', 'Progressing=False ProgressDeadlineExceeded')],
  ['Available=False', having('Available=False', 'Progressing=True')],
  ['Reconciling=True', having('Reconciling=True')],
  ['Degraded=True', having('Degraded=True')],
  ['NotReady=True', having('NotReady=True')],
  ['PodsHealthy=False', having('Deployed=True', 'PodsHealthy=False')],
  ['NodesReady=False', having('NodesReady=False')],
  ['ClusterAvailable=False', having('ReconcileSuccess=True', 'ClusterAvailable=False')],
  ['Reconciled=False', having('Available=True', 'Reconciled=False ReconciliationFailed')],
  ['Advertised=False', having('Advertised=False AdvertiseError')],
  ['Succeeded=False', having('Succeeded=False')],
  ['ResolvedRefs=False', route(parent(2, ['Accepted', 'True'], ['ResolvedRefs', 'False']))],
  ['phase Failed', withStatus({ phase: 'Failed' })],
  ['state ConfigError', withStatus({ state: 'ConfigError' })],
  ['health Degraded', withStatus({ health: { status: 'Degraded' } })],
  ['readyToUse=false', withStatus({ readyToUse: false })],
  ['1 of 3 Pods ready', withStatus({ readyReplicas: 1 }, 'apps/v1', 'StatefulSet', { replicas: 3 })],
  ['status out of date', behind(60, statusEntry('manager', 600))],
  ['no status', withStatus(undefined)],
  ['no status', withStatus({})],
  ['no status', withStatus({ observedGeneration: -1 })],
  [
    'no status',
    withStatus({
      conditions: [{ type: 'Accepted', status: 'Unknown', lastTransitionTime: '1970-01-01T00:00:00Z' }],
    }),
  ],
])('not ready: %s', ([state, object]) => {
  expect(notReadyOf(object)?.state).toBe(state);
});

test.for([
  ['Ready=True', having('Ready=True')],
  [
    'Ready=True while it reconciles or is degraded',
    having('Ready=True', 'Reconciling=True', 'Degraded=True'),
  ],
  ['Ready=True while Crossplane is paused', having('Ready=True', 'Synced=False ReconcilePaused')],
  [
    'False as the good value',
    having('Degraded=False', 'Stalled=False', 'MemoryPressure=False', 'ErrorOccurred=False'),
  ],
  ['a reason that denies an error', having('Issues=False NoErrors', 'Problem=False NoFailure')],
  ['a state that is neither good nor bad', having('Active=False', 'Paused=False', 'Progressing=False')],
  ['a list of conditions that only grows', having('Ready=False', 'Ready=True')],
  ['a run that has not finished', having('Succeeded=Unknown')],
  [
    'a route that a former Gateway refused',
    route(parent(1, ['Accepted', 'False']), parent(2, ['Accepted', 'True'])),
  ],
  [
    'a Pod that has succeeded',
    withStatus({ phase: 'Succeeded', ...conditions(['Ready', 'False']).status }, 'v1', 'Pod'),
  ],
  ['no update to install', having('UpdateAvailable=False')],
  ['an object that says that it is stopped', having('Ready=False Stopped')],
  [
    'a stopped virtual machine',
    withStatus({ printableStatus: 'Stopped', ...conditions(['Ready', 'False', 'VMINotExists']).status }),
  ],
  [
    'a Knative autoscaler at zero',
    withStatus(
      conditions(['Ready', 'False', 'NoTraffic']).status,
      'autoscaling.internal.knative.dev/v1alpha1',
    ),
  ],
  ['a healthy phase', withStatus({ phase: 'Running' })],
  ['a controller that forgets observedGeneration', behind(600, statusEntry('manager', 60))],
  ['a kind whose status writes raise the generation', behind(60)],
  ['a built-in kind with no status', withStatus(undefined, 'v1', 'Service')],
  ['metadata alone', make('acme.test/v1', 'Widget', 'shop/w')],
  ['a terminating object', deleted(having('Ready=False'))],
])('nothing for %s', ([, object]) => {
  expect(notReadyOf(object)).toBeUndefined();
});

test.for([
  ['its condition changed', having('Ready=False'), 600],
  ['its status was written', reporting([], { status: { phase: 'Failed' } }), 600],
  [
    'the time beside its health',
    withStatus({ health: { status: 'Degraded', lastTransitionTime: ago(2) } }),
    2,
  ],
  [
    'a write to a status that is no subresource',
    reporting([], {
      metadata: { managedFields: [entry('manager', { 'f:status': {} }, { time: ago(5) })] },
      status: { phase: 'Failed' },
    }),
    5,
  ],
  ['its spec was written', behind(60, statusEntry('manager', 600)), 60],
  ['it was created', withStatus({}), 3600],
])('an object is not ready since %s', ([, object, seconds]) => {
  expect(notReadyOf(object).since).toBe(NOW - seconds * 1000);
});

test('a status that is written all the time does not make a phase young, until the phase changes', () => {
  const index = new ObjectIndex();
  const sinceAfter = (phase, secondsAgo) => {
    const metadata = {
      resourceVersion: `${1000 - secondsAgo}`,
      managedFields: [statusEntry('manager', secondsAgo)],
    };
    const object = reporting([], { metadata, status: { phase } });
    index.set(object);
    return (NOW - index.get(object.metadata.uid).notReady.since) / 1000;
  };
  expect([sinceAfter('Failed', 600), sinceAfter('Failed', 10), sinceAfter('Pending', 5)]).toEqual([
    600, 600, 5,
  ]);
});
