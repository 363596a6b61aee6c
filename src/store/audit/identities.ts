import { kindKey, type KubeObject, type ObjectRef } from '../../model/objects.ts';
import type { History } from '../history.ts';
import { ROW_TYPES } from '../rows.ts';

export type ObjectName = Omit<ObjectRef, 'uid'>;

/** One object, as far as the log has shown it. A name that is deleted and created again has several. */
export interface Identity {
  ref: ObjectRef;
  /** `mentioned` has only notes. `placeholder` has a revision with nothing but its name, so that it can be found. */
  known: 'mentioned' | 'placeholder' | 'seen';
  version: string;
  deleted: boolean;
}

interface IdentityRow extends ObjectRef {
  head: number | null;
  version: string;
  deleted: number | null;
}

export const PLACEHOLDER_UID_PREFIX = 'unknown-';
const SELECT = 'SELECT apiVersion, kind, namespace, name, uid, head, version, deleted FROM objects';

export function hasRealUid({ ref }: Identity): boolean {
  return !ref.uid.startsWith(PLACEHOLDER_UID_PREFIX);
}

export function placeholderOf({ apiVersion, kind, namespace, name, uid }: ObjectRef): KubeObject {
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), uid, resourceVersion: '' } };
}

/** Tells which object a request was about. The answers are in the history, so that they take no memory. */
export class Identities {
  private readonly history: History;
  private placeholderUids = 0;

  constructor(history: History) {
    this.history = history;
  }

  byUid(uid: string): Identity | undefined {
    const found = uid ? this.history.db.get<IdentityRow>(`${SELECT} WHERE uid = ?`, uid) : undefined;
    return found && identityOf(found);
  }

  /** The latest object with a name. One that only an Event mentions may be long gone, so an existing object is preferred. */
  byName(name: ObjectName): Identity | undefined {
    const sql = `${SELECT} WHERE kindKey = ? AND namespace = ? AND name = ? ORDER BY id DESC LIMIT 8`;
    const identities = this.history.db
      .all<IdentityRow>(sql, kindKey(name), name.namespace, name.name)
      .map(identityOf);
    return (
      identities.find((identity) => identity.known !== 'mentioned' && !identity.deleted) ?? identities[0]
    );
  }

  /** The objects of a kind that exist in a namespace. */
  inNamespace(name: ObjectName): Identity[] {
    const sql = `${SELECT} WHERE kindKey = ? AND namespace = ? AND head IS NOT NULL AND +deleted IS NULL`;
    return this.history.db.all<IdentityRow>(sql, kindKey(name), name.namespace).map(identityOf);
  }

  /** An object that the history does not hold yet. */
  create(name: ObjectName, uid: string): Identity {
    return {
      ref: { ...name, uid: uid || `${PLACEHOLDER_UID_PREFIX}${++this.placeholderUids}` },
      known: 'mentioned',
      version: '',
      deleted: false,
    };
  }
}

/** Moves the notes of an object to its real UID, and removes its placeholder revision. */
export function identify({ db }: History, placeholder: string, uid: string): void {
  const isPlaceholder = 'object = (SELECT id FROM objects WHERE uid = ?) AND body IS NOT NULL';
  const { changes } = db.run(
    `DELETE FROM rows WHERE ${isPlaceholder} AND type = ?`,
    placeholder,
    ROW_TYPES.indexOf('listed'),
  );
  db.run(
    `UPDATE rows SET type = ?, body = NULL, version = NULL, marks = NULL, flags = 0, key = 'created' WHERE ${isPlaceholder}`,
    ROW_TYPES.indexOf('request'),
    placeholder,
  );
  db.run(
    'UPDATE objects SET uid = ?, head = NULL, rowCount = rowCount - ? WHERE uid = ?',
    uid,
    changes,
    placeholder,
  );
  db.run(
    `UPDATE findings SET finding = json_set(finding, '$.object.uid', ?1) WHERE object = (SELECT id FROM objects WHERE uid = ?1)`,
    uid,
  );
}

function identityOf({ head, version, deleted, ...ref }: IdentityRow): Identity {
  return {
    ref,
    version,
    deleted: deleted !== null,
    known: head === null ? 'mentioned' : version === '' ? 'placeholder' : 'seen',
  };
}
