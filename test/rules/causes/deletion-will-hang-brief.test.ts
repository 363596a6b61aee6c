// Each outage that lasts is `likely`, and its look-alike that may end by itself is only `possible`.
import { describe, expect, test } from 'vitest';
import {
  ago,
  checkerService,
  crd,
  deleted,
  deployment,
  grant,
  GROUP,
  heldBy,
  lease,
  make,
  namespace,
  operator,
  statusEntry,
  webhook,
  widget,
  withFields,
} from '../builders.ts';
import { foreseeIn, usesIn } from '../forecast.ts';
import { forbidden } from '../memory-facts.ts';

const condition = (type, status, secondsAgo, reason?) => ({
  type,
  status,
  reason,
  lastTransitionTime: ago(secondsAgo),
});
const podOf = (seconds, { container = {}, status = {}, metadata = {} } = {}) => ({
  metadata: { creationTimestamp: ago(seconds), ...metadata },
  status: { conditions: [condition('Ready', 'False', seconds)], containerStatuses: [container], ...status },
});
const waiting = (reason) => ({ container: { state: { waiting: { reason } } } });
const restarted = (restartCount, ranSeconds) => ({
  metadata: { creationTimestamp: ago(90_000) },
  container: {
    restartCount,
    state: { running: {} },
    lastState: { terminated: { startedAt: ago(10 + ranSeconds), finishedAt: ago(10) } },
  },
});
const stopping = (seconds) =>
  podOf(seconds, {
    metadata: { creationTimestamp: ago(90_000), deletionTimestamp: ago(seconds) },
    container: { state: { terminated: { reason: 'Error' } } },
  });

/** A Deployment in `ops` that has no ready Pod. */
function unready(name, { pods = [], conditions = [], written = undefined, replicas = 1 } = {}) {
  const metadata = written ? { managedFields: [statusEntry('kube-controller-manager', written)] } : {};
  const [account, workload] = deployment(name, { replicas, metadata });
  return [
    account,
    { ...workload, status: { conditions } },
    ...pods.map((pod, at) =>
      withFields(make('v1', 'Pod', `ops/${name}-5d9c7b-${at}`, { metadata: { labels: { app: name } } }), pod),
    ),
  ];
}

const STATES = [
  ['a Pod that started seconds ago', { pods: [podOf(5)] }, 'possible'],
  ['a Pod whose image is being pulled', { pods: [podOf(200, waiting('ContainerCreating'))] }, 'possible'],
  ['a Pod that has been not ready for long', { pods: [podOf(301)] }, 'likely'],
  ['an image that cannot be pulled', { pods: [podOf(5, waiting('ImagePullBackOff'))] }, 'likely'],
  ['a crash loop', { pods: [podOf(5, waiting('CrashLoopBackOff'))] }, 'likely'],
  ['a crash loop, between two crashes', { pods: [podOf(5, restarted(7, 20))] }, 'likely'],
  ['a restart after a day of work', { pods: [podOf(5, restarted(7, 80_000))] }, 'possible'],
  ['a Recreate rollout, while the old Pod stops', { pods: [stopping(5)] }, 'possible'],
  ['a Recreate rollout whose old Pod never stops', { pods: [stopping(3600)] }, 'likely'],
  ['a Recreate rollout, between two Pods', { conditions: [condition('Available', 'False', 5)] }, 'possible'],
  ['no Pod since a moment ago', { written: 5 }, 'possible'],
  ['no Pod for long', { written: 3600 }, 'likely'],
  ['no Pod, and no sign of since when', {}, 'possible'],
  [
    'a new Pod beside an evicted one',
    { pods: [podOf(3600, { status: { phase: 'Failed', reason: 'Evicted' } }), podOf(5)] },
    'possible',
  ],
  [
    'a new Pod in an old outage',
    { pods: [podOf(5)], conditions: [condition('Available', 'False', 3600)] },
    'likely',
  ],
  [
    'Pods that cannot be created',
    { written: 5, conditions: [condition('ReplicaFailure', 'True', 5)] },
    'likely',
  ],
  ['scaled to 0 a moment ago', { replicas: 0, written: 5, pods: [stopping(5)] }, 'likely'],
];

const service = { namespace: 'ops', name: 'checker' };
const server = (state) => [checkerService(), ...unready('checker', state)];
const apiService = (secondsAgo) =>
  make('apiregistration.k8s.io/v1', 'APIService', 'v1.metrics.test', {
    spec: { service },
    status: { conditions: [condition('Available', 'False', secondsAgo)] },
  });
const converted = crd({ spec: { conversion: { webhook: { clientConfig: { service } } } } });
const unconverted = {
  what: `widgets.${GROUP}`,
  reason: `conversion webhook for ${GROUP}/v1, Kind=Widget failed`,
};

describe.for([
  ['an operator', 'zebra', (state) => foreseeIn([widget()], [grant('zebra'), unready('zebra', state)])],
  ['a webhook', 'checker', (state) => foreseeIn([widget()], [operator(), webhook(), server(state)])],
  ['an aggregated API', 'checker', (state) => foreseeIn([namespace()], [apiService(5), server(state)])],
  [
    'a conversion webhook',
    'checker',
    (state) => foreseeIn([converted], [server(state)], { failing: { [`Widget.${GROUP}`]: unconverted } }),
  ],
])('%s with', ([, name, foresee]) => {
  test.for(STATES)('%s', async ([, state, confidence]) => {
    const { findings, order } = await foresee(state);
    expect(findings).toMatchObject([{ severity: 'warning', confidence }]);
    const isBrief = confidence === 'possible';
    expect(findings[0].evidence[0].text.includes(`Deployment ops/${name} may only be starting`)).toBe(
      isBrief,
    );
    expect(order[0].text === `Wait until Deployment ops/${name} is ready, and check again`).toBe(isBrief);
  });
});

const starting = { pods: [podOf(5)] };
const running = [
  checkerService(),
  ...deployment('checker', { metadata: { managedFields: [statusEntry('m', 3600)] } }),
];
const leader = (readyFor) => [
  ...operator(),
  make('v1', 'Pod', 'ops/zebra-5d9c7b-x2x4z', {
    metadata: { labels: { app: 'zebra' } },
    status: { conditions: [condition('Ready', 'True', readyFor)] },
  }),
  lease('zebra-5d9c7b-x2x4z_1', 120),
];
const claim = (finalizer = 'kubernetes.io/pvc-protection') =>
  make('v1', 'PersistentVolumeClaim', 'shop/data', heldBy([finalizer]));
const pod = make('v1', 'Pod', 'shop/web', {
  spec: { nodeName: 'worker', volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
});
const nodeDown = (secondsAgo) =>
  make('v1', 'Node', 'worker', { status: { conditions: [condition('Ready', 'False', secondsAgo)] } });
const volume = make('v1', 'PersistentVolume', 'disk', heldBy(['external-attacher/csi-test']));
const attachment = make('storage.k8s.io/v1', 'VolumeAttachment', 'disk', {
  spec: { source: { persistentVolumeName: 'disk' } },
});
const snapshot = make('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'shop/nightly', {
  spec: { source: { persistentVolumeClaimName: 'data' } },
});
const noWorkloads = forbidden('Deployment.apps');
const settings = make('v1', 'ConfigMap', 'shop/settings');
const onDelete = webhook({
  rules: [{ apiGroups: [''], apiVersions: ['*'], resources: ['configmaps'], operations: ['DELETE'] }],
});

test.for([
  ['a leader that has only just come back', [widget()], [leader(5)], 'possible'],
  ['a leader that hangs', [widget()], [leader(3600)], 'likely'],
  [
    'a new Pod in a namespace that is terminating',
    [widget()],
    [grant('zebra'), unready('zebra', starting), deleted(make('v1', 'Namespace', 'ops'))],
    'likely',
  ],
  ['a webhook whose workloads cannot be read', [settings], [onDelete, server()], 'possible', noWorkloads],
  ['a webhook whose Service selects no workload', [settings], [onDelete, checkerService()], 'likely'],
  ['an API whose running server failed a moment ago', [namespace()], [apiService(5), running], 'possible'],
  ['an API whose running server has failed for long', [namespace()], [apiService(3600), running], 'likely'],
  ['an API whose Service was deleted a moment ago', [namespace()], [apiService(5)], 'likely'],
  ['a Node whose kubelet restarts', [pod], [nodeDown(5)], 'possible'],
  ['a Node that has been down for long', [pod], [nodeDown(3600)], 'likely'],
  ['a claim whose Pod is stopping', [claim()], [deleted(pod, 5)], 'possible'],
  ['a claim whose Pod is stuck', [claim()], [deleted(pod, 3600)], 'likely'],
  ['a volume that is still attached', [volume], [attachment], 'possible'],
  ['a volume that does not detach', [volume], [deleted(attachment, 3600)], 'likely'],
  [
    'a claim with a snapshot in progress',
    [claim('snapshot.storage.kubernetes.io/pvc-as-source-protection')],
    [snapshot],
    'possible',
  ],
])('%s', async ([, roots, others, confidence, options]) => {
  const { findings } = await foreseeIn(roots, others, options);
  expect(findings[0]).toMatchObject({ severity: 'warning', confidence });
  expect(findings.slice(1).map((each) => each.confidence)).not.toContain('likely');
});

test('what is starting, and would be deleted too, still would hang', async () => {
  const ops = make('v1', 'Namespace', 'ops');
  const others = [grant('zebra'), unready('zebra', starting), webhook(), server(starting)];
  const { findings } = await foreseeIn([widget(), ops], others);
  expect(findings.filter(({ confidence }) => confidence === 'likely').map(({ message }) => message)).toEqual([
    'The controller, Deployment ops/zebra, would be deleted too',
    `Webhook check.${GROUP} would outlast its server`,
  ]);
});

test.for([
  [starting, 'possible'],
  [{ pods: [podOf(3600)] }, 'likely'],
])('the list of finalizers is as sure as the forecast: %#', async ([state, confidence]) => {
  expect(await usesIn([widget(), grant('zebra'), unready('zebra', state)])).toMatchObject([
    { controller: { state: 'down', confidence } },
  ]);
});
