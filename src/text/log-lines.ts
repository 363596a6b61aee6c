// Finds the records of a log that are about one object.
import { at, textAt, type JsonRecord } from '../model/json.ts';
import { groupOf, type ObjectRef } from '../model/objects.ts';
import { printable } from './escape.ts';
import { shorten } from './format.ts';
import { parseRecord, type LogRecord, type ParsedRecord } from './log-records.ts';
import { maskText } from './mask-text.ts';

/** A record about an object. Its text is masked and bounded, so it may be kept and shown. */
export interface LogLine {
  time: number;
  text: string;
  isError: boolean;
  /** It has the object's kind or UID. Otherwise it may be about another kind's object of the same name. */
  namesKind: boolean;
}

const MAX_LINES = 50;
const MAX_TEXT_LENGTH = 1000;
/** Kinds that a controller often creates under the name of its own object. */
const COMMON_KINDS =
  /^(pod|secret|configmap|service|serviceaccount|deployment|statefulset|daemonset|replicaset|job|ingress|pvc|persistentvolumeclaim|lease|role|rolebinding|endpoint)s?$/i;

/** Capitalized words that stand before an object's name, and are not its kind. */
const NOT_A_KIND =
  /^([A-Z][a-z]+(ing|ed)|Reconcile|Delete|Finalize|Sync|Request|Key|Object|Resource|(Namespaced)?Name)$/;

/** The last records since a time that name the object, oldest first. */
export function linesAbout(records: readonly LogRecord[], ref: ObjectRef, since: number): LogLine[] {
  const found: LogLine[] = [];
  for (const record of records.toReversed()) {
    if (record.time < since || found.length === MAX_LINES) break;
    if (!record.lines.some((line) => line.includes(ref.name) || line.includes(ref.uid))) continue;
    const parsed = parseRecord(record);
    const { fields, text, isError } = parsed;
    const whole = searchedText(record, parsed);
    if (!mentionOf(fields, whole, ref)) continue;
    found.push({
      time: record.time,
      text: safeText(text),
      isError,
      namesKind: whole.includes(ref.uid) || hasKind(`${Object.keys(fields).join(' ')} ${whole}`, ref),
    });
  }
  return found.reverse();
}

/** The part of a record in which an object's name counts. Stack frames are left out. */
export function searchedText({ lines: [first = ''] }: LogRecord, { text }: ParsedRecord): string {
  return `${first}\n${text}`;
}

export function safeText(text: string): string {
  return shorten(printable(maskText(text)), MAX_TEXT_LENGTH);
}

/** `subject` if the record says that the object is being reconciled, and `named` if its text only names it. */
export function mentionOf(fields: JsonRecord, text: string, ref: ObjectRef): 'subject' | 'named' | undefined {
  const subject = isSubject(fields, ref) ?? startsWithObject(text, ref);
  if (subject) return 'subject';
  return subject === undefined && isNamedIn(text, ref) ? 'named' : undefined;
}

/** Whether the text gives the kind of what it names. A kind that is only a word of the message may be another object's. */
export function givesKind(text: string, { kind, namespace, name }: ObjectRef): boolean {
  const path = `(${escapeName(namespace)}/)?${escapeName(name)}(?![\\w-])`;
  const follows = String.raw`reconciler|controller|":|(\.[a-z0-9.]+)?[ /=:(\\"']{1,4}${path}`;
  const stem = `${stemOf(kind)}(y|i?e?s)?`;
  return new RegExp(`kind"?[:=] ?"?${stem}\\b|(?<![a-z])${stem}(${follows})`, 'i').test(text);
}

/** Whether the fields say that this object is the one being reconciled. Undefined if they name no object. */
function isSubject(fields: JsonRecord, ref: ObjectRef): boolean | undefined {
  const field = (...keys: string[]): string | undefined =>
    keys.map((key) => textAt(fields, key) ?? textAt(fields, ...key.split('.'))).find(Boolean);
  const kind = field('controllerKind', 'reconciler kind', 'resource.kind', 'object.kind', 'kind');
  const group = field('controllerGroup', 'reconciler group');
  const uid = field('resource.uid', 'object.uid');
  if (kind && kind.toLowerCase() !== ref.kind.toLowerCase()) return false;
  if ((group && group !== groupOf(ref.apiVersion)) || (uid && uid !== ref.uid)) return false;

  // controller-runtime logs the object under its kind. A controller's own code may overwrite `name`.
  const keyed = Object.keys(fields).find((key) => key.toLowerCase() === ref.kind.toLowerCase());
  // Where no kind is logged, the name of the controller says what it reconciles.
  const controller = field('controller')?.replace(/\W|_/g, '').toLowerCase();
  if (controller && !(kind ?? uid ?? keyed) && !controller.includes(stemOf(ref.kind).toLowerCase()))
    return false;
  const value = keyed && at(fields, keyed);
  const name =
    textAt(value, 'name') ??
    textAt(value) ??
    field('resource.name', 'object.name', 'request.name', 'Request.Name', 'name');
  const namespace =
    textAt(value, 'namespace') ??
    field('resource.namespace', 'object.namespace', 'request.namespace', 'Request.Namespace', 'namespace');
  if (name?.includes('/')) return name === `${ref.namespace}/${ref.name}`;
  if (name === undefined)
    return namespace && ref.namespace && namespace !== ref.namespace ? false : undefined;
  if (namespace === undefined && (ref.namespace || !(kind ?? keyed))) return undefined;
  return name === ref.name && (namespace ?? '') === ref.namespace;
}

/** The Java Operator SDK and kopf start with the object. What they name later is something else, unless by its UID. */
function startsWithObject(text: string, ref: ObjectRef): boolean | undefined {
  const java = /ResourceID\{name='([^']*)', namespace='?([^'}]*)/.exec(text);
  const kopf = /kopf\.objects +\[\w+ *\] \[([^\]]+)\]/.exec(text);
  const isFirst = java
    ? java[1] === ref.name && java[2] === (ref.namespace || 'null')
    : kopf?.[1] === (ref.namespace ? `${ref.namespace}/${ref.name}` : ref.name);
  return isFirst || ((java ?? kopf) && !text.includes(ref.uid) ? false : undefined);
}

function isNamedIn(text: string, ref: ObjectRef): boolean {
  if (text.includes(ref.uid)) return true;
  const [name, namespace] = [ref.name, ref.namespace].map(escapeName);
  const end = String.raw`(?![\w-]|[./:]\w)`;
  const kind = `${stemOf(ref.kind)}(?:y|i?e?s)?`;
  if (!ref.namespace)
    return new RegExp(String.raw`\b${kind}(\.[a-z0-9.]+)?[ /=:(\\"']{1,4}${name}${end}`, 'i').test(text);
  const inWords = String.raw`\b${kind} [\\"']*${name}[\\"']* in (the )?namespace [\\"']*${namespace}${end}`;
  const inUrl = String.raw`/namespaces/${namespace}/${kind}/${name}(?![\w-]|\.\w)`;
  if (new RegExp(`${inWords}|${inUrl}`, 'i').test(text)) return true;
  const path = new RegExp(String.raw`(?<![\w.-])${namespace}/${name}${end}`, 'g');
  return [...text.matchAll(path)].some(({ index }) => {
    const before = text.slice(Math.max(0, index - 70), index);
    const word = /(\w+)[ /=:(\\"']+$/.exec(before)?.[1] ?? '';
    if (new RegExp(`^${kind}$`, 'i').test(word)) return true;
    const isOtherKind = COMMON_KINDS.test(word) || (/^[A-Z]+[a-z]/.test(word) && !NOT_A_KIND.test(word));
    return !isOtherKind && !before.endsWith('/');
  });
}

/** The kind as a word or as the start of one, as in `WidgetReconciler`, but not as part of the object's name. */
function hasKind(text: string, { kind, name }: ObjectRef): boolean {
  const word = `(?<![a-z])${stemOf(kind)}(y|i?e?s)?(reconciler|controller)?(?![a-z])`;
  return new RegExp(word, 'i').test(name.length > 3 ? text.replaceAll(name, ' ') : text);
}

/** What the singular and the plural share. */
function stemOf(kind: string): string {
  return kind.replace(/\W|y$/g, '');
}

function escapeName(name: string): string {
  return name.replace(/[^\w-]/g, '\\$&');
}
