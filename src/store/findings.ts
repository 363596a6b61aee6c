import type { Finding } from '../model/findings.ts';
import type { RowFinding, Subject } from '../model/history.ts';
import { parseJson } from '../model/json.ts';
import type { Database } from './database.ts';
import { subjectCondition } from './subjects.ts';

export interface StoredFinding extends RowFinding {
  /** The key is the same each time that one fault appears on one object. */
  key: string;
  /** The fault has not been fixed since. This is the name of the stored column. */
  standing: boolean;
}

/** Warnings, each with the row that showed it. */
export class Findings {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  save(uid: string, { key, row, time, finding }: Omit<StoredFinding, 'standing'>): void {
    this.db.run(
      'INSERT OR REPLACE INTO findings SELECT id, ?, ?, ?, 1, ? FROM objects WHERE uid = ?',
      key,
      row,
      time,
      JSON.stringify(finding),
      uid,
    );
  }

  markFixed(uid: string, key: string): void {
    this.db.run(
      'UPDATE findings SET standing = 0 WHERE object = (SELECT id FROM objects WHERE uid = ?) AND key = ?',
      uid,
      key,
    );
  }

  /** Deletes a finding that later writes showed to be wrong. */
  withdraw(key: string, row: number): void {
    this.db.run(
      'DELETE FROM findings WHERE object = (SELECT object FROM rows WHERE id = ?2) AND key = ?1 AND row = ?2',
      key,
      row,
    );
  }

  of(subject: Subject | undefined): StoredFinding[] {
    const { sql, values } = subjectCondition(subject, 'object');
    return this.db
      .all<{ key: string; row: number; time: number; standing: number; finding: string }>(
        `SELECT key, row, time, standing, finding FROM findings WHERE ${sql} ORDER BY row`,
        ...values,
      )
      .map((found) => ({
        ...found,
        standing: found.standing === 1,
        finding: parseJson(found.finding) as Finding,
      }));
  }
}
