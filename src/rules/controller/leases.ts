import type { Evidence } from '../../model/findings.ts';
import { numberAt, textAt } from '../../model/json.ts';
import { labelOf, refOf, timeOf, type KubeObject } from '../../model/objects.ts';
import { KIND, type ClusterFacts } from '../cause-context.ts';
import { timestamp } from '../shared/finding-parts.ts';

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
export function isHeldBy(lease: KubeObject, { name, kind }: { name: string; kind: string }): boolean {
  const pod = holderOf(lease).split('_')[0] ?? '';
  if (pod === name) return true;
  const suffix = kind === 'Deployment' ? /^(\w+-\w+|\w{1,10})$/ : /^\w{1,5}$/;
  return pod.startsWith(`${name}-`) && suffix.test(pod.slice(name.length + 1).replace(/-[\da-f-]{36}$/, ''));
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
