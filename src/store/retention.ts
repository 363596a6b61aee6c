import { marksOf } from '../text/change-summary.ts';
import type { History } from './history.ts';
import { encodeKeyframe, encodeMarks, FLAG, ROW_TYPES } from './rows.ts';

export interface Retention {
  /** Rows from before this time are removed. */
  before: number;
  bytes: number;
}

/** While any object has more rows than this, only such objects lose rows to make room. */
const BUSY_OBJECT_ROWS = 200;
const OBJECTS_PER_STEP = 200;
const JOURNAL = ROW_TYPES.indexOf('journal');

/**
 * Brings a history within its limits, yielding after each short step that removed something.
 * The newest revision of an object that still exists is always kept, and so are journal entries.
 */
export function* prune(history: History, { before, bytes }: Retention): Generator<void> {
  const { db } = history;
  yield* pruneByAge(history, before);
  if (db.size() > bytes) {
    // Going a tenth under the limit keeps the next few writes from starting this again.
    const over = (): boolean => db.size() > bytes * 0.9;
    while (over()) {
      const busiest = db.get<{ id: number; rowCount: number }>(
        'SELECT id, rowCount FROM objects WHERE rowCount > ? ORDER BY rowCount DESC LIMIT 1',
        BUSY_OBJECT_ROWS,
      );
      if (!busiest) break;
      const dropped = Math.min(20_000, Math.ceil(busiest.rowCount / 2));
      if (
        !trim(
          history,
          busiest.id,
          db.number('SELECT id FROM rows WHERE object = ? ORDER BY id LIMIT 1 OFFSET ?', busiest.id, dropped),
        )
      )
        break;
      yield;
    }
    const [oldest, newest] = [
      db.number('SELECT min(time) FROM rows'),
      db.number('SELECT max(time) FROM rows') + 1,
    ];
    for (let step = 1; step <= 20 && over(); step++)
      yield* pruneByAge(history, oldest + ((newest - oldest) * step) / 20);
  }
  db.commit();
  db.exec('PRAGMA incremental_vacuum');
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
