// Where a schema's default would replace a value that Go's `omitempty` leaves out of a write.
import { listKey } from '../../model/diff.ts';
import type { Fix } from '../../model/findings.ts';
import { at, fieldName, isList, isRecord, own, put, textAt, type Path } from '../../model/json.ts';
import { refOf, type KubeObject } from '../../model/objects.ts';
import { claimedFinalizers, isDeployTool } from '../../model/ownership.ts';
import { childSchema, type Schema } from '../../model/schema.ts';
import { showValue } from '../../text/format.ts';

export interface Zero {
  /** In the later value. */
  path: Path;
  zero: unknown;
  default: unknown;
  /** What the later value holds there. */
  now: unknown;
}

export function isZero(value: unknown): boolean {
  return value === false || value === 0 || value === '' || (isList(value) && value.length === 0);
}

/** Each explicit zero in `earlier` whose default is not zero, with what became of it in `later`. Status is left out. */
export function zerosWithDefaults(schema: Schema, earlier: unknown, later: unknown = earlier): Zero[] {
  const found: Zero[] = [];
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
      // With no key and another length, there is no telling which item is which.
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

/** Only the parts of a schema that lead to a default other than zero: all that the rules need, and far smaller. */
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

/** Whether a field manager acts on this object as its controller does. */
export function isController(manager: string, object: KubeObject): boolean {
  if (isDeployTool(manager)) return false;
  if (
    /(^|[^a-z])(manager|operator|controller|reconciler)|(manager|operator|controller|reconciler)$|^(main|__debug_bin.*)$/i.test(
      manager,
    )
  )
    return true;
  return (object.metadata.managedFields ?? []).some(
    (entry) =>
      entry.manager === manager &&
      (entry.subresource === 'status' ||
        (claimedFinalizers(entry).length > 0 && entry.operation !== 'Apply')),
  );
}

export const POINTER_FIX: Fix = {
  text: 'In the Go type, make the field a pointer (or drop omitempty), and add finalizers with a patch rather than an Update.',
};

export function restoreFix(object: KubeObject, { path, zero }: Zero): Fix {
  return {
    text: `Restore ${fieldName(path)} to ${showValue(zero)}. The controller will reset it again until its type uses a pointer.`,
    write: {
      action: 'restore-value',
      object: refOf(object),
      path,
      expected: at(object, ...path),
      value: zero,
    },
  };
}
