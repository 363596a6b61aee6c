// Whether a write applies to an object as it is now.
import { allFinalizers, copiesOf, specFinalizers } from '../model/finalizers.ts';
import { at, fieldName, same } from '../model/json.ts';
import { kindKey, labelOf, type KubeObject } from '../model/objects.ts';
import type { ConfirmedState, WriteRequest } from '../model/writes.ts';
import { showValue } from '../text/format.ts';
import { itemKeys } from './guard.ts';

export interface Obstacle {
  /** `not-needed`: what was asked for holds already. */
  outcome: 'not-needed' | 'changed';
  text: string;
}

const notNeeded = (text: string): Obstacle => ({ outcome: 'not-needed', text });
const notApplicable = (text: string): Obstacle => ({ outcome: 'changed', text });

/** A Namespace's `spec.finalizers` look like the others to a user, but a patch leaves them in place. */
export function routeSpecFinalizer(request: WriteRequest, object: KubeObject): WriteRequest {
  return request.action === 'remove-finalizer' &&
    specFinalizers(object).includes(request.finalizer) &&
    !object.metadata.finalizers?.includes(request.finalizer)
    ? { action: 'finalize-namespace', object: request.object, finalizer: request.finalizer }
    : request;
}

export function confirmedStateOf(request: WriteRequest, object: KubeObject): ConfirmedState {
  return {
    terminating: object.metadata.deletionTimestamp !== undefined,
    finalizers: allFinalizers(object),
    specFinalizers: specFinalizers(object),
    items: request.action === 'restore-value' ? itemKeys(object, request.path).map((key) => key.value) : [],
  };
}

export function goneObstacle(request: WriteRequest): Obstacle {
  return notNeeded(`${labelOf(request.object)} no longer exists.`);
}

/** Why the write cannot be made to the object that has the name now, if there is a reason. */
export function obstacleTo(request: WriteRequest, object: KubeObject): Obstacle | undefined {
  const label = labelOf(request.object);
  const { uid, deletionTimestamp, deletionGracePeriodSeconds, finalizers = [] } = object.metadata;
  if (uid !== request.object.uid)
    return notApplicable(
      `${label} is gone, and a new object has its name (UID ${uid}). That one was left alone.`,
    );
  const lacks = (finalizer: string): Obstacle =>
    notNeeded(
      `${label} does not have the finalizer ${finalizer}. It has ${allFinalizers(object).join(', ') || 'none'}.`,
    );

  switch (request.action) {
    case 'remove-finalizer':
      if (!finalizers.includes(request.finalizer)) return lacks(request.finalizer);
      if (deletionTimestamp || request.allowLive) return undefined;
      return notApplicable(
        `${label} is not terminating, so its finalizer blocks nothing. Delete the object first, or override this check (--allow-live).`,
      );
    case 'finalize-namespace':
      if (kindKey(object) !== 'Namespace')
        return notApplicable(`${label} is not a Namespace. Pick a Namespace.`);
      if (!deletionTimestamp) return notApplicable(`${label} is not terminating. Delete it first.`);
      if (request.finalizer !== undefined && !specFinalizers(object).includes(request.finalizer))
        return lacks(request.finalizer);
      if (specFinalizers(object).length > 0) return undefined;
      return notNeeded(
        `${label} is finalized already. In its metadata it has ${finalizers.join(', ') || 'no finalizer'}.`,
      );
    case 'force-delete-pod':
      if (kindKey(object) !== 'Pod') return notApplicable(`${label} is not a Pod. Pick a Pod.`);
      if (!deletionTimestamp)
        return notApplicable(`${label} is not terminating. Delete it the ordinary way first.`);
      if (deletionGracePeriodSeconds || finalizers.length === 0) return undefined;
      return notNeeded(`${label} has no grace period left to skip. It is held by ${finalizers.join(', ')}.`);
    case 'delete':
      // A second delete helps only where the first was cut short, with nothing left to wait for.
      return deletionTimestamp && (deletionGracePeriodSeconds || allFinalizers(object).length > 0)
        ? notNeeded(`${label} is already being deleted. Ask why it is stuck.`)
        : undefined;
    case 'restore-value': {
      const value = at(object, ...request.path);
      const holds = `${fieldName(request.path)} of ${label} is`;
      if (same(value, request.value)) return notNeeded(`${holds} already ${showValue(value)}.`);
      if (same(value, request.expected)) return undefined;
      return notApplicable(
        `${holds} now ${showValue(value)}, not ${showValue(request.expected)}. Its timeline shows who set that.`,
      );
    }
  }
}

/** Whether the object has changed so much since the confirmation that the user has not agreed to this write. */
export function changeSinceConfirmation(
  basis: ConfirmedState,
  request: WriteRequest,
  object: KubeObject,
): Obstacle | undefined {
  const now = confirmedStateOf(request, object);
  const since = (what: string): Obstacle =>
    notApplicable(`Since you confirmed, ${what}. Look at ${labelOf(request.object)} again, then start over.`);
  if (!same(now.items, basis.items)) return since('the list that holds the field was rearranged');
  if (request.action !== 'remove-finalizer') return undefined;
  if (now.terminating && !basis.terminating)
    return since('its deletion has begun, so cleanup would be skipped');
  if (copiesOf(request.finalizer, now.finalizers) < copiesOf(request.finalizer, basis.finalizers))
    return since(`another client has removed one copy of ${request.finalizer}`);
  return undefined;
}

/** Whether `now`, a later state of `before`, shows the write. */
export function showsWrite(request: WriteRequest, before: KubeObject, now: KubeObject): boolean {
  switch (request.action) {
    case 'remove-finalizer':
      return (
        copiesOf(request.finalizer, now.metadata.finalizers) <
        copiesOf(request.finalizer, before.metadata.finalizers)
      );
    case 'finalize-namespace':
      return !specFinalizers(now).some((name) => name === (request.finalizer ?? name));
    case 'force-delete-pod':
      return (
        now.metadata.deletionGracePeriodSeconds === 0 && before.metadata.deletionGracePeriodSeconds !== 0
      );
    case 'delete':
      return now.metadata.deletionTimestamp !== undefined && !before.metadata.deletionTimestamp;
    case 'restore-value':
      return same(at(now, ...request.path), request.value);
  }
}
