// What reads alone can tell about admission, for when no dry run is made.
import type { Evidence, Finding } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import { isStuck, kindKey, labelOf, type ResourceType } from '../../model/objects.ts';
import type { ClusterFacts, FinalizerContext } from '../cause-context.ts';
import { byWebhook, webhooksOf } from '../causes/admission-blocks.ts';
import { selects } from '../controller/workloads.ts';

/** Webhooks that the removal would have to pass, and that have nothing to answer for them. */
export async function deadWebhooks(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, ref, deletion } = hold;
  if (!isStuck(deletion, facts.now, facts.settings.stuckAfterSeconds)) return [];
  const type = facts.typeOf(kindKey(ref));
  // The API server calls no webhook about its own admission settings.
  if (!type || type.group === 'admissionregistration.k8s.io') return [];
  const dead = await facts.cached(`dead webhooks ${kindKey(ref)}`, async (facts) => {
    const guards = (await webhooksOf(facts)).filter(({ webhook }) => guardsUpdates(webhook, type));
    return Promise.all(guards.map(async ({ webhook }) => ({ webhook, ...(await faultOf(facts, webhook)) })));
  });
  const findings = dead.map(async ({ webhook, said }): Promise<Finding[]> => {
    if (!said || !(await covers(webhook, hold))) return [];
    return [{ ...(await byWebhook(hold, textAt(webhook, 'name') ?? '', true, said)), confidence: 'likely' }];
  });
  return (await Promise.all(findings)).flat();
}

/** Only the server can evaluate match conditions, so a webhook that has any is left to the dry run. */
function guardsUpdates(webhook: unknown, { group, version, plural, namespaced }: ResourceType): boolean {
  if (textAt(webhook, 'failurePolicy') === 'Ignore' || listAt(webhook, 'matchConditions').length > 0)
    return false;
  return listAt(webhook, 'rules').some((rule) => {
    const has = (field: string, ...values: string[]): boolean =>
      listAt(rule, field).some((value) => value === '*' || values.includes(String(value)));
    return (
      has('operations', 'UPDATE') &&
      has('apiGroups', group) &&
      has('apiVersions', version) &&
      has('resources', plural, `${plural}/*`, '*/*') &&
      textAt(rule, 'scope') !== (namespaced ? 'Cluster' : 'Namespaced')
    );
  });
}

async function covers(webhook: unknown, { facts, object, ref }: FinalizerContext): Promise<boolean> {
  if (!selects(at(webhook, 'objectSelector'), object)) return false;
  const selector = at(webhook, 'namespaceSelector');
  if (ref.kind === 'Namespace') return selects(selector, object);
  if (!ref.namespace || !(at(selector, 'matchLabels') ?? at(selector, 'matchExpressions'))) return true;
  const namespace = await facts.getMetadata('Namespace', '', ref.namespace);
  return Boolean(namespace) && selects(selector, namespace);
}

/** Says nothing of a webhook that is reached by URL or by an external name, or whose Service cannot be read. */
async function faultOf(facts: ClusterFacts, webhook: unknown): Promise<{ said?: Evidence }> {
  const [namespace, name] = ['namespace', 'name'].map((key) =>
    textAt(webhook, 'clientConfig', 'service', key),
  );
  if (!namespace || !name) return {};
  const service = await facts.get('Service', namespace, name);
  const must = 'Every update must pass it';
  if (service === null) return { said: { text: `${must}, and nothing serves it` } };
  if (!service || textAt(service, 'spec', 'type') === 'ExternalName') return {};
  const { items, complete } = await facts.list('EndpointSlice.discovery.k8s.io', namespace);
  const ready = items
    .filter(({ metadata }) => metadata.labels?.['kubernetes.io/service-name'] === name)
    .flatMap((slice) => listAt(slice, 'endpoints'))
    .some((endpoint) => at(endpoint, 'conditions', 'ready') !== false);
  const label = labelOf({ kind: 'Service', namespace, name });
  return complete && !ready ? { said: { text: `${must}, and ${label} has no ready endpoint` } } : {};
}
