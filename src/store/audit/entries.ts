// The revisions and notes that a write can become.
import type { AuditedRequest, Entry, Revision } from '../../model/history.ts';
import { isRecord } from '../../model/json.ts';
import type { KubeObject, ObjectRef } from '../../model/objects.ts';
import { outlineOf, type Life } from './identities.ts';
import type { State, Write } from './write.ts';

export function action({ request: { verb, writer } }: Write): string {
  if (writer.subresource === undefined) return verb;
  return verb === 'create' ? writer.subresource : `${verb} of /${writer.subresource}`;
}

export function outline({ ref }: Life): State {
  return { object: outlineOf(ref), partial: true };
}

export function withSpec(object: KubeObject, fields: object): KubeObject {
  return { ...object, spec: { ...(isRecord(object.spec) && object.spec), ...fields } };
}

export function revision(
  { time, request }: Write,
  event: Revision['event'],
  { object, partial }: State,
  rest?: Partial<Revision>,
): Entry {
  return { type: 'revision', event, time, object, partial, inferred: false, request, ...rest };
}

/** A revision that follows from the request. `41+` stands for a resourceVersion after 41 that the log does not give. */
export function deduced(
  write: Write,
  last: State,
  object: KubeObject,
  resourceVersion = `${last.object.metadata.resourceVersion}+`,
): Entry {
  return revision(
    write,
    'modified',
    { ...last, object: { ...object, metadata: { ...object.metadata, resourceVersion } } },
    { inferred: true },
  );
}

export function note(
  { key, time, request, refusal }: Write,
  object: ObjectRef,
  text: string,
  outcome?: Partial<AuditedRequest>,
): Entry {
  return {
    type: 'note',
    kind: 'request',
    key,
    object,
    time,
    text,
    writer: request.writer,
    alarming: refusal !== undefined,
    detail: { ...request, ...outcome },
  };
}
