// The servers that the API server calls during a deletion: admission webhooks, conversion webhooks and aggregated APIs.
import { conditionsOf } from '../../model/conditions.ts';
import type { Evidence } from '../../model/findings.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import {
  groupOf,
  isCustomGroup,
  kindKey,
  labelOf,
  refOf,
  resourceName,
  toRef,
  type ObjectRef,
} from '../../model/objects.ts';
import { KIND, type ClusterFacts, type ObjectContext, type ObjectSummary } from '../cause-context.ts';
import { kubectl, quoteCondition } from '../shared/finding-parts.ts';
import { workloadsBehind } from '../shared/service-backend.ts';
import {
  hasMatchConditions,
  isRequiredFor,
  selectsObject,
  webhooksOf,
  whyUnreachable,
} from '../shared/webhooks.ts';
import { conditionDoubt, serverDoubt, UNREAD_SERVER, withDoubt } from './brief-outages.ts';
import type { DeletionSet } from './deletion-set.ts';
import { goingEvidence, type Hazard } from './hazard.ts';

/** The parts of a server that would be deleted. `service` is a reference with a namespace and a name. */
async function goingParts(facts: ClusterFacts, set: DeletionSet, service: unknown): Promise<ObjectSummary[]> {
  const [namespace, name] = [textAt(service, 'namespace'), textAt(service, 'name')];
  if (!namespace || !name || !set.touches(namespace)) return [];
  const found = await facts.get('Service', namespace, name);
  if (!found) return [];
  const workloads = (await workloadsBehind(facts, found)).items.map(({ metadata }) => set.get(metadata.uid));
  return [set.get(found.metadata.uid), ...(workloads.includes(undefined) ? [] : workloads)].flatMap(
    (each) => each ?? [],
  );
}

/** The API server keeps its connections, so a server that loses only its Service may still be reached for a while. */
function stopsServing(set: DeletionSet, lost: ObjectSummary[]): boolean {
  return lost.some((part) => part.kind !== 'Service' || set.namespaceOf(part));
}

interface WebhookAtRisk {
  webhook: unknown;
  configuration: ObjectRef;
  down: Evidence | undefined;
  going: ObjectSummary[];
}

/** The webhooks that the operation on a kind must pass, and whose server is down or would be deleted. */
export function webhooksAtRisk(
  facts: ClusterFacts,
  set: DeletionSet,
  kind: string,
  operation: 'UPDATE' | 'DELETE',
): Promise<WebhookAtRisk[]> {
  return facts.cached(`webhooks at risk ${kind} ${operation}`, async (facts) => {
    const type = facts.typeOf(kind);
    const all = await facts.cached('webhooks', webhooksOf);
    const checked = all
      .filter(({ webhook }) => type && isRequiredFor(operation, webhook, type))
      .map(async ({ webhook, object: configuration }) => ({
        webhook,
        configuration,
        down: await whyUnreachable(facts, webhook, `Every ${operation.toLowerCase()} must pass this webhook`),
        going: await goingParts(facts, set, at(webhook, 'clientConfig', 'service')),
      }));
    return (await Promise.all(checked)).filter(({ down, going }) => down ?? going.length > 0);
  });
}

/** Releasing a finalizer is an update. The content of a Namespace and the dependents of an owner each get a delete. */
export async function admissionHazards(context: ObjectContext, set: DeletionSet): Promise<Hazard[]> {
  const { facts, ref, object, foreseen } = context;
  const check = async (operation: 'UPDATE' | 'DELETE'): Promise<Hazard[]> => {
    const found: Hazard[] = [];
    for (const { webhook, configuration, down, going } of await webhooksAtRisk(
      facts,
      set,
      kindKey(ref),
      operation,
    )) {
      const isOwnDelete = operation === 'DELETE' && set.isRoot(ref);
      const lost = isOwnDelete ? [] : going.filter((each) => set.canGoBefore(each, ref));
      const blocks = (down ?? lost.length > 0) && (isOwnDelete || !set.canGoBefore(configuration, ref));
      if (!blocks || !(await selectsObject(webhook, context))) continue;
      const name = textAt(webhook, 'name') ?? '';
      const confidence = hasMatchConditions(webhook) ? 'possible' : 'likely';
      const where = { text: `The webhook is in ${labelOf(configuration)}`, object: configuration };
      if (down) {
        const fix = {
          text: `Get the server of webhook ${name} running again, or remove the webhook if it is a leftover`,
          command: kubectl('describe', configuration),
        };
        const message = `Webhook ${name} cannot be reached`;
        const service = at(webhook, 'clientConfig', 'service');
        const doubt = await facts.cached(`doubt about ${JSON.stringify(service)}`, (facts) =>
          serverDoubt(facts, service, { ifUnread: UNREAD_SERVER }),
        );
        found.push(
          withDoubt({ object: ref, message, confidence, evidence: [down, where], fixes: [fix] }, doubt),
        );
      }
      if (lost.length === 0) continue;
      // The garbage collector may be quicker than the server takes to stop.
      const isRace = !stopsServing(set, lost) || (operation === 'DELETE' && !set.namespaceOf(ref));
      found.push({
        object: ref,
        message: `Webhook ${name} would outlast its server`,
        confidence: isRace ? 'possible' : confidence,
        evidence: [
          { ...where, text: `${where.text}, which stays, and every ${operation.toLowerCase()} must pass it` },
          ...lost.map((each) => goingEvidence(set, each)),
        ],
        leftover: configuration,
      });
    }
    return found;
  };
  const ofUpdate = object.metadata.finalizers?.length ? await check('UPDATE') : [];
  // The API server deletes a CRD's instances straight from storage, with no admission.
  const goesWithCrd = set.crdOf(ref) !== undefined && !set.isRoot(ref);
  return ofUpdate.length > 0 || !foreseen || goesWithCrd ? ofUpdate : check('DELETE');
}

/** `objects` are of one kind. The webhook is called only for a request in another version than the stored one. */
export async function conversionHazards(
  facts: ClusterFacts,
  set: DeletionSet,
  objects: ObjectSummary[],
): Promise<Hazard[]> {
  const [first] = objects;
  const type = first && isCustomGroup(groupOf(first.apiVersion)) && facts.typeOf(kindKey(first));
  const crd = type && (await facts.get(KIND.crd, '', resourceName(type)));
  if (!crd || listAt(crd, 'spec', 'versions').length < 2) return [];
  const going = await goingParts(
    facts,
    set,
    at(crd, 'spec', 'conversion', 'webhook', 'clientConfig', 'service'),
  );
  const other = listAt(crd, 'status', 'storedVersions')
    .map(String)
    .find((version) => version !== type.version);
  const isStorage = (version: unknown): boolean =>
    textAt(version, 'name') === other && at(version, 'storage') === true;
  return objects.flatMap((object) => {
    const lost = going.filter((each) => set.canGoBefore(each, object));
    // Without another stored version, only a controller that uses another version needs the webhook.
    if (lost.length === 0 || (object.finalizers.length === 0 && (set.isRoot(object) || !other))) return [];
    return {
      object: toRef(object),
      message: `The conversion webhook of ${resourceName(type)} would lose its server`,
      confidence:
        listAt(crd, 'spec', 'versions').some(isStorage) && stopsServing(set, lost) ? 'likely' : 'possible',
      evidence: [
        ...lost.map((each) => goingEvidence(set, each)),
        {
          text: other
            ? `Objects may be stored as ${other}, and Kubernetes reads them as ${type.version}`
            : `It is needed if the controller uses another version than ${type.version}`,
          object: refOf(crd),
        },
      ],
      needs: lost.map(toRef),
    };
  });
}

/** The namespace controller finishes only when every API answers. */
export async function apiServiceHazards(
  facts: ClusterFacts,
  set: DeletionSet,
  namespace: ObjectRef,
): Promise<Hazard[]> {
  const { items } = await facts.list('APIService.apiregistration.k8s.io', '');
  const hazards = items.map(async (service): Promise<Hazard[]> => {
    const api = refOf(service);
    if (!at(service, 'spec', 'service') || set.canGoBefore(api, namespace)) return [];
    const shared = { object: namespace, confidence: 'likely' } as const;
    const waits = { text: 'A Namespace is deleted only while every API answers' };
    const going = await goingParts(facts, set, at(service, 'spec', 'service'));
    const lost = going.filter((each) => set.canGoBefore(each, namespace));
    if (lost.length > 0) {
      const evidence = [waits, ...lost.map((each) => goingEvidence(set, each))];
      const confidence = stopsServing(set, lost) ? 'likely' : 'possible';
      return [
        {
          ...shared,
          confidence,
          message: `${labelOf(api)} would outlast its server`,
          evidence,
          leftover: api,
        },
      ];
    }
    const down = conditionsOf(service).find(({ type, status }) => type === 'Available' && status !== 'True');
    if (!down) return [];
    const fix = {
      text: `Repair the server behind ${labelOf(api)}, or delete the APIService if it is a leftover`,
      command: kubectl('describe', api),
    };
    const evidence = [waits, quoteCondition(down, api)];
    const recent = conditionDoubt(facts, service, 'Available');
    const doubt = await serverDoubt(facts, at(service, 'spec', 'service'), {
      ifRunning: recent,
      ifUnread: recent,
    });
    return [
      withDoubt({ ...shared, message: `${labelOf(api)} is unavailable`, evidence, fixes: [fix] }, doubt),
    ];
  });
  return (await Promise.all(hazards)).flat();
}
