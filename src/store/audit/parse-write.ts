// Turns an audit event into writes, and removes all Secret data from them.
import { at, isList, isRecord, listAt, numberAt, textAt } from '../../model/json.ts';
import { apiVersionOf, metadataOf, timeOf } from '../../model/objects.ts';
import { asSecretMetadata, isSecret } from '../../model/secrets.ts';
import { shorten } from '../../text/format.ts';
import { parseObject } from '../entry-reader.ts';
import { isGone } from './deletion.ts';
import { checkDepth, isDryRun, queryOf, timeOfEvent, writerOfEvent, type AuditEvent } from './event.ts';
import type { Kinds, Resource } from './kinds.ts';
import type { Refusal, AuditedWrite } from './write.ts';

const VERBS = /^(create|update|patch|delete|deletecollection)$/;
/** Other subresources store nothing, and `token`, `exec` and `proxy` carry credentials. */
const SUBRESOURCES = /^(|status|scale|finalize|binding|eviction|approval|ephemeralcontainers|resize)$/;
/** Reviews are never stored, and hold tokens. OpenShift names its OAuth objects after their tokens. */
const UNSTORED_GROUPS = /^((authentication|authorization)\.k8s\.io|oauth\.openshift\.io)$/;

export function isEventResource({ group, plural }: Resource): boolean {
  return plural === 'events' && (group === '' || group === 'events.k8s.io');
}

/** Whether a write to this can change a stored object. */
export function storesObjects(group: string, subresource: string): boolean {
  return SUBRESOURCES.test(subresource) && !UNSTORED_GROUPS.test(group);
}

/** Returns no writes for a read, a dry run, a heartbeat, or a stage before the last. */
export function writesOf(event: AuditEvent, kinds: Kinds): AuditedWrite[] {
  const { verb, objectRef: ref, responseStatus: status, responseObject: response } = event;
  if (!ref?.resource || !VERBS.test(verb) || !/^(ResponseComplete|Panic)$/.test(event.stage)) return [];
  const query = queryOf(event);
  if (!storesObjects(ref.apiGroup, ref.subresource) || isDryRun(event, query)) return [];
  const resource = { group: ref.apiGroup, plural: ref.resource };
  if (isHeartbeat(event)) return [];
  checkDepth([event.requestObject, response]);

  const secret =
    (ref.resource === 'secrets' && ref.apiGroup === '') || [event.requestObject, response].some(looksSecret);
  const time = timeOfEvent(event);
  const write: AuditedWrite = {
    key: `${event.auditID} ${event.stageTimestamp ?? time}`,
    time,
    resource,
    apiVersion: apiVersionOf({ group: ref.apiGroup, version: ref.apiVersion || 'v1' }),
    // A request for a Namespace is logged as being inside it.
    namespace: ref.resource === 'namespaces' && ref.apiGroup === '' ? '' : ref.namespace,
    name: ref.name,
    uid: verb === 'update' ? ref.uid : '',
    request: {
      verb,
      writer: writerOfEvent(event, query),
      sent: secret ? undefined : (event.requestObject ?? undefined),
    },
    query,
    gone: false,
  };
  if (ref.resource === 'bindings' && ref.apiGroup === '') {
    resource.plural = 'pods';
    write.request.writer.subresource = 'binding';
  }
  const code = status?.code ?? numberAt(response, 'code') ?? (event.stage === 'Panic' ? 500 : 200);
  if (code >= 300) {
    const refusal = refusalOf(event, code, secret);
    // A subresource that the CRD does not have gives the same 404 as a missing object.
    if (!kinds.serves(resource, ref.apiVersion, ref.subresource)) refusal.missingAt = undefined;
    return [{ ...write, refusal }];
  }
  kinds.learnSubresource(resource, ref.apiVersion, ref.subresource, true);

  const kind = textAt(response, 'kind');
  if (kind === 'Scale') {
    const [uid = '', version] = [
      textAt(response, 'metadata', 'uid'),
      textAt(response, 'metadata', 'resourceVersion'),
    ];
    return [{ ...write, uid, version, replicas: numberAt(response, 'spec', 'replicas') ?? 0 }];
  }
  if (verb === 'delete' && (kind === 'Status' || (kind === undefined && status?.status === 'Success')))
    return [{ ...write, uid: textAt(response, 'details', 'uid') ?? status?.details?.uid ?? '', gone: true }];

  const bodies = bodiesOf(response, verb === 'deletecollection');
  const sentKind =
    verb === 'create' && !write.request.writer.subresource ? textAt(event.requestObject, 'kind') : undefined;
  const realKind = bodies?.kind ?? sentKind;
  if (realKind) kinds.learn(resource, realKind);
  return (
    bodies?.items.map((item) => {
      const parsed = parseObject({
        ...(isRecord(item) && item),
        apiVersion: write.apiVersion,
        kind: kinds.of(resource),
      });
      const partial = secret || bodies.kind === undefined;
      const object = secret ? asSecretMetadata(parsed) : partial ? metadataOf(parsed) : parsed;
      const { name, namespace = '', uid, resourceVersion: version } = object.metadata;
      const state = { object, partial };
      return { ...write, name, namespace, uid, version, state, gone: isGone(verb, state) };
    }) ?? [write]
  );
}

/** The objects in a response. `kind` is missing where it has only their metadata. */
function bodiesOf(response: unknown, many: boolean): { kind?: string; items: unknown[] } | undefined {
  const kind = textAt(response, 'kind');
  if (kind === undefined || kind === 'Status') return undefined;
  const meta = textAt(response, 'apiVersion')?.startsWith('meta.k8s.io/');
  if (meta && kind === 'Table') {
    const items = listAt(response, 'rows').map((row) => at(row, 'object'));
    return items.every(isRecord) ? { items } : undefined;
  }
  if (!many)
    return textAt(response, 'metadata', 'uid')
      ? { kind: meta ? undefined : kind, items: [response] }
      : undefined;
  return { kind: meta ? undefined : kind.replace(/List$/, ''), items: listAt(response, 'items') };
}

function looksSecret(body: unknown): boolean {
  return isSecret({ apiVersion: textAt(body, 'apiVersion') ?? '', kind: textAt(body, 'kind') ?? '' });
}

/** A Lease matters only when it has finalizers. */
function isHeartbeat({ objectRef: ref, requestObject: sent, responseObject: response }: AuditEvent): boolean {
  if (ref?.resource !== 'leases' || ref.apiGroup !== 'coordination.k8s.io') return false;
  const marks = [
    at(sent, 'metadata', 'finalizers'),
    at(response, 'metadata', 'finalizers'),
    at(response, 'metadata', 'deletionTimestamp'),
  ];
  return !isList(sent) && marks.every((mark) => mark === undefined);
}

function refusalOf(
  { responseStatus: status, responseObject: response, objectRef: ref, requestReceivedTimestamp }: AuditEvent,
  code: number,
  secret: boolean,
): Refusal {
  const reason = textAt(response, 'reason') ?? status?.reason ?? '';
  const message = textAt(response, 'message') ?? status?.message ?? '';
  const about = (key: 'name' | 'kind'): string | undefined =>
    textAt(response, 'details', key) ?? status?.details?.[key];
  // The server and webhooks quote the values that they refuse.
  const withheld = message.endsWith('because it is being terminated')
    ? 'the namespace is being terminated'
    : 'the message is withheld, since it may quote the Secret';
  return {
    code,
    reason: /^\w{1,60}$/.test(reason) ? reason : '',
    message: secret ? withheld : shorten(message, 1000),
    // A write into a namespace that is gone gets a 404 too.
    missingAt:
      code === 404 && about('name') === ref?.name && about('kind') === ref?.resource
        ? timeOf(requestReceivedTimestamp ?? undefined)
        : undefined,
  };
}
