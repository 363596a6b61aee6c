import { writerOf } from './attribution.ts';
import { diff, type FieldChange } from './diff.ts';
import type { Revision, Writer } from './history.ts';
import type { JsonRecord } from './json.ts';
import type { KubeObject } from './objects.ts';

/** A revision beside the one before it. */
export interface Change extends Revision {
  before: KubeObject | undefined;
  /** Both revisions are full objects, so `fields` is all that changed. */
  bothFull: boolean;
  fields: FieldChange[];
  writer: Writer;
}

type State = Pick<Revision, 'object' | 'partial'>;

export function changedFields(before: State, after: State): FieldChange[] {
  const bothFull = !before.partial && !after.partial;
  return diff(content(before.object, bothFull), content(after.object, bothFull), { withOrder: true });
}

export function changeOf(previous: State | undefined, revision: Revision): Change {
  const before = previous?.object;
  const bothFull = !revision.partial && !previous?.partial;
  const fields = previous ? changedFields(previous, revision) : [];
  return {
    ...revision,
    before,
    bothFull,
    fields,
    writer: revision.request?.writer ?? attribute(before, revision, fields),
  };
}

function attribute(
  before: KubeObject | undefined,
  { event, object }: Revision,
  fields: FieldChange[],
): Writer {
  if (event === 'deleted' || (event === 'listed' && !before)) return {};
  const writer = writerOf(before, object, fields);
  // A list may hide any number of writes, of which managedFields shows only those that set something.
  return event === 'listed' && writer.manager !== undefined ? { ...writer, deduced: true } : writer;
}

/** Without what every write changes. Missing maps are empty, so that their first key shows by name. */
function content(object: KubeObject, bothFull: boolean): JsonRecord {
  const metadata = {
    labels: {},
    annotations: {},
    ...object.metadata,
    resourceVersion: 0,
    generation: 0,
    managedFields: 0,
  };
  return bothFull ? { status: {}, ...object, metadata } : { metadata };
}

/** The items of `list` that are not in `other`. Each duplicate counts. */
export function itemsNotIn(list: readonly string[], other: readonly string[]): string[] {
  const left = [...other];
  return list.filter((item) => {
    const index = left.indexOf(item);
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

/** Whether a change only updates a timestamp: an RFC 3339 value, or a number in a field named like a time. */
export function isTimestamp({ field, to }: FieldChange): boolean {
  if (typeof to === 'string' && /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(to)) return true;
  return (
    /(time|timestamp|[a-z]at|epoch|unix)"?\]?$/i.test(field) &&
    (typeof to === 'number' || typeof to === 'string') &&
    Number(to) > 1e9
  );
}

/** Orders two resourceVersions of one object. Undefined where they differ and are not both numbers. */
export function compareVersions(a: string, b: string): number | undefined {
  if (a === b) return 0;
  if (!/^\d+$/.test(a + b)) return undefined;
  return a.length - b.length || (a < b ? -1 : 1);
}
