import { conditionsOf } from '../../model/conditions.ts';
import type { Evidence, Finding } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { isStuck, kindKey, labelOf, refOf, timeOf, type KubeObject } from '../../model/objects.ts';
import { hasFinished } from '../../model/pods.ts';
import { uniqueBy } from '../../model/unique.ts';
import { count } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { DRAINERS, OTHER_DRAINER, type Drainer } from '../shared/drainers.ts';
import { eventsOf } from '../shared/events.ts';
import { cause, quoteCondition } from '../shared/finding-parts.ts';
import { summaryOf } from '../shared/in-use.ts';
import { isWithinOneStep, waitConfidence } from '../shared/waits.ts';
import { checkEvictions } from './eviction-blocked.ts';

const ID = 'node-draining';

export const nodeDraining: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A Node waits for its Pods to be evicted.',
  explanation: [
    'Karpenter, Cluster API and similar controllers drain a Node before they remove their finalizer from the Node, its NodeClaim or its Machine. That is a normal wait, so Linger does not offer to remove the finalizer. It shows below the finding the Pods that cannot be evicted or do not stop.',
    'DaemonSet Pods, mirror Pods and finished Pods do not count. Nor does a Pod that the controller skips: Karpenter, for example, stops waiting for a Pod one minute after its grace period.',
    'The Node of a Machine is often in another cluster. Linger then shows only what the Machine reports.',
  ],
  fix: 'Wait, or fix the causes below the finding. If you remove the finalizer, the machine may keep running.',
  causes: { knownWait: check, keepsFinalizer: true },
};

/** What the controller has said about its drain since the deletion. */
interface Reports {
  evidence: Evidence[];
  time: number;
}

const ABOUT_DRAIN = /drain|evict|TerminationGracePeriodExpiring/i;
const WAIT = { text: 'Wait. If you remove the finalizer now, the machine may keep running' };

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, object, finalizer } = context;
  const isNode = kindKey(object) === 'Node';
  const name = isNode
    ? object.metadata.name
    : (textAt(object, 'status', 'nodeName') ?? textAt(object, 'status', 'nodeRef', 'name'));
  if (!name) return [];
  const reports = await reportsOf(context);
  const saysSo =
    ABOUT_DRAIN.test(finalizer) || (reports.evidence.length > 0 && object.metadata.finalizers?.length === 1);
  const drainer = DRAINERS.get(finalizer) ?? (saysSo ? OTHER_DRAINER : undefined);
  if (!drainer) return [];

  const node = isNode ? object : await facts.get('Node', '', name);
  const isOwn = node && (isNode || isNodeOf(object, node, drainer));
  if (isOwn && !isNode && node.metadata.deletionTimestamp && node.metadata.finalizers?.includes(finalizer))
    return [await waitsForNode(context, node, reports)];
  if (drainer.isIdle?.(object)) return [];
  if (isOwn) return checkPods(context, drainer, node, reports);
  if (reports.evidence.length === 0 || (node === null && drainer.sameCluster)) return [];
  const where = node === undefined ? 'could not be read' : 'is not in this cluster';
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'waiting on a drain', subject: name },
      message: 'Waiting for its Node to be drained',
      confidence: drainer === OTHER_DRAINER ? 'possible' : await waitConfidence(context, reports.time),
      evidence: [...reports.evidence, { text: `Its Node ${name} ${where}, so the Pods were not checked` }],
      fixes: [
        {
          text: `In the cluster of Node ${name}, look for Pods on it whose PodDisruptionBudget allows no disruption`,
        },
      ],
    }),
  ];
}

async function reportsOf(context: FinalizerContext): Promise<Reports> {
  const conditions = conditionsOf(context.object).flatMap((condition) => {
    const time = timeOf(condition.lastTransitionTime) ?? context.deletion.requested;
    const current =
      time >= context.deletion.requested && ABOUT_DRAIN.test(condition.type + (condition.reason ?? ''));
    return current ? { text: quoteCondition(condition).text, time } : [];
  });
  // The kubelet has Events about evictions too, when a Node runs out of memory or disk.
  const events = (await eventsOf(context)).filter(
    ({ reason }) => ABOUT_DRAIN.test(reason) && reason !== 'EvictionThresholdMet',
  );
  const all = [...conditions, ...uniqueBy(events, ({ reason }) => reason)];
  return {
    evidence: all.slice(0, 3).map(({ text }) => ({ text })),
    time: Math.max(0, ...all.map(({ time }) => time)),
  };
}

/** A Node of another cluster may have the same name as one here. */
function isNodeOf(object: KubeObject, node: KubeObject, drainer: Drainer): boolean {
  const uid = textAt(object, 'status', 'nodeRef', 'uid');
  if (uid) return uid === node.metadata.uid;
  const providerId = textAt(object, 'spec', 'providerID') ?? textAt(object, 'status', 'providerID');
  return providerId ? providerId === textAt(node, 'spec', 'providerID') : (drainer.sameCluster ?? false);
}

/** Karpenter deletes the Node of a NodeClaim, and drains it under the Node's own finalizer. */
async function waitsForNode(context: FinalizerContext, node: KubeObject, reports: Reports): Promise<Finding> {
  const { evidence, causes } = await context.explainBlockers([summaryOf(node)]);
  const confidence = await waitConfidence(context, reports.time);
  return cause(context, {
    rule: ID,
    verdict: { words: 'waiting on its Node', subject: node.metadata.name },
    message: 'Waiting on its Node',
    confidence,
    evidence,
    causes,
  });
}

async function checkPods(
  context: FinalizerContext,
  drainer: Drainer,
  node: KubeObject,
  reports: Reports,
): Promise<Finding[]> {
  const { facts, object, deletion } = context;
  const { name } = node.metadata;
  const finding = (parts: Pick<Finding, 'confidence' | 'evidence' | 'fixes' | 'causes'>): Finding[] => [
    cause(context, {
      rule: ID,
      verdict: { words: 'waiting on a drain', subject: name },
      message: `Waiting for ${node === object ? 'its Pods' : 'the Pods of its Node'} to be evicted`,
      ...parts,
      evidence: [
        ...(node === object ? [] : [{ text: `Its Node is ${name}`, object: refOf(node) }]),
        ...parts.evidence,
        ...reports.evidence,
      ],
    }),
  ];
  // Nodes come and go all the time. Unless a user asks, a drain that is not late is not worth a list of Pods.
  if (facts.background && !isStuck(deletion, facts.now, facts.settings))
    return finding({
      confidence: 'possible',
      evidence: [{ text: 'The Pods are checked once the deletion is late' }],
      fixes: [WAIT],
    });

  const { items, complete } = await facts.list('Pod', '', `spec.nodeName=${name}`);
  const pods = items.filter(
    (pod) =>
      textAt(pod, 'spec', 'nodeName') === name && isDrainable(pod) && !drainer.ignores?.(pod, node, facts),
  );
  if (pods.length === 0) {
    if (complete || reports.evidence.length === 0) return [];
    return finding({
      confidence: 'possible',
      evidence: [{ text: 'The Pods on the Node could not be read' }],
    });
  }
  const stopping = pods.filter(({ metadata }) => metadata.deletionTimestamp).map(summaryOf);
  const [evictions, stops] = await Promise.all([
    checkEvictions(context, drainer, pods),
    context.explainBlockers(stopping),
  ]);
  const late = new Set(
    stopping
      .filter((pod) => pod.deletion && isStuck(pod.deletion, facts.now, facts.settings))
      .map(({ uid }) => uid),
  );
  const causes = [...evictions.blocked, ...stops.causes.filter((each) => late.has(each.object?.uid ?? ''))];
  const moving = stopping.length + evictions.delays.length > 0 || isWithinOneStep(facts, deletion.requested);
  const explained = causes.length > 0 || moving;
  // With nothing in its way, a controller that evicts no Pod and reports nothing is not draining.
  if (!explained && evictions.complete && !isWithinOneStep(facts, reports.time)) return [];

  const example = pods.find(({ metadata }) => !metadata.deletionTimestamp);
  const left = pods.length - stopping.length;
  const confidence = explained ? await waitConfidence(context, reports.time) : 'possible';
  const unexplained = evictions.complete
    ? 'No Pod is stopping, and no budget refuses an eviction. An admission webhook may refuse it'
    : 'No Pod is stopping, and the PodDisruptionBudgets could not all be read';
  return finding({
    confidence,
    evidence: [
      ...(example
        ? [
            {
              text: `${count(left, 'Pod is', 'Pods are')} not evicted yet, such as ${labelOf(refOf(example))}`,
              object: refOf(example),
            },
          ]
        : []),
      ...stops.evidence,
      ...evictions.delays,
      ...(explained ? [] : [{ text: unexplained }]),
    ],
    fixes:
      causes.length > 0
        ? []
        : [explained ? WAIT : { text: 'Search the controller’s log for the evictions of this Node' }],
    causes,
  });
}

function isDrainable(pod: KubeObject): boolean {
  const { ownerReferences = [], annotations = {} } = pod.metadata;
  const staysOnNode = ownerReferences.some(({ kind }) => kind === 'DaemonSet' || kind === 'Node');
  return !staysOnNode && !('kubernetes.io/config.mirror' in annotations) && !hasFinished(pod);
}
