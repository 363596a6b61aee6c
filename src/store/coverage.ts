import type { Gap, Subject } from '../model/history.ts';
import type { Database } from './database.ts';
import { subjectCondition } from './subjects.ts';

interface Watch {
  namespace: string;
  pid: number | null;
  /** The watcher had every write up to this time. */
  heard: number;
}

/** A running watcher reports at least this often. In an older report, the process id may now belong to another program. */
const MAX_REPORT_AGE_MS = 5 * 60_000;

/** When each kind was being watched, and when it was not. */
export class Coverage {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  addGap({ kind, namespace, from, to, reason }: Gap): void {
    this.db.run('INSERT INTO gaps VALUES (?, ?, ?, ?, ?)', kind, namespace, from, to, reason);
  }

  /** The gaps in which one of the subject's objects may have been written, by kind and in time order. */
  gaps(subject: Subject | undefined): Gap[] {
    const select = 'SELECT kind, namespace, start AS "from", end AS "to", reason FROM gaps g';
    if (!subject) return this.db.all(`${select} ORDER BY start`);
    if (subject.scope === 'namespace')
      return this.db.all(`${select} WHERE namespace IN ('', ?) ORDER BY start`, subject.namespace);
    const { sql, values } = subjectCondition(subject, 'o.id');
    return this.db.all(
      `${select} WHERE EXISTS (
         SELECT 1 FROM objects o WHERE ${sql} AND o.kindKey = g.kind AND g.namespace IN ('', o.namespace)
           AND g.start <= coalesce(o.deleted, g.start)
           AND g.end >= (SELECT time FROM rows WHERE object = o.id AND body IS NOT NULL ORDER BY id LIMIT 1))
       ORDER BY start`,
      ...values,
    );
  }

  /** Records that `watcher` had every write to a kind up to `completeUntil`, and whether it is still watching. */
  report(kind: string, namespace: string, watcher: string, completeUntil: number, running: boolean): void {
    this.db.run(
      'INSERT OR REPLACE INTO watches VALUES (?, ?, ?, ?, ?)',
      kind,
      namespace,
      watcher,
      running ? process.pid : null,
      completeUntil,
    );
  }

  /** For a watch that starts `now`: the parts of its scope that were watched before, but that nobody watches any more. */
  gapsSinceLastWatch(kind: string, namespace: string, now: number): Gap[] {
    const watches = this.db.all<Watch>('SELECT namespace, pid, heard FROM watches WHERE kind = ?', kind);
    const scopes = new Set(namespace ? [namespace] : watches.map((watch) => watch.namespace));
    return [...scopes].flatMap((scope) => {
      const covering = watches.filter((watch) => watch.namespace === '' || watch.namespace === scope);
      if (
        covering.length === 0 ||
        covering.some(({ pid, heard }) => now - heard < MAX_REPORT_AGE_MS && isRunning(pid))
      )
        return [];
      const last = covering.reduce((a, b) => (b.heard > a.heard ? b : a));
      this.db.run(
        'DELETE FROM watches WHERE kind = ? AND namespace = ? AND heard < ?',
        kind,
        scope,
        last.heard,
      );
      return last.namespace === scope || namespace
        ? { kind, namespace: scope, from: last.heard, to: now, reason: 'Linger was not watching' }
        : [];
    });
  }
}

export function isRunning(pid: number | null): boolean {
  try {
    return pid !== null && process.kill(pid, 0);
  } catch {
    return false;
  }
}
