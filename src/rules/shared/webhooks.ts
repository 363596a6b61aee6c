// Admission webhooks, as far as reads can tell whether they work.
import type { Evidence } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import {
  kindKey,
  labelOf,
  refOf,
  type KubeObject,
  type ObjectRef,
  type ResourceType,
} from '../../model/objects.ts';
import {
  KIND,
  type ClusterFacts,
  type FinalizerContext,
  type ListResult,
  type ObjectContext,
} from '../cause-context.ts';
import { selects } from './selectors.ts';

const ENDPOINT_SLICE = 'EndpointSlice.discovery.k8s.io';

/** Every admission webhook, with the configuration that it is in. */
export async function webhooksOf(facts: ClusterFacts): Promise<{ webhook: unknown; object: ObjectRef }[]> {
  return (await listConfigurations(facts))
    .flatMap(({ items }) => items)
    .flatMap((each) => listAt(each, 'webhooks').map((webhook) => ({ webhook, object: refOf(each) })));
}

function listConfigurations(facts: ClusterFacts): Promise<ListResult<KubeObject>[]> {
  return Promise.all([KIND.validatingWebhooks, KIND.mutatingWebhooks].map((kind) => facts.list(kind, '')));
}

/** The server's answer to a dry run of the removal. The rules that ask share one. */
export function dryRunOf({
  facts,
  object,
  finalizer,
}: FinalizerContext): ReturnType<ClusterFacts['dryRunRemoval']> {
  return facts.cached(`dry run ${object.metadata.uid} ${finalizer}`, (facts) =>
    facts.dryRunRemoval(object, finalizer),
  );
}

/** Whether a webhook with no server may have gone unnoticed, because a read for `unreachableWebhooks` failed. */
export function hasUnreadWebhooks({ facts, ref }: ObjectContext): Promise<boolean> {
  return facts.cached(`unread webhooks ${kindKey(ref)}`, async (facts) => {
    if ((await listConfigurations(facts)).some(({ complete }) => !complete)) return true;
    const services = (await requiredWebhooks(facts, ref)).flatMap((webhook) => serviceOf(webhook) ?? []);
    const areRead = services.map(
      async ({ namespace, name }) =>
        (await facts.get('Service', namespace, name)) !== undefined &&
        (await facts.list(ENDPOINT_SLICE, namespace)).complete,
    );
    return (await Promise.all(areRead)).includes(false);
  });
}

/** The webhooks that each update of a kind must pass, unless they select other objects. */
async function requiredWebhooks(facts: ClusterFacts, ref: ObjectRef): Promise<unknown[]> {
  const type = facts.typeOf(kindKey(ref));
  if (!type) return [];
  return (await webhooksOf(facts))
    .map(({ webhook }) => webhook)
    .filter((webhook) => isRequiredFor('UPDATE', webhook, type) && !hasMatchConditions(webhook));
}

function serviceOf(webhook: unknown): { namespace: string; name: string } | undefined {
  const [namespace, name] = ['namespace', 'name'].map((key) =>
    textAt(webhook, 'clientConfig', 'service', key),
  );
  return namespace && name ? { namespace, name } : undefined;
}

/** The webhooks that every update of the object must pass, and that have no server. */
export async function unreachableWebhooks(
  context: ObjectContext,
): Promise<{ name: string; evidence: Evidence }[]> {
  const { facts, ref } = context;
  const ofKind = await facts.cached(`unreachable webhooks ${kindKey(ref)}`, async (facts) => {
    const required = await requiredWebhooks(facts, ref);
    return Promise.all(
      required.map(async (webhook) => ({ webhook, evidence: await whyUnreachable(facts, webhook) })),
    );
  });
  const found = ofKind.map(async ({ webhook, evidence }) =>
    evidence && (await selectsObject(webhook, context))
      ? [{ name: textAt(webhook, 'name') ?? '', evidence }]
      : [],
  );
  return (await Promise.all(found)).flat();
}

/** Only the server can evaluate match conditions. */
export function hasMatchConditions(webhook: unknown): boolean {
  return listAt(webhook, 'matchConditions').length > 0;
}

/** Whether the operation fails without the webhook, as far as its rules say. */
export function isRequiredFor(
  operation: 'UPDATE' | 'DELETE',
  webhook: unknown,
  { group, version, plural, namespaced }: ResourceType,
): boolean {
  // The API server calls no webhook about its own admission settings.
  if (textAt(webhook, 'failurePolicy') === 'Ignore' || group === 'admissionregistration.k8s.io') return false;
  return listAt(webhook, 'rules').some((rule) => {
    const has = (field: string, ...values: string[]): boolean =>
      listAt(rule, field).some((value) => value === '*' || values.includes(String(value)));
    return (
      has('operations', operation) &&
      has('apiGroups', group) &&
      has('apiVersions', version) &&
      has('resources', plural, `${plural}/*`, '*/*') &&
      textAt(rule, 'scope') !== (namespaced ? 'Cluster' : 'Namespaced')
    );
  });
}

export async function selectsObject(
  webhook: unknown,
  { facts, object, ref }: ObjectContext,
): Promise<boolean> {
  if (!selects(at(webhook, 'objectSelector'), object)) return false;
  const selector = at(webhook, 'namespaceSelector');
  if (ref.kind === 'Namespace') return selects(selector, object);
  if (!ref.namespace || !(at(selector, 'matchLabels') ?? at(selector, 'matchExpressions'))) return true;
  const namespace = await facts.getMetadata('Namespace', '', ref.namespace);
  return Boolean(namespace) && selects(selector, namespace);
}

/** Undefined for a webhook that works, that has a URL or an external name, or whose Service cannot be read. */
export async function whyUnreachable(
  facts: ClusterFacts,
  webhook: unknown,
  required = 'Every update must pass this webhook',
): Promise<Evidence | undefined> {
  const { namespace, name } = serviceOf(webhook) ?? {};
  if (!namespace || !name) return undefined;
  const service = await facts.get('Service', namespace, name);
  if (service === null) return { text: `${required}, and it has no server` };
  if (!service || textAt(service, 'spec', 'type') === 'ExternalName') return undefined;
  const { items, complete } = await facts.list(ENDPOINT_SLICE, namespace);
  const ready = items
    .filter(({ metadata }) => metadata.labels?.['kubernetes.io/service-name'] === name)
    .flatMap((slice) => listAt(slice, 'endpoints'))
    .some((endpoint) => at(endpoint, 'conditions', 'ready') !== false);
  const label = labelOf({ kind: 'Service', namespace, name });
  return complete && !ready ? { text: `${required}, and ${label} has no ready endpoint` } : undefined;
}
