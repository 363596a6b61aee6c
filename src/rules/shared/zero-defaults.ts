// Finds the zero values that Go's `omitempty` leaves out of a write, and that a schema's default then replaces.
import { listKey } from '../../model/diff.ts';
import type { Fix } from '../../model/findings.ts';
import { at, isList, isRecord, own, put, textAt, type Path } from '../../model/json.ts';
import { childSchema, type Schema } from '../../model/schema.ts';

export interface ZeroField {
  /** The path in the later object. */
  path: Path;
  zero: unknown;
  default: unknown;
  /** The value of the field in the later object. */
  now: unknown;
}

export function isZero(value: unknown): boolean {
  return value === false || value === 0 || value === '' || (isList(value) && value.length === 0);
}

/** Each explicit zero in `earlier` whose default is not zero, with its value in `later`. The status is not searched. */
export function zerosWithDefaults(schema: Schema, earlier: unknown, later: unknown = earlier): ZeroField[] {
  const found: ZeroField[] = [];
  // `inherited` is this field's part of a parent's default, which applies when a write leaves the whole parent out.
  const visit = (
    node: Schema | undefined,
    was: unknown,
    now: unknown,
    path: Path,
    inherited?: unknown,
  ): void => {
    const fallback = node?.default ?? inherited;
    if (!node && fallback === undefined) return;
    if (isZero(was)) {
      // Only a struct's field is ever omitted, not an item of a list.
      if (fallback !== undefined && !isZero(fallback) && typeof path.at(-1) === 'string')
        found.push({ path, zero: was, default: fallback, now });
    } else if (isRecord(was) && isRecord(now)) {
      for (const key of Object.keys(was)) {
        if (path.length === 0 && key === 'status') continue;
        visit(
          node && childSchema(node, key),
          was[key],
          own(now, key),
          [...path, key],
          was === now ? undefined : at(fallback, key),
        );
      }
    } else if (isList(was) && isList(now) && node?.items) {
      const key = was === now ? undefined : listKey(was, now);
      // With no key and another length, the items cannot be matched.
      if (key === undefined && was.length !== now.length) return;
      const byKey = new Map(key === undefined ? [] : was.map((item) => [textAt(item, key), item]));
      now.forEach((item, index) =>
        visit(node.items, key === undefined ? was[index] : byKey.get(textAt(item, key)), item, [
          ...path,
          index,
        ]),
      );
    }
  };
  visit(schema, earlier, later, []);
  return found;
}

/** Only the parts of a schema that lead to a default other than zero. The rules need no more, and it is much smaller. */
export function defaultsOnly(schema: Schema): Schema | undefined {
  const slim: Schema = {};
  if (schema.default !== undefined && !isZero(schema.default)) slim.default = schema.default;
  for (const [key, child] of Object.entries(schema.properties ?? {})) {
    const kept = defaultsOnly(child);
    if (kept) put((slim.properties ??= {}), key, kept);
  }
  const items = schema.items && defaultsOnly(schema.items);
  if (items) slim.items = items;
  const values = typeof schema.additionalProperties === 'object' && defaultsOnly(schema.additionalProperties);
  if (values) slim.additionalProperties = values;
  return Object.keys(slim).length > 0 ? slim : undefined;
}

export const POINTER_FIX: Fix = {
  text: 'In the Go type, make the field a pointer (or drop omitempty), and add finalizers with a patch rather than an Update.',
};
