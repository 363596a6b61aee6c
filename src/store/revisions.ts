import { LRUCache } from 'lru-cache';
import { errorPattern } from '../model/causes.ts';
import { changeOf, compareVersions, type Change } from '../model/change.ts';
import { applyDelta, deltaOf } from '../model/delta.ts';
import {
  categoryBit,
  type Note,
  type Revision,
  type Row,
  type Summary,
  type Writer,
} from '../model/history.ts';
import { at } from '../model/json.ts';
import { groupOf, isCustomGroup, kindKey, refOf, type KubeObject, type ObjectRef } from '../model/objects.ts';
import { marksOf, shapeOf, summarize, withoutQuotedNumbers } from '../text/change-summary.ts';
import type { Database } from './database.ts';
import {
  decodeBody,
  decodeMarks,
  encodeKeyframe,
  encodeMarks,
  encodePhrases,
  FLAG,
  ROW_TYPES,
} from './rows.ts';

export interface StoredRevision {
  row: number;
  object: KubeObject;
  partial: boolean;
}

export interface Appended {
  row: number;
  change: Change;
  /** False when another window had stored this revision first. */
  isNew: boolean;
}

interface Head {
  id: number;
  apiVersion: string;
  head: number | null;
  version: string;
  partial: number;
  chain: number;
  seen: number;
  deleted: number | null;
  rowCount: number;
}

interface NewRow extends Summary {
  type: Row['type'];
  time: number;
  flags: number;
  writer: Writer;
  version?: string;
  key?: string;
  body?: string | Uint8Array;
  detail?: unknown;
}

/** More deltas would save little disk, and slow the rebuilding of a revision. */
const MAX_DELTAS_PER_KEYFRAME = 32;
/** How far one window's watch may lag behind another's. After this long, an older resourceVersion means that etcd was restored. */
const MAX_WINDOW_LAG_MS = 5 * 60_000;

/** Writes revisions and notes, each once, and rebuilds revisions. */
export class Revisions {
  private readonly db: Database;
  /** By row id. The database decides which row is current, so another window's writes can only cause a cache miss. */
  private readonly recent = new LRUCache<number, KubeObject>({ max: 2000 });

  constructor(db: Database) {
    this.db = db;
  }

  /** Undefined when the revision says nothing new. `onMadeWhole` is called if it adds the full object to a revision that was stored as metadata. */
  append(revision: Revision, onFullObjectStored?: () => void): Appended | undefined {
    this.db.begin();
    const { event, time, partial } = revision;
    const head = this.head(refOf(revision.object), time);
    const replacesMirror = isStoredAsMirror(head, revision.object);
    if (head.head !== null && !replacesMirror && isKnown(head, revision))
      return this.appendKnown(head, revision, onFullObjectStored);
    // An Event that came first may have given an incomplete reference to the object.
    if (replacesMirror || (head.head === null && head.rowCount > 0))
      this.rename(head.id, refOf(revision.object));

    const previous =
      head.head === null || head.deleted !== null || replacesMirror
        ? undefined
        : this.rebuild(head.id, head.head, head.partial === 1);
    const delta = previous && deltaOf(previous.object, revision.object);
    // An object that is rebuilt from the delta shares its unchanged parts with the previous one, so comparisons skip them.
    const object = previous ? (applyDelta(previous.object, delta) as KubeObject) : revision.object;
    const change = changeOf(previous, { ...revision, object });
    const keyframe = !previous || previous.partial !== partial || head.chain >= MAX_DELTAS_PER_KEYFRAME;
    const row = this.insert(head.id, {
      ...summarize(change),
      type: event === 'deleted' ? 'deleted' : previous ? 'changed' : event === 'added' ? 'created' : 'listed',
      time,
      flags:
        (revision.inferred ? FLAG.inferred : 0) |
        (partial ? FLAG.partial : 0) |
        (keyframe ? FLAG.keyframe : 0),
      writer: change.writer,
      version: object.metadata.resourceVersion,
      body: keyframe ? encodeKeyframe(object) : JSON.stringify(delta),
      detail: revision.request,
    });
    this.db.run(
      'UPDATE objects SET head = ?, version = ?, partial = ?, chain = ?, seen = ?, deleted = ?, rowCount = rowCount + 1 WHERE id = ?',
      ...[
        row,
        object.metadata.resourceVersion,
        Number(partial),
        keyframe ? 0 : head.chain + 1,
        time,
        event === 'deleted' ? time : null,
        head.id,
      ],
    );
    if (!previous || change.fields.some(({ path }) => path[1] === 'ownerReferences')) {
      for (const { uid } of object.metadata.ownerReferences ?? [])
        this.db.run('INSERT OR IGNORE INTO owners VALUES (?, ?)', uid, head.id);
    }
    if (previous) this.recent.delete(previous.row);
    if (event !== 'listed') this.recent.set(row, object);
    return { row, change, isNew: true };
  }

  /** Returns the note's row, or undefined if the note was already stored. */
  note(note: Note): number | undefined {
    this.db.begin();
    const { id } = this.head(note.object, note.time);
    if (this.db.get('SELECT 1 FROM rows WHERE object = ? AND key = ?', id, note.key)) return undefined;
    const row = this.insert(id, {
      ...note,
      type: note.kind,
      flags: note.alarming ? FLAG.alarming : 0,
      phrases: [note.text],
      categories: categoriesOfNote(note),
      shape: shapeOfNote(note),
      marks: [],
    });
    this.db.run('UPDATE objects SET rowCount = rowCount + 1 WHERE id = ?', id);
    return row;
  }

  /** Returns whether the note was stored. */
  removeNote(uid: string, key: string): boolean {
    const found = this.db.get<{ id: number; object: number }>(
      'SELECT id, object FROM rows WHERE object = (SELECT id FROM objects WHERE uid = ?) AND key = ?',
      uid,
      key,
    );
    if (!found) return false;
    const { changes } = this.db.run('DELETE FROM rows WHERE id = ?', found.id);
    this.db.run('UPDATE objects SET rowCount = rowCount - ? WHERE id = ?', changes, found.object);
    return true;
  }

  /** The revision that a row holds. Undefined for a note, or a row that was pruned. */
  at(row: number): StoredRevision | undefined {
    const found = this.db.get<{ object: number; flags: number }>(
      'SELECT object, flags FROM rows WHERE id = ? AND body IS NOT NULL',
      row,
    );
    return found && this.rebuild(found.object, row, (found.flags & FLAG.partial) !== 0);
  }

  private rebuild(id: number, row: number, partial: boolean): StoredRevision | undefined {
    const cached = this.recent.get(row);
    // Another window may have added the full object to the row since.
    if (cached && (partial || Object.keys(cached).length > 3)) return { row, object: cached, partial };
    const bodies = this.db.all<{ body: string | Uint8Array }>(
      `SELECT body FROM rows WHERE object = ?1 AND id <= ?2 AND body IS NOT NULL
         AND id >= (SELECT id FROM rows WHERE object = ?1 AND id <= ?2 AND flags & ${FLAG.keyframe} ORDER BY id DESC LIMIT 1) ORDER BY id`,
      id,
      row,
    );
    const object = this.db.guard(() =>
      bodies.reduce<KubeObject | undefined>((previous, { body }) => decodeBody(previous, body), undefined),
    );
    return object && { row, object, partial };
  }

  private appendKnown(head: Head, revision: Revision, onFullObjectStored?: () => void): Appended | undefined {
    const { object, partial, event } = revision;
    const version = object.metadata.resourceVersion;
    if (head.partial && !partial && head.version === version && head.head !== null && head.deleted === null) {
      this.storeFullObject(head.id, head.head, object);
      onFullObjectStored?.();
    }
    if (event === 'listed') return undefined;
    const [row, earlier] = this.db.all<{ id: number; version: string }>(
      `SELECT id, version FROM rows WHERE object = ?1 AND body IS NOT NULL
         AND id <= (SELECT id FROM rows WHERE object = ?1 AND version = ?2 ORDER BY id DESC LIMIT 1) ORDER BY id DESC LIMIT 2`,
      head.id,
      version,
    );
    return row && { row: row.id, change: changeOf(earlier && this.at(earlier.id), revision), isNew: false };
  }

  /** This is only for the newest revision, because no delta is based on it yet. */
  private storeFullObject(id: number, row: number, object: KubeObject): void {
    this.db.run(
      `UPDATE rows SET body = ?, marks = ?, flags = (flags | ${FLAG.keyframe}) & ~${FLAG.partial} WHERE id = ?`,
      encodeKeyframe(object),
      encodeMarks([...this.endedLanes(row), ...marksOf(undefined, object)]),
      row,
    );
    this.db.run('UPDATE objects SET partial = 0, chain = 0 WHERE id = ?', id);
    this.recent.delete(row);
  }

  private endedLanes(row: number): Summary['marks'] {
    return decodeMarks(
      this.db.get<{ marks: string | null }>('SELECT marks FROM rows WHERE id = ?', row)?.marks ?? null,
    ).filter(([, value]) => value === null);
  }

  private head(ref: ObjectRef, time: number): Head {
    const found = this.db.get<Head>(
      'SELECT id, apiVersion, head, version, partial, chain, seen, deleted, rowCount FROM objects WHERE uid = ?',
      ref.uid,
    );
    if (found) return found;
    const { id } = this.db.run(
      'INSERT INTO objects (uid, apiVersion, kind, kindKey, namespace, name, seen) VALUES (?, ?, ?, ?, ?, ?, ?)',
      ...[ref.uid, ref.apiVersion, ref.kind, kindKey(ref), ref.namespace, ref.name, time],
    );
    return {
      id,
      apiVersion: ref.apiVersion,
      head: null,
      version: '',
      partial: 1,
      chain: 0,
      seen: time,
      deleted: null,
      rowCount: 0,
    };
  }

  private rename(id: number, ref: ObjectRef): void {
    const sql =
      'UPDATE objects SET apiVersion = ?, kind = ?, kindKey = ?, namespace = ?, name = ? WHERE id = ?';
    this.db.run(sql, ref.apiVersion, ref.kind, kindKey(ref), ref.namespace, ref.name, id);
  }

  private insert(object: number, row: NewRow): number {
    const { manager = null, subresource = null, user = null, deduced } = row.writer;
    return this.db.run(
      `INSERT INTO rows (object, time, type, flags, categories, shape, marks, version, key, manager, subresource, user, phrases, body, detail)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[
        object,
        row.time,
        ROW_TYPES.indexOf(row.type),
        row.flags | (deduced ? FLAG.deduced : 0),
        row.categories,
        row.shape,
        encodeMarks(row.marks),
      ],
      ...[
        row.version ?? null,
        row.key ?? null,
        manager,
        subresource,
        user,
        encodePhrases(row.phrases),
        row.body ?? null,
      ],
      row.detail === undefined ? null : JSON.stringify(row.detail),
    ).id;
  }
}

function categoriesOfNote({ kind, detail }: Note): number {
  if (kind === 'journal') return categoryBit('finalizers') | categoryBit('deletion');
  if (kind === 'fault') return categoryBit(at(detail, 'change') === 'status' ? 'status' : 'finalizers');
  return categoryBit('events');
}

/** Only log lines, and requests that achieved nothing, fold. */
function shapeOfNote({ kind, text, writer, alarming, detail }: Note): number {
  if (kind === 'log') return shapeOf([kind, String(alarming), errorPattern(text, undefined)]);
  const isFruitless = kind === 'request' && (alarming || at(detail, 'unchanged') === true);
  return isFruitless ? shapeOf([writer.user ?? '', writer.manager ?? '', withoutQuotedNumbers(text)]) : 0;
}

/** A kind that mirrors a built-in one, as an OpenShift Project does its Namespace, may have been stored under the UID first. */
function isStoredAsMirror(head: Head, { apiVersion }: KubeObject): boolean {
  return (
    head.apiVersion !== apiVersion &&
    isCustomGroup(groupOf(head.apiVersion)) &&
    !isCustomGroup(groupOf(apiVersion))
  );
}

function isKnown(head: Head, { event, object, time }: Revision): boolean {
  if (event === 'deleted') return head.deleted !== null;
  const order = compareVersions(object.metadata.resourceVersion, head.version) ?? 1;
  if (order < 0) return time - head.seen < MAX_WINDOW_LAG_MS;
  // If a CRD's finalizer was removed by force, its objects stay in etcd and return when the CRD is created again.
  if (head.deleted !== null) return event === 'modified';
  return order === 0;
}
