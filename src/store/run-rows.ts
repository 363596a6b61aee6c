// The queries that only the history of a `linger run` needs.
import type { Row, Subject } from '../model/history.ts';
import type { ObjectRef } from '../model/objects.ts';
import type { History } from './history.ts';
import { ROW_TYPES } from './rows.ts';

/**
 * The objects that existed at some time from `from` to `to`, and have their UID, or their name and namespace, among
 * the words. It adds an index, so it is only for a temporary history.
 */
export function objectsAmong({ db }: History, words: string[], from: number, to: number): ObjectRef[] {
  db.run('CREATE INDEX IF NOT EXISTS objects_by_word ON objects (name, namespace)');
  return db.all(
    `SELECT apiVersion, kind, namespace, name, uid FROM objects o
     WHERE id IN (SELECT n.id FROM json_each(?1) word CROSS JOIN objects n INDEXED BY objects_by_word
                    ON n.name = word.value AND n.namespace IN (SELECT value FROM json_each(?1) UNION SELECT '')
                  UNION SELECT u.id FROM json_each(?1) word CROSS JOIN objects u ON u.uid = word.value)
       AND coalesce(deleted, ?2) >= ?2
       AND (SELECT type = ?4 OR time <= ?3 FROM rows WHERE object = o.id AND body IS NOT NULL ORDER BY id LIMIT 1)`,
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
