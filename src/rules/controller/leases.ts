import type { Evidence } from '../../model/findings.ts';
import { numberAt, textAt } from '../../model/json.ts';
import { labelOf, refOf, timeOf, type KubeObject, type ObjectRef } from '../../model/objects.ts';
import { groupsWithNamedStatus } from '../../model/rbac.ts';
import { matchesPattern } from '../../model/settings.ts';
import { KIND, type ClusterFacts } from '../cause-context.ts';
import { timestamp } from '../shared/finding-parts.ts';
import type { Clue, Program, SearchContext } from './clue.ts';
import { isGenericManager } from './managers.ts';
import { containsName, distinctiveWords, isSameProduct } from './names.ts';
import type { ControllerQuery } from './query.ts';

/** Allows for a slow election, and for a difference between our clock and the holder's. */
const MIN_SILENCE_MS = 90_000;

/** The Leases for leader election. Those of Nodes and API servers are only heartbeats. */
export async function leaderLeases(facts: ClusterFacts, namespace: string): Promise<KubeObject[]> {
  const all = await facts.list(KIND.lease, '', 'metadata.namespace!=kube-node-lease');
  const { items } = all.failed.length > 0 && namespace ? await facts.list(KIND.lease, namespace) : all;
  return items.filter(
    ({ metadata }) => metadata.namespace !== 'kube-node-lease' && !metadata.name.startsWith('apiserver-'),
  );
}

export function holderOf(lease: KubeObject): string {
  return textAt(lease, 'spec', 'holderIdentity') ?? '';
}

/** A holder's name starts with its Pod's name, which starts with its workload's name: `name-hash-abcde_uuid`, `name-0`. */
export function isHeldBy(
  lease: KubeObject,
  { name, namespace }: Pick<ObjectRef, 'name' | 'namespace'>,
): boolean {
  const [pod = ''] = holderOf(lease).split('_');
  if (![namespace, 'kube-system'].includes(lease.metadata.namespace ?? '')) return false;
  // A leader that stops cleanly leaves its Lease with no holder.
  if (pod === '') return lease.metadata.namespace === namespace && containsName(lease.metadata.name, name);
  // Generated suffixes have digits or no vowels, unlike the next word in the name of another workload.
  const [suffix = ''] = pod.slice(name.length + 1).split('-');
  return pod === name || (pod.startsWith(`${name}-`) && /^(\w*\d\w*|[^aeiouy]{5,10})$/.test(suffix));
}

/** Whether its holder was a Pod, and not a process on somebody's machine. */
export function wasHeldByPod(lease: KubeObject): boolean {
  return /-\w{5,10}-\w{5}([-_]|$)|-(\d+|[^aeiouy_]{5})(_|$)|^$/.test(holderOf(lease));
}

/**
 * A Lease is named `ID.DOMAIN`, for the API group or for a domain above it.
 * One under a sibling group belongs to another operator of the same vendor.
 */
function isLeaseUnder(name: string, domain: string): boolean {
  const above = name.slice(name.indexOf('.'));
  return isSameProduct(name, domain) && (`.${domain}`.endsWith(above) || name.endsWith(`.${domain}`));
}

/** Whether the Lease has the name that the catalog, the domain or the kind suggests for this controller. */
function isLeaseFor({ metadata: { name } }: KubeObject, query: ControllerQuery): boolean {
  const { type, domain, fromOtherProduct, hints } = query;
  if (hints.leases?.some((pattern) => matchesPattern(pattern, name))) return true;
  if (fromOtherProduct) return domain !== undefined && isLeaseUnder(name, domain);
  // Where the finalizer names only the vendor, the group says more.
  const specific = domain === undefined || type.group.endsWith(`.${domain}`) ? [] : [domain];
  return (
    [type.group, ...specific].some((each) => isLeaseUnder(name, each)) ||
    (distinctiveWords(type.kind).length > 0 &&
      !name.includes('.') &&
      containsName(name, `${type.kind}-operator`))
  );
}

/** As `isLeaseFor`, for a Lease that no workload holds. Then the name of the field manager is a clue of its own. */
export function isUnclaimedLeaseFor(lease: KubeObject, query: ControllerQuery): boolean {
  const names = [lease.metadata.name, holderOf(lease)];
  const managers = query.managers.filter((manager) => !isGenericManager(manager));
  return (
    isLeaseFor(lease, query) || managers.some((manager) => names.some((name) => containsName(name, manager)))
  );
}

export function leaseClues({ workload, leases, grants }: Program, search: SearchContext): Clue[] {
  // The Lease `ID.acme.io` of a program that reconciles `acme.io` says nothing about the kinds of `aws.acme.io`.
  const reconciled = grants.flatMap(({ role }) => groupsWithNamedStatus(role));
  const isForOtherGroup = ({ metadata: { name } }: KubeObject): boolean =>
    !search.fromOtherProduct &&
    !reconciled.includes(search.type.group) &&
    reconciled.includes(name.slice(name.indexOf('.') + 1));
  const lease = leases.find((each) => isLeaseFor(each, search) && !isForOtherGroup(each));
  if (lease) {
    const object = refOf(lease);
    return [{ weight: 3, source: 'lease', text: `uses the leader ${labelOf(object)}`, object }];
  }
  const left = search.unclaimedLeases.find((each) => holderOf(each) !== '' && wasHeldByPod(each));
  if (!left || !workload) return [];
  const object = refOf(left);
  return [{ weight: -4, doubt: 'weak', text: `is not the holder of ${labelOf(object)}`, object }];
}

/** Whether somebody still renews it. Undefined for a recording or an audit log, which does not keep the renewals. */
export function isRenewed(facts: ClusterFacts, lease: KubeObject): boolean | undefined {
  if (!facts.typeOf(KIND.lease)) return undefined;
  const renewed = timeOf(textAt(lease, 'spec', 'renewTime')) ?? 0;
  const expires =
    renewed + Math.max(MIN_SILENCE_MS, 2000 * (numberAt(lease, 'spec', 'leaseDurationSeconds') ?? 0));
  const isCurrent = facts.now < expires && holderOf(lease) !== '';
  if (isCurrent) facts.recheckAt(expires);
  else facts.recheckPeriodically();
  return isCurrent;
}

export function describeLease(facts: ClusterFacts, lease: KubeObject): Evidence {
  const object = refOf(lease);
  const renewed = timeOf(textAt(lease, 'spec', 'renewTime'));
  const holder = holderOf(lease) || 'nobody';
  const state =
    isRenewed(facts, lease) === false
      ? `${renewed === undefined ? 'was never renewed' : `was last renewed at ${timestamp(renewed)}`}, and is held by ${holder}`
      : `is held by ${holder}`;
  return { text: `${labelOf(object)} ${state}`, object };
}
