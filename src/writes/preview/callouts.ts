import { listKey } from '../../model/diff.ts';
import { at, fieldStep, isList, isRecord, same, type JsonRecord, type Path } from '../../model/json.ts';
import { LAST_APPLIED, type KubeObject } from '../../model/objects.ts';
import { fieldOwners } from '../../model/ownership.ts';
import { childSchema, type Schema } from '../../model/schema.ts';
import type { Callout } from '../../protocol/preview.ts';
import { showValue } from '../../text/format.ts';

export interface Applied {
  manifest: JsonRecord;
  live: KubeObject | undefined;
  after: KubeObject;
  schema: Schema | undefined;
  manager: string;
  serverSide: boolean;
}

/** One field in the manifest, the live object and the result. */
interface FieldValues {
  sent: unknown;
  before: unknown;
  after: unknown;
  schema: Schema | undefined;
  field: string;
  /** In the live object, whose lists may be in another order. */
  livePath: Path;
}

const SET_BY_SERVER = new Set([
  'status',
  ...['managedFields', 'resourceVersion', 'generation', 'finalizers'].map((key) => `metadata.${key}`),
  fieldStep('metadata.annotations', LAST_APPLIED),
]);

export function calloutsOf(applied: Applied): Callout[] {
  const { manifest, live, after, schema } = applied;
  const root = { sent: manifest, before: live, after, schema, field: '', livePath: [] };
  const lost = new Set(
    live?.metadata.finalizers?.filter((name) => !after.metadata.finalizers?.includes(name)),
  );
  return [
    ...[...lost].map((name): Callout => ({
      kind: 'finalizer',
      field: 'metadata.finalizers',
      text: `The finalizer ${name} would be removed, so its cleanup may never run.`,
    })),
    ...changedLeaves(root).flatMap((values) => [
      ...defaultCallout(values),
      ...ownershipCallout(values, applied),
    ]),
  ];
}

function changedLeaves(values: FieldValues): FieldValues[] {
  const { sent, before, after, schema, field, livePath } = values;
  if (SET_BY_SERVER.has(field) || same(before, after)) return [];
  const child = (step: string | number, sentStep = step, liveStep = step): FieldValues[] =>
    changedLeaves({
      sent: at(sent, sentStep),
      before: at(before, liveStep),
      after: at(after, step),
      schema: schema && childSchema(schema, step),
      field: fieldStep(field, step),
      livePath: [...livePath, liveStep],
    });
  if (isRecord(after) && (isRecord(sent) || isRecord(before)))
    return [...new Set([...Object.keys(after), ...Object.keys(isRecord(before) ? before : {})])].flatMap(
      (key) => child(key),
    );
  if (!isList(after) || !isList(sent) || after.length === 0 || !after.every(isRecord)) return [values];
  const positionIn = (list: unknown, index: number): number => {
    if (!isList(list)) return -1;
    const key = listKey(after, list);
    return key === undefined ? index : list.findIndex((item) => at(item, key) === at(after, index, key));
  };
  const kept = after.map((_, index) => positionIn(before, index));
  const dropped = (isList(before) ? before : []).flatMap((item, index): FieldValues[] =>
    kept.includes(index)
      ? []
      : [
          {
            ...values,
            before: item,
            after: undefined,
            field: fieldStep(field, index),
            livePath: [...livePath, index],
          },
        ],
  );
  return [...after.flatMap((_, index) => child(index, positionIn(sent, index), kept[index])), ...dropped];
}

function defaultCallout({ sent, before, after, schema, field }: FieldValues): Callout[] {
  if ((sent ?? undefined) !== undefined || after === undefined) return [];
  const declared = schema?.default !== undefined;
  // A field that had no value loses nothing by getting its default, unless the manifest asks for null.
  if (before === undefined && !(declared && sent === null)) return [];
  const change =
    before === undefined
      ? `get its default, ${showValue(after)}`
      : `fall back from ${showValue(before)} to ${declared ? 'its default' : 'what the server fills in'}, ${showValue(after)}`;
  const state = sent === null ? 'null' : 'not set';
  return [{ kind: 'default', field, text: `${field} is ${state} in the manifest, so it would ${change}.` }];
}

function ownershipCallout(
  { before, after, field, livePath }: FieldValues,
  { live, manager, serverSide }: Applied,
): Callout[] {
  if (!live || before === undefined) return [];
  const owners = fieldOwners(live, livePath).map((entry) => entry.manager ?? '');
  const others = [...new Set(owners)].filter((owner) => owner !== manager);
  if (others.length === 0) return [];
  const from = others.map((owner) => `"${owner}"`).join(' and ');
  const conflict = serverSide ? ' Unless it is forced, the apply fails with a conflict.' : '';
  const text = `${field} would be taken from ${from}: ${showValue(before)} → ${showValue(after)}.${conflict}`;
  return [{ kind: 'taken', field, text }];
}

/** From the server's warnings, which name each field that it dropped. */
export function prunedIn(warnings: readonly string[]): Callout[] {
  return warnings.flatMap((warning) => {
    const field = /^unknown field "(.*)"$/s.exec(warning)?.[1];
    return field === undefined
      ? []
      : pruned(field, 'With kubectl’s default validation, the apply is refused instead.');
  });
}

function pruned(field: string, refusal: string): Callout {
  return { kind: 'pruned', field, text: `${field} is not in the schema, so it would be pruned. ${refusal}` };
}

/** Server-side apply fails on an unknown field rather than dropping it, so the preview goes on without them. */
export function withoutUnknown(manifest: JsonRecord, root: Schema): { known: unknown; callouts: Callout[] } {
  const callouts: Callout[] = [];
  const visit = (value: unknown, schema: Schema | undefined, field: string): unknown => {
    if (!schema) return value;
    if (isList(value)) return value.map((item, index) => visit(item, schema.items, fieldStep(field, index)));
    if (!isRecord(value)) return value;
    const open =
      !schema.properties || schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties;
    const isResource = schema === root || schema['x-kubernetes-embedded-resource'];
    const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
      // A CRD need not declare these, and cannot close them.
      if (isResource && ['apiVersion', 'kind', 'metadata'].includes(key)) return [[key, item]];
      const child = childSchema(schema, key);
      if (child || open) return [[key, visit(item, child, fieldStep(field, key))]];
      callouts.push(pruned(fieldStep(field, key), 'A server-side apply is refused until it is removed.'));
      return [];
    });
    return Object.fromEntries(entries);
  };
  return { known: visit(manifest, root, ''), callouts };
}
