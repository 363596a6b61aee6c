// What `kubectl apply` sends, without `--server-side`.
import { at, isList, isRecord, own, put, same, textAt, type JsonRecord } from '../../model/json.ts';
import { LAST_APPLIED } from '../../model/objects.ts';
import { childSchema, type Schema } from '../../model/schema.ts';

const STRATEGY = 'x-kubernetes-patch-strategy';
const MERGE_KEY = 'x-kubernetes-patch-merge-key';

/** The manifest with the annotation in which kubectl remembers it. */
export function withLastApplied(manifest: JsonRecord): JsonRecord {
  const metadata = recordOr(manifest.metadata);
  const annotations = { ...recordOr(metadata.annotations), [LAST_APPLIED]: undefined };
  const remembered = `${JSON.stringify({ ...manifest, metadata: { ...metadata, annotations } })}\n`;
  return {
    ...manifest,
    metadata: { ...metadata, annotations: { ...annotations, [LAST_APPLIED]: remembered } },
  };
}

/** kubectl drops nulls when an apply creates the object. */
export function withoutNulls(value: unknown): unknown {
  if (isList(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(kept.map(([key, child]) => [key, withoutNulls(child)]));
}

/** A built-in kind's schema, with the strategies that sit beside a reference and so are lost when that is inlined. */
export function withPatchStrategies(schema: Schema, kind: string): Schema {
  const properties = {
    finalizers: { [STRATEGY]: 'merge' },
    ownerReferences: { [STRATEGY]: 'merge', [MERGE_KEY]: 'uid' },
  };
  const all: JsonRecord = { ...schema.properties, metadata: { properties } };
  if (kind === 'Deployment') {
    const spec = schema.properties?.spec;
    all.spec = { ...spec, properties: { ...spec?.properties, strategy: { [STRATEGY]: 'retainKeys' } } };
  }
  return { ...schema, properties: all as Schema['properties'] };
}

/**
 * Sets what `manifest` has, and deletes what only `applied`, the one before it, had.
 * With a schema it is a strategic merge patch, as for built-in kinds; without, a JSON merge patch.
 */
export function threeWayPatch(
  applied: JsonRecord,
  manifest: JsonRecord,
  live: JsonRecord,
  schema?: Schema,
  retainKeys = false,
): JsonRecord {
  const patch: JsonRecord = {};
  for (const key of Object.keys(applied)) if (!Object.hasOwn(manifest, key)) put(patch, key, null);
  for (const [key, value] of Object.entries(manifest)) {
    const [old, now] = [own(applied, key), own(live, key)];
    const child = schema && (childSchema(schema, key) ?? {});
    const strategy = textAt(child, STRATEGY) ?? '';
    // A merge patch leaves alone a null that was already in the last manifest.
    if (value === null && old === null && !schema) continue;
    if (isRecord(value) && isRecord(now))
      put(patch, key, threeWayPatch(recordOr(old), value, now, child, strategy.includes('retainKeys')));
    else if (child && isList(value) && isList(now) && strategy.includes('merge'))
      Object.assign(patch, mergedList(key, isList(old) ? old : [], value, now, child));
    else put(patch, key, value);
  }
  const kept = Object.keys(manifest).filter((key) => manifest[key] !== null);
  if (retainKeys && kept.length > 0) patch.$retainKeys = kept.sort();
  return patch;
}

function mergedList(
  field: string,
  applied: unknown[],
  wanted: unknown[],
  live: unknown[],
  schema: Schema,
): JsonRecord {
  const key = textAt(schema, MERGE_KEY);
  const identity = (item: unknown): unknown => (key === undefined ? item : { [key]: at(item, key) });
  const match = (list: unknown[], item: unknown): unknown =>
    list.find((other) => same(identity(other), identity(item)));
  const dropped = applied.filter((item) => match(wanted, item) === undefined).map(identity);
  const order = wanted.length > 0 && { [`$setElementOrder/${field}`]: wanted.map(identity) };
  if (key === undefined)
    return {
      ...order,
      [field]: wanted,
      ...(dropped.length > 0 && { [`$deleteFromPrimitiveList/${field}`]: dropped }),
    };
  const retainKeys = textAt(schema, STRATEGY)?.includes('retainKeys');
  const items = wanted.map((item) => {
    const now = match(live, item);
    return isRecord(item) && isRecord(now)
      ? threeWayPatch(recordOr(match(applied, item)), item, now, schema.items ?? {}, retainKeys)
      : item;
  });
  return {
    ...order,
    [field]: [...items, ...dropped.map((item) => ({ ...recordOr(item), $patch: 'delete' }))],
  };
}

export function recordOr(value: unknown): JsonRecord {
  return isRecord(value) ? value : {};
}
