// What managedFields shows about when a controller last wrote.
import { at } from '../../model/json.ts';
import { groupOf, isCustomGroup, kindKey, timeOf } from '../../model/objects.ts';
import { waitingSince, type ClusterFacts, type ControllerContext } from '../cause-context.ts';
import { hasWaited } from '../shared/deadlines.ts';
import { isFromOtherProduct, isGenericManager, managersOf, statusWriters } from './managers.ts';

export interface Write {
  manager: string;
  time: number;
}

/** For this long after a write, its writer counts as running. */
const RECENT_MS = 5 * 60_000;

export function isRecent(facts: ClusterFacts, time: number): boolean {
  return !hasWaited(facts, time, Math.max(RECENT_MS, facts.settings.stuckAfterSeconds * 1000));
}

/** Whether the controller writes as this field manager. */
export function isControllersManager(context: ControllerContext, manager: string): boolean {
  const { object } = context;
  if (managersOf(context).includes(manager)) return true;
  // One operator may add its finalizer and write its status under two names. Two distinctive names are two programs.
  const hasOtherName =
    !isGenericManager(manager) && managersOf(context).some((name) => !isGenericManager(name));
  return (
    !hasOtherName &&
    !isFromOtherProduct(context) &&
    object.metadata.finalizers?.length === 1 &&
    statusWriters(context).join() === manager
  );
}

/** The last write of each field manager, if it was in the second when the wait began or later. The latest is first. */
export function writesToObject(context: ControllerContext, subresource?: 'status'): Write[] {
  return (context.object.metadata.managedFields ?? [])
    .filter(({ fieldsV1 }) => !subresource || at(fieldsV1, `f:${subresource}`))
    .map(({ manager = '', time }) => ({ manager, time: timeOf(time) ?? 0 }))
    .filter(({ time }) => time >= waitingSince(context))
    .sort((a, b) => b.time - a.time);
}

/** The controller's latest write to this object since the wait began. Times have whole seconds, so a tie is not counted. */
export function lastWriteToObject(context: ControllerContext, subresource?: 'status'): Write | undefined {
  return writesToObject(context, subresource).find(
    ({ manager, time }) => time > waitingSince(context) && isControllersManager(context, manager),
  );
}

/**
 * The controller's latest write to any object, since the last deletion that waits for this finalizer, if there is one.
 * A name as common as `manager` counts only within the kind's own API group.
 */
export function lastWriteToAnyObject(context: ControllerContext): Promise<Write | undefined> {
  const { ref, finalizer = '' } = context;
  const managers = managersOf(context);
  const group = groupOf(ref.apiVersion);
  const key = [
    'writes',
    kindKey(ref),
    isCustomGroup(group) ? '' : ref.namespace,
    finalizer,
    context.foreseen,
  ];
  return context.facts.cached([...key, ...managers].join(' '), async (facts) => {
    if (managers.length === 0) return undefined;
    const peers = await facts.peers(ref);
    const since = peers.items.reduce(
      (last, peer) =>
        Math.max(last, peer.finalizers.includes(finalizer) ? (peer.deletion?.requested ?? 0) : 0),
      context.deletion ? waitingSince(context) : 0,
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
    return latestWrite(writes.filter(({ time }) => time > since));
  });
}

export function latestWrite(writes: (Write | undefined)[]): Write | undefined {
  return writes.flatMap((write) => write ?? []).sort((a, b) => b.time - a.time)[0];
}
