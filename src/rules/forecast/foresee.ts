// Runs the checks on everything that a deletion would remove, and on what it would leave without a controller.
import type { Finding } from '../../model/findings.ts';
import { at } from '../../model/json.ts';
import { kindKey, labelOf, toRef } from '../../model/objects.ts';
import { isDefaultRole, namesForWriting } from '../../model/rbac.ts';
import type { Skipped } from '../../model/skipped.ts';
import { KIND, type ClusterFacts, type FinalizerContext, type ObjectSummary } from '../cause-context.ts';
import { asIfDeleted, finalizerContext } from '../causes.ts';
import { conversionFailures } from '../causes/conversion-webhook-down.ts';
import { findingOf, hazardsOf } from '../causes/deletion-will-hang.ts';
import { DEPLOYING_KINDS } from '../causes/deployed-objects.ts';
import { abandonedAfter } from '../causes/finalizer-abandoned.ts';
import { controllerOf, isBuiltInFinalizer } from '../controller/identify.ts';
import { readRbac } from '../controller/rbac.ts';
import { WORKLOAD_KINDS } from '../controller/workloads.ts';
import { isMuted } from '../warnings.ts';
import { serverDoubt, withDoubt } from './brief-outages.ts';
import type { DeletionSet } from './deletion-set.ts';
import { finalizerGroups } from './finalizer-groups.ts';
import type { Hazard } from './hazard.ts';
import { readObject, sampleOf } from './inventory.ts';
import { apiServiceHazards, conversionHazards, webhooksAtRisk } from './servers.ts';

export interface Foreseen {
  hazards: Hazard[];
  findings: Finding[];
  /** What the answer depends on, and could not be settled. */
  unsettled: Skipped[];
}

/** `unlisted` are the kinds that could not be listed while the set was made. */
export async function foresee(facts: ClusterFacts, set: DeletionSet, unlisted: Skipped[]): Promise<Foreseen> {
  const { objects } = set;
  const unsettled: Skipped[] = [];
  const byKind = Map.groupBy(objects, kindKey);
  const [namespace] = byKind.get('Namespace') ?? [];
  const [abandoned, ...found] = await Promise.all([
    leftBehind(facts, set),
    ...objects.map((object) => checkObject(facts, set, object, unsettled)),
    ...[...byKind.values()].map((alike) => conversionHazards(facts, set, alike)),
    ...(byKind.get('Namespace') ?? []).map((each) => apiServiceHazards(facts, set, toRef(each))),
    unlistable(facts, set, namespace, unlisted),
  ]);
  const isShown = (finding: Finding): boolean => !isMuted(finding, facts.settings);
  const hazards = found.flat().filter((hazard) => isShown(findingOf(hazard)));
  return { hazards, findings: [...hazards.map(findingOf), ...abandoned.filter(isShown)], unsettled };
}

async function checkObject(
  facts: ClusterFacts,
  set: DeletionSet,
  summary: ObjectSummary,
  unsettled: Skipped[],
): Promise<Hazard[]> {
  const kind = kindKey(summary);
  const mayWait = summary.finalizers.length > 0 || summary.deletion !== undefined || kind === 'Pod';
  if (!mayWait && (await webhooksAtRisk(facts, set, kind, 'DELETE')).length === 0) return [];
  const object = await readObject(facts, summary);
  if (object === undefined)
    unsettled.push({
      what: `The ${summary.kind} objects`,
      reason: `${labelOf(summary)} could not be read.`,
      failed: true,
    });
  if (!object) return [];
  const users: string[] = [];
  // The rules ask this only about objects that use this one.
  const context = asIfDeleted(facts, object, (uid) => {
    users.push(uid);
    return set.canGoBefore({ uid }, summary);
  });
  const finalizers = await Promise.all(
    [...new Set(object.metadata.finalizers)].map((name) => finalizerContext(context, name)),
  );
  const hazards = await hazardsOf(context, finalizers, set);
  for (const each of finalizers) {
    const isSettled = hazards.some(({ finalizer, isHint }) => finalizer === each.finalizer && !isHint);
    if (!isSettled || deletesWhatItDeployed(each)) unsettled.push(...(await doubtAbout(each)));
  }
  const destroys = finalizers.some(({ catalogEntry }) => catalogEntry?.restartDeletes);
  return hazards.map((hazard) => ({ ...hazard, users, destroys }));
}

async function doubtAbout(context: FinalizerContext): Promise<Skipped[]> {
  const { facts, finalizer, ref, catalogEntry } = context;
  if (finalizer === 'kubernetes.io/pvc-protection' && !(await facts.list('Pod', ref.namespace)).complete)
    return [{ what: 'Whether a Pod uses the claim', reason: 'The Pods could not be listed.', failed: true }];
  if (isBuiltInFinalizer(context)) return [];
  if (deletesWhatItDeployed(context))
    return [
      {
        what: `What each ${ref.kind} deployed`,
        reason: `The cleanup of ${labelOf(ref)} deletes those objects too. Check them with: linger why --if-deleted -f MANIFESTS`,
        failed: true,
      },
    ];
  const { state, confidence, evidence } = await controllerOf(context);
  if (state === 'running' && confidence !== 'possible') return [];
  // No deletion takes away a controller that the cloud provider runs.
  const isOutside = state === 'unknown' && catalogEntry?.controller?.offCluster;
  const reason = evidence.find(({ object }) => !object)?.text ?? 'Linger could not identify it';
  return [
    { what: `The controller of ${finalizer}`, reason: `${reason}.`, ...(!isOutside && { failed: true }) },
  ];
}

function deletesWhatItDeployed({ object, finalizer }: FinalizerContext): boolean {
  const kind = kindKey(object);
  if (kind === DEPLOYING_KINDS.argo) return finalizer.startsWith('resources-finalizer.argocd.argoproj.io');
  if (finalizer !== 'finalizers.fluxcd.io') return false;
  return (
    object.kind === 'HelmRelease' || (kind === DEPLOYING_KINDS.flux && at(object, 'spec', 'prune') === true)
  );
}

/** Kubernetes cannot empty a Namespace or a CRD while a conversion webhook keeps it from listing a kind. */
async function unlistable(
  facts: ClusterFacts,
  set: DeletionSet,
  namespace: ObjectSummary | undefined,
  unlisted: Skipped[],
): Promise<Hazard[]> {
  const hazards = unlisted.map(async (failure) => {
    const container = set.roots.find(({ name }) => name === failure.what);
    const held = container ?? namespace;
    if (!held) return [];
    const object = toRef(held);
    // The objects that cannot be converted may all be in other namespaces.
    const causes = await conversionFailures(
      { facts, ref: object },
      [failure],
      container ? 'likely' : 'possible',
    );
    if (causes.length === 0) return [];
    const crd = await facts.get(KIND.crd, '', failure.what);
    const doubt = await serverDoubt(
      facts,
      at(crd, 'spec', 'conversion', 'webhook', 'clientConfig', 'service'),
    );
    return causes.map(({ message, confidence, evidence, fixes }) =>
      withDoubt({ object, message, confidence, evidence, fixes }, doubt),
    );
  });
  return (await Promise.all(hazards)).flat();
}

/** One finding for each object that stays while its controller goes. */
async function leftBehind(facts: ClusterFacts, set: DeletionSet): Promise<Finding[]> {
  const parts = set.objects.filter(
    (object) => WORKLOAD_KINDS.includes(kindKey(object)) || /^ServiceAccount$|\.rbac\./.test(kindKey(object)),
  );
  if (parts.length === 0) return [];
  const namespaces = new Set(parts.map(({ namespace }) => namespace));
  const roles = (await readRbac(facts, '')).grants
    .filter(({ account, binding, role }) =>
      namespaces.has(account.namespace)
        ? true
        : [binding, role].some(({ metadata }) => set.get(metadata.uid)),
    )
    .map(({ role }) => role)
    .filter((role) => !isDefaultRole(role));
  const kinds = facts.kinds().filter((kind) => {
    const type = facts.typeOf(kind);
    return type && roles.some((role) => namesForWriting(role, type));
  });
  const lists = await Promise.all(kinds.map((kind) => facts.listSummaries(kind, '')));
  const staying = lists.flatMap(({ items }) => items).filter(({ uid }) => !set.get(uid));
  const findings = (await finalizerGroups(facts, staying)).map(async (group) => {
    const context = await sampleOf(facts, group);
    const finding = context && (await abandonedAfter(context, set));
    return finding ? group.objects.map((object) => ({ ...finding, object: toRef(object) })) : [];
  });
  return (await Promise.all(findings)).flat();
}
