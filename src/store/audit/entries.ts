// The revisions and notes that a write can become.
import type { AuditedRequest, HistoryEntry, Revision } from '../../model/history.ts';
import { isRecord } from '../../model/json.ts';
import type { KubeObject, ObjectRef } from '../../model/objects.ts';
import { placeholderOf, type Identity } from './identities.ts';
import type { AuditedWrite, ObjectState, Refusal } from './write.ts';

export function describeRequest({ request: { verb, writer } }: AuditedWrite): string {
  if (writer.subresource === undefined) return verb;
  return verb === 'create' ? writer.subresource : `${verb} of /${writer.subresource}`;
}

export function describeRefusal({ code, reason, message }: Refusal): string {
  return `(${code}${reason && ` ${reason}`})${message && `: ${message}`}`;
}

export function placeholderState({ ref }: Identity): ObjectState {
  return { object: placeholderOf(ref), partial: true };
}

export function identified({ ref }: Identity, uid: string): HistoryEntry {
  return { type: 'identified', placeholder: ref.uid, uid };
}

export function withSpec(object: KubeObject, fields: object): KubeObject {
  return { ...object, spec: { ...(isRecord(object.spec) && object.spec), ...fields } };
}

export function revision(
  { time, request }: AuditedWrite,
  event: Revision['event'],
  { object, partial }: ObjectState,
  rest?: Partial<Revision>,
): HistoryEntry {
  return { type: 'revision', event, time, object, partial, inferred: false, request, ...rest };
}

/** A revision that follows from the request. `41+` stands for a resourceVersion after 41 that the log does not give. */
export function deduced(
  write: AuditedWrite,
  last: ObjectState,
  object: KubeObject,
  resourceVersion = `${last.object.metadata.resourceVersion}+`,
): HistoryEntry {
  return revision(
    write,
    'modified',
    { ...last, object: { ...object, metadata: { ...object.metadata, resourceVersion } } },
    { inferred: true },
  );
}

export function note(
  { key, time, request, refusal }: AuditedWrite,
  object: ObjectRef,
  text: string,
  outcome?: Partial<AuditedRequest>,
): HistoryEntry {
  return {
    type: 'note',
    kind: 'request',
    key,
    object,
    time,
    text,
    writer: request.writer,
    alarming: refusal !== undefined,
    detail: {
      ...request,
      ...(refusal && { refusal: { code: refusal.code, reason: refusal.reason, message: refusal.message } }),
      ...outcome,
    },
  };
}
