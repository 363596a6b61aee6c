// The queries that only the history of a `linger run` needs.
import * as v from 'valibot';
import type { Note, Row, Subject } from '../model/history.ts';
import { at, parseJson } from '../model/json.ts';
import type { ObjectRef } from '../model/objects.ts';
import { mayBeController } from '../model/ownership.ts';
import { FAULTS, type RunInfo, type RunRecord, type RunRows, type RunWrites } from '../model/run.ts';
import type { History } from './history.ts';
import { decodeMarks, FLAG, ROW_TYPES } from './rows.ts';

type RunCounts = Record<'writes' | 'objects' | 'faults' | 'unwatched', number>;

const MAX_NOTES = 50;
/** A recording can hold anything in a `detail`. */
const FaultShape = v.object({
  fault: v.picklist(FAULTS),
  change: v.picklist(['finalizer-added', 'finalizer-removed', 'status']),
  finalizers: v.array(v.string()),
});

export function runRowsOf(history: History, { envtest = false }: RunInfo): RunRows {
  return {
    isEnvtest: envtest,
    writesTo: (kind) => writesTo(history, kind),
    recordOf: (uid) => recordOf(history, uid),
    lostReplies: () =>
      history.db
        .all<{ time: number }>(
          `SELECT time FROM rows WHERE type = ? AND detail ->> 'fault' = 'lost-reply'`,
          ROW_TYPES.indexOf('fault'),
        )
        .map(({ time }) => time),
  };
}

/** Whether a request, a log line or a fault of `linger run` is among the object's rows. */
export function isPartOfRun({ db }: History, uid: string): boolean {
  const others = [ROW_TYPES.indexOf('event'), ROW_TYPES.indexOf('journal')];
  const sql = `SELECT 1 FROM rows WHERE object = (SELECT id FROM objects WHERE uid = ?)
      AND type NOT IN (?, ?) AND (body IS NULL OR detail IS NOT NULL) LIMIT 1`;
  return db.get(sql, uid, ...others) !== undefined;
}

/** The requests of `linger run`, the objects that they wrote, its faults, and the writes whose result is not known. */
export function countRunRows({ db }: History): RunCounts {
  const isWrite = `(type = ${ROW_TYPES.indexOf('request')} OR body IS NOT NULL)`;
  const counts = db.get<RunCounts>(
    `SELECT count(*) FILTER (WHERE ${isWrite}) AS writes, count(DISTINCT object) FILTER (WHERE ${isWrite}) AS objects,
         count(*) FILTER (WHERE type = ?) AS faults,
         count(*) FILTER (WHERE body IS NULL AND ${isWrite} AND detail ->> 'unseen') AS unwatched
       FROM rows WHERE detail IS NOT NULL`,
    ROW_TYPES.indexOf('fault'),
  );
  return counts ?? { writes: 0, objects: 0, faults: 0, unwatched: 0 };
}

function writesTo({ db }: History, kind: string): RunWrites {
  const writes = db
    .all<{ manager: string | null; subresource: string | null; marks: string | null; isTerminating: number }>(
      `SELECT DISTINCT r.manager, r.subresource, r.marks,
         r.marks LIKE '%finalizer:%' AND EXISTS (
           SELECT 1 FROM rows WHERE object = o.id AND id < r.id AND marks LIKE '%"terminating"%') AS isTerminating
       FROM objects o JOIN rows r ON r.object = o.id
       WHERE o.kindKey = ? AND r.detail IS NOT NULL AND r.type IN (?, ?, ?)`,
      kind,
      ...(['changed', 'deleted', 'request'] as const).map((type) => ROW_TYPES.indexOf(type)),
    )
    .filter(({ manager }) => mayBeController(manager ?? ''));
  const finalizers = writes.flatMap(({ marks, isTerminating }) => {
    const changed = decodeMarks(marks).filter(([lane]) => lane.startsWith('finalizer:'));
    // Any other removal may have wiped the finalizer of another controller.
    const isRelease = isTerminating && changed.length === 1;
    return changed.flatMap(([lane, value]) =>
      value !== null || isRelease ? lane.replace('finalizer:', '') : [],
    );
  });
  return {
    finalizers: [...new Set(finalizers)],
    writesStatus: writes.some(({ subresource }) => subresource === 'status'),
  };
}

function recordOf({ db }: History, uid: string): RunRecord {
  const last = (kind: Note['kind']): Pick<Note, 'time' | 'text' | 'alarming' | 'detail'>[] =>
    db
      .all<{ time: number; phrases: string; flags: number; detail: string | null }>(
        `SELECT time, phrases, flags, detail FROM rows
         WHERE object = (SELECT id FROM objects WHERE uid = ?) AND type = ? ORDER BY id DESC LIMIT ?`,
        ...[uid, ROW_TYPES.indexOf(kind), MAX_NOTES],
      )
      .map(({ time, phrases, flags, detail }) => ({
        time,
        text: phrases,
        alarming: (flags & FLAG.alarming) !== 0,
        detail: detail && parseJson(detail),
      }))
      .reverse()
      .sort((a, b) => a.time - b.time);
  return {
    lines: last('log').map(({ time, text, alarming, detail }) => ({
      time,
      text,
      isError: alarming,
      isSubject: at(detail, 'isSubject') === true,
    })),
    faults: last('fault').flatMap(({ time, detail }) =>
      v.is(FaultShape, detail) ? { ...detail, time } : [],
    ),
    refusedAt: last('request').findLast(
      ({ alarming, detail }) => alarming && !at(detail, 'writer', 'subresource'),
    )?.time,
  };
}

/**
 * The objects that existed at some time from `from` to `to`, and have their UID, or their name and namespace, among
 * the words. `since` is 0 for one whose creation was not seen. It adds an index, so it is only for a temporary history.
 */
export function objectsAmong(
  { db }: History,
  words: string[],
  from: number,
  to: number,
): (ObjectRef & { since: number })[] {
  db.run('CREATE INDEX IF NOT EXISTS objects_by_word ON objects (name, namespace)');
  return db.all(
    `SELECT apiVersion, kind, namespace, name, uid,
       (SELECT iif(type = ?4, 0, time) FROM rows WHERE object = o.id AND body IS NOT NULL ORDER BY id LIMIT 1) AS since
     FROM objects o
     WHERE id IN (SELECT n.id FROM json_each(?1) word CROSS JOIN objects n INDEXED BY objects_by_word
                    ON n.name = word.value AND n.namespace IN (SELECT value FROM json_each(?1) UNION SELECT '')
                  UNION SELECT u.id FROM json_each(?1) word CROSS JOIN objects u ON u.uid = word.value)
       AND coalesce(deleted, ?2) >= ?2 AND since <= ?3`,
    ...[JSON.stringify(words), from, to, ROW_TYPES.indexOf('listed')],
  );
}

/** As `allRows`. A log line is stored some time after it was printed, so it is moved back to its own time. */
export function* rowsWithLogInOrder(history: History, subject: Subject | undefined): Generator<Row> {
  const lines = history
    .outline(subject)
    .filter(({ type }) => type === 'log')
    .sort((a, b) => a.time - b.time)
    .reverse();
  function* linesBefore(time: number): Generator<Row> {
    for (let next = lines.at(-1); next && next.time < time; next = lines.at(-1)) {
      lines.pop();
      yield* history.rows([next.id]);
    }
  }
  for (const row of history.allRows(subject)) {
    if (row.type === 'log') continue;
    if (row.type !== 'listed') yield* linesBefore(row.time);
    yield row;
  }
  yield* linesBefore(Infinity);
}
