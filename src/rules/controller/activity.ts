// Signs of life in managedFields.
import { at } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey, timeOf, type ManagedFieldsEntry } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import type { ClusterFacts, FinalizerContext } from '../cause-context.ts';
import { isGenericManager } from './clues.ts';

export interface Write {
  manager: string;
  time: number;
}

/** How long a write shows that its writer is at work. */
const RECENT_MS = 5 * 60_000;

export function isRecent(facts: ClusterFacts, time: number): boolean {
  const until = time + Math.max(RECENT_MS, facts.settings.stuckAfterSeconds * 1000);
  if (facts.now < until) facts.recheckAt(until);
  return facts.now < until;
}

/** Who added the finalizer; failing that, who writes a custom resource's status. */
export function managersOf({ object, finalizer }: FinalizerContext): string[] {
  const names = (entries: ManagedFieldsEntry[]): string[] => [
    ...new Set(entries.flatMap(({ manager }) => (manager && !isDeployTool(manager) ? manager : []))),
  ];
  const owners = names(finalizerOwners(object.metadata, finalizer));
  if (owners.length > 0 || !isCustomGroup(groupOf(object.apiVersion))) return owners.sort();
  return names(
    (object.metadata.managedFields ?? []).filter((entry) => at(entry.fieldsV1, 'f:status')),
  ).sort();
}

/** Whether the finalizer was added under a name of its own, and the status is written under another. */
export function isGuest(hold: FinalizerContext): boolean {
  const managers = managersOf(hold);
  const writers = (hold.object.metadata.managedFields ?? []).filter((entry) =>
    at(entry.fieldsV1, 'f:status'),
  );
  return (
    managers.some((manager) => !isGenericManager(manager)) &&
    writers.length > 0 &&
    writers.every(({ manager = '' }) => !managers.includes(manager) && !isDeployTool(manager))
  );
}

/** The controller's latest write to this object since its deletion. Times have whole seconds, so a tie is not counted. */
export function ownWrite(hold: FinalizerContext): Write | undefined {
  const managers = managersOf(hold);
  const entries = (hold.object.metadata.managedFields ?? []).filter(
    ({ manager = '', subresource }) =>
      managers.includes(manager) ||
      // One operator may add its finalizer and write its status under two names.
      (subresource === 'status' &&
        !isDeployTool(manager) &&
        hold.object.metadata.finalizers?.length === 1 &&
        isCustomGroup(groupOf(hold.object.apiVersion))),
  );
  return latest(
    entries.map(({ manager = '', time }) => ({ manager, time: timeOf(time) ?? 0 })),
    hold.deletion.requested,
  );
}

/**
 * Its latest write to anything since the last deletion that waits on this finalizer.
 * A name as common as `manager` counts only within the kind's own API group.
 */
export function anyWrite(hold: FinalizerContext): Promise<Write | undefined> {
  const { ref, finalizer } = hold;
  const managers = managersOf(hold);
  const group = groupOf(ref.apiVersion);
  const key = ['writes', kindKey(ref), isCustomGroup(group) ? '' : ref.namespace, finalizer, ...managers];
  return hold.facts.cached(key.join(' '), async (facts) => {
    if (managers.length === 0) return undefined;
    const peers = await facts.peers(ref);
    const since = peers.items.reduce(
      (last, peer) =>
        Math.max(last, peer.finalizers.includes(finalizer) ? (peer.deletion?.requested ?? 0) : 0),
      hold.deletion.requested,
    );
    const writes = managers.flatMap((manager) =>
      peers
        .lastWrites(manager)
        .filter(
          ([kind]) =>
            !isGenericManager(manager) || (isCustomGroup(group) && kind.replace(/^\w+\./, '') === group),
        )
        .map(([, time]) => ({ manager, time })),
    );
    return latest(writes, since);
  });
}

function latest(writes: Write[], after: number): Write | undefined {
  return writes.filter(({ time }) => time > after).sort((a, b) => b.time - a.time)[0];
}
