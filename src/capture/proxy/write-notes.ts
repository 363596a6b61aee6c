// The rows of a write that made no revision, and of a fault.
import { hash } from 'node:crypto';
import type { HistoryEntry } from '../../model/history.ts';
import { textAt } from '../../model/json.ts';
import { kindKey, toRef, type ObjectRef } from '../../model/objects.ts';
import { NO_ANSWER, type InjectedFault } from '../../model/run.ts';
import { describeRefusal, describeRequest, note } from '../../store/audit/entries.ts';
import { PLACEHOLDER_UID_PREFIX } from '../../store/audit/identities.ts';
import type { History } from '../../store/history.ts';
import { listNames } from '../../text/format.ts';
import type { ProxiedWrite } from './write-request.ts';

/** The stored object that a write was about. A create that fails is about no object, unless that is why it failed. */
export function storedObjectOf(history: History, write: ProxiedWrite, kind: string): ObjectRef | undefined {
  const { uid, apiVersion, namespace, name, refusal, request } = write;
  if (uid !== '') return history.object(uid);
  const creates = request.verb === 'create' && !request.writer.subresource;
  if (name === '' || (creates && refusal?.code !== 409)) return undefined;
  const deleted = refusal?.code === 404 ? undefined : false;
  return history.objects({ kind: kindKey({ apiVersion, kind }), namespace, name, deleted, limit: 1 })[0];
}

/** An object that the history lacks gets a UID that follows from its name. */
export function subjectOf(history: History, write: ProxiedWrite, kind: string): ObjectRef {
  const stored = storedObjectOf(history, write, kind);
  if (stored) return toRef(stored);
  const { apiVersion, namespace, request } = write;
  const name = write.name || `${textAt(request.sent, 'metadata', 'generateName') ?? ''}*`;
  const madeUp = hash('sha256', `${kindKey({ apiVersion, kind })} ${namespace}/${name}`).slice(0, 16);
  return { apiVersion, kind, namespace, name, uid: write.uid || PLACEHOLDER_UID_PREFIX + madeUp };
}

export function requestNote(
  write: ProxiedWrite,
  object: ObjectRef,
  { changedNothing, isWatched }: { changedNothing: boolean; isWatched: boolean },
): HistoryEntry {
  const { refusal, request } = write;
  const action = describeRequest(write);
  if (request.proxied?.code === NO_ANSWER)
    return note(write, object, `${action} got no answer, and may have been stored`, { unseen: true });
  if (refusal)
    return note(
      write,
      object,
      `${action} ${refusal.code >= 500 ? 'failed' : 'refused'} ${describeRefusal(refusal)}`,
    );
  // These answers name no revision, so the result is the next row that the watch gives.
  if (request.verb === 'deletecollection')
    return note(write, object, 'deletion requested with its collection', { unseen: !isWatched });
  if (request.verb === 'create' && request.writer.subresource)
    return note(write, object, `${action} accepted`, { unseen: !isWatched });
  if (!changedNothing) return note(write, object, `${action} accepted`, { unseen: true });
  return request.verb === 'delete'
    ? note(write, object, 'deletion requested again')
    : note(write, object, `${action} changed nothing`, { unchanged: true });
}

export function faultNote(write: ProxiedWrite, object: ObjectRef, injected: InjectedFault): HistoryEntry {
  const { key, time, request, refusal } = write;
  const finalizers = `finalizer${injected.finalizers.length > 1 ? 's' : ''} ${listNames(injected.finalizers)}`;
  const what = {
    'finalizer-added': `the write that adds ${finalizers}`,
    'finalizer-removed': `the write that removes ${finalizers}`,
    status: 'the write to /status',
  }[injected.change];
  return {
    type: 'note',
    kind: 'fault',
    key: `fault ${key}`,
    object,
    time,
    text:
      injected.fault === 'conflict' && refusal
        ? `injected fault: ${refusal.code} ${refusal.reason} for ${what}`
        : `injected fault: no reply to ${what}, which was stored`,
    writer: request.writer,
    alarming: false,
    detail: { ...request, ...injected },
  };
}
