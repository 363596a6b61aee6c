// What an audited request asked for. The log has its body, but not its content type.
import { listKey } from '../../model/diff.ts';
import type { Evidence } from '../../model/findings.ts';
import type { AuditedRequest } from '../../model/history.ts';
import { at, isList, isRecord, own, put, textAt, type Path } from '../../model/json.ts';
import type { KubeObject } from '../../model/objects.ts';
import type { KindSchema } from '../../model/schema.ts';

/** A request that succeeded, beside what the server then held. */
export interface RequestInput {
  request: AuditedRequest;
  /** The revision just before it, where the log has that whole. */
  before: KubeObject | undefined;
  object: KubeObject;
  /** Only the metadata of `object` is known. */
  partial: boolean;
  schema: KindSchema | undefined;
}

/** A merge patch that repeats the object's type passes for an apply, of which less is assumed. */
export function styleOf({ verb, sent }: AuditedRequest): 'whole' | 'json' | 'apply' | 'merge' {
  if (verb !== 'patch') return 'whole';
  if (isList(sent)) return 'json';
  return textAt(sent, 'apiVersion') && textAt(sent, 'kind') ? 'apply' : 'merge';
}

export function requestEvidence({ verb, writer }: AuditedRequest, what: string): Evidence {
  const target = writer.subresource ? ` of /${writer.subresource}` : '';
  return {
    text: `The audit log has the ${verb}${target}${writer.user ? ` by ${writer.user}` : ''}: ${what}.`,
  };
}

/** The item of `other` that stands for `list[index]`: by key, or by position in lists of one length. */
export function counterparts(list: unknown[], other: unknown[]): unknown[] {
  const key = listKey(list, other);
  if (key === undefined) return list.length === other.length ? other : [];
  const byKey = new Map(other.map((item) => [textAt(item, key), item]));
  return list.map((item) => byKey.get(textAt(item, key)));
}

/** RFC 7386. */
export function mergePatched(base: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch ?? undefined;
  const merged = { ...(isRecord(base) && base) };
  for (const [key, value] of Object.entries(patch)) put(merged, key, mergePatched(own(merged, key), value));
  return merged;
}

/** RFC 6902, for a patch that the server accepted. `base` is left as it is. */
export function jsonPatched(base: unknown, patch: unknown): unknown {
  return (isList(patch) ? patch : []).reduce((root, step) => {
    const op = textAt(step, 'op') ?? 'test';
    const path = stepsOf(textAt(step, 'path'));
    if (op !== 'move' && op !== 'copy')
      return op === 'test' ? root : edited(root, path, op, at(step, 'value'));
    const from = stepsOf(textAt(step, 'from'));
    const value = from.reduce((node, key) => at(node, isList(node) ? Number(key) : key), root);
    return edited(op === 'move' ? edited(root, from, 'remove') : root, path, 'add', value);
  }, base);
}

function stepsOf(pointer = ''): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function edited(node: unknown, [key, ...rest]: string[], op: string, value?: unknown): unknown {
  if (key === undefined) return value;
  if (isList(node)) {
    const index = key === '-' ? node.length : Number(key);
    if (rest.length > 0)
      return node.map((item, place) => (place === index ? edited(item, rest, op, value) : item));
    return node.toSpliced(index, op === 'add' ? 0 : 1, ...(op === 'remove' ? [] : [value]));
  }
  return isRecord(node) ? { ...node, [key]: edited(own(node, key), rest, op, value) } : node;
}

/** What `body` holds in the place that `path` names in `object`, whose lists may be in another order. */
export function valueFor(body: unknown, object: unknown, [step, ...rest]: Path): unknown {
  if (step === undefined) return body;
  const child = isList(body) && isList(object) ? at(counterparts(object, body), step) : at(body, step);
  return valueFor(child, at(object, step), rest);
}
