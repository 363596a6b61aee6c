import { conditionsOf } from '../../model/conditions.ts';
import type { Evidence, Finding } from '../../model/findings.ts';
import { at, numberAt, textAt } from '../../model/json.ts';
import { labelOf, qualifiedName, refOf, timeOf, type KubeObject } from '../../model/objects.ts';
import { isPodReady } from '../../model/pods.ts';
import { count, listNames } from '../../text/format.ts';
import type { ClusterFacts, ObjectContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import type { Drainer } from '../shared/drainers.ts';
import { cause, kubectl, quoteCondition } from '../shared/finding-parts.ts';
import { selects } from '../shared/selectors.ts';
import { isWithinOneStep } from '../shared/waits.ts';

const ID = 'eviction-blocked';

/** It has no check of its own: the rule for a drain shows these findings below its own. */
export const evictionBlocked: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A Pod cannot be evicted, so its Node cannot be drained.',
  explanation: [
    'The API server refuses to evict a Pod if its PodDisruptionBudget allows no disruption, or if more than one budget selects it. Karpenter does not evict a Pod with the annotation `karpenter.sh/do-not-disrupt`, and Cluster API does not evict one with the label `cluster.x-k8s.io/drain: wait-completed`.',
    'In a normal drain, a budget allows no disruption while an evicted Pod is being replaced. Linger reports a budget only if that has lasted for 5 minutes, or if it allows none although all its Pods are healthy.',
  ],
  fix: 'Make the other Pods of the budget healthy, add a replica, or relax the budget. If you remove the finalizer of the Node, the machine may keep running.',
};

const MAX_NAMED_PODS = 3;

export interface Evictions {
  blocked: Finding[];
  /** The budgets that refuse only until a replacement Pod is ready. */
  delays: Evidence[];
  /** Every budget could be read. */
  complete: boolean;
}

/** What keeps these Pods, which are all on one Node, from being evicted. */
export async function checkEvictions(
  context: ObjectContext,
  drainer: Drainer,
  pods: KubeObject[],
): Promise<Evictions> {
  const { facts } = context;
  const running = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  const held = Map.groupBy(running, (pod) => drainer.heldBy?.(pod, facts));
  // An eviction of a Pending Pod ignores the budgets.
  const guarded = (held.get(undefined) ?? []).filter((pod) => textAt(pod, 'status', 'phase') !== 'Pending');
  const namespaces = new Set(guarded.map(({ metadata }) => metadata.namespace ?? ''));
  const lists = await Promise.all(
    [...namespaces].map((name) => facts.list('PodDisruptionBudget.policy', name)),
  );
  const budgets = lists.flatMap(({ items }) => items);
  const budgetsOf = (pod: KubeObject): KubeObject[] => budgets.filter((budget) => covers(budget, pod));
  const byBudgets = Map.groupBy(guarded, (pod) =>
    budgetsOf(pod)
      .map(({ metadata }) => metadata.uid)
      .join(),
  );

  const result: Evictions = { blocked: [], delays: [], complete: lists.every(({ complete }) => complete) };
  for (const alike of byBudgets.values()) {
    const [budget, ...more] = alike.slice(0, 1).flatMap(budgetsOf);
    if (!budget) continue;
    const refused = alike.filter((pod) => refuses(budget, pod));
    if (more.length > 0) result.blocked.push(overlapFinding(context, [budget, ...more], alike));
    else if (refused.length === 0) continue;
    else if (isReplacing(context, budget, pods)) result.delays.push(describeBudget(budget));
    else result.blocked.push(budgetFinding(context, budget, refused));
  }
  for (const [mark, marked] of held) if (mark) result.blocked.push(heldFinding(context, mark, marked));
  return result;
}

/** An empty selector selects every Pod of the namespace, and a missing one selects none. */
function covers(budget: KubeObject, pod: KubeObject): boolean {
  const selector = at(budget, 'spec', 'selector');
  return budget.metadata.namespace === pod.metadata.namespace && Boolean(selector) && selects(selector, pod);
}

function countsOf(budget: KubeObject): Record<'allowed' | 'healthy' | 'needed' | 'expected', number> {
  const [allowed = 0, healthy = 0, needed = 0, expected = 0] = [
    'disruptionsAllowed',
    'currentHealthy',
    'desiredHealthy',
    'expectedPods',
  ].map((key) => numberAt(budget, 'status', key));
  return { allowed, healthy, needed, expected };
}

/** The API server's own test, for a Pod with one budget. */
function refuses(budget: KubeObject, pod: KubeObject): boolean {
  const { allowed, healthy, needed } = countsOf(budget);
  const alwaysAllow = textAt(budget, 'spec', 'unhealthyPodEvictionPolicy') === 'AlwaysAllow';
  if (!isPodReady(pod) && (alwaysAllow || (needed > 0 && healthy >= needed))) return false;
  return allowed <= 0;
}

function neverAllows(budget: KubeObject): boolean {
  const { needed, expected } = countsOf(budget);
  return expected > 0 && needed >= expected;
}

/** Whether the budget is used up by an eviction whose replacement can still be on its way. */
function isReplacing({ facts, deletion }: ObjectContext, budget: KubeObject, pods: KubeObject[]): boolean {
  const { healthy, expected } = countsOf(budget);
  if (neverAllows(budget) && healthy >= expected) return false;
  const condition = conditionsOf(budget).find(({ type }) => type === 'DisruptionAllowed');
  const since = timeOf(condition?.lastTransitionTime) ?? deletion.requested;
  return isWithinOneStep(facts, since) || pods.some((pod) => covers(budget, pod) && isStopping(facts, pod));
}

function isStopping(facts: ClusterFacts, { metadata }: KubeObject): boolean {
  return isWithinOneStep(facts, timeOf(metadata.deletionTimestamp) ?? 0);
}

function describeBudget(budget: KubeObject): Evidence {
  const { healthy, needed, expected } = countsOf(budget);
  const object = refOf(budget);
  return {
    text: `${labelOf(object)} allows 0 disruptions: it needs ${count(needed, 'healthy Pod')}, and ${healthy} of ${expected} are healthy`,
    object,
  };
}

function describePods(pods: KubeObject[], state: string): Evidence[] {
  const rest = pods.length - MAX_NAMED_PODS;
  return [
    ...pods
      .slice(0, MAX_NAMED_PODS)
      .map((pod) => ({ text: `${labelOf(refOf(pod))} ${state}`, object: refOf(pod) })),
    ...(rest > 0 ? [{ text: `The same is true of ${count(rest, 'more Pod')}` }] : []),
  ];
}

function budgetFinding(context: ObjectContext, budget: KubeObject, pods: KubeObject[]): Finding {
  const ref = refOf(budget);
  const failure = conditionsOf(budget).find(({ reason }) => reason === 'SyncFailed');
  return cause(context, {
    rule: ID,
    verdict: { words: 'PDB blocks eviction', subject: qualifiedName(ref) },
    message: `${labelOf(ref)} allows no eviction`,
    confidence: 'likely',
    evidence: [
      describeBudget(budget),
      ...(failure ? [quoteCondition(failure)] : []),
      ...describePods(pods, 'is on the Node, and this budget selects it'),
    ],
    fixes: [
      neverAllows(budget)
        ? { text: 'Add a replica, so that the budget has one Pod to spare' }
        : {
            text: 'Find out why the other Pods of the budget are not healthy',
            command: kubectl('describe', ref),
          },
      {
        text: pods.every(isPodReady)
          ? 'Relax the budget, if the application can do without this Pod for a while'
          : 'Set unhealthyPodEvictionPolicy to AlwaysAllow, so that a Pod that is not ready can be evicted',
        command: kubectl('edit', ref),
      },
    ],
  });
}

function overlapFinding(context: ObjectContext, budgets: KubeObject[], pods: KubeObject[]): Finding {
  const refs = budgets.map(refOf);
  return cause(context, {
    rule: ID,
    verdict: { words: 'PDBs overlap', subject: listNames(refs.map(qualifiedName)) },
    message: `More than one budget selects a Pod: ${listNames(refs.map(labelOf))}`,
    confidence: 'likely',
    evidence: [
      ...describePods(pods, 'is on the Node'),
      ...refs.map((object) => ({ text: `${labelOf(object)} selects it`, object })),
      { text: 'The API server evicts no Pod that has more than one budget, whatever they allow' },
    ],
    fixes: [{ text: 'Delete one of the budgets, or change its selector' }],
  });
}

function heldFinding(context: ObjectContext, mark: string, pods: KubeObject[]): Finding {
  return cause(context, {
    rule: ID,
    verdict: { words: 'Pod is not evicted', subject: mark },
    message: `A Pod with ${mark} is not evicted`,
    confidence: 'likely',
    evidence: describePods(pods, `is on the Node, and has ${mark}`),
    fixes: [{ text: `Wait until the Pod has finished. If it may be stopped, remove ${mark} from it` }],
  });
}
