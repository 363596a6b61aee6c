// The controllers that drain a Node before they remove their finalizer, and which Pods each one waits for.
import { conditionsOf } from '../../model/conditions.ts';
import { listAt, textAt } from '../../model/json.ts';
import { timeOf, type KubeObject } from '../../model/objects.ts';
import type { ClusterFacts } from '../cause-context.ts';
import { hasPassed } from './deadlines.ts';
import { parseGoDuration } from './go-duration.ts';

export interface Drainer {
  /** Its Nodes are always in the cluster in which it runs. */
  sameCluster?: boolean;
  /** Whether the object shows that its drain has not begun, is over, or is switched off. */
  isIdle?(object: KubeObject): boolean;
  /** Whether the drain goes on without this Pod. */
  ignores?(pod: KubeObject, node: KubeObject, facts: ClusterFacts): boolean;
  /** The annotation or label because of which it waits for this Pod, but does not evict it. */
  heldBy?(pod: KubeObject, facts: ClusterFacts): string | undefined;
}

const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
const DRAIN_LABEL = 'cluster.x-k8s.io/drain';

function isDrained(object: KubeObject): boolean {
  return conditionsOf(object).some(
    ({ type, status }) => /^(Drained|DrainingSucceeded)$/.test(type) && status === 'True',
  );
}

function hasAnnotation({ metadata }: KubeObject, pattern: RegExp): boolean {
  return Object.keys(metadata.annotations ?? {}).some((key) => pattern.test(key));
}

function toleratesDisruption(toleration: unknown): boolean {
  const [key = '', operator, value, effect] = ['key', 'operator', 'value', 'effect'].map((name) =>
    textAt(toleration, name),
  );
  const matches =
    operator === 'Exists'
      ? ['', 'karpenter.sh/disrupted'].includes(key)
      : key === 'karpenter.sh/disrupted' && !value;
  return matches && (!effect || effect === 'NoSchedule');
}

/** From pkg/utils/pod/scheduling.go in kubernetes-sigs/karpenter. */
const KARPENTER: Drainer = {
  sameCluster: true,
  isIdle: isDrained,
  ignores: (pod, _node, facts) =>
    listAt(pod, 'spec', 'tolerations').some(toleratesDisruption) ||
    // It gives up on a terminating Pod one minute after the grace period.
    hasPassed(facts, (timeOf(pod.metadata.deletionTimestamp) ?? Infinity) + 60_000),
  heldBy(pod, facts) {
    const value = pod.metadata.annotations?.[DO_NOT_DISRUPT];
    const duration = parseGoDuration(value);
    const started = timeOf(textAt(pod, 'status', 'startTime')) ?? Infinity;
    const held = duration ? !hasPassed(facts, started + duration) : value === 'true';
    return held ? `the annotation ${DO_NOT_DISRUPT}` : undefined;
  },
};

function isGivenUp(pod: KubeObject, node: KubeObject): boolean {
  const unreachable = conditionsOf(node).some(({ type, status }) => type === 'Ready' && status === 'Unknown');
  return unreachable && pod.metadata.deletionTimestamp !== undefined;
}

/** From the Machine controller and its drain/filters.go in kubernetes-sigs/cluster-api. */
const CLUSTER_API: Drainer = {
  isIdle(machine) {
    const deleting = conditionsOf(machine).find(
      ({ type, status }) => type === 'Deleting' && status === 'True',
    );
    if (deleting) return deleting.reason !== 'DrainingNode';
    return (
      isDrained(machine) || hasAnnotation(machine, /^pre-drain\.delete\.hook\.|\/exclude-node-draining$/)
    );
  },
  ignores: (pod, node) =>
    pod.metadata.labels?.[DRAIN_LABEL]?.toLowerCase() === 'skip' || isGivenUp(pod, node),
  heldBy: ({ metadata }) =>
    /^wait-?completed$/i.test(metadata.labels?.[DRAIN_LABEL] ?? '') ? `the label ${DRAIN_LABEL}` : undefined,
};

/** For any other controller that says that it drains. */
export const OTHER_DRAINER: Drainer = { isIdle: isDrained };

export const DRAINERS: ReadonlyMap<string, Drainer> = new Map([
  ['karpenter.sh/termination', KARPENTER],
  ['machine.cluster.x-k8s.io', CLUSTER_API],
]);
