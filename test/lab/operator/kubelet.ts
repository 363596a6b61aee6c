import type { Json } from '../api.ts';
import { microNow, now, type Stage } from './stage.ts';

export const POD = { apiVersion: 'v1', kind: 'Pod' };
const NODE = 'worker-1';
const manager = 'kubelet';

function runningStatus(pod: Json): Json {
  const types = ['Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return {
    phase: 'Running',
    startTime: now(),
    conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: now() })),
    containerStatuses: pod.spec.containers.map(({ name, image }: Json) => ({
      name,
      image,
      imageID: '',
      ready: true,
      started: true,
      restartCount: 0,
      state: { running: { startedAt: now() } },
    })),
  };
}

/**
 * Stands in for a kubelet, and returns its Node's name. It runs no containers: it keeps the Node Ready,
 * reports its Pods as running, and removes each at the end of its grace period.
 */
export function ensureNode(stage: Stage): Promise<string> {
  const { api } = stage;
  const heartbeat = () =>
    api.apply(
      {
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: { name: NODE, namespace: 'kube-node-lease' },
        spec: { holderIdentity: NODE, leaseDurationSeconds: 40, renewTime: microNow() },
      },
      { manager },
    );

  /** Also brings the Node back after the machine has slept. */
  async function reportReady(): Promise<void> {
    const node = await api.get({ apiVersion: 'v1', kind: 'Node', name: NODE });
    if (node.status.conditions?.some(({ type, status }: Json) => type === 'Ready' && status === 'True'))
      return;
    const times = { lastHeartbeatTime: now(), lastTransitionTime: now() };
    const conditions = [{ type: 'Ready', status: 'True', reason: 'KubeletReady', ...times }];
    await api.patch(node, { status: { conditions } }, { manager, subresource: 'status' });
  }

  async function syncPods(): Promise<void> {
    for (const pod of await api.list(POD, { fieldSelector: `spec.nodeName=${NODE}` })) {
      const deadline = pod.metadata.deletionTimestamp;
      if (deadline) {
        if (Date.parse(deadline) <= Date.now()) await api.delete(pod, { manager, gracePeriodSeconds: 0 });
      } else if (!isReady(pod)) {
        await api.patch(pod, { status: runningStatus(pod) }, { manager, subresource: 'status' });
      }
    }
  }

  return stage.once('node', async () => {
    await api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: NODE } }, { manager });
    await reportReady();
    stage.loop(10, () => heartbeat().then(reportReady));
    stage.loop(1, syncPods);
    return NODE;
  });
}

export function isReady(pod: Json): boolean {
  const ready = pod.status.conditions?.find(({ type }: Json) => type === 'Ready');
  return ready?.status === 'True' && !pod.metadata.deletionTimestamp;
}
