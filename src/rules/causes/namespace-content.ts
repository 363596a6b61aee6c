import { conditionsOf } from '../../model/conditions.ts';
import { specFinalizers } from '../../model/finalizers.ts';
import type { Finding, Fix } from '../../model/findings.ts';
import type { KubeObject } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import { controlPlane } from '../controller/identify.ts';
import type { Rule } from '../rule.ts';
import { cause, quoteCondition } from '../shared/finding-parts.ts';
import { namespaceCleanupFailing } from './cleanup-failing.ts';
import { controllerDownFindings } from './controller-down.ts';
import { conversionFailures } from './conversion-webhook-down.ts';

const ID = 'namespace-content';

export const namespaceContent: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A Namespace waits for the objects in it.',
  explanation: [
    'Kubernetes deletes a Namespace only after every object in it is gone. Linger shows below the finding why those objects are stuck.',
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

  const { evidence, causes } = await context.explainBlockers(left);
  const someNotDeleted = left.some((item) => !item.deletion);
  const fixes: Fix[] = [{ text: 'Fix what blocks the objects in it. Kubernetes then deletes the namespace' }];
  return [
    cause(context, {
      rule: ID,
      message:
        left.length > 0
          ? `Waiting on ${count(left.length, 'object')}`
          : 'Waiting on objects that could not be read',
      confidence: 'confirmed',
      evidence: [
        ...evidence,
        ...[...remaining, ...(failure ? [failure] : [])].map((each) => quoteCondition(each)),
      ],
      fixes,
      causes: [
        ...causes,
        ...refusals,
        ...(someNotDeleted ? controllerDownFindings(context, await controlPlane(facts)) : []),
      ],
    }),
  ];
}
