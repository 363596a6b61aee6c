// Recognises a request that writes an object, and turns it and its answer into the writes that an audit log would give.
import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { unescape } from 'node:querystring';
import { load } from 'js-yaml';
import { warningsIn } from '../../kube/responses.ts';
import { parseJson, textAt } from '../../model/json.ts';
import { NO_ANSWER } from '../../model/run.ts';
import { parseEvent } from '../../store/audit/event.ts';
import type { Kinds, Resource } from '../../store/audit/kinds.ts';
import { isEventResource, storesObjects, writesOf } from '../../store/audit/parse-write.ts';
import type { AuditedWrite } from '../../store/audit/write.ts';
import type { Answer } from './answers.ts';
import { decodeProtobuf } from './protobuf.ts';

export interface ClientRequest {
  method: string;
  /** With the query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer | undefined;
}

/** What a write is addressed to. */
export interface WriteTarget {
  resource: Resource;
  version: string;
  /** Empty for a cluster-scoped object. */
  namespace: string;
  /** Empty for a create, and for a whole collection. */
  name: string;
  subresource: string;
}

export interface ProxiedWrite extends AuditedWrite {
  /** The resourceVersion that the body named, which the server checks. */
  basedOn: string | undefined;
  /** The answer was protobuf, so `state` has only enough metadata to identify the revision. */
  isProtobuf: boolean;
}

const VERBS: Record<string, string | undefined> = {
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
/** `namespaces/NAME/status` and `namespaces/NAME/finalize` are subresources of a Namespace, not kinds inside it. */
const RESOURCE_PATH =
  /^\/(?:api|apis\/([^/?]+))\/([^/?]+)(?:\/namespaces\/([^/?]+)(?=\/[^?])(?!\/(?:status|finalize)(?:\?|$)))?\/([^/?]+)(?:\/([^/?]+))?(?:\/([^/?]+))?\/?(?:\?|$)/;

/** Undefined for a read, and for a write that is not recorded. Events come from the watch, and Leases are heartbeats. */
export function writeTargetOf({ method, path }: ClientRequest): WriteTarget | undefined {
  const parts = VERBS[method] && RESOURCE_PATH.exec(path);
  if (!parts) return undefined;
  const [, group = '', version = '', namespace = '', plural = '', name = '', subresource = ''] = parts;
  const resource = { group, plural };
  const isLease = plural === 'leases' && group === 'coordination.k8s.io';
  if (!storesObjects(group, subresource) || isEventResource(resource) || isLease) return undefined;
  return { resource, version, namespace, name: unescape(name), subresource };
}

/** Empty for a dry run. As for an audit log, a Secret's data and the messages that may quote it are left out. */
export function proxiedWrites(
  request: ClientRequest,
  { resource, version, namespace, name, subresource }: WriteTarget,
  answer: Answer = { status: NO_ANSWER, headers: {}, body: Buffer.alloc(0) },
  { kinds, time }: { kinds: Kinds; time: number },
): ProxiedWrite[] {
  const contentType = contentTypeOf(request.headers);
  const [sent, received] = [decode(request), decode(answer)];
  const verb = request.method === 'DELETE' && name === '' ? 'deletecollection' : VERBS[request.method];
  const event = parseEvent({
    auditID: randomUUID(),
    stage: 'ResponseComplete',
    stageTimestamp: new Date(time).toISOString(),
    verb,
    requestURI: request.path,
    // The server's own name for a client that gives none.
    userAgent: request.headers['user-agent'] || 'unknown',
    objectRef: {
      resource: resource.plural,
      apiGroup: resource.group,
      apiVersion: version,
      namespace,
      name: name || textAt(sent, 'metadata', 'name'),
      subresource,
    },
    responseStatus: { code: answer.status },
    requestObject: sent,
    responseObject: received,
  });
  return writesOf(event, kinds).map((write) => {
    const isWithheld = sent !== undefined && write.request.sent === undefined;
    const warnings = isWithheld ? [] : warningsIn(answer.headers.warning);
    return {
      ...write,
      request: {
        ...write.request,
        sent: contentType === PROTOBUF ? undefined : write.request.sent,
        proxied: { apiVersion: write.apiVersion, contentType, code: answer.status, warnings },
      },
      basedOn: textAt(sent, 'metadata', 'resourceVersion') || undefined,
      isProtobuf: contentTypeOf(answer.headers) === PROTOBUF,
    };
  });
}

function contentTypeOf(headers: IncomingHttpHeaders): string {
  return headers['content-type']?.split(';')[0]?.trim() ?? '';
}

/** Undefined for a body that cannot be read, such as CBOR. The server decides whether it is valid. */
function decode({ headers, body }: Pick<ClientRequest, 'headers' | 'body'>): unknown {
  if (!body?.length) return undefined;
  const contentType = contentTypeOf(headers);
  try {
    if (contentType === PROTOBUF) return decodeProtobuf(body);
    const text = body.toString();
    // Most clients send JSON as the YAML of a server-side apply. A parsed YAML document may share parts through aliases.
    const isYaml = contentType.endsWith('yaml') && !text.startsWith('{"');
    return parseJson(isYaml ? JSON.stringify(load(text)) : text);
  } catch {
    return undefined;
  }
}
