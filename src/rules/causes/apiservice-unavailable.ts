import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { at } from '../../model/json.ts';
import { labelOf, refOf } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import type { ObjectContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl, quoteCondition } from '../shared/finding-parts.ts';
import { backendOf } from '../shared/service-backend.ts';
import { waitsForContent } from './namespace-content.ts';

const ID = 'apiservice-unavailable';

export const apiServiceUnavailable: Rule = {
  id: ID,
  group: 'api',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'An aggregated API is down, so no Namespace can be deleted.',
  explanation: [
    'Before the namespace controller deletes a Namespace, it must list every API. While an aggregated API is down, even an empty Namespace stays terminating.',
  ],
  fix: 'Repair the server behind the APIService. If an uninstall left the APIService behind, delete it.',
  causes: { objectBlocker: check },
};

/** The namespace controller finishes only when every API has answered, even an API with no objects in the namespace. */
async function check(context: ObjectContext): Promise<Finding[]> {
  if (!waitsForContent(context.object)) return [];
  const reported = conditionsOf(context.object).find(
    ({ type, status }) => type === 'NamespaceDeletionDiscoveryFailure' && status === 'True',
  );
  const reports = reported ? [quoteCondition(reported)] : [];
  const { items } = await context.facts.list('APIService.apiregistration.k8s.io', '');
  const down = items.flatMap((service) => {
    const condition = conditionsOf(service).find(
      ({ type, status }) => type === 'Available' && status !== 'True',
    );
    return condition ? { service, condition } : [];
  });
  if (down.length === 0 && reported) {
    const groups = [...(reported.message ?? '').matchAll(/([\w.-]+\/v\w+):/g)].map(([, group = '']) => group);
    return [
      cause(context, {
        rule: ID,
        verdict: { words: 'discovery fails', subject: listNames(groups) },
        message: `Discovery fails for ${listNames(groups) || 'an API group'}`,
        confidence: 'likely',
        evidence: reports,
        fixes: [
          { text: 'Repair the API that the condition names', command: ['kubectl', 'get', 'apiservices'] },
        ],
      }),
    ];
  }
  return Promise.all(
    down.slice(0, 10).map(async ({ service, condition }) => {
      const object = refOf(service);
      const { evidence, causes } = await backendOf(context, at(service, 'spec', 'service'));
      return cause(context, {
        rule: ID,
        verdict: { words: 'an API is down', subject: object.name },
        message: `${labelOf(object)} is unavailable`,
        confidence: reported ? 'confirmed' : 'likely',
        evidence: [quoteCondition(condition, object), ...reports, ...evidence],
        fixes: [
          { text: 'Repair the server behind it', command: kubectl('describe', object) },
          {
            text: 'If an uninstall left it behind, delete the APIService',
            command: kubectl('delete', object),
          },
        ],
        ...(causes.length > 0 && { causes }),
      });
    }),
  );
}
