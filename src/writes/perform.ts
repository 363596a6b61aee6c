import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../kube/api.ts';
import { messageOf, problemOf } from '../model/errors.ts';
import { toRef, type KubeObject } from '../model/objects.ts';
import type { WritePlan, WriteResult } from '../model/writes.ts';
import { writeBackup } from '../store/backups.ts';
import { appendJournal } from '../store/journal.ts';
import { actionText, notDone } from '../text/write-text.ts';
import { assertWritable, type WriteDestination } from './destination.ts';
import { guardedWrite } from './guard.ts';
import { outcomeOf } from './outcome.ts';
import { departureFrom, goneObstacle, obstacleTo, showsWrite } from './preconditions.ts';
import { risksOf } from './risks.ts';
import { ATTEMPTS, Target } from './target.ts';

/** Time for a controller to undo the write, or for one whose answer was lost to land. */
const SETTLE_MS = 1000;
const LOOKS = 3;

/** Makes a confirmed write: backup, guarded write, check, journal. Every failure is a result, never an exception. */
export async function performWrite(destination: WriteDestination, plan: WritePlan): Promise<WriteResult> {
  const { cluster } = destination;
  const { context, server } = cluster.client;
  const { request } = plan;
  let backup: string | undefined;
  let result: WriteResult;
  let time = Date.now();
  try {
    result = await attempt(destination, plan, async (object) => {
      backup = await writeBackup(cluster.id, object, { context, server, before: actionText(request) });
      time = Date.now();
    });
  } catch (error) {
    result = notDone(request, 'failed', messageOf(error));
  }
  try {
    const { action, object } = request;
    appendJournal(cluster.id, {
      id: randomUUID(),
      time,
      context,
      object: toRef(object),
      action,
      ...result,
      backup,
    });
  } catch (error) {
    result.text += ` ${messageOf(error)}`;
  }
  return { ...result, backup };
}

/** Throws only where the write has surely not been made. */
async function attempt(
  destination: WriteDestination,
  plan: WritePlan,
  backUp: (object: KubeObject) => Promise<void>,
): Promise<WriteResult> {
  const { request } = plan;
  assertWritable(destination);
  const target = await Target.of(destination.cluster, request.object);
  let object = await target.read();
  for (let tries = 1; tries <= ATTEMPTS; tries++) {
    if (!object) return notDone(request, 'not-needed', goneObstacle(request).text);
    const obstacle = obstacleTo(request, object) ?? departureFrom(plan.basis, request, object);
    if (obstacle) return notDone(request, obstacle.outcome, obstacle.text);
    if (tries === 1 && request.action === 'remove-finalizer' && !plan.typeName) {
      const { typeName, warnings } = await risksOf(destination, request, object);
      if (typeName)
        return notDone(
          request,
          'changed',
          `It can now destroy data, so confirm it again. ${warnings.join(' ')}`,
        );
    }
    await backUp(object);
    assertWritable(destination);
    try {
      await target.write(guardedWrite(request, object, target.type));
    } catch (error) {
      if (mayHaveLanded(error)) return verify(target, plan, object, error);
      try {
        object = await target.afterRace(error, request, object, tries);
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
  throw target.contended();
}

/** A timeout, a proxy's error or a cut connection says nothing of the write. A webhook fails before it is stored. */
function mayHaveLanded(error: unknown): boolean {
  if (!(error instanceof ApiError)) return problemOf(error) !== 'unauthorized';
  return (error.status >= 500 || error.status === 408) && !/(calling|admission) webhook/.test(error.message);
}

/** Reads the object back. With `lost`, no answer came; the write is never sent again on a guess. */
async function verify(
  target: Target,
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
    await sleep(SETTLE_MS);
  let doubt = '';
  for (let look = 0; look < LOOKS; look++) {
    if (look > 0) await sleep(SETTLE_MS);
    let now: KubeObject | undefined;
    try {
      now = await target.read();
    } catch (error) {
      doubt = `It could not be read back: ${messageOf(error)}`;
      // A terminating CRD goes with its last object, and then the kind itself is not found.
      if (!plan.vanishes || lost || problemOf(error) !== 'not-found') continue;
    }
    if (lost && now?.metadata.uid === before.metadata.uid && !showsWrite(request, before, now)) {
      doubt = 'The object does not show the write, though it could still land.';
      continue;
    }
    const result = outcomeOf(request, before, now);
    if (lost) result.text += ' The server’s answer was lost; this is what a new read shows.';
    else if (
      !plan.vanishes &&
      request.action !== 'delete' &&
      ['deleted', 'replaced'].includes(result.outcome)
    )
      result.text += ' It was expected to stay, but what else held it has let go since you confirmed.';
    return result;
  }
  if (!lost) return { outcome: 'unverified', text: `${actionText(request, true)}. ${doubt}` };
  return notDone(request, 'unknown', `${messageOf(lost)} ${doubt} Look at the object before you try again.`);
}
