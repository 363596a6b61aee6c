import type { SQLInputValue } from 'node:sqlite';
import { categoryBit, type Mark, type Note, type Row, type Subject } from '../model/history.ts';
import { parseJson } from '../model/json.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import type { TimeRange } from '../model/time-axis.ts';
import { FIELD_MANAGER } from '../model/writes.ts';
import { Coverage } from './coverage.ts';
import { Database, type Location } from './database.ts';
import { Findings } from './findings.ts';
import { Revisions, type StoredRevision } from './revisions.ts';
import { decodeBody, decodeMarks, decodeRow, FLAG, ROW_TYPES, SELECT_ROWS, type StoredRow } from './rows.ts';
import { subjectCondition } from './subjects.ts';

export interface StoredObject extends ObjectRef {
  /** What `RowOutline.object` refers to. */
  id: number;
  /** The row of its last revision. */
  head: number | null;
  /** When its last revision was stored. */
  seen: number;
  deleted: number | null;
}

/** The fields of a row that are needed to sort, filter and fold rows, and to draw lanes. */
export interface RowOutline {
  id: number;
  object: number;
  time: number;
  type: Row['type'];
  inferred: boolean;
  partial: boolean;
  alarming: boolean;
  categories: number;
  /** Zero for a row that never folds. */
  shape: number;
  marks: Mark[];
}

/** All that is stored with a row. A note has no revisions. */
export interface RowContent {
  row: Row;
  detail: unknown;
  revision?: StoredRevision;
  /** Missing too for the first row of an object. */
  before?: StoredRevision;
}

export interface ObjectFilter {
  /** With `namespace` and no `name`: the objects of these cluster-scoped kinds match too. */
  clusterKinds?: string[];
  /** A `kindKey`. */
  kind?: string;
  /** With `name`, empty means cluster-scoped; without, it means all. */
  namespace?: string;
  name?: string;
  deleted?: boolean;
  /** Words that must all occur in `Kind namespace/name`, in any case. */
  words?: string[];
  offset?: number;
  limit?: number;
}

const OBJECT_COLUMNS = 'id, apiVersion, kind, namespace, name, uid, head, seen, deleted';
const SELECT_OBJECTS = `SELECT ${OBJECT_COLUMNS} FROM objects`;

/** The history of one cluster or file. A missing `Subject` means everything. Rows are in the order stored. */
export class History {
  readonly db: Database;
  readonly revisions: Revisions;
  readonly findings: Findings;
  readonly coverage: Coverage;

  constructor(location: Location) {
    this.db = new Database(location);
    this.revisions = new Revisions(this.db);
    this.findings = new Findings(this.db);
    this.coverage = new Coverage(this.db);
  }

  object(uid: string): StoredObject | undefined {
    return this.db.get(`${SELECT_OBJECTS} WHERE uid = ?`, uid);
  }

  isDeleted(uid: string): boolean {
    return typeof this.object(uid)?.deleted === 'number';
  }

  objectsOf(subject: Subject | undefined): StoredObject[] {
    const { sql, values } = subjectCondition(subject, 'id');
    return this.db.all(`${SELECT_OBJECTS} WHERE ${sql} ORDER BY id`, ...values);
  }

  /** Newest first. Objects known only from an Event are left out. */
  objects(filter: ObjectFilter): StoredObject[] {
    const { sql, values } = where(filter);
    const order = filter.deleted ? 'deleted DESC' : 'id DESC';
    return this.db.all(
      `${SELECT_OBJECTS} WHERE ${sql} ORDER BY ${order} LIMIT ? OFFSET ?`,
      ...values,
      filter.limit ?? -1,
      filter.offset ?? 0,
    );
  }

  /** For each name, the last object that was deleted, and how many were. Newest first. */
  lastDeletions(filter: ObjectFilter & { limit: number }): (StoredObject & { times: number })[] {
    const { sql, values } = where({ ...filter, deleted: true });
    // With max(), SQLite takes the other columns from the row that has the maximum.
    return this.db.all(
      `SELECT ${OBJECT_COLUMNS}, max(deleted) AS last, count(*) AS times FROM objects WHERE ${sql} GROUP BY kindKey, namespace, name ORDER BY last DESC LIMIT ?`,
      ...values,
      filter.limit,
    );
  }

  countObjects(filter: ObjectFilter): number {
    const { sql, values } = where(filter);
    return this.db.number(`SELECT count(*) FROM objects WHERE ${sql}`, ...values);
  }

  /** The rows after `afterRow`: pass the last id seen to get only what is new. */
  outline(subject: Subject | undefined, afterRow = 0): RowOutline[] {
    const { sql, values } = subjectCondition(
      subject,
      afterRow > 0 && subject?.scope === 'namespace' ? '+object' : 'object',
    );
    // One JSON value crosses from SQLite several times faster than as many row objects.
    const found = this.db.get<{ rows: string }>(
      `SELECT json_group_array(json_array(id, object, time, type, flags, categories, shape, marks)) AS rows FROM rows WHERE ${sql} AND id > ?`,
      ...values,
      afterRow,
    );
    const rows = JSON.parse(found?.rows ?? '[]') as [
      number,
      number,
      number,
      number,
      number,
      number,
      number,
      string | null,
    ][];
    // A flapping condition has the same two marks thousands of times.
    const decoded = new Map<string | null, Mark[]>();
    return rows
      .sort((a, b) => a[0] - b[0])
      .map(([id, object, time, type, flags, categories, shape, marks]) => {
        if (!decoded.has(marks)) decoded.set(marks, decodeMarks(marks));
        return {
          id,
          object,
          time,
          type: ROW_TYPES[type] ?? 'changed',
          inferred: (flags & FLAG.inferred) !== 0,
          partial: (flags & FLAG.partial) !== 0,
          alarming: (flags & FLAG.alarming) !== 0,
          categories,
          shape,
          marks: decoded.get(marks) ?? [],
        };
      });
  }

  rows(ids: readonly number[]): Row[] {
    return this.db
      .all<StoredRow>(
        `${SELECT_ROWS} WHERE r.id IN (SELECT value FROM json_each(?)) ORDER BY r.id`,
        JSON.stringify(ids),
      )
      .map(decodeRow);
  }

  /** Every row, read a page at a time. */
  *allRows(subject: Subject | undefined): Generator<Row> {
    const { sql, values } = subjectCondition(subject, subject?.scope === 'object' ? 'r.object' : '+r.object');
    for (let after = 0; ;) {
      const page = this.db.all<StoredRow>(
        `${SELECT_ROWS} WHERE ${sql} AND r.id > ? ORDER BY r.id LIMIT 2000`,
        ...values,
        after,
      );
      const last = page.at(-1);
      if (!last) return;
      after = last.id;
      yield* page.map(decodeRow);
    }
  }

  /** The ids of rows whose words or writer contain `text`, in any case. In a subject of many objects, so may their name. */
  search(subject: Subject | undefined, text: string): number[] {
    const { sql, values } = subjectCondition(subject, 'r.object');
    const object = subject?.scope === 'object' ? '' : 'o.kind, o.name,';
    return this.db
      .all<{ id: number }>(
        `SELECT r.id FROM rows r JOIN objects o ON o.id = r.object WHERE ${sql}
           AND instr(lower(concat_ws(' ', ${object} coalesce(r.user, r.manager), r.subresource, r.phrases)), lower(?))`,
        ...values,
        text,
      )
      .map(({ id }) => id);
  }

  /** By object, then in the order stored. Each revision is built on the one before, so neighbouring rows are read fastest. */
  contents(ids: readonly number[]): RowContent[] {
    const rows = new Map(this.rows(ids).map((row) => [row.id, row]));
    let last: StoredRevision | undefined;
    return this.db
      .all<{ id: number; body: string | Uint8Array | null; detail: string | null; previous: number | null }>(
        `SELECT id, body, detail,
           (SELECT id FROM rows WHERE object = r.object AND id < r.id AND body IS NOT NULL AND r.body IS NOT NULL
            ORDER BY id DESC LIMIT 1) AS previous
         FROM rows r WHERE id IN (SELECT value FROM json_each(?)) ORDER BY object, id`,
        JSON.stringify(ids),
      )
      .flatMap(({ id, body, previous, ...stored }): RowContent | [] => {
        const row = rows.get(id);
        if (!row) return [];
        const detail = stored.detail === null ? undefined : parseJson(stored.detail);
        if (body === null) return { row, detail };
        const base = previous === null ? undefined : previous === last?.row ? last : this.revision(previous);
        last = { row: id, partial: row.partial, object: this.db.guard(() => decodeBody(base?.object, body)) };
        const isFirst = row.type === 'listed' || row.type === 'created';
        return { row, detail, revision: last, before: isFirst ? undefined : base };
      });
  }

  /** An object's first revision in a time that Linger may have written. A removal or a deletion names no writer. */
  possibleOwnWrite(
    object: number,
    { from, to }: TimeRange,
    afterRow: number,
  ): { id: number; time: number } | undefined {
    return this.db.get(
      `SELECT id, time FROM rows WHERE object = ? AND id > ? AND time BETWEEN ? AND ? AND body IS NOT NULL
         AND (manager = ? OR categories & ?) ORDER BY id LIMIT 1`,
      ...[object, afterRow, from, to, FIELD_MANAGER, categoryBit('finalizers') | categoryBit('deletion')],
    );
  }

  /** Undefined for a note. */
  revision(row: number): StoredRevision | undefined {
    return this.revisions.at(row);
  }

  /** The same object's last revision before a row. */
  revisionBefore(row: number): StoredRevision | undefined {
    return this.revisionBy(
      'SELECT id FROM rows WHERE object = (SELECT object FROM rows WHERE id = ?1) AND id < ?1 AND body IS NOT NULL ORDER BY id DESC LIMIT 1',
      row,
    );
  }

  first(uid: string): StoredRevision | undefined {
    return this.revisionBy(
      'SELECT id FROM rows WHERE object = (SELECT id FROM objects WHERE uid = ?) AND body IS NOT NULL ORDER BY id LIMIT 1',
      uid,
    );
  }

  latest(uid: string): StoredRevision | undefined {
    return this.revisionBy('SELECT head FROM objects WHERE uid = ?', uid);
  }

  /** A revision's `AuditedRequest`, or a note's `detail`. */
  detail(row: number): unknown {
    const text = this.db.get<{ detail: string | null }>('SELECT detail FROM rows WHERE id = ?', row)?.detail;
    return text ? parseJson(text) : undefined;
  }

  /** The last Kubernetes Events about an object, newest first. */
  lastEvents(uid: string, limit: number): Pick<Note, 'time' | 'writer' | 'detail'>[] {
    return this.db
      .all<{ time: number; manager: string | null; detail: string | null }>(
        'SELECT time, manager, detail FROM rows WHERE object = (SELECT id FROM objects WHERE uid = ?) AND type = ? ORDER BY id DESC LIMIT ?',
        uid,
        ROW_TYPES.indexOf('event'),
        limit,
      )
      .map(({ time, manager, detail }) => ({
        time,
        writer: { manager: manager ?? undefined },
        detail: detail && parseJson(detail),
      }));
  }

  saveSchema(schema: KindSchema): void {
    this.db.run(
      'INSERT OR REPLACE INTO schemas VALUES (?, ?, ?)',
      schema.apiVersion,
      schema.kind,
      JSON.stringify(schema),
    );
  }

  schemas(): KindSchema[] {
    return this.db
      .all<{ schema: string }>('SELECT schema FROM schemas')
      .map(({ schema }) => parseJson(schema) as KindSchema);
  }

  close(): void {
    this.db.close();
  }

  private revisionBy(sql: string, value: SQLInputValue): StoredRevision | undefined {
    return this.revisions.at(this.db.number(sql, value));
  }
}

function where({ kind, namespace, clusterKinds = [], name, deleted, words = [] }: ObjectFilter): {
  sql: string;
  values: SQLInputValue[];
} {
  const clauses: [string, ...SQLInputValue[]][] = [['head IS NOT NULL']];
  if (kind !== undefined) clauses.push(['kindKey = ?', kind]);
  if (name !== undefined) clauses.push(['name = ?', name]);
  if (name !== undefined && namespace !== undefined) clauses.push(['namespace = ?', namespace]);
  else if (namespace)
    clauses.push([
      `(namespace = ? OR (kindKey = 'Namespace' AND name = ?) OR kindKey IN (SELECT value FROM json_each(?)))`,
      namespace,
      namespace,
      JSON.stringify(clusterKinds),
    ]);
  if (deleted !== undefined) clauses.push([deleted ? 'deleted IS NOT NULL' : 'deleted IS NULL']);
  for (const word of words.slice(0, 8))
    clauses.push([`instr(lower(kind || ' ' || namespace || '/' || name), lower(?))`, word]);
  return {
    sql: clauses.map(([sql]) => sql).join(' AND '),
    values: clauses.flatMap(([, ...values]) => values),
  };
}
