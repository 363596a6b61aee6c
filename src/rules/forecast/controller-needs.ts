// What a finalizer's controller needs for its work, and would lose in a deletion.
import { lessSureOf } from '../../model/confidence.ts';
import type { Confidence } from '../../model/findings.ts';
import { isList, isRecord, textAt } from '../../model/json.ts';
import { groupOf, kindKey, labelOf, refOf, resourceName, toRef } from '../../model/objects.ts';
import { accessOf, appliesIn, grantsTo } from '../../model/rbac.ts';
import { uniqueBy } from '../../model/unique.ts';
import { KIND, type FinalizerContext, type ObjectSummary } from '../cause-context.ts';
import type { Controller } from '../controller/controller.ts';
import { controllerOf } from '../controller/identify.ts';
import { isFromOtherProduct } from '../controller/managers.ts';
import { readRbac } from '../controller/rbac.ts';
import { runsAs, WORKLOAD_KINDS } from '../controller/workloads.ts';
import type { DeletionSet } from './deletion-set.ts';
import { goingEvidence, type Hazard } from './hazard.ts';

interface Loss {
  message: string;
  objects: ObjectSummary[];
  confidence: Confidence;
}

/** Undefined if the controller would outlive the object, with its ServiceAccount and a binding that lets it write. */
export async function controllerLoss(
  context: FinalizerContext,
  set: DeletionSet,
): Promise<Hazard | undefined> {
  const { ref, finalizer } = context;
  const controller = await controllerOf(context);
  const losses = [
    ...(await lossesOfWorkload(context, set, controller)),
    ...lossesInEvidence(context, set, controller),
  ];
  const [first] = losses;
  if (!first) return undefined;
  const needs = uniqueBy(
    losses.flatMap(({ objects }) => objects),
    ({ uid }) => uid,
  );
  // A finalizer may keep it until the cleanup is done. That does not keep the Pods of a deleted namespace.
  const mayBeKept = needs.every((each) => each.finalizers.length > 0 && !set.namespaceOf(each));
  return {
    object: ref,
    finalizer,
    message: first.message,
    confidence: mayBeKept ? 'possible' : lessSureOf(first.confidence, controller.confidence),
    evidence: [...needs.map((each) => goingEvidence(set, each)), ...controller.evidence],
    needs: needs.map(toRef),
  };
}

async function lossesOfWorkload(
  { facts, ref }: FinalizerContext,
  set: DeletionSet,
  { workload, confidence }: Controller,
): Promise<Loss[]> {
  if (!workload) return [];
  const lost = (...uids: (string | undefined)[]): ObjectSummary[] =>
    uids.flatMap((uid) => (uid && set.canGoBefore({ uid }, ref) ? (set.get(uid) ?? []) : []));
  const { namespace, name } = runsAs(workload);
  const label = labelOf(refOf(workload));
  const who =
    confidence === 'possible' ? `${label}, which may be the controller,` : `The controller, ${label},`;

  const type = facts.typeOf(kindKey(ref));
  const rbac = await readRbac(facts, ref.namespace);
  const grants = await facts.cached(`grants to ${namespace}/${name} ${rbac.complete || ref.namespace}`, () =>
    Promise.resolve(grantsTo(rbac, { namespace, name })),
  );
  const lostOfEachGrant = grants
    .filter((grant) => type && appliesIn(grant, ref.namespace) && accessOf(grant.role, type, ref.name).writes)
    .map(({ binding, role }) => lost(binding.metadata.uid, role.metadata.uid));
  const losses: Loss[] = [
    { message: `${who} would be deleted too`, objects: lost(workload.metadata.uid), confidence: 'likely' },
    {
      message: `${who} would lose its ServiceAccount`,
      objects: lost(set.find('ServiceAccount', namespace, name)?.uid),
      confidence: name === 'default' ? 'possible' : 'likely',
    },
    {
      message: `${who} would lose the right to update ${type ? resourceName(type) : ref.kind}`,
      objects: lostOfEachGrant.every(({ length }) => length > 0) ? lostOfEachGrant.flat() : [],
      confidence: rbac.complete ? 'likely' : 'possible',
    },
  ];
  return losses.filter(({ objects }) => objects.length > 0);
}

/** A controller stops when it cannot renew its leader Lease. And if it is not certain, it may be another candidate. */
function lossesInEvidence({ ref }: FinalizerContext, set: DeletionSet, controller: Controller): Loss[] {
  return controller.evidence
    .flatMap(({ object }) => (object && set.canGoBefore(object, ref) ? (set.get(object.uid) ?? []) : []))
    .flatMap((object) => {
      const kind = kindKey(object);
      const message =
        kind === KIND.lease && controller.state === 'running' && set.namespaceOf(object)
          ? `The controller would lose its leader ${labelOf(object)}`
          : WORKLOAD_KINDS.includes(kind) && controller.confidence === 'possible'
            ? `${labelOf(object)}, which may be the controller, would be deleted too`
            : undefined;
      return message ? { message, objects: [object], confidence: 'possible' as const } : [];
    });
}

const CARVEL_SKIPS = {
  text: 'Newer versions of kapp-controller skip the cleanup if all that it deployed is in terminating namespaces',
};

/** A Secret or a ServiceAccount that the spec names. Carvel and Flux are known to clean up as that account. */
export function specLoss(context: FinalizerContext, set: DeletionSet): Hazard | undefined {
  const { object, ref, finalizer } = context;
  if (isFromOtherProduct(context)) return undefined;
  const account = set.find(
    'ServiceAccount',
    ref.namespace,
    textAt(object, 'spec', 'serviceAccountName') ?? '',
  );
  const secrets = secretsIn(object.spec).map(({ name, namespace }) =>
    set.find('Secret', namespace ?? ref.namespace, name),
  );
  const needs = uniqueBy(
    [account, ...secrets].flatMap((each) => (each && set.canGoBefore(each, ref) ? each : [])),
    ({ uid }) => uid,
  );
  const [first] = needs;
  if (!first) return undefined;
  const group = groupOf(ref.apiVersion);
  const isCarvel = first === account && /\.(carvel\.dev|k14s\.io)$/.test(group);
  const isFlux = first === account && group.endsWith('.fluxcd.io');
  const maySkip = isCarvel && set.namespaceOf(ref) !== undefined;
  return {
    object: ref,
    finalizer,
    message: `The cleanup ${isCarvel || isFlux ? 'needs' : 'may need'} a ${first.kind} that the spec names, which would be deleted too`,
    confidence: isCarvel && !maySkip ? 'likely' : 'possible',
    evidence: [...(maySkip ? [CARVEL_SKIPS] : []), ...needs.map((each) => goingEvidence(set, each))],
    needs: needs.map(toRef),
    ...(!isCarvel && !isFlux && { isHint: true }),
  };
}

/** Fields such as `secretName: a` and `credentialsSecretRef: {name: a}`, at any depth. */
function secretsIn(value: unknown, key = ''): { name: string; namespace?: string }[] {
  const namesSecret = /secret(key)?(name|refs?)?$/i.test(key);
  if (typeof value === 'string') return namesSecret ? [{ name: value }] : [];
  if (isList(value)) return value.flatMap((item) => secretsIn(item, key));
  if (!isRecord(value)) return [];
  const name = textAt(value, 'name');
  if (namesSecret && name) return [{ name, namespace: textAt(value, 'namespace') }];
  return Object.entries(value).flatMap(([field, inner]) => secretsIn(inner, field));
}
