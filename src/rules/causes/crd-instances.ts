import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { count } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { cause, quoteCondition } from '../shared/finding-parts.ts';
import { unconvertible } from './conversion-webhook-down.ts';
import { quotedCauses } from './refusals.ts';

export async function crdInstances(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, object, finalizer } = hold;
  const kind = textAt(object, 'spec', 'names', 'kind');
  if (finalizer !== 'customresourcecleanup.apiextensions.k8s.io' || !kind) return [];
  const key = `${kind}.${textAt(object, 'spec', 'group') ?? ''}`;
  const { items, complete, failed } = await facts.listSummaries(key, '');
  const reported = conditionsOf(object).find(
    ({ type, status }) => type === 'Terminating' && status === 'True',
  );
  const refusals = [
    ...(await unconvertible(hold, failed, 'confirmed')),
    ...(reported?.reason === 'InstanceDeletionFailed'
      ? await quotedCauses(hold, reported.message ?? '')
      : []),
  ];
  // A CRD with no served version still has its instances, and they cannot be listed.
  if (items.length === 0 && ((complete && facts.typeOf(key)) || refusals.length > 0)) return refusals;
  const { evidence, causes } = await hold.explainBlockers(items);
  return [
    cause(hold, {
      rule: 'crd-instances',
      message: `Waiting on ${items.length > 0 ? count(items.length, `${kind} object`) : `${kind} objects that could not be read`}`,
      confidence: items.length > 0 ? 'confirmed' : 'likely',
      evidence: [
        ...evidence,
        ...(reported ? [quoteCondition(reported)] : []),
        { text: 'A CRD goes only after its last instance' },
      ],
      fixes: [{ text: 'Resolve the instances, and wait for the CRD to go before installing it again' }],
      causes: [...causes, ...refusals],
    }),
  ];
}
