// What a request sent, beside what was stored or answered.
import { diff, type FieldChange } from '../../model/diff.ts';
import { comparableWith, type AuditedRequest } from '../../model/history.ts';
import { at, isRecord, textAt } from '../../model/json.ts';
import type { KubeObject } from '../../model/objects.ts';
import { NO_ANSWER } from '../../model/run.ts';
import { isSecret } from '../../model/secrets.ts';
import type { Detail, Item } from '../../protocol/timeline-page.ts';
import { requestIn } from '../../store/recording.ts';
import type { StoredRevision } from '../../store/revisions.ts';
import { fieldDiff, MAX_FIELDS } from './field-diff.ts';
import { readable, show } from './readable.ts';

/** The server sets these whatever was sent. */
const SERVER_FIELDS = /^metadata\.(resourceVersion|generation|managedFields|uid|creationTimestamp)\b/;

/** `detail` is that of the row. `result` is the object as the request left it, if that is known. */
export function requestDetail(
  detail: unknown,
  item: Item,
  result: StoredRevision | undefined,
): Pick<Detail, 'request' | 'notes'> | undefined {
  const request = requestIn(detail);
  if (!request) return undefined;
  const { verb, sent, proxied } = request;
  const stored = sent === undefined || verb.startsWith('delete') ? undefined : result;
  const refusal = at(detail, 'refusal');
  const isFault = item.type === 'fault';
  return {
    request: {
      verb,
      sent: sent === undefined ? undefined : show(readable(sent)),
      stored: stored && show(readable(stored.object)),
      differences: stored && sentDifferences(request, stored)?.map(fieldDiff),
      refusal: refusal === undefined ? undefined : show(refusal),
      code: isFault || proxied?.code === NO_ANSWER ? undefined : proxied?.code,
      warnings: proxied?.warnings ?? [],
    },
    notes: [
      ...(isFault ? [faultNote(request, textAt(detail, 'fault'))] : []),
      ...bodyNotes(request, item, result?.object),
    ],
  };
}

/** Where the result differs from what was sent. Undefined if the two cannot be compared. */
export function sentDifferences(
  request: AuditedRequest,
  { object, partial }: StoredRevision,
): FieldChange[] | undefined {
  const { verb, sent } = comparableWith(object, request);
  // A Scale, a Binding and an Eviction are not the object that they change.
  if (sent === undefined || (textAt(sent, 'kind') ?? object.kind) !== object.kind) return undefined;
  // A patch leaves out what it does not change, and says null for what it removes. A JSON Patch is no object at all.
  return (isRecord(sent) && !partial ? diff(sent, object) : [])
    .filter(
      ({ field, from, to }) =>
        !SERVER_FIELDS.test(field) &&
        (from ?? undefined) !== to &&
        (verb !== 'patch' || (from !== undefined && !field.includes('$'))),
    )
    .slice(0, MAX_FIELDS);
}

function faultNote(
  { writer: { manager = 'the command' } }: AuditedRequest,
  fault: string | undefined,
): string {
  return fault === 'conflict'
    ? `Linger itself refused this write by ${manager}, to test its retry. The API server would have stored it.`
    : `The API server stored this write by ${manager}. Linger itself then cut the connection, to test its retry.`;
}

/** Why the body is missing, or is not what it seems. */
function bodyNotes(
  { verb, sent, proxied }: AuditedRequest,
  item: Item,
  result: KubeObject | undefined,
): string[] {
  if (verb.startsWith('delete')) return [];
  if (item.object && isSecret(item.object))
    return ['Linger keeps only the metadata of a Secret, and not what was sent.'];
  if (!proxied)
    return result && sent !== undefined && verb !== 'patch'
      ? [
          'The API server logs the full object after it has applied defaults, so “Sent” includes the defaults.',
        ]
      : [];
  if (sent === undefined) {
    const format = proxied.contentType.endsWith('protobuf') ? 'protobuf' : proxied.contentType;
    const shown = result ? ', so it is shown by its stored result' : '';
    return [`The body was sent as ${format || 'an unknown type'}, which Linger does not decode${shown}.`];
  }
  return result && proxied.apiVersion !== result.apiVersion
    ? [
        `It was sent to ${proxied.apiVersion} and is shown as ${result.apiVersion}, so the two are not compared.`,
      ]
    : [];
}
