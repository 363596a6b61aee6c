import { marksOf } from '../text/change-summary.ts';
import type { History } from './history.ts';
import { encodeKeyframe, encodeMarks, FLAG, ROW_TYPES } from './rows.ts';

export interface Retention {
  /** Rows from before this time are removed. */
  before: number;
  bytes: number;
}

/** While any object has more rows than this, or a larger share of the limit, only such objects lose rows to make room. */
const BUSY_OBJECT = { rows: 200, share: 0.05 };
const OBJECTS_PER_STEP = 200;
const ROWS_PER_STEP = 20_000;
/** Giving pages back moves others through the write-ahead log, which grows by as much as one statement moves. */
const PAGES_PER_VACUUM = 64;
const VACUUMS_PER_STEP = 16;
const JOURNAL = ROW_TYPES.indexOf('journal');

interface Usage {
  id: number;
  rows: number;
  bytes: number;
}

/**
 * Brings a history within its limits, yielding after each short step. If it never yields, no row was removed.
 * The newest revision of an object that still exists is always kept, and so are journal entries.
 * Returns the size that it reached, without what was written during its last steps.
 */
export function* prune(history: History, { before, bytes }: Retention): Generator<void, number> {
  const { db } = history;
  yield* pruneByAge(history, before);
  if (db.size() > bytes) {
    // Going a tenth under the limit keeps the next few writes from starting this again.
    const over = (): boolean => db.size() > bytes * 0.9;
    yield* pruneBusyObjects(history, bytes, over);
    if (over()) {
      const [oldest, newest] = [
        db.number('SELECT min(time) FROM rows'),
        db.number('SELECT max(time) FROM rows') + 1,
      ];
      for (let step = 1; step <= 20 && over(); step++)
        yield* pruneByAge(history, oldest + ((newest - oldest) * step) / 20);
    }
  }
  const size = db.size();
  const vacuums = db.number('PRAGMA freelist_count') / PAGES_PER_VACUUM;
  for (let done = 0; done < vacuums; done++) {
    db.commit();
    db.exec(`PRAGMA incremental_vacuum(${PAGES_PER_VACUUM})`);
    if ((done + 1) % VACUUMS_PER_STEP === 0) yield;
  }
  db.commit();
  return size;
}

/** Takes the older half of the busy object that fills the most bytes, again and again. */
function* pruneBusyObjects(history: History, limit: number, over: () => boolean): Generator<void> {
  const isBusy = ({ rows, bytes }: Usage): boolean =>
    rows > BUSY_OBJECT.rows || (rows > 2 && bytes > limit * BUSY_OBJECT.share);
  let busy = (yield* usageByObject(history)).filter(isBusy);
  while (over()) {
    const [largest] = busy.sort((a, b) => b.bytes - a.bytes);
    if (!largest) return;
    const dropped = Math.min(ROWS_PER_STEP, Math.ceil(largest.rows / 2));
    const firstKept = history.db.number(
      'SELECT id FROM rows WHERE object = ? ORDER BY id LIMIT 1 OFFSET ?',
      largest.id,
      dropped,
    );
    const left = trim(history, largest.id, firstKept) ? largest.rows - dropped + 1 : 0;
    largest.bytes *= left / largest.rows;
    largest.rows = left;
    busy = busy.filter(isBusy);
    yield;
  }
}

/** `octet_length` needs only a row's header, so large bodies are not read. */
function* usageByObject({ db }: History): Generator<void, Usage[]> {
  const usage = new Map<number, Usage>();
  const last = db.number('SELECT max(id) FROM rows');
  for (let from = db.number('SELECT min(id) FROM rows'); from > 0 && from <= last;) {
    const part = db.all<Usage>(
      `SELECT object AS id, count(*) AS rows,
         total(octet_length(body)) + total(octet_length(detail)) + total(octet_length(phrases)) AS bytes
       FROM rows WHERE id >= ? AND id < ? GROUP BY +object`,
      from,
      from + ROWS_PER_STEP,
    );
    for (const { id, rows, bytes } of part) {
      const known = usage.get(id);
      usage.set(id, { id, rows: rows + (known?.rows ?? 0), bytes: bytes + (known?.bytes ?? 0) });
    }
    from = db.number('SELECT min(id) FROM rows WHERE id >= ?', from + ROWS_PER_STEP);
    if (from > 0) yield;
  }
  return [...usage.values()];
}

function* pruneByAge(history: History, before: number): Generator<void> {
  const { db } = history;
  const gone = `DELETE FROM objects WHERE id IN (SELECT id FROM objects WHERE deleted < ?1 OR (head IS NULL AND seen < ?1) LIMIT ${OBJECTS_PER_STEP})`;
  while (db.run(gone, before).changes > 0) yield;
  const stale = db.all<{ id: number }>(
    `SELECT id FROM objects WHERE rowCount > 1
       AND (SELECT time FROM rows WHERE object = objects.id AND type != ${JOURNAL} ORDER BY id LIMIT 1 OFFSET 1) < ?`,
    before,
  );
  for (const [index, { id }] of stale.entries()) {
    const recent = db.number(
      'SELECT id FROM rows WHERE object = ? AND time >= ? ORDER BY id LIMIT 1',
      id,
      before,
    );
    trim(history, id, recent || Number.MAX_SAFE_INTEGER);
    if (index % OBJECTS_PER_STEP === 0) yield;
  }
  db.run('DELETE FROM gaps WHERE end < ?', before);
}

/** Removes an object's rows before `row`. The last revision among them is kept, and says that earlier ones were pruned. */
function trim(history: History, id: number, row: number): boolean {
  const { db } = history;
  db.begin();
  const base = history.revision(
    db.number(
      'SELECT id FROM rows WHERE object = ? AND id < ? AND body IS NOT NULL ORDER BY id DESC LIMIT 1',
      id,
      row,
    ),
  );
  const revisions = db.run(
    'DELETE FROM rows WHERE object = ? AND id < ? AND body IS NOT NULL',
    id,
    base?.row ?? 0,
  ).changes;
  const notes = db.run(
    `DELETE FROM rows WHERE object = ? AND id < ? AND body IS NULL AND type != ${JOURNAL}`,
    id,
    row,
  ).changes;
  if (base && revisions > 0) {
    db.run(
      `UPDATE rows SET body = ?, flags = flags | ${FLAG.keyframe}, shape = 0, phrases = phrases || char(10) || 'earlier history was pruned' WHERE id = ?`,
      encodeKeyframe(base.object),
      base.row,
    );
    db.run(
      `UPDATE rows SET type = ${ROW_TYPES.indexOf('listed')}, marks = ? WHERE id = ? AND type != ${ROW_TYPES.indexOf('deleted')}`,
      encodeMarks(marksOf(undefined, base.object)),
      base.row,
    );
    db.run('DELETE FROM findings WHERE object = ? AND row < ? AND NOT standing', id, base.row);
  }
  db.run('UPDATE objects SET rowCount = rowCount - ? WHERE id = ?', revisions + notes, id);
  return revisions + notes > 0;
}

/** Removes everything, from the file's free pages too. */
export function clear({ db }: History): void {
  for (const table of ['rows', 'findings', 'owners', 'objects', 'gaps', 'watches', 'schemas'])
    db.run(`DELETE FROM ${table}`);
  db.commit();
  db.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
}
