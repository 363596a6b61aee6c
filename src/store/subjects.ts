import type { Subject } from '../model/history.ts';

/** An SQL condition: `column` holds the id of an object that the subject covers. */
export function subjectCondition(
  subject: Subject | undefined,
  column: string,
): { sql: string; values: string[] } {
  switch (subject?.scope) {
    case undefined:
      return { sql: 'TRUE', values: [] };
    case 'object':
      return { sql: `${column} = (SELECT id FROM objects WHERE uid = ?)`, values: [subject.object.uid] };
    case 'namespace':
      return {
        sql: `${column} IN (SELECT id FROM objects WHERE namespace = ? OR (kindKey = 'Namespace' AND name = ?))`,
        values: [subject.namespace, subject.namespace],
      };
    case 'family':
      // UNION drops duplicates, so a cycle of owners does not loop forever.
      return {
        sql: `${column} IN (
          WITH RECURSIVE family (uid) AS (
            VALUES (?) UNION SELECT objects.uid FROM family JOIN owners ON owner = family.uid JOIN objects ON objects.id = owners.object)
          SELECT id FROM objects JOIN family USING (uid))`,
        values: [subject.object.uid],
      };
  }
}
