import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { count } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, quoteCondition, waitingOn } from '../shared/finding-parts.ts';
import { conversionFailures } from './conversion-webhook-down.ts';

const ID = 'crd-instances';

export const crdInstances: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'A CRD waits for its custom resources.',
  explanation: ['Kubernetes deletes a CustomResourceDefinition only after every object of its kind is gone.'],
  fix: 'Fix the causes of those objects, and wait until the CRD is gone before you install it again. If you remove the finalizer of the CRD, the objects stay in etcd and reappear when the CRD is installed again.',
  causes: { finalizerBlocker: check },
};

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, object, finalizer } = context;
  const kind = textAt(object, 'spec', 'names', 'kind');
  if (finalizer !== 'customresourcecleanup.apiextensions.k8s.io' || !kind) return [];
  const key = `${kind}.${textAt(object, 'spec', 'group') ?? ''}`;
  const { items, complete, failed } = await facts.listSummaries(key, '');
  const reported = conditionsOf(object).find(
    ({ type, status }) => type === 'Terminating' && status === 'True',
  );
  const refusals = [
    ...(await conversionFailures(context, failed, 'confirmed')),
    ...(reported?.reason === 'InstanceDeletionFailed'
      ? await context.explainError(reported.message ?? '')
      : []),
  ];
  // A CRD with no served version still has its instances, and they cannot be listed.
  if (items.length === 0 && ((complete && facts.typeOf(key)) || refusals.length > 0)) return refusals;
  const { evidence, causes } = await context.explainBlockers(items);
  return [
    cause(context, {
      rule: ID,
      verdict: waitingOn(items, { atLeast: !complete }),
      message: `Waiting on ${items.length > 0 ? (complete ? '' : 'at least ') + count(items.length, `${kind} object`) : `${kind} objects that could not be read`}`,
      confidence: items.length > 0 ? 'confirmed' : 'likely',
      evidence: [
        ...evidence,
        ...(reported ? [quoteCondition(reported)] : []),
        { text: 'A CRD is deleted only after all objects of its kind are gone' },
      ],
      fixes: [
        { text: 'Fix what blocks those objects, and wait until the CRD is gone before you install it again' },
      ],
      causes: [...causes, ...refusals],
    }),
  ];
}
