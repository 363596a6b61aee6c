import { conditionsOf } from '../../model/conditions.ts';
import type { Finding, Fix } from '../../model/findings.ts';
import { listAt } from '../../model/json.ts';
import type { KubeObject } from '../../model/objects.ts';
import { count } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import { controlPlane } from '../controller/identify.ts';
import { cause, quoteCondition } from '../shared/finding-parts.ts';
import { downFindings } from './controller-down.ts';
import { unconvertible } from './conversion-webhook-down.ts';
import { quotedCauses } from './refusals.ts';

/** A Namespace that still waits for its content. One known only by its metadata is taken to. */
export function isDraining(object: KubeObject): boolean {
  if (object.kind !== 'Namespace' || object.apiVersion !== 'v1') return false;
  return object.spec === undefined || listAt(object, 'spec', 'finalizers').includes('kubernetes');
}

export async function namespaceContent(subject: ObjectContext): Promise<Finding[]> {
  const { facts, object, ref } = subject;
  if (!isDraining(object)) return [];
  const reported = conditionsOf(object).filter(({ status }) => status === 'True');
  const remaining = reported.filter(({ type }) => type.endsWith('Remaining'));
  const failure = reported.find(({ type }) => type === 'NamespaceDeletionContentFailure');
  const { items, complete, failed } = await facts.contents(ref.name);
  const left = items.filter((member) => member.kind !== 'Event' || member.deletion);

  const refusals = [
    ...(failure ? await quotedCauses(subject, failure.message ?? '') : []),
    ...(await unconvertible(subject, failed, 'confirmed')),
  ];
  if (left.length === 0 && (complete || remaining.length === 0)) {
    if (!failure || refusals.length > 0) return refusals;
    const message = 'The namespace controller cannot delete its content';
    return [
      cause(subject, {
        rule: 'cleanup-failing',
        message,
        confidence: 'confirmed',
        evidence: [quoteCondition(failure)],
      }),
    ];
  }

  const { evidence, causes } = await subject.explainBlockers(left);
  const untouched = left.some((member) => !member.deletion);
  const fixes: Fix[] = [{ text: 'Resolve what is left in it; the namespace then goes by itself' }];
  return [
    cause(subject, {
      rule: 'namespace-content',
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
        ...(untouched ? downFindings(subject, await controlPlane(facts)) : []),
      ],
    }),
  ];
}
