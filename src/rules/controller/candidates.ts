// Collects and ranks the programs that could be the controller. It reads only the namespaces that a clue points to.
import type { Evidence } from '../../model/findings.ts';
import { isCustomGroup, kindKey, labelOf, refOf, resourceName } from '../../model/objects.ts';
import type { KubeObject } from '../../model/objects.ts';
import { hasFinished } from '../../model/pods.ts';
import { appliesIn, isDefaultRole, namesForWriting } from '../../model/rbac.ts';
import type { Rbac, ServiceAccount } from '../../model/rbac.ts';
import { KIND, type ClusterFacts, type ListResult, type ObjectSummary } from '../cause-context.ts';
import type { Clue, Program, SearchContext } from './clue.ts';
import { installClues, releaseNamespaces } from './install-clues.ts';
import { isHeldBy, isUnclaimedLeaseFor, leaderLeases, leaseClues } from './leases.ts';
import { isNameOfInterest, nameClues } from './name-clues.ts';
import { programOfAccount, programOfWorkload } from './programs.ts';
import { accessFor, type ControllerQuery } from './query.ts';
import { roleClues, unboundRoleFor } from './role-clues.ts';
import { merged, runsAs, WORKLOAD_KINDS } from './workloads.ts';

/** The weight from which a program is a candidate for the controller. */
export const MIN_WEIGHT = 3;

export interface Candidate extends Program {
  clues: Clue[];
  weight: number;
}

export interface Search {
  context: SearchContext;
  /** Each workload that was read, and each account that may write the kind but has no workload. Best first. */
  ranked: Candidate[];
  /** Every read succeeded, so no controller inside the cluster was missed because of a failed read. */
  complete: boolean;
}

/** Makes the reads of a search that do not depend on RBAC, so that they can share its round trip. */
export async function startSearchReads(facts: ClusterFacts, kind: string): Promise<void> {
  const type = facts.typeOf(kind);
  if (type) await facts.cached(`search reads ${kind}`, (facts) => firstReads(facts, type, ''));
}

function firstReads(
  facts: ClusterFacts,
  type: ControllerQuery['type'],
  namespace: string,
): Promise<[leases: KubeObject[], crd: KubeObject | null | undefined, workloads: ListResult<ObjectSummary>]> {
  return Promise.all([
    leaderLeases(facts, namespace),
    isCustomGroup(type.group) ? facts.getMetadata(KIND.crd, '', resourceName(type)) : undefined,
    Promise.all(WORKLOAD_KINDS.map((kind) => facts.listSummaries(kind, ''))).then(merged),
  ]);
}

export async function searchFor(facts: ClusterFacts, query: ControllerQuery, rbac: Rbac): Promise<Search> {
  const { type } = query;
  const custom = isCustomGroup(type.group);
  const [leases, crd, summaries] = await firstReads(facts, type, query.namespace);
  const unbound = custom ? rbac.unbound.filter((role) => namesForWriting(role, type)) : [];
  const named = leases.filter((lease) => isUnclaimedLeaseFor(lease, query));
  const context: SearchContext = {
    ...query,
    rbac,
    unbound,
    leases,
    unclaimedLeases: [],
    crd: crd ?? undefined,
  };

  const grants = rbac.grants
    .filter(({ account, role }) => account.namespace !== '*' && !role.metadata.name.startsWith('system:'))
    .map((grant) => ({ ...grant, ...accessFor(grant.role, query) }));
  const writers = grants.filter((grant) => grant.writes && appliesIn(grant, query.namespace));
  const users = grants.filter(({ any, role }) => custom && any && any !== 'wildcard' && !isDefaultRole(role));
  const hasOwnWriter = writers.some(({ role }) => namesForWriting(role, type));
  const accounts =
    !hasOwnWriter && unbound.length > 0 ? (await facts.listSummaries('ServiceAccount', '')).items : [];
  const workloads = await readWorkloads(facts, summaries, [
    ...[...writers, ...users].map(({ account }) => account.namespace),
    ...[...summaries.items, ...accounts]
      .filter(({ name }) => unboundRoleFor(name, context) || isNameOfInterest(name, context))
      .map(({ namespace }) => namespace),
    ...named.map((lease) => lease.metadata.namespace ?? ''),
    ...releaseNamespaces(context.crd),
    ...(summaries.complete ? [] : [query.namespace]),
  ]);

  const used = new Set(workloads.items.map((workload) => keyOf(runsAs(workload))));
  const unused = [...new Map(writers.map(({ account }) => [keyOf(account), account])).values()]
    .filter((account) => account.name !== '*' && !used.has(keyOf(account)))
    .map((account) => weigh(programOfAccount(account, context), context))
    .filter(({ weight }) => weight > 0);
  const pods = await standalonePods(facts, unused);
  const all = [...workloads.items, ...pods.items];
  const holders = [...summaries.items, ...all.map(refOf)];
  context.unclaimedLeases = named.filter((lease) => !holders.some((holder) => isHeldBy(lease, holder)));
  return {
    context,
    ranked: [
      ...all.map((workload) => weigh(programOfWorkload(workload, context), context)),
      ...unused.filter(({ account }) => !pods.items.some((pod) => keyOf(runsAs(pod)) === keyOf(account))),
    ].sort((a, b) => b.weight - a.weight || a.name.localeCompare(b.name)),
    complete: rbac.complete && summaries.complete && workloads.complete && pods.complete,
  };
}

function keyOf({ namespace, name }: ServiceAccount): string {
  return `${namespace}/${name}`;
}

export function labelOfProgram({ workload, account }: Program): string {
  return workload ? labelOf(refOf(workload)) : `ServiceAccount ${keyOf(account)}`;
}

/** The clues that are worth reading. */
export function evidenceFor(candidate: Candidate): Evidence[] {
  const workload = candidate.workload && refOf(candidate.workload);
  return candidate.clues
    .filter(({ weight, object, doubt }) => weight > 1 || object !== undefined || doubt !== undefined)
    .map(({ text, object }) => ({
      text: `${labelOfProgram(candidate)} ${text}`,
      object: object ?? workload,
    }));
}

function weigh(program: Program, context: SearchContext): Candidate {
  const found = [roleClues, nameClues, installClues, leaseClues].flatMap((check) => check(program, context));
  const isIdentified = found.some(({ identifies }) => identifies);
  const clues = found.filter(({ doubt }) => !(isIdentified && doubt === 'weak'));
  return { ...program, clues, weight: clues.reduce((sum, { weight }) => sum + weight, 0) };
}

/** Leaves out each list that the summaries show to be empty. */
async function readWorkloads(
  facts: ClusterFacts,
  summaries: ListResult<ObjectSummary>,
  namespaces: string[],
): Promise<ListResult<KubeObject>> {
  const present = new Set(summaries.items.map((each) => `${kindKey(each)} ${each.namespace}`));
  const reads = [...new Set(namespaces)]
    .filter((namespace) => namespace !== '')
    .flatMap((namespace) =>
      WORKLOAD_KINDS.filter((kind) => !summaries.complete || present.has(`${kind} ${namespace}`)).map(
        (kind) => facts.list(kind, namespace),
      ),
    );
  return merged(await Promise.all(reads));
}

/** A controller may also be a Pod with no owner, or belong to a kind of workload that is not known here. One Pod for each account. */
async function standalonePods(facts: ClusterFacts, unused: Program[]): Promise<ListResult<KubeObject>> {
  const namespaces = new Set(unused.map(({ account }) => account.namespace));
  const { items, ...rest } = merged(
    await Promise.all([...namespaces].map((name) => facts.list('Pod', name))),
  );
  const live = items.filter(
    (pod) =>
      !hasFinished(pod) &&
      !pod.metadata.deletionTimestamp &&
      !pod.metadata.ownerReferences?.some(({ kind }) => kind === 'Job'),
  );
  const podOf = ({ account }: Program): KubeObject | [] =>
    live.find((pod) => keyOf(runsAs(pod)) === keyOf(account)) ?? [];
  return { ...rest, items: unused.flatMap(podOf) };
}
