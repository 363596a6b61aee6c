import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { at } from '../../model/json.ts';
import { labelOf, refOf } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import { cause, kubectl, quoteCondition } from '../shared/finding-parts.ts';
import { backendOf } from '../shared/service-backend.ts';
import { isDraining } from './namespace-content.ts';

/** The namespace controller finishes only when every API has answered, related to the namespace or not. */
export async function apiServiceUnavailable(subject: ObjectContext): Promise<Finding[]> {
  if (!isDraining(subject.object)) return [];
  const reported = conditionsOf(subject.object).find(
    ({ type, status }) => type === 'NamespaceDeletionDiscoveryFailure' && status === 'True',
  );
  const said = reported ? [quoteCondition(reported)] : [];
  const { items } = await subject.facts.list('APIService.apiregistration.k8s.io', '');
  const down = items.flatMap((service) => {
    const condition = conditionsOf(service).find(
      ({ type, status }) => type === 'Available' && status !== 'True',
    );
    return condition ? { service, condition } : [];
  });
  if (down.length === 0 && reported) {
    const groups = [...(reported.message ?? '').matchAll(/([\w.-]+\/v\w+):/g)].map(([, group = '']) => group);
    return [
      cause(subject, {
        rule: 'apiservice-unavailable',
        message: `Discovery fails for ${listNames(groups) || 'an API group'}`,
        confidence: 'likely',
        evidence: said,
        fixes: [
          { text: 'Repair the API that the condition names', command: ['kubectl', 'get', 'apiservices'] },
        ],
      }),
    ];
  }
  return Promise.all(
    down.slice(0, 10).map(async ({ service, condition }) => {
      const object = refOf(service);
      const { evidence, causes } = await backendOf(subject, at(service, 'spec', 'service'));
      return cause(subject, {
        rule: 'apiservice-unavailable',
        message: `${labelOf(object)} is unavailable`,
        confidence: reported ? 'confirmed' : 'likely',
        evidence: [quoteCondition(condition, object), ...said, ...evidence],
        fixes: [
          { text: 'Repair the server behind it', command: kubectl('describe', object) },
          {
            text: 'If it is left over from an uninstall, delete the APIService',
            command: kubectl('delete', object),
          },
        ],
        ...(causes.length > 0 && { causes }),
      });
    }),
  );
}
