// What a write will do, and what it did, in plain words.
import { diff } from '../model/diff.ts';
import { allFinalizers } from '../model/finalizers.ts';
import { at, type Path } from '../model/json.ts';
import type { KubeObject } from '../model/objects.ts';
import type { WritePlan, WriteRequest, WriteResult } from '../model/writes.ts';
import { count, showValue } from '../text/format.ts';
import { actionText, notDone } from '../text/write-text.ts';
import { showsWrite } from './preconditions.ts';

/** What will happen to the object, from the result of the dry run. A deletion's dry run may return no object. */
export function predictEffect(
  request: WriteRequest,
  after: KubeObject | undefined,
): Pick<WritePlan, 'vanishes' | 'effect'> {
  const stays = (effect: string): Pick<WritePlan, 'vanishes' | 'effect'> => ({ vanishes: false, effect });
  if (request.action === 'restore-value')
    return stays(`The field goes from ${showValue(request.expected)} to ${showValue(request.value)}.`);
  if (after) {
    const holders = allFinalizers(after);
    const deleting = request.action === 'delete' || after.metadata.deletionTimestamp;
    if (!deleting)
      return stays(
        'The object is not terminating and will stay. Its controller may add the finalizer again.',
      );
    if (holders.length > 0)
      return stays(`The object will not vanish yet: it is still held by ${holders.join(', ')}.`);
    if (after.metadata.deletionGracePeriodSeconds)
      return stays('The object will not vanish yet: its node must first confirm that it has stopped.');
  }
  return { vanishes: true, effect: 'The object will then vanish. This cannot be undone.' };
}

/** The outcome of a write to `before`. `now` is whatever has its name afterwards. */
export function outcomeOf(
  request: WriteRequest,
  before: KubeObject,
  now: KubeObject | undefined,
): WriteResult {
  const result = (outcome: WriteResult['outcome'], text: string): WriteResult => ({
    outcome,
    text: `${actionText(request, true)}. ${text}`,
  });
  if (!now) return result('deleted', 'The object is gone.');
  if (now.metadata.uid !== before.metadata.uid)
    return result('replaced', `The object is gone, and a new one has its name (UID ${now.metadata.uid}).`);
  if (!showsWrite(request, before, now)) {
    if (request.action === 'delete' || request.action === 'force-delete-pod')
      return notDone(request, 'failed', 'The server accepted the request, but the object is as it was.');
    const state =
      request.action === 'restore-value' ? `is ${showValue(at(now, ...request.path))}` : 'is there';
    return result('put-back', `But it ${state} again: a controller or a webhook put it back.`);
  }
  if (request.action === 'restore-value') return result('restored', 'It holds that value now.');
  if (!now.metadata.deletionTimestamp) return result('removed', 'The object is not terminating, and stays.');
  const holders = allFinalizers(now);
  if (holders.length > 0) return result('held', `The object is still held by ${holders.join(', ')}.`);
  return result('grace-period', 'The object stays until its node confirms that it has stopped.');
}

const CHANGED_BY_EVERY_WRITE = ['managedFields', 'resourceVersion', 'generation'].map((key) => [
  'metadata',
  key,
]);
const MAX_LISTED = 8;

/** Whatever a dry run shows besides the change that was asked for, as a defaulter or a mutating webhook causes. */
export function sideEffects(request: WriteRequest, before: KubeObject, after: KubeObject): string[] {
  if (request.action === 'delete' || request.action === 'force-delete-pod') return [];
  const warnings = showsWrite(request, before, after)
    ? []
    : ['The dry run passed, but the server undid the change: a mutating webhook or a default puts it back.'];
  const intended: Path[] = [...CHANGED_BY_EVERY_WRITE];
  if (request.action === 'restore-value') intended.push(request.path);
  else if (request.action === 'finalize-namespace') intended.push(['spec', 'finalizers']);
  else {
    const others = (object: KubeObject): string =>
      (object.metadata.finalizers ?? []).filter((name) => name !== request.finalizer).join();
    if (others(before) === others(after)) intended.push(['metadata', 'finalizers']);
  }
  const changes = diff(before, after).filter(
    ({ path }) => !intended.some((known) => known.every((step, depth) => step === path[depth])),
  );
  for (const { field, from, to } of changes.slice(0, MAX_LISTED))
    warnings.push(`This write also changes ${field}: ${showValue(from)} → ${showValue(to)}.`);
  if (changes.length > MAX_LISTED)
    warnings.push(`It changes ${count(changes.length - MAX_LISTED, 'more field')}.`);
  return warnings;
}
