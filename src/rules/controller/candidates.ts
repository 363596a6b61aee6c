// Collects the workloads that could be the controller of a finalizer. It reads only the namespaces that a clue points to.
import { isCustomGroup, resourceName, type KubeObject, type ObjectRef } from '../../model/objects.ts';
import { hasFinished } from '../../model/pods.ts';
import { accessOf, appliesIn, grantsTo, isDefaultRole, type Grant, type Rbac } from '../../model/rbac.ts';
import { KIND, type ClusterFacts } from '../cause-context.ts';
import {
  belongsElsewhere,
  cluesFor,
  isLeaseFor,
  MIN_CONTROLLER_WEIGHT,
  nameClues,
  releaseNamespaces,
  unboundRoleFor,
  type Clue,
  type ControllerQuery,
  type SearchContext,
} from './clues.ts';
import { leaderLeases } from './leases.ts';
import { merged, runsAs, WORKLOAD_KINDS, workloadsIn } from './workloads.ts';

export interface Candidate {
  workload: KubeObject;
  clues: Clue[];
  weight: number;
}

export interface Search {
  searchContext: SearchContext;
  /** Best first. */
  candidates: Candidate[];
  /** Every workload that was seen, candidate or not. */
  seen: ObjectRef[];
  /** Permissions to write the kind that no workload uses. An uninstall often leaves them behind. */
  unused: Grant[];
  /** Every read succeeded, so no controller inside the cluster was missed because of a failed read. */
  complete: boolean;
}

export function namedGrants(rbac: Rbac, type: ControllerQuery['type']): Grant[] {
  return rbac.grants.filter(({ role }) => !isDefaultRole(role) && accessOf(role, type).named);
}

export async function searchFor(facts: ClusterFacts, query: ControllerQuery, rbac: Rbac): Promise<Search> {
  const custom = isCustomGroup(query.type.group);
  const [leases, crd, named] = await Promise.all([
    leaderLeases(facts, query.namespace),
    custom ? facts.getMetadata(KIND.crd, '', resourceName(query.type)) : undefined,
    Promise.all(WORKLOAD_KINDS.map((kind) => facts.listSummaries(kind, ''))).then(merged),
  ]);
  const grants = namedGrants(rbac, query.type);
  const unbound = rbac.unbound.filter((role) => {
    const { named, writes } = accessOf(role, query.type);
    return custom && named && writes && !isDefaultRole(role);
  });
  const searchContext: SearchContext = { ...query, rbac, grants, unbound, leases, crd: crd ?? undefined };
  const writers = grants.filter(
    (grant) => appliesIn(grant, query.namespace) && accessOf(grant.role, query.type).writes,
  );

  const accounts =
    writers.length === 0 && unbound.length > 0 ? (await facts.listSummaries('ServiceAccount', '')).items : [];

  const namespaces = [
    ...[...named.items, ...accounts]
      .filter(({ name }) => unboundRoleFor(name, searchContext))
      .map((each) => each.namespace),
    ...(custom ? grants : writers).map(({ account }) => account.namespace),
    ...named.items
      .filter(({ name }) => nameClues(name, searchContext).length > 0)
      .map((each) => each.namespace),
    ...leases
      .filter((lease) => isLeaseFor(lease, searchContext))
      .map((lease) => lease.metadata.namespace ?? ''),
    ...releaseNamespaces(searchContext.crd),
    ...(named.complete ? [] : [query.namespace]),
  ].filter((name) => name !== '' && name !== '*');
  const workloads = await workloadsIn(facts, namespaces);

  // A controller may also be a bare Pod, or belong to a kind of workload that is not known here.
  const isUsed = (grant: Grant, by: KubeObject[]): boolean =>
    by.some((workload) => grantsTo({ grants: [grant] }, runsAs(workload)).length > 0);
  const idle = custom
    ? writers.filter((grant) => grant.account.namespace !== '*' && !isUsed(grant, workloads.items))
    : [];
  const idleNamespaces = new Set(idle.map(({ account }) => account.namespace));
  const pods = merged(await Promise.all([...idleNamespaces].map((name) => facts.list('Pod', name))));
  const bare = pods.items.filter(
    (pod) =>
      !hasFinished(pod) &&
      !pod.metadata.deletionTimestamp &&
      !pod.metadata.ownerReferences?.some(({ kind }) => kind === 'Job') &&
      grantsTo({ grants: idle }, runsAs(pod)).length > 0,
  );

  const candidates = [...workloads.items, ...bare]
    .map((workload) => {
      const clues = cluesFor(workload, searchContext);
      // An operator's webhook server often shares its account and its release.
      const penalty = /webhook|admission|cainjector/.test(workload.metadata.name) ? 2 : 0;
      return { workload, clues, weight: clues.reduce((sum, { weight }) => sum + weight, -penalty) };
    })
    .filter(
      ({ clues, weight }) => weight > 0 && clues.some((clue) => clue.about !== 'lease' || clue.weight > 1),
    )
    .filter(
      ({ workload, clues }) =>
        clues.some(({ weight, about }) => weight >= MIN_CONTROLLER_WEIGHT && about !== 'lease') ||
        !belongsElsewhere(workload, searchContext),
    )
    .sort((a, b) => b.weight - a.weight || a.workload.metadata.name.localeCompare(b.workload.metadata.name));
  return {
    searchContext,
    candidates,
    seen: named.items,
    unused: idle.filter((grant) => !isUsed(grant, bare)),
    complete: rbac.complete && named.complete && workloads.complete && pods.complete,
  };
}
