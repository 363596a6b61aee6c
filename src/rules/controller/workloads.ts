// The workloads that may contain a controller, and whether they are running.
import { conditionsOf } from '../../model/conditions.ts';
import type { Confidence, Evidence, Fix, Verdict } from '../../model/findings.ts';
import { at, listAt, numberAt, textAt } from '../../model/json.ts';
import { labelOf, qualifiedName, refOf, type KubeObject } from '../../model/objects.ts';
import { isPodReady } from '../../model/pods.ts';
import type { ServiceAccount } from '../../model/rbac.ts';
import { count } from '../../text/format.ts';
import type { ClusterFacts, ListResult } from '../cause-context.ts';
import { kubectl, quote, quoteCondition } from '../shared/finding-parts.ts';
import { selects } from '../shared/selectors.ts';

export const WORKLOAD_KINDS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'];

export interface Outage {
  verdict: Verdict;
  message: string;
  confidence: Confidence;
  evidence: Evidence[];
  fixes: Fix[];
}

export function merged<Item>(lists: ListResult<Item>[]): ListResult<Item> {
  return {
    items: lists.flatMap((list) => list.items),
    complete: lists.every((list) => list.complete),
    failed: lists.flatMap((list) => list.failed),
  };
}

export async function workloadsIn(
  facts: ClusterFacts,
  namespaces: Iterable<string>,
): Promise<ListResult<KubeObject>> {
  const reads = [...new Set(namespaces)].flatMap((name) =>
    WORKLOAD_KINDS.map((kind) => facts.list(kind, name)),
  );
  return merged(await Promise.all(reads));
}

export function templateOf(workload: KubeObject): unknown {
  return workload.kind === 'Pod' ? workload : at(workload, 'spec', 'template');
}

export function runsAs(workload: KubeObject): ServiceAccount {
  const name = textAt(templateOf(workload), 'spec', 'serviceAccountName') || 'default';
  return { namespace: workload.metadata.namespace ?? '', name };
}

export async function podsOf(facts: ClusterFacts, workload: KubeObject): Promise<KubeObject[]> {
  if (workload.kind === 'Pod') return [workload];
  const { items } = await facts.list('Pod', workload.metadata.namespace ?? '');
  return items.filter((pod) => selects(at(workload, 'spec', 'selector'), pod));
}

export async function logFixes(facts: ClusterFacts, workload: KubeObject): Promise<Fix[]> {
  const [pod] = await podsOf(facts, workload);
  const ref = refOf(pod ?? workload);
  const command = kubectl('logs', ref, '--all-containers', '--tail=100');
  return [{ text: `Read the log of ${labelOf(ref)}`, command, ...(pod && { logs: ref }) }];
}

/** Undefined for a workload that is running. */
export async function outageOf(facts: ClusterFacts, workload: KubeObject): Promise<Outage | undefined> {
  const ref = refOf(workload);
  const label = labelOf(ref);
  const subject = qualifiedName(ref);
  if (numberAt(workload, 'spec', 'replicas') === 0) {
    return {
      verdict: { words: 'scaled to 0', subject },
      message: `${label} is scaled to 0`,
      confidence: 'confirmed',
      evidence: [{ text: `${label} has spec.replicas: 0`, object: ref }],
      fixes: [{ text: `Scale ${label} up`, command: kubectl('scale', ref, '--replicas=1') }],
    };
  }
  if (numberAt(workload, 'status', 'desiredNumberScheduled') === 0) {
    return {
      verdict: { words: 'runs on no Node', subject },
      message: `${label} runs on no Node`,
      confidence: 'confirmed',
      evidence: [{ text: `${label} has status.desiredNumberScheduled: 0`, object: ref }],
      fixes: [
        { text: 'Check its node selector, affinity and tolerations', command: kubectl('describe', ref) },
      ],
    };
  }
  if (numberAt(workload, 'status', 'readyReplicas') || numberAt(workload, 'status', 'numberReady')) return;
  const pods = await podsOf(facts, workload);
  if (pods.some(isPodReady)) return;

  const problems = pods.map((pod) => ({ pod, ...problemOf(pod) }));
  const worst = problems.find(({ reason }) => reason) ?? problems[0];
  const failing = conditionsOf(workload).filter(
    ({ type, status }) => status === (type === 'ReplicaFailure' ? 'True' : 'False'),
  );
  const reason = worst?.reason ?? failing.find(({ type }) => type === 'ReplicaFailure')?.reason;
  const fixes: Fix[] = [
    {
      text: `Find out why ${label} does not start`,
      command: kubectl('describe', refOf(worst?.pod ?? workload)),
    },
  ];
  if (worst) {
    // A Pod that never started has no log yet, so that is not the first place to look.
    const started = listAt(worst.pod, 'status', 'containerStatuses').length > 0;
    fixes[started ? 'unshift' : 'push'](...(await logFixes(facts, worst.pod)));
  }
  return {
    verdict: { words: reason === 'CrashLoopBackOff' ? 'crash-looping' : (reason ?? 'no ready Pod'), subject },
    message: `${label} ${workload.kind === 'Pod' ? 'is not ready' : 'has no ready Pod'}${reason ? ` (${reason})` : ''}`,
    // A controller can work while its readiness probe fails.
    confidence: reason ? 'confirmed' : 'likely',
    evidence: [
      { text: `${label} reports no ready Pod`, object: ref },
      ...failing.slice(0, 2).map((condition) => quoteCondition(condition, ref)),
      ...(worst ? [{ text: `${labelOf(refOf(worst.pod))} ${worst.text}`, object: refOf(worst.pod) }] : []),
    ],
    fixes,
  };
}

/** Why a Pod is not ready. `text` follows its name. */
export function problemOf(pod: KubeObject): { reason?: string; text: string } {
  const containers = ['initContainerStatuses', 'containerStatuses'].flatMap((key) =>
    listAt(pod, 'status', key),
  );
  for (const container of containers) {
    const state = at(container, 'state', 'waiting') ?? at(container, 'state', 'terminated');
    const reason = textAt(state, 'reason');
    if (!reason || /^(Completed|PodInitializing|ContainerCreating)$/.test(reason)) continue;
    const message = textAt(state, 'message');
    const last = textAt(container, 'lastState', 'terminated', 'reason');
    const restarts = count(numberAt(container, 'restartCount') ?? 0, 'restart');
    return {
      reason,
      text: `is in ${reason} after ${restarts}${last ? `, the last because of ${last}` : ''}${message ? `: ${quote(message)}` : ''}`,
    };
  }
  const unplaced = conditionsOf(pod).find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  if (unplaced)
    return { reason: 'Unschedulable', text: `is not scheduled: ${quote(unplaced.message ?? '')}` };
  const phase = pod.metadata.deletionTimestamp
    ? 'terminating'
    : (textAt(pod, 'status', 'phase') ?? 'Pending');
  return { reason: textAt(pod, 'status', 'reason'), text: `is ${phase} and not ready` };
}
