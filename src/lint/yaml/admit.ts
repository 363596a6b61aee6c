// What the API server does to an object before it validates it: prune, drop nulls, fill in defaults.
import { isList, isRecord, put, type JsonRecord, type Path } from '../../model/json.ts';
import type { Schema } from '../../model/schema.ts';
import { asResource, stepInto } from './metadata.ts';
import type { Place, YamlNode } from './tree.ts';

/** Stands for a value that a template will supply. It passes every check. */
export const UNKNOWN = Symbol('unknown');

export interface Admitted {
  value: unknown;
  /** Fields that the schema lacks, with the mapping and the schema that they were found under. */
  pruned: (Place & { key: YamlNode; parent: YamlNode; schema: Schema })[];
  defaulted: { path: Path; value: unknown }[];
  /** The scalars in the manifest whose field has a default. */
  explicit: (Place & { fallback: unknown })[];
}

const FREE: Schema = { 'x-kubernetes-preserve-unknown-fields': true };

/** In a `partial` object a null may be a template's blank or a patch's deletion, and `$patch` and Chainsaw's `~.list` are directives. */
export function admit(root: YamlNode, rootSchema: Schema, partial: boolean): Admitted {
  const result: Admitted = { value: undefined, pruned: [], defaulted: [], explicit: [] };

  const fallBack = (schema: Schema, path: Path): unknown => {
    const value = withDefaults(schema.default, schema);
    result.defaulted.push({ path, value });
    return value;
  };

  const visit = (place: Place, schema: Schema, inherited = false): unknown => {
    const { node, path } = place;
    const keeps = inherited || schema['x-kubernetes-preserve-unknown-fields'] === true;
    if (node.placeholder || (partial && node.value === null)) return UNKNOWN;
    if (node.value === null) return hasDefault(schema) && !schema.nullable ? fallBack(schema, path) : null;
    if (node.items) {
      if (schema.type === 'object' && path[0] !== 'status') return [];
      const items = stepInto(schema, 0) ?? {};
      return node.items.map((item, index) => visit({ node: item, path: [...path, index] }, items, keeps));
    }
    if (!node.entries) {
      if (hasDefault(schema)) result.explicit.push({ ...place, fallback: schema.default });
      return node.value;
    }
    const record: JsonRecord = {};
    // One error about the type is clearer than one for each key. But in a status, the type may not be checked.
    const misplaced = (schema.type ?? 'object') !== 'object' || schema['x-kubernetes-int-or-string'];
    if (misplaced && path[0] !== 'status') return record;
    for (const [name, entry] of node.entries) {
      if (entry.key.placeholder || (partial && /^[$~]|->/.test(name))) continue;
      const child = stepInto(schema, name);
      const next = { ...entry, path: [...path, name] };
      if (child) {
        const value = visit(next, child);
        if (value !== null || child.nullable) put(record, name, value);
      } else if (schema.additionalProperties === true) put(record, name, visit(next, {}));
      else if (keeps) put(record, name, visit(next, FREE));
      else result.pruned.push({ ...next, parent: node, schema });
    }
    for (const [name, child] of Object.entries(schema.properties ?? {}))
      if (hasDefault(child) && !Object.hasOwn(record, name))
        put(record, name, fallBack(child, [...path, name]));
    return record;
  };

  result.value = visit({ node: root, path: [] }, asResource(rootSchema));
  return result;
}

export function hasDefault(schema: Schema): boolean {
  return schema.default !== undefined && schema.default !== null;
}

/** A default is itself defaulted, so `default: {}` brings in the defaults below it. */
function withDefaults(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (isList(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isRecord(value)) return value;
  const missing = Object.entries(schema.properties ?? {})
    .filter(([name, child]) => hasDefault(child) && !Object.hasOwn(value, name))
    .map(([name, child]): [string, unknown] => [name, child.default]);
  return Object.fromEntries(
    [...Object.entries(value), ...missing].map(([name, each]) => [
      name,
      withDefaults(each, stepInto(schema, name)),
    ]),
  );
}
