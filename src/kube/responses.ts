// Turns what the server sent into objects and errors. Every Secret passes through here.
import { LingerError } from '../model/errors.ts';
import { at, isRecord, listAt, numberAt, parseJson, textAt } from '../model/json.ts';
import { metadataOf, type KubeObject } from '../model/objects.ts';
import { withoutSecretData } from '../model/secrets.ts';
import { printable } from '../text/escape.ts';
import { shorten } from '../text/format.ts';
import { ApiError, type ApiRequest } from './api.ts';

export interface Kind {
  apiVersion: string;
  kind: string;
}

const SECRET: Kind = { apiVersion: 'v1', kind: 'Secret' };
const SECRET_PATH = /^\/+api\/v1\/(?:watch\/)?(?:namespaces\/[^/]+\/)?secrets(\/[^?]+)?\/?(?:\?|$)/;

export function isSecretPath(path: string): boolean {
  return SECRET_PATH.test(path);
}

/** Some aggregated APIs can only send full objects. That is accepted for every kind except Secrets. */
export function acceptMetadata(shape: 'object' | 'list'): string {
  return `${onlyMetadata(shape)},application/json`;
}

/** What `kubectl get` asks for. Each row carries the metadata of its object. */
export const ACCEPT_TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1';

export function acceptForSecret({ method, path, query, accept }: ApiRequest): string {
  if (accept === ACCEPT_TABLE) return accept;
  const collection = !SECRET_PATH.exec(path)?.[1] && method !== 'POST' && query?.watch === undefined;
  return onlyMetadata(collection ? 'list' : 'object');
}

function onlyMetadata(shape: 'object' | 'list'): string {
  return `application/json;as=PartialObjectMetadata${shape === 'list' ? 'List' : ''};g=meta.k8s.io;v=v1`;
}

/** Gives an item its real kind, which lists and metadata reads leave out. */
export function toObject(raw: unknown, { apiVersion, kind }: Kind, metadataOnly: boolean): KubeObject {
  if (!isRecord(raw) || !isRecord(raw.metadata)) throw notKubernetes(`a ${kind}`);
  const object = raw as KubeObject;
  object.apiVersion = apiVersion;
  object.kind = kind;
  return withoutSecretData(metadataOnly ? metadataOf(object) : object);
}

/** Removes the data from a successful response on a Secret's path. */
export function redactSecretResponse(body: unknown): unknown {
  if (textAt(body, 'kind') === 'Status') return body;
  const items = itemsOf(body)?.map((item) => toObject(item, SECRET, true));
  return items
    ? { apiVersion: 'v1', kind: 'SecretList', metadata: at(body, 'metadata'), items }
    : toObject(body, SECRET, true);
}

/** The objects of a list or a Table. Undefined for anything else. */
export function itemsOf(body: unknown): unknown[] | undefined {
  if (isTable(body)) return listAt(body, 'rows').map((row) => at(row, 'object'));
  return isRecord(body) && 'items' in body ? listAt(body, 'items') : undefined;
}

export function isTable(body: unknown): boolean {
  return textAt(body, 'kind') === 'Table' && textAt(body, 'apiVersion') === 'meta.k8s.io/v1';
}

/** The server quotes the whole patched object when it cannot decode it. */
export function redactSecretError(body: unknown): unknown {
  const message = typeof body === 'string' ? body : (textAt(body, 'message') ?? '');
  const safe = message.replace(/"?\{\\*".*\}"?/s, '(the Secret)');
  if (safe === message) return body;
  return { kind: 'Status', code: at(body, 'code'), reason: at(body, 'reason'), message: safe };
}

export function notKubernetes(expected: string): LingerError {
  return new LingerError(
    'api',
    `The server sent something other than ${expected}. Check that the kubeconfig's address is a Kubernetes API server, and check any proxy in front of it.`,
  );
}

export function parseBody(text: string, contentType = '', successful = true): unknown {
  if (!contentType.includes('json') && !text.startsWith('{')) return text;
  try {
    return parseJson(text);
  } catch {
    if (successful && text !== '' && contentType.includes('json')) throw notKubernetes('complete JSON');
    return text;
  }
}

export function apiError(context: string, status: number, body: unknown, retryAfter?: string): ApiError {
  const text = textAt(body, 'message') ?? (typeof body === 'string' && !body.includes('<') ? body : '');
  const serverMessage = shorten(printable(text.trim()), 2000).replace(/\.$/, '');
  const seconds = /^\d+$/.test(retryAfter ?? '')
    ? Number(retryAfter)
    : numberAt(body, 'details', 'retryAfterSeconds');
  return new ApiError(
    status,
    explain(context, status, serverMessage),
    body,
    seconds === undefined ? undefined : seconds * 1000,
  );
}

function explain(context: string, status: number, serverMessage: string): string {
  if (status === 401) {
    return `The server did not accept the credentials of context "${context}" (401). Log in again until kubectl works, or get a new kubeconfig.`;
  }
  // Admission can answer 403 too, and no right would help then.
  if (status === 403 && !/admission webhook|AdmissionPolicy/.test(serverMessage))
    return `${serverMessage || 'Forbidden'}. Ask for that right, or use another context or namespace.`;
  const answer = `The server answered ${status}${serverMessage ? `: ${serverMessage}` : ''}.`;
  if (status === 429) return `${answer} Try again shortly.`;
  if (status >= 500) return `${answer} Check the API server and what it names, then try again.`;
  if (status < 400) return `${answer} Redirects are not followed: check the kubeconfig's address.`;
  return answer;
}

/** A 404 may also be about the kind, or about the object's namespace. */
export function isAbsent(error: unknown, plural: string, name: string): boolean {
  if (!(error instanceof ApiError) || error.status !== 404) return false;
  const aboutNamespace = textAt(error.body, 'details', 'kind') === 'namespaces' && plural !== 'namespaces';
  const aboutKind = textAt(error.body, 'message')?.startsWith('the server could not find') ?? false;
  return textAt(error.body, 'details', 'name') === name && !aboutNamespace && !aboutKind;
}

/** The texts in an answer's `Warning` headers, which Node joins with commas. */
export function warningsIn(header = ''): string[] {
  return [...header.matchAll(/\d{3} \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, text = '']) =>
    Buffer.from(text.replace(/\\(.)/g, '$1'), 'latin1').toString(),
  );
}
