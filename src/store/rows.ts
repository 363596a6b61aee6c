// How a row of history is laid out in its table.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { applyDelta } from '../model/delta.ts';
import type { Mark, Row } from '../model/history.ts';
import { parseJson } from '../model/json.ts';
import type { KubeObject, ObjectRef } from '../model/objects.ts';

/** Stored as the position in this list. */
export const ROW_TYPES = [
  'listed',
  'created',
  'changed',
  'deleted',
  'event',
  'journal',
  'request',
  'log',
  'fault',
] as const satisfies Row['type'][];

export const FLAG = { inferred: 1, partial: 2, deduced: 4, alarming: 8, keyframe: 16 } as const;

export interface StoredRow extends ObjectRef {
  id: number;
  time: number;
  type: number;
  flags: number;
  categories: number;
  shape: number;
  marks: string | null;
  version: string | null;
  manager: string | null;
  subresource: string | null;
  user: string | null;
  phrases: string;
}

export const SELECT_ROWS = `
  SELECT r.id, r.time, r.type, r.flags, r.categories, r.shape, r.marks, r.version, r.manager, r.subresource, r.user, r.phrases,
         o.apiVersion, o.kind, o.namespace, o.name, o.uid
  FROM rows r JOIN objects o ON o.id = r.object`;

export function encodeMarks(marks: Mark[]): string | null {
  return marks.length > 0 ? JSON.stringify(marks) : null;
}

export function decodeMarks(marks: string | null): Mark[] {
  return marks === null ? [] : (JSON.parse(marks) as Mark[]);
}

export function encodePhrases(phrases: string[]): string {
  return phrases.map((phrase) => phrase.replaceAll('\n', ' ')).join('\n');
}

export function decodeRow(row: StoredRow): Row {
  const { apiVersion, kind, namespace, name, uid, flags } = row;
  return {
    id: row.id,
    object: { apiVersion, kind, namespace, name, uid },
    type: ROW_TYPES[row.type] ?? 'changed',
    time: row.time,
    resourceVersion: row.version ?? '',
    writer: {
      manager: row.manager ?? undefined,
      subresource: row.subresource ?? undefined,
      user: row.user ?? undefined,
      deduced: flags & FLAG.deduced ? true : undefined,
    },
    inferred: (flags & FLAG.inferred) !== 0,
    partial: (flags & FLAG.partial) !== 0,
    alarming: (flags & FLAG.alarming) !== 0,
    phrases: row.phrases.split('\n'),
    categories: row.categories,
    shape: row.shape,
    marks: decodeMarks(row.marks),
  };
}

/** Small chunks come from Node's pool; the default would allocate 16 KB for every object. */
const ZLIB = { level: 1, chunkSize: 2048 };

/** A keyframe is a complete revision. The deltas after it are based on it. */
export function encodeKeyframe(object: KubeObject): Uint8Array {
  return deflateRawSync(JSON.stringify(object), ZLIB);
}

/** A body is a keyframe (a blob) or a delta against `previous` (text). */
export function decodeBody(previous: KubeObject | undefined, body: string | Uint8Array): KubeObject {
  return (
    typeof body === 'string'
      ? applyDelta(previous, parseJson(body))
      : parseJson(inflateRawSync(body, ZLIB).toString())
  ) as KubeObject;
}
