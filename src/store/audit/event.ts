// Checks one line of the log, and reads the facts about its request that do not depend on the response.
import * as v from 'valibot';
import type { Writer } from '../../model/history.ts';
import { isList, isRecord, listAt } from '../../model/json.ts';
import { timeOf } from '../../model/objects.ts';
import { shorten } from '../../text/format.ts';
import { parseShape } from '../entry-reader.ts';

const text = v.nullish(v.string(), '');
const user = v.nullish(v.object({ username: text }));

const EventShape = v.object({
  auditID: text,
  stage: v.string(),
  verb: v.string(),
  level: text,
  requestURI: text,
  userAgent: text,
  user,
  impersonatedUser: user,
  objectRef: v.nullish(
    v.object({
      resource: text,
      namespace: text,
      name: text,
      uid: text,
      apiGroup: text,
      apiVersion: text,
      subresource: text,
    }),
  ),
  responseStatus: v.nullish(
    v.object({
      code: v.optional(v.number()),
      status: text,
      reason: text,
      message: text,
      details: v.nullish(v.object({ name: text, kind: text, uid: text })),
    }),
  ),
  requestObject: v.optional(v.unknown()),
  responseObject: v.optional(v.unknown()),
  requestReceivedTimestamp: v.nullish(v.string()),
  stageTimestamp: v.nullish(v.string()),
  annotations: v.optional(v.unknown()),
});

export type AuditEvent = v.InferOutput<typeof EventShape>;

/** Deeper bodies would overflow the stack later, when their line is no longer known. */
const MAX_DEPTH = 300;

export function parseEvent(line: unknown): AuditEvent {
  return parseShape(EventShape, line);
}

export function checkDepth(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > MAX_DEPTH) throw new Error('nested too deeply');
  for (const child of isList(value) ? value : Object.values(value)) checkDepth(child, depth + 1);
}

export function timeOfEvent(event: AuditEvent): number {
  const time = timeOf(event.stageTimestamp ?? event.requestReceivedTimestamp ?? undefined);
  if (time === undefined || time < 0 || time > Date.UTC(9999, 0))
    throw new Error('stageTimestamp is missing or is not a time');
  return time;
}

export function queryOf({ requestURI }: AuditEvent): URLSearchParams {
  return new URLSearchParams(/\?(.*)/s.exec(requestURI)?.[1]);
}

/** The DeleteOptions of a delete or an eviction. */
export function deleteOptionsOf(sent: unknown): unknown {
  return isRecord(sent) && sent.kind === 'Eviction' ? sent.deleteOptions : sent;
}

/** A delete may ask for a dry run in its body. */
export function isDryRun(event: AuditEvent, query: URLSearchParams): boolean {
  const deletes = event.verb.startsWith('delete') || event.objectRef?.subresource === 'eviction';
  return (
    query.has('dryRun') || (deletes && listAt(deleteOptionsOf(event.requestObject), 'dryRun').length > 0)
  );
}

/** The field manager is named as the server names it. */
export function writerOfEvent(event: AuditEvent, query: URLSearchParams): Writer {
  const [real, assumed] = [event.user?.username, event.impersonatedUser?.username];
  return {
    manager: shorten(query.get('fieldManager') || (event.userAgent.split('/', 1)[0] ?? ''), 128) || undefined,
    subresource: event.objectRef?.subresource || undefined,
    user: assumed ? `${assumed} (impersonated by ${real || 'an unknown user'})` : real || undefined,
  };
}
