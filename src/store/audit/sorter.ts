import { createCipheriv, randomBytes } from 'node:crypto';
import { parseJson, textAt } from '../../model/json.ts';
import { Database } from '../database.ts';
import type { FileRecord } from '../json-records.ts';

/**
 * Sorts any number of audit events by time, in a temporary file. An event may hold a Secret's data, so each is
 * encrypted with a key that only this process has.
 */
export class EventSorter {
  private readonly db = new Database('scratch');
  private readonly key = randomBytes(32);
  private count = 0;

  constructor() {
    this.db.exec(
      'CREATE TABLE events (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, line INTEGER NOT NULL, body BLOB NOT NULL)',
    );
  }

  add({ line, value }: FileRecord): void {
    const id = ++this.count;
    const body = this.crypt(id, Buffer.from(JSON.stringify(value)));
    this.db.run('INSERT INTO events VALUES (?, ?, ?, ?)', id, microsecondsOf(value), line, body);
  }

  /** Oldest first. Events of the same time keep their order, or with `reversed` turn it round. */
  *sorted(reversed: boolean): Generator<FileRecord> {
    this.db.exec(`CREATE TABLE ordered AS SELECT id FROM events ORDER BY time, id ${reversed ? 'DESC' : ''}`);
    for (let position = 1; position <= this.count; position++) {
      const row = this.db.get<{ id: number; line: number; body: Uint8Array }>(
        'SELECT id, line, body FROM events WHERE id = (SELECT id FROM ordered WHERE rowid = ?)',
        position,
      );
      if (!row) return;
      const text = this.crypt(row.id, row.body).toString();
      yield { line: row.line, size: text.length, value: parseJson(text) };
    }
  }

  /** Bytes on disk. */
  size(): number {
    return this.db.size();
  }

  close(): void {
    this.db.close();
  }

  /** In counter mode, the same operation encrypts and decrypts. */
  private crypt(id: number, bytes: Uint8Array): Buffer {
    const counter = Buffer.alloc(16);
    counter.writeUIntBE(id, 0, 6);
    return createCipheriv('aes-256-ctr', this.key, counter).update(bytes);
  }
}

/** Zero for an event with no valid time, which the reader then reports. */
export function microsecondsOf(event: unknown): number {
  const time = textAt(event, 'stageTimestamp') ?? textAt(event, 'requestReceivedTimestamp') ?? '';
  const micros = /\.\d{3}(\d{1,3})/.exec(time)?.[1] ?? '';
  return Date.parse(time) * 1000 + Number(micros.padEnd(3, '0')) || 0;
}
