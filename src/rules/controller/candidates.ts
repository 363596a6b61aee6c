// Gathers the workloads that could be behind a finalizer, reading only the namespaces that a clue points at.
import { isCustomGroup, resourceName, type KubeObject, type ObjectRef } from '../../model/objects.ts';
import { KIND, type ClusterFacts } from '../cause-context.ts';
import {
  belongsElsewhere,
  cluesFor,
  isLeaseFor,
  nameClues,
  releaseNamespaces,
  TIED,
  unboundRoleFor,
  type Clue,
  type Scene,
  type Wanted,
} from './clues.ts';
import { leaderLeases } from './leases.ts';
import { accessOf, appliesIn, grantsTo, isStockRole, type Grant, type Rbac } from './rbac.ts';
import { isFinished, merged, runsAs, WORKLOAD_KINDS, workloadsIn } from './workloads.ts';

export interface Candidate {
  workload: KubeObject;
  clues: Clue[];
  weight: number;
}

export interface Search {
  scene: Scene;
  /** Best first. */
  candidates: Candidate[];
  /** Every workload that was seen, candidate or not. */
  seen: ObjectRef[];
  /** Rights to write the kind that no workload uses: what an uninstall leaves behind. */
  unused: Grant[];
  /** A controller inside the cluster could not have been overlooked for lack of rights. */
  complete: boolean;
}

export function namedGrants(rbac: Rbac, type: Wanted['type']): Grant[] {
  return rbac.grants.filter(({ role }) => !isStockRole(role) && accessOf(role, type).named);
}

export async function searchFor(facts: ClusterFacts, wanted: Wanted, rbac: Rbac): Promise<Search> {
  const custom = isCustomGroup(wanted.type.group);
  const [leases, crd, named] = await Promise.all([
    leaderLeases(facts, wanted.namespace),
    custom ? facts.getMetadata(KIND.crd, '', resourceName(wanted.type)) : undefined,
    Promise.all(WORKLOAD_KINDS.map((kind) => facts.listSummaries(kind, ''))).then(merged),
  ]);
  const grants = namedGrants(rbac, wanted.type);
  const unbound = rbac.unbound.filter((role) => {
    const { named, writes } = accessOf(role, wanted.type);
    return custom && named && writes && !isStockRole(role);
  });
  const scene: Scene = { ...wanted, rbac, grants, unbound, leases, crd: crd ?? undefined };
  const writers = grants.filter(
    (grant) => appliesIn(grant, wanted.namespace) && accessOf(grant.role, wanted.type).writes,
  );

  const accounts =
    writers.length === 0 && unbound.length > 0 ? (await facts.listSummaries('ServiceAccount', '')).items : [];

  const namespaces = [
    ...[...named.items, ...accounts]
      .filter(({ name }) => unboundRoleFor(name, scene))
      .map((each) => each.namespace),
    ...(custom ? grants : writers).map(({ account }) => account.namespace),
    ...named.items.filter(({ name }) => nameClues(name, scene).length > 0).map((each) => each.namespace),
    ...leases.filter((lease) => isLeaseFor(lease, scene)).map((lease) => lease.metadata.namespace ?? ''),
    ...releaseNamespaces(scene.crd),
    ...(named.complete ? [] : [wanted.namespace]),
  ].filter((name) => name !== '' && name !== '*');
  const workloads = await workloadsIn(facts, namespaces);

  // A controller may also be a bare Pod, or belong to a kind of workload that is not known here.
  const isUsed = (grant: Grant, by: KubeObject[]): boolean =>
    by.some((workload) => grantsTo({ grants: [grant] }, runsAs(workload)).length > 0);
  const idle = custom
    ? writers.filter((grant) => grant.account.namespace !== '*' && !isUsed(grant, workloads.items))
    : [];
  const homes = new Set(idle.map(({ account }) => account.namespace));
  const pods = merged(await Promise.all([...homes].map((name) => facts.list('Pod', name))));
  const bare = pods.items.filter(
    (pod) =>
      !isFinished(pod) &&
      !pod.metadata.deletionTimestamp &&
      !pod.metadata.ownerReferences?.some(({ kind }) => kind === 'Job') &&
      grantsTo({ grants: idle }, runsAs(pod)).length > 0,
  );

  const candidates = [...workloads.items, ...bare]
    .map((workload) => {
      const clues = cluesFor(workload, scene);
      // An operator's webhook server often shares its account and its release.
      const aside = /webhook|admission|cainjector/.test(workload.metadata.name) ? 2 : 0;
      return { workload, clues, weight: clues.reduce((sum, { weight }) => sum + weight, -aside) };
    })
    .filter(
      ({ clues, weight }) => weight > 0 && clues.some((clue) => clue.about !== 'lease' || clue.weight > 1),
    )
    .filter(
      ({ workload, clues }) =>
        clues.some(({ weight, about }) => weight >= TIED && about !== 'lease') ||
        !belongsElsewhere(workload, scene),
    )
    .sort((a, b) => b.weight - a.weight || a.workload.metadata.name.localeCompare(b.workload.metadata.name));
  return {
    scene,
    candidates,
    seen: named.items,
    unused: idle.filter((grant) => !isUsed(grant, bare)),
    complete: rbac.complete && named.complete && workloads.complete && pods.complete,
  };
}
