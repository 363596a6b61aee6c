import { conditionsOf } from '../../model/conditions.ts';
import { specFinalizers } from '../../model/finalizers.ts';
import type { Finding, Fix } from '../../model/findings.ts';
import { kindKey, labelOf, toRef, type KubeObject } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import type { ObjectContext, ObjectSummary } from '../cause-context.ts';
import { controlPlane } from '../controller/identify.ts';
import type { Rule } from '../rule.ts';
import { hasPassed } from '../shared/deadlines.ts';
import { cause, quoteCondition, waitingOn } from '../shared/finding-parts.ts';
import { namespaceCleanupFailing } from './cleanup-failing.ts';
import { controllerDownFindings } from './controller-down.ts';
import { conversionFailures } from './conversion-webhook-down.ts';

const ID = 'namespace-content';
/** A namespace controller that does not wait for the Pods has reached the other kinds by then. */
const ONE_PASS_MS = 60_000;

export const namespaceContent: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A Namespace waits for the objects in it.',
  explanation: [
    'Kubernetes deletes a Namespace only after every object in it is gone. Linger shows below the finding why those objects are stuck.',
    'Since Kubernetes 1.33, the namespace controller deletes the Pods first, and nothing else until the last Pod is gone. The conditions of the Namespace may not show this. Linger says so when it sees that the controller has deleted every Pod and has left other objects alone.',
  ],
  fix: 'Fix the causes of those objects. If you finalize the Namespace by force, they stay in etcd, where nothing can update them. A patch of `spec.finalizers` has no effect.',
  causes: { objectBlocker: check },
};

/** Whether a Namespace still has the finalizer `kubernetes`. If only its metadata is known, this is assumed. */
export function waitsForContent(object: KubeObject): boolean {
  if (object.kind !== 'Namespace' || object.apiVersion !== 'v1') return false;
  return object.spec === undefined || specFinalizers(object).includes('kubernetes');
}

async function check(context: ObjectContext): Promise<Finding[]> {
  const { facts, object, ref } = context;
  if (!waitsForContent(object)) return [];
  const reported = conditionsOf(object).filter(({ status }) => status === 'True');
  const remaining = reported.filter(({ type }) => type.endsWith('Remaining'));
  const failure = reported.find(({ type }) => type === 'NamespaceDeletionContentFailure');
  const { items, complete, failed } = await facts.contents(ref.name);
  const left = items.filter((item) => item.kind !== 'Event' || item.deletion);

  const refusals = [
    ...(failure ? await context.explainError(failure.message ?? '') : []),
    ...(await conversionFailures(context, failed, 'confirmed')),
  ];
  if (left.length === 0 && (complete || remaining.length === 0)) {
    if (!failure || refusals.length > 0) return refusals;
    return [namespaceCleanupFailing(context, failure)];
  }

  const untouched = left.filter((item) => !item.deletion);
  const down = untouched.length > 0 ? controllerDownFindings(context, await controlPlane(facts)) : [];
  if (!failure && down.length === 0 && waitsForPodsFirst(context, left))
    return [await podsFirstFinding(context, left, refusals)];

  const { evidence, causes } = await context.explainBlockers(left);
  const counted = remainingKinds(object).reduce((sum, { amount }) => sum + amount, 0);
  const atLeast = !complete && counted > left.length;
  const fixes: Fix[] = [{ text: 'Fix what blocks the objects in it. Kubernetes then deletes the namespace' }];
  return [
    cause(context, {
      rule: ID,
      verdict: waitingOn(left, { atLeast }),
      message:
        left.length > 0
          ? `Waiting on ${atLeast ? 'at least ' : ''}${count(left.length, 'object')}`
          : 'Waiting on objects that could not be read',
      confidence: 'confirmed',
      evidence: [
        ...evidence,
        ...[...remaining, ...(failure ? [failure] : [])].map((each) => quoteCondition(each)),
      ],
      fixes,
      causes: [...causes, ...refusals, ...down],
    }),
  ];
}

/** The condition counts each kind that the controller has tried to delete. */
function remainingKinds(namespace: KubeObject): { resource?: string; amount: number }[] {
  const remaining = conditionsOf(namespace).find(
    ({ type, status }) => type === 'NamespaceContentRemaining' && status === 'True',
  );
  return [...(remaining?.message ?? '').matchAll(/(\S+) has (\d+) resource/g)].map(
    ([, resource, amount]) => ({
      resource,
      amount: Number(amount),
    }),
  );
}

function isPod(item: ObjectSummary): boolean {
  return kindKey(item) === 'Pod';
}

/**
 * Decided by what the controller did, since a file has no server version, and a feature gate switches this on
 * or off from 1.30 to 1.33. A controller without it deletes every kind before it writes any condition.
 */
function waitsForPodsFirst({ facts, object, deletion }: ObjectContext, left: ObjectSummary[]): boolean {
  const pods = left.filter(isPod);
  if (pods.length === 0 || pods.some((pod) => !pod.deletion) || left.every((item) => item.deletion))
    return false;
  if (remainingKinds(object).some(({ resource }) => resource !== 'pods.')) return false;
  if (conditionsOf(object).length > 0) return true;
  // Some versions write no conditions while they wait.
  const last = pods.reduce((time, pod) => Math.max(time, pod.deletion?.requested ?? 0), 0);
  return last >= deletion.requested && hasPassed(facts, last + ONE_PASS_MS);
}

async function podsFirstFinding(
  context: ObjectContext,
  left: ObjectSummary[],
  refusals: Finding[],
): Promise<Finding> {
  const untouched = left.filter((item) => !item.deletion);
  // An export leaves out ConfigMaps and Secrets, and needs the example.
  const example =
    untouched.find(({ kind, name }) => kind === 'ServiceAccount' && name === 'default') ?? untouched[0];
  const { evidence, causes } = await context.explainBlockers(left.filter((item) => item.deletion));
  return cause(context, {
    rule: ID,
    verdict: waitingOn(left.filter(isPod), { noun: 'Pod' }),
    message: `Waiting on ${count(left.filter(isPod).length, 'Pod')} before it deletes anything else`,
    confidence: 'confirmed',
    evidence: [
      ...evidence,
      {
        text: `Since Kubernetes 1.33, a namespace deletes its other objects only after its Pods are gone. ${count(untouched.length, 'object waits', 'objects wait')} for that${example ? `, such as ${labelOf(example)}` : ''}`,
        ...(example && { object: toRef(example) }),
      },
    ],
    fixes: [{ text: 'Fix what blocks the Pods. Kubernetes then deletes the other objects' }],
    // The causes of the Pods come first, since they hold everything else up.
    causes: [
      ...causes.toSorted((a, b) => Number(b.object?.kind === 'Pod') - Number(a.object?.kind === 'Pod')),
      ...refusals,
    ],
  });
}
