// Applies the patches of an audit log, to see what a request asked for. The base is never changed.
import { immutableJSONPatch, type JSONPatchOperation } from 'immutable-json-patch';
import { isList, isRecord, own, put, textAt, type JsonRecord } from '../../model/json.ts';

/** JSON Merge Patch, RFC 7386. */
export function mergePatched(base: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch ?? undefined;
  const merged = { ...(isRecord(base) && base) };
  for (const [key, value] of Object.entries(patch)) put(merged, key, mergePatched(own(merged, key), value));
  return merged;
}

/** Marks every key while the library works, because it mistakes `constructor` and `__proto__` for JavaScript's own. */
const MARK = '.';

/**
 * JSON Patch, RFC 6902, for a patch that the server accepted. The base may be a different revision from the one
 * that the server patched. So `test` is ignored, and an operation that does not fit the base is skipped.
 */
export function jsonPatched(base: unknown, patch: unknown): unknown {
  let document = renameKeys(base, mark);
  for (const step of isList(patch) ? patch : []) {
    if (!isRecord(step) || step.op === 'test') continue;
    const [path, from] = ['path', 'from'].map((key) => markPointer(textAt(step, key) ?? ''));
    // The library skips the `replace` of a key that this base lacks, but the request did send that value.
    const op = step.op === 'replace' && !/\/\d+$/.test(path ?? '') ? 'add' : step.op;
    const operation = { op, path, from, value: renameKeys(step.value, mark) } as JSONPatchOperation;
    try {
      document = immutableJSONPatch(document, [operation]);
    } catch {
      continue;
    }
  }
  return renameKeys(document, (key) => (key.startsWith(MARK) ? key.slice(MARK.length) : key));
}

/** A list position stays as it is. */
function mark(key: string): string {
  return /^(\d+|-)$/.test(key) ? key : MARK + key;
}

function markPointer(pointer: string): string {
  return pointer.replace(/(?<=\/)[^/]*/g, mark);
}

function renameKeys(value: unknown, rename: (key: string) => string): unknown {
  if (isList(value)) return value.map((item) => renameKeys(item, rename));
  if (!isRecord(value)) return value;
  const renamed: JsonRecord = {};
  for (const [key, child] of Object.entries(value)) put(renamed, rename(key), renameKeys(child, rename));
  return renamed;
}
