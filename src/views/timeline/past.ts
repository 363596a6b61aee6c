// Infers, from an object's own timestamps, what happened before Linger first saw it.
import { conditionsOf } from '../../model/conditions.ts';
import { allFinalizers } from '../../model/finalizers.ts';
import { categoryBit, type Mark, type Writer } from '../../model/history.ts';
import { isRecord, listAt, textAt, type JsonRecord } from '../../model/json.ts';
import { deletionOf, timeOf, type KubeObject, type ManagedFieldsEntry } from '../../model/objects.ts';
import { claimedFinalizers, fieldOwners } from '../../model/ownership.ts';
import { duration, listNames } from '../../text/format.ts';

export interface PastRow {
  time: number;
  inferred: 'before' | 'dated';
  phrases: string[];
  categories: number;
  writer: Writer;
  marks: Mark[];
  /** The field that the row is read from, in a sentence. */
  basis: string;
}

const FIELDS_NAMED = 4;

/** In time order, none later than `firstSeen`: the cluster's clock may be ahead of ours. */
export function inferPast(object: KubeObject, firstSeen: number): PastRow[] {
  const { metadata } = object;
  const created = timeOf(metadata.creationTimestamp);
  const deletion = deletionOf(metadata);
  const rows: PastRow[] = [];
  const add = (time: number, row: Omit<PastRow, 'time' | 'writer'>, writer: Writer = {}): void => {
    rows.push({ ...row, writer, time: Math.min(firstSeen, Math.max(time, created ?? time)) });
  };

  if (created !== undefined) {
    add(created, {
      inferred: 'dated',
      phrases: ['created'],
      categories: categoryBit('metadata'),
      marks: [['life', 'live']],
      basis: 'The time is metadata.creationTimestamp.',
    });
  }

  const unplaced = new Set(allFinalizers(object));
  const addFinalizers = (names: string[], time: number, basis: string, writer?: Writer): void => {
    if (names.length === 0) return;
    const phrases = names.map((name) => `+ finalizer ${name}`);
    const marks = names.map((name): Mark => [`finalizer:${name}`, 'held']);
    add(time, { inferred: 'before', phrases, categories: categoryBit('finalizers'), marks, basis }, writer);
  };
  const entries = (metadata.managedFields ?? [])
    .flatMap((entry) => {
      const time = timeOf(entry.time);
      return time === undefined ? [] : { entry, time };
    })
    .sort((a, b) => a.time - b.time);
  for (const { entry, time } of entries) {
    const writer = { manager: entry.manager, subresource: entry.subresource };
    const basis =
      'managedFields keeps only the time of a writer’s latest change, so this happened then or earlier.';
    const fields = claimedFields(entry);
    if (fields.length > 0) {
      const phrases = [`set ${listNames(fields, FIELDS_NAMED)}`];
      add(time, { inferred: 'before', phrases, categories: categoriesOf(fields), marks: [], basis }, writer);
    }
    // A claim made through /status may be all that is left of a finalizer that was never stored.
    const held = claimedFinalizers(entry).filter((name) => unplaced.delete(name));
    addFinalizers(held, Math.min(time, deletion?.requested ?? time), basis, writer);
  }

  if (deletion) {
    const basis = 'No field manager owns it, and a finalizer cannot be added after the deletion request.';
    addFinalizers([...unplaced], deletion.requested, basis);
    const grace = deletion.deadline - deletion.requested;
    add(deletion.requested, {
      inferred: 'dated',
      phrases: [grace > 0 ? `deletion requested, grace period ${duration(grace)}` : 'deletion requested'],
      categories: categoryBit('deletion'),
      marks: [['life', 'terminating']],
      basis: `The time is metadata.deletionTimestamp${grace > 0 ? ' minus the grace period' : ''}.`,
    });
  }

  for (const { type, status, reason, lastTransitionTime } of conditionsOf(object)) {
    const time = timeOf(lastTransitionTime);
    if (time === undefined || time > firstSeen + 1000) continue;
    add(
      time,
      {
        inferred: 'dated',
        phrases: [`${type} became ${status}${reason ? ` (${reason})` : ''}`],
        categories: categoryBit('status'),
        marks: [[`condition:${type}`, status]],
        basis: 'The time is the condition’s lastTransitionTime. Earlier transitions are not recorded.',
      },
      conditionWriter(object, type),
    );
  }
  return rows.sort((a, b) => a.time - b.time);
}

function conditionWriter(object: KubeObject, type: string): Writer {
  const index = listAt(object, 'status', 'conditions').findIndex((entry) => textAt(entry, 'type') === type);
  const [owner, ...others] = fieldOwners(object, ['status', 'conditions', index, 'status']);
  return owner && others.length === 0
    ? { manager: owner.manager, subresource: owner.subresource, deduced: true }
    : {};
}

/** The fields that an entry owns, two levels deep, such as `spec.replicas`. */
function claimedFields({ fieldsV1 }: ManagedFieldsEntry): string[] {
  const children = (node: JsonRecord): [string, unknown][] =>
    Object.entries(node).flatMap(([key, value]) => (key.startsWith('f:') ? [[key.slice(2), value]] : []));
  return children(isRecord(fieldsV1) ? fieldsV1 : {})
    .flatMap(([top, node]) => {
      const inner = isRecord(node) ? children(node) : [];
      return inner.length === 0 ? top : inner.map(([name]) => `${top}.${name}`);
    })
    .filter((field) => field !== 'metadata.finalizers');
}

function categoriesOf(fields: string[]): number {
  return fields.reduce((mask, field) => {
    const top = field.split('.')[0];
    return mask | categoryBit(top === 'status' || top === 'metadata' ? top : 'spec');
  }, 0);
}
