// Tells an outage that may end by itself, as in a rollout, from one that lasts.
import { conditionsOf } from '../../model/conditions.ts';
import type { Evidence, Fix } from '../../model/findings.ts';
import { at, listAt, numberAt, textAt } from '../../model/json.ts';
import { deletionOf, kindKey, labelOf, refOf, timeOf, type KubeObject } from '../../model/objects.ts';
import { hasFinished } from '../../model/pods.ts';
import type { ClusterFacts, FinalizerContext } from '../cause-context.ts';
import { controllerOf } from '../controller/identify.ts';
import { outageOf, podsOf } from '../controller/workloads.ts';
import { hasPassed } from '../shared/deadlines.ts';
import { kubectl, target, timestamp } from '../shared/finding-parts.ts';
import { workloadsBehind } from '../shared/service-backend.ts';
import { isTerminating } from '../shared/terminating-namespace.ts';
import type { Hazard } from './hazard.ts';

/** Time enough to add a Node, pull an image and start. It is also how long Kubernetes leaves Pods on a Node that is not ready. */
const BRIEF_MS = 5 * 60_000;
/** The kubelet forgets a container's crashes once it has run this long. */
const STABLE_MS = 10 * 60_000;

/** Why an outage may be brief, and what would settle it. */
export interface Doubt {
  evidence: Evidence;
  fix: Fix;
}

export function withDoubt(hazard: Hazard, doubt: Doubt | undefined): Hazard {
  if (!doubt) return hazard;
  const evidence = [doubt.evidence, ...hazard.evidence];
  return { ...hazard, confidence: 'possible', evidence, fixes: [doubt.fix, ...(hazard.fixes ?? [])] };
}

/** Undefined unless the controller is down or missing, and may be about to run. */
export async function controllerDoubt(context: FinalizerContext): Promise<Doubt | undefined> {
  const { state, workload, outage, evidence } = await controllerOf(context);
  if (state === 'missing') return installDoubt(context.facts, evidence);
  return workload && outage && workloadDoubt(context.facts, workload);
}

/** An install creates the role and its binding before the workload, so for a moment they look left behind. */
async function installDoubt(facts: ClusterFacts, leftovers: Evidence[]): Promise<Doubt | undefined> {
  for (const { object } of leftovers) {
    if (!object || !kindKey(object).endsWith('.rbac.authorization.k8s.io')) continue;
    const found = await facts.getMetadata(kindKey(object), object.namespace, object.name);
    const created = timeOf(found?.metadata.creationTimestamp) ?? 0;
    const settled = created + facts.settings.stuckAfterSeconds * 1000;
    if (hasPassed(facts, settled)) continue;
    const text = `An install may be under way: ${labelOf(object)} was created at ${timestamp(created)}. Check again after ${timestamp(settled)}`;
    return { evidence: { text, object }, fix: { text: 'Wait until the install is done, and check again' } };
  }
  return undefined;
}

/** For a Node or an APIService whose condition of this type is not True. */
export function conditionDoubt(facts: ClusterFacts, object: KubeObject, type: string): Doubt | undefined {
  const since = timeOf(conditionsOf(object).find((each) => each.type === type)?.lastTransitionTime);
  if (since === undefined || hasPassed(facts, since + BRIEF_MS)) return undefined;
  const ref = refOf(object);
  return {
    evidence: { text: `${labelOf(ref)} may only be restarting. ${settledBy(since)}`, object: ref },
    fix: {
      text: `Wait until ${labelOf(ref)} is ${type.toLowerCase()}, and check again`,
      command: kubectl('wait', ref, `--for=condition=${type}`, '--timeout=5m'),
    },
  };
}

/**
 * For the server of a webhook or an aggregated API that does not answer. `service` is a reference with a namespace and a name.
 * `ifRunning` is the result where its workloads show no fault, and `ifUnread` where they cannot be read.
 */
export async function serverDoubt(
  facts: ClusterFacts,
  service: unknown,
  { ifRunning, ifUnread }: { ifRunning?: Doubt; ifUnread?: Doubt } = {},
): Promise<Doubt | undefined> {
  const [namespace, name] = [textAt(service, 'namespace'), textAt(service, 'name')];
  const found = namespace && name ? await facts.get('Service', namespace, name) : null;
  if (!found) return found === null ? undefined : ifUnread;
  if (!at(found, 'spec', 'selector')) return ifRunning;
  const { items, complete } = await workloadsBehind(facts, found);
  const doubts = await Promise.all(
    items.map(
      async (workload) =>
        (await workloadDoubt(facts, workload)) ?? ((await outageOf(facts, workload)) ? undefined : ifRunning),
    ),
  );
  return doubts.find(Boolean) ?? (items.length === 0 && !complete ? ifUnread : undefined);
}

export const UNREAD_SERVER: Doubt = {
  evidence: { text: 'Its server may only be starting: the workloads behind its Service could not be read' },
  fix: { text: 'Check again in 5 minutes, when a rollout should be over' },
};

async function workloadDoubt(facts: ClusterFacts, workload: KubeObject): Promise<Doubt | undefined> {
  const ref = refOf(workload);
  if (cannotRollOut(workload) || (await isTerminating(facts, ref.namespace))) return undefined;
  const pods = (await podsOf(facts, workload)).filter((pod) => !hasFinished(pod));
  // The Pod that a rollout replaces may exit with an error.
  if (pods.some((pod) => !pod.metadata.deletionTimestamp && isFailing(pod))) return undefined;
  const since = notReadySince(workload, pods);
  if (since !== undefined && hasPassed(facts, since + BRIEF_MS)) return undefined;
  const settled = since === undefined ? 'Nothing shows since when it has been down' : settledBy(since);
  return {
    evidence: { text: `${labelOf(ref)} may only be starting. ${settled}`, object: ref },
    fix: {
      text: `Wait until ${labelOf(ref)} is ready, and check again`,
      command:
        ref.kind === 'Pod'
          ? kubectl('wait', ref, '--for=condition=Ready', '--timeout=5m')
          : ['kubectl', 'rollout', 'status', ...target(ref), '--timeout=5m'],
    },
  };
}

function settledBy(since: number): string {
  return `It changed at ${timestamp(since)}, and counts as down if it is not back by ${timestamp(since + BRIEF_MS)}`;
}

function cannotRollOut(workload: KubeObject): boolean {
  return (
    workload.metadata.deletionTimestamp !== undefined ||
    hasFinished(workload) ||
    numberAt(workload, 'spec', 'replicas') === 0 ||
    numberAt(workload, 'status', 'desiredNumberScheduled') === 0 ||
    conditionsOf(workload).some(
      ({ type, status, reason }) =>
        (type === 'ReplicaFailure' && status === 'True') || reason === 'ProgressDeadlineExceeded',
    )
  );
}

/** A single restart, such as after a lost leader election, is no crash loop. */
function isFailing(pod: KubeObject): boolean {
  return ['initContainerStatuses', 'containerStatuses']
    .flatMap((key) => listAt(pod, 'status', key))
    .some((container) => {
      const waiting = textAt(container, 'state', 'waiting', 'reason');
      if (waiting) return !/^(PodInitializing|ContainerCreating)$/.test(waiting);
      if (at(container, 'ready') === true || (numberAt(container, 'restartCount') ?? 0) < 2) return false;
      const run = at(container, 'state', 'terminated') ?? at(container, 'lastState', 'terminated');
      const [start = 0, end = 0] = ['startedAt', 'finishedAt'].map((key) => timeOf(textAt(run, key)));
      return end - start < STABLE_MS;
    });
}

/** A new Pod does not make an old outage new. With no Pod, as between two of a Recreate rollout, the last write counts. */
function notReadySince(workload: KubeObject, pods: KubeObject[]): number | undefined {
  const changeOf = (object: KubeObject, matches: string): number | undefined =>
    timeOf(
      conditionsOf(object).find(({ type, status }) => `${type}=${status}`.startsWith(matches))
        ?.lastTransitionTime,
    );
  const times =
    pods.length > 0
      ? pods.map(
          (pod) =>
            deletionOf(pod.metadata)?.requested ??
            changeOf(pod, 'Ready=') ??
            timeOf(pod.metadata.creationTimestamp),
        )
      : (workload.metadata.managedFields ?? []).map(({ time }) => timeOf(time));
  const known = times.filter((time) => time !== undefined);
  return changeOf(workload, 'Available=False') ?? (known.length > 0 ? Math.max(...known) : undefined);
}
