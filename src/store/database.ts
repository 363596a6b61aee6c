import { closeSync, openSync } from 'node:fs';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { LingerError, messageOf } from '../model/errors.ts';

const HISTORY_FORMAT = 1;
/** "Lngr" */
const APPLICATION_ID = 0x4c6e6772;

/** docs/history.md describes these tables. A change to them needs a new format version and a migration. */
const TABLES = `
  CREATE TABLE objects (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE,
    apiVersion TEXT NOT NULL, kind TEXT NOT NULL, kindKey TEXT NOT NULL, namespace TEXT NOT NULL, name TEXT NOT NULL,
    head INTEGER, version TEXT NOT NULL DEFAULT '', partial INTEGER NOT NULL DEFAULT 1, chain INTEGER NOT NULL DEFAULT 0,
    rowCount INTEGER NOT NULL DEFAULT 0, seen INTEGER NOT NULL, deleted INTEGER);
  CREATE INDEX objects_by_name ON objects (kindKey, namespace, name);
  CREATE INDEX objects_by_deletion ON objects (deleted) WHERE deleted IS NOT NULL;
  CREATE TABLE owners (
    owner TEXT NOT NULL, object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    PRIMARY KEY (object, owner)) WITHOUT ROWID;
  CREATE INDEX owners_by_owner ON owners (owner);
  CREATE TABLE rows (
    id INTEGER PRIMARY KEY AUTOINCREMENT, object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    time INTEGER NOT NULL, type INTEGER NOT NULL, flags INTEGER NOT NULL, categories INTEGER NOT NULL, shape INTEGER NOT NULL,
    marks TEXT, version TEXT, key TEXT, manager TEXT, subresource TEXT, user TEXT, phrases TEXT NOT NULL, body, detail TEXT);
  CREATE INDEX rows_by_object ON rows (object);
  CREATE UNIQUE INDEX rows_by_key ON rows (object, key) WHERE key IS NOT NULL;
  CREATE TABLE findings (
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE, key TEXT NOT NULL, row INTEGER NOT NULL,
    time INTEGER NOT NULL, standing INTEGER NOT NULL, finding TEXT NOT NULL, PRIMARY KEY (object, key, row));
  CREATE TABLE gaps (kind TEXT NOT NULL, namespace TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, reason TEXT NOT NULL);
  CREATE INDEX gaps_by_kind ON gaps (kind);
  CREATE TABLE watches (
    kind TEXT NOT NULL, namespace TEXT NOT NULL, watcher TEXT NOT NULL, pid INTEGER, heard INTEGER NOT NULL,
    PRIMARY KEY (kind, namespace, watcher)) WITHOUT ROWID;
  CREATE TABLE schemas (apiVersion TEXT NOT NULL, kind TEXT NOT NULL, schema TEXT NOT NULL, PRIMARY KEY (apiVersion, kind));
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${HISTORY_FORMAT};`;

/** How far the write-ahead log grows before it is copied into the file, unless `limitLog` sets less. */
export const MAX_LOG_BYTES = 16 * 2 ** 20;
/** What a statement adds besides its texts and blobs: numbers, headers and index entries. */
const STATEMENT_BYTES = 100;

/** A file; `memory`; or `scratch`, which spills to a temporary file that the system removes however the process ends. */
export type Location = { file: string } | 'memory' | 'scratch';

/**
 * One SQLite connection. Writes made in one turn of the event loop share a transaction, which is committed at
 * the end of that turn: a flood is batched, a crash loses very little, and another window never waits long.
 */
export class Database {
  private static writer: Database | undefined;
  /** Called with the first failure, which is also thrown to the caller. */
  onFailure: (error: LingerError) => void = () => undefined;
  /** Roughly how many bytes this connection has written. Unlike `size`, it costs nothing to read. */
  written = 0;
  private readonly location: Location;
  private readonly connection: DatabaseSync;
  private readonly statements = new Map<string, StatementSync>();
  private pending: NodeJS.Immediate | undefined;
  private failed = false;

  constructor(location: Location) {
    this.location = location;
    this.connection = this.guard(() => {
      if (typeof location === 'string') return new DatabaseSync(location === 'memory' ? ':memory:' : '');
      // SQLite gives its side files the mode of this one.
      closeSync(openSync(location.file, 'a', 0o600));
      return new DatabaseSync(location.file, { timeout: 10_000 });
    });
    try {
      this.prepareTables();
    } catch (error) {
      this.connection.close();
      throw error;
    }
  }

  /** Starts this turn's transaction, so that what is read next cannot be changed by another window. */
  begin(): void {
    if (this.pending) return;
    // Two sources in this process may share a file, and one could not commit while the other blocks the thread.
    Database.writer?.endTurn();
    this.exec('BEGIN IMMEDIATE');
    Database.writer = this;
    this.pending = setImmediate(() => this.endTurn());
  }

  commit(): void {
    if (!this.pending) return;
    clearImmediate(this.pending);
    this.pending = Database.writer = undefined;
    if (this.connection.isTransaction) this.exec('COMMIT');
  }

  exec(sql: string): void {
    this.guard(() => this.connection.exec(sql));
  }

  run(sql: string, ...values: SQLInputValue[]): { id: number; changes: number } {
    this.begin();
    this.written += STATEMENT_BYTES;
    for (const value of values)
      if (typeof value === 'string' || value instanceof Uint8Array) this.written += value.length;
    const { lastInsertRowid, changes } = this.guard(() => this.statement(sql).run(...values));
    return { id: Number(lastInsertRowid), changes: Number(changes) };
  }

  all<Result>(sql: string, ...values: SQLInputValue[]): Result[] {
    return this.guard(() => this.statement(sql).all(...values) as Result[]);
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the query decides the shape
  get<Result>(sql: string, ...values: SQLInputValue[]): Result | undefined {
    return this.guard(() => this.statement(sql).get(...values) as Result | undefined);
  }

  /** The first column of the first row, or 0. */
  number(sql: string, ...values: SQLInputValue[]): number {
    return Number(Object.values(this.get<object>(sql, ...values) ?? {})[0] ?? 0);
  }

  /** Bytes in use. */
  size(): number {
    return (
      (this.number('PRAGMA page_count') - this.number('PRAGMA freelist_count')) *
      this.number('PRAGMA page_size')
    );
  }

  limitLog(bytes: number): void {
    const pages = Math.ceil(bytes / this.number('PRAGMA page_size'));
    // A log is cut back to the second limit. The margin spares it that after every checkpoint.
    this.exec(`PRAGMA wal_autocheckpoint = ${pages}; PRAGMA journal_size_limit = ${Math.ceil(bytes * 1.2)}`);
  }

  close(): void {
    if (!this.connection.isOpen) return;
    try {
      // Closing rolls back what a failure left half done.
      if (!this.failed) this.commit();
    } finally {
      clearImmediate(this.pending);
      this.pending = undefined;
      this.connection.close();
    }
  }

  /** Turns whatever goes wrong in `work` into a storage failure. */
  guard<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (cause) {
      const error = cause instanceof LingerError ? cause : this.explain(cause);
      if (!this.failed) {
        this.failed = true;
        this.onFailure(error);
      }
      throw error;
    }
  }

  private endTurn(): void {
    try {
      this.commit();
    } catch {
      // Already reported through onFailure.
    }
  }

  private statement(sql: string): StatementSync {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.connection.prepare(sql)));
    return statement;
  }

  private prepareTables(): void {
    // Check before changing anything: a file from a newer Linger must stay as it is.
    const version = this.number('PRAGMA user_version');
    if (version > HISTORY_FORMAT) {
      throw new LingerError(
        'storage',
        `${this.name} has format ${version}, and this Linger reads up to format ${HISTORY_FORMAT}. Update Linger to open it.`,
      );
    }
    if (version === 0) this.exec('PRAGMA auto_vacuum = INCREMENTAL');
    this.exec('PRAGMA foreign_keys = ON; PRAGMA cache_size = -8000');
    if (this.location === 'memory') this.exec('PRAGMA temp_store = MEMORY');
    if (typeof this.location !== 'string') {
      this.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
      this.limitLog(MAX_LOG_BYTES);
    }
    if (version > 0) return;
    this.begin();
    if (this.number('PRAGMA user_version') === 0) this.exec(TABLES);
    this.commit();
  }

  private get name(): string {
    return typeof this.location === 'string'
      ? 'The temporary history'
      : `The history file ${this.location.file}`;
  }

  private explain(cause: unknown): LingerError {
    const reason = messageOf(cause);
    const advice = /full|ENOSPC|EDQUOT|I\/O/.test(reason)
      ? `cannot be written (${reason}). Free some disk space, then reconnect.`
      : /locked|busy|EACCES|EPERM|EROFS|readonly|unable to open/.test(reason)
        ? `cannot be used (${reason}). Check its permissions and what else has it open, then reconnect.`
        : `is damaged (${reason}). It is kept as it is; "Linger: Clear History" renames it and starts a new one.`;
    return new LingerError('storage', `${this.name} ${advice}`, { cause });
  }
}
