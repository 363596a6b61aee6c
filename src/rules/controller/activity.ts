// What managedFields shows about when a controller last wrote.
import { at } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey, timeOf, type ManagedFieldsEntry } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import type { ClusterFacts, FinalizerContext } from '../cause-context.ts';
import { isGenericManager } from './clues.ts';

export interface Write {
  manager: string;
  time: number;
}

/** For this long after a write, its writer counts as running. */
const RECENT_MS = 5 * 60_000;

export function isRecent(facts: ClusterFacts, time: number): boolean {
  const until = time + Math.max(RECENT_MS, facts.settings.stuckAfterSeconds * 1000);
  if (facts.now < until) facts.recheckAt(until);
  return facts.now < until;
}

/** The field managers that added the finalizer. If there are none, those that write the status of a custom resource. */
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

/** Whether one field manager with a distinctive name added the finalizer, and another writes the status. */
export function isAddedByOtherController(context: FinalizerContext): boolean {
  const managers = managersOf(context);
  const writers = (context.object.metadata.managedFields ?? []).filter((entry) =>
    at(entry.fieldsV1, 'f:status'),
  );
  return (
    managers.some((manager) => !isGenericManager(manager)) &&
    writers.length > 0 &&
    writers.every(({ manager = '' }) => !managers.includes(manager) && !isDeployTool(manager))
  );
}

/** The controller's latest write to this object since its deletion. Times have whole seconds, so a tie is not counted. */
export function lastWriteToObject(context: FinalizerContext): Write | undefined {
  const managers = managersOf(context);
  const entries = (context.object.metadata.managedFields ?? []).filter(
    ({ manager = '', subresource }) =>
      managers.includes(manager) ||
      // One operator may add its finalizer and write its status under two names.
      (subresource === 'status' &&
        !isDeployTool(manager) &&
        context.object.metadata.finalizers?.length === 1 &&
        isCustomGroup(groupOf(context.object.apiVersion))),
  );
  return latest(
    entries.map(({ manager = '', time }) => ({ manager, time: timeOf(time) ?? 0 })),
    context.deletion.requested,
  );
}

/**
 * The controller's latest write to any object, since the last deletion that waits for this finalizer.
 * A name as common as `manager` counts only within the kind's own API group.
 */
export function lastWriteToAnyObject(context: FinalizerContext): Promise<Write | undefined> {
  const { ref, finalizer } = context;
  const managers = managersOf(context);
  const group = groupOf(ref.apiVersion);
  const key = ['writes', kindKey(ref), isCustomGroup(group) ? '' : ref.namespace, finalizer, ...managers];
  return context.facts.cached(key.join(' '), async (facts) => {
    if (managers.length === 0) return undefined;
    const peers = await facts.peers(ref);
    const since = peers.items.reduce(
      (last, peer) =>
        Math.max(last, peer.finalizers.includes(finalizer) ? (peer.deletion?.requested ?? 0) : 0),
      context.deletion.requested,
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
