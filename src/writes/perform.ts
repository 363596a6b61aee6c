import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../kube/api.ts';
import { messageOf, problemOf } from '../model/errors.ts';
import { toRef, type KubeObject } from '../model/objects.ts';
import type { WritePlan, WriteResult } from '../model/writes.ts';
import { writeBackup } from '../store/backups.ts';
import { appendJournal, STARTED } from '../store/journal.ts';
import { count } from '../text/format.ts';
import { actionText, notDone, startedText } from '../text/write-text.ts';
import { assertWritable, type WriteDestination } from './destination.ts';
import { guardedWrite } from './guard.ts';
import { outcomeOf } from './outcome.ts';
import { changeSinceConfirmation, goneObstacle, obstacleTo, showsWrite } from './preconditions.ts';
import { dataAtRisk } from './risks.ts';
import { MAX_ATTEMPTS, WriteTarget } from './target.ts';

/** Time for a controller to undo the write, or for a write whose answer was lost to be stored. */
const VERIFY_WAIT_MS = 1000;
const VERIFY_READS = 3;

/** Makes a confirmed write: backup, intent, guarded write, check, outcome. Every failure is a result, never an exception. */
export async function performWrite(destination: WriteDestination, plan: WritePlan): Promise<WriteResult> {
  const { cluster } = destination;
  const { context, server } = cluster.client;
  const { request } = plan;
  const about = { context, object: toRef(request.object), action: request.action };
  let backup: string | undefined;
  let intent: string | undefined;
  let result: WriteResult;
  let time = cluster.client.now();
  try {
    result = await attempt(destination, plan, async (object) => {
      backup = await writeBackup(cluster.id, object, { context, server, before: actionText(request) });
      assertWritable(destination);
      time = cluster.client.now();
      // A retry repeats the intent under the same id, with its own backup.
      intent ??= randomUUID();
      const text = startedText(request);
      appendJournal(cluster.id, { id: intent, time, ...about, outcome: STARTED, text, backup });
    });
  } catch (error) {
    result = notDone(request, 'failed', messageOf(error));
  }
  try {
    appendJournal(cluster.id, { id: randomUUID(), time, ...about, ...result, backup, intent });
  } catch (error) {
    if (!result.text.endsWith(messageOf(error))) result.text += ` ${messageOf(error)}`;
  }
  return { ...result, backup };
}

/** Throws only when it is certain that the write was not made. */
async function attempt(
  destination: WriteDestination,
  plan: WritePlan,
  beforeSending: (object: KubeObject) => Promise<void>,
): Promise<WriteResult> {
  const { request } = plan;
  assertWritable(destination);
  const target = await WriteTarget.of(destination.cluster, request.object);
  let object = await target.read();
  // In a rebuilt cluster every object looks deleted or replaced.
  if (object?.metadata.uid !== request.object.uid) await destination.cluster.assertSame();
  for (let tries = 1; tries <= MAX_ATTEMPTS; tries++) {
    if (!object) return notDone(request, 'not-needed', goneObstacle(request).text);
    const obstacle = obstacleTo(request, object) ?? changeSinceConfirmation(plan.basis, request, object);
    if (obstacle) return notDone(request, obstacle.outcome, obstacle.text);
    const risk = plan.typeName ? undefined : await dataAtRisk(destination, request, object);
    if (risk !== undefined)
      return notDone(request, 'changed', `It can now destroy data, so confirm it again. ${risk}`);
    await beforeSending(object);
    try {
      await target.write(guardedWrite(request, object, target.type));
    } catch (error) {
      if (mayHaveBeenStored(error)) return verify(target, plan, object, error);
      try {
        object = await target.rereadAfterConflict(error, request, object, tries);
      } catch (cause) {
        return notDone(
          request,
          'failed',
          cause instanceof ApiError ? target.refusal(cause) : messageOf(cause),
        );
      }
      continue;
    }
    return verify(target, plan, object);
  }
  throw target.tooManyConflicts();
}

/** A timeout, a proxy's error or a cut connection does not show whether the write was stored. A webhook fails before anything is stored. */
function mayHaveBeenStored(error: unknown): boolean {
  if (!(error instanceof ApiError)) return problemOf(error) !== 'unauthorized';
  return (error.status >= 500 || error.status === 408) && !/(calling|admission) webhook/.test(error.message);
}

/** Reads the object back. `lost` is the error of a write that got no answer. Such a write is never sent again. */
async function verify(
  target: WriteTarget,
  plan: WritePlan,
  before: KubeObject,
  lost?: unknown,
): Promise<WriteResult> {
  const { request } = plan;
  // Nobody can add a finalizer to a terminating object, but on a live one a controller may answer at once.
  if (
    request.action === 'restore-value' ||
    (request.action === 'remove-finalizer' && !plan.basis.terminating)
  )
    await sleep(VERIFY_WAIT_MS);
  let doubt = '';
  for (let read = 0; read < VERIFY_READS; read++) {
    if (read > 0) await sleep(VERIFY_WAIT_MS);
    let now: KubeObject | undefined;
    try {
      now = await target.read();
    } catch (error) {
      doubt = `It could not be read back: ${messageOf(error)}`;
      // A terminating CRD goes with its last object, and then the kind itself is not found.
      if (!plan.vanishes || lost || problemOf(error) !== 'not-found') continue;
    }
    if (lost && now?.metadata.uid === before.metadata.uid && !showsWrite(request, before, now)) {
      doubt = 'The object does not show the write, but it could still be stored.';
      continue;
    }
    const result = outcomeOf(request, before, now);
    const going = plan.dependents?.deleted.length;
    if (going && ['deleted', 'replaced'].includes(result.outcome))
      result.text += ` Expect ${count(going, 'other object')} to go with it.`;
    if (lost) result.text += ' The server’s answer was lost; this is what a new read shows.';
    else if (
      !plan.vanishes &&
      request.action !== 'delete' &&
      ['deleted', 'replaced'].includes(result.outcome)
    )
      result.text += ' It was expected to stay, but whatever else held it was removed after you confirmed.';
    return result;
  }
  if (!lost) return { outcome: 'unverified', text: `${actionText(request, true)}. ${doubt}` };
  return notDone(request, 'unknown', `${messageOf(lost)} ${doubt} Look at the object before you try again.`);
}
