import { kindKey, type KubeObject, type ObjectRef } from '../../model/objects.ts';
import type { History } from '../history.ts';
import { ROW_TYPES } from '../rows.ts';

export type Name = Omit<ObjectRef, 'uid'>;

/** One life of a name, as far as the log has shown it. */
export interface Life {
  ref: ObjectRef;
  /** `mentioned` has only notes. `outlined` has a revision with nothing but its name, so that it can be found. */
  known: 'mentioned' | 'outlined' | 'seen';
  version: string;
  deleted: boolean;
}

interface Found extends ObjectRef {
  head: number | null;
  version: string;
  deleted: number | null;
}

const STAND_IN = 'unknown-';
const SELECT = 'SELECT apiVersion, kind, namespace, name, uid, head, version, deleted FROM objects';

export function hasRealUid({ ref }: Life): boolean {
  return !ref.uid.startsWith(STAND_IN);
}

export function outlineOf({ apiVersion, kind, namespace, name, uid }: ObjectRef): KubeObject {
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), uid, resourceVersion: '' } };
}

/** Tells which object a request was about. The answers are in the history, so that they take no memory. */
export class Identities {
  private readonly history: History;
  private readonly onRenamed: (uid: string) => void;
  private standIns = 0;

  constructor(history: History, onRenamed: (uid: string) => void) {
    this.history = history;
    this.onRenamed = onRenamed;
  }

  byUid(uid: string): Life | undefined {
    const found = uid ? this.history.db.get<Found>(`${SELECT} WHERE uid = ?`, uid) : undefined;
    return found && lifeOf(found);
  }

  /** The latest life of a name. One that only an Event speaks of may be long over, and comes after any that exists. */
  byName(name: Name): Life | undefined {
    const sql = `${SELECT} WHERE kindKey = ? AND namespace = ? AND name = ? ORDER BY id DESC LIMIT 8`;
    const lives = this.history.db.all<Found>(sql, kindKey(name), name.namespace, name.name).map(lifeOf);
    return lives.find((life) => life.known !== 'mentioned' && !life.deleted) ?? lives[0];
  }

  /** The objects of a kind that exist in a namespace. */
  within(name: Name): Life[] {
    const sql = `${SELECT} WHERE kindKey = ? AND namespace = ? AND head IS NOT NULL AND +deleted IS NULL`;
    return this.history.db.all<Found>(sql, kindKey(name), name.namespace).map(lifeOf);
  }

  /** A life that the history does not hold yet. */
  begin(name: Name, uid: string): Life {
    return {
      ref: { ...name, uid: uid || `${STAND_IN}${++this.standIns}` },
      known: 'mentioned',
      version: '',
      deleted: false,
    };
  }

  /** Hands what is noted about a life to the real object, now that the log shows it, and drops the outline. */
  identify({ ref }: Life, uid: string): void {
    const { db } = this.history;
    const outline = 'object = (SELECT id FROM objects WHERE uid = ?) AND body IS NOT NULL';
    const { changes } = db.run(
      `DELETE FROM rows WHERE ${outline} AND type = ?`,
      ref.uid,
      ROW_TYPES.indexOf('listed'),
    );
    db.run(
      `UPDATE rows SET type = ?, body = NULL, version = NULL, marks = NULL, flags = 0, key = 'created' WHERE ${outline}`,
      ROW_TYPES.indexOf('request'),
      ref.uid,
    );
    db.run(
      'UPDATE objects SET uid = ?, head = NULL, rowCount = rowCount - ? WHERE uid = ?',
      uid,
      changes,
      ref.uid,
    );
    this.onRenamed(ref.uid);
  }
}

function lifeOf({ head, version, deleted, ...ref }: Found): Life {
  return {
    ref,
    version,
    deleted: deleted !== null,
    known: head === null ? 'mentioned' : version === '' ? 'outlined' : 'seen',
  };
}
