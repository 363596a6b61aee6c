import { closeSync, fstatSync, fsyncSync, openSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { LingerError, messageOf } from '../model/errors.ts';
import type { JournalEntry } from '../model/writes.ts';
import { privateFolder } from './home.ts';
import { REF_SCHEMA } from './ref-schema.ts';

const FORMAT = 1;

const Line = v.object({
  format: v.literal(FORMAT),
  id: v.string(),
  time: v.number(),
  context: v.string(),
  object: REF_SCHEMA,
  action: v.picklist([
    'remove-finalizer',
    'finalize-namespace',
    'force-delete-pod',
    'delete',
    'restore-value',
  ]),
  outcome: v.string(),
  text: v.string(),
  backup: v.optional(v.string()),
});
const LineWithoutFormat = v.omit(Line, ['format']);

export function journalPath(clusterId: string): string {
  return join(privateFolder('journal'), `${clusterId}.jsonl`);
}

/** One append of one line, so that the editor and the CLI can share the file. */
export function appendJournal(clusterId: string, entry: JournalEntry): void {
  try {
    const file = openSync(journalPath(clusterId), 'a', 0o600);
    try {
      // The leading line break ends any line that a crash left half written.
      writeFileSync(file, `\n${JSON.stringify({ format: FORMAT, ...entry })}\n`);
      fsyncSync(file);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    throw storageError('write to', error);
  }
}

/** Oldest first. A half-written line, or one in a newer format, is skipped and stays in the file. */
export function readJournal(clusterId: string): JournalEntry[] {
  return new JournalReader(clusterId).readNew();
}

/** Reads a journal as it grows, without reading the earlier entries again. */
export class JournalReader {
  private readonly clusterId: string;
  private inode = 0;
  /** The start of the first line whose end has not been read. */
  private offset = 0;

  constructor(clusterId: string) {
    this.clusterId = clusterId;
  }

  /** An entry is returned again if its line was not ended yet, or if the file was replaced or cut. */
  readNew(): JournalEntry[] {
    let file: number | undefined;
    try {
      file = openSync(journalPath(this.clusterId), 'r');
      const { size, ino } = fstatSync(file);
      if (ino !== this.inode || size < this.offset) this.offset = 0;
      this.inode = ino;
      const buffer = Buffer.alloc(size - this.offset);
      const bytes = buffer.subarray(0, readSync(file, buffer, { position: this.offset }));
      this.offset += bytes.lastIndexOf('\n') + 1;
      return parseEntries(bytes.toString());
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw storageError('read', error);
      this.offset = 0;
      return [];
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }
}

function parseEntries(text: string): JournalEntry[] {
  return text.split('\n').flatMap((line) => {
    try {
      // Trimming also drops a byte order mark, which an editor may have added.
      return line.trim() === '' ? [] : v.parse(LineWithoutFormat, v.parse(Line, JSON.parse(line.trim())));
    } catch {
      return [];
    }
  });
}

function storageError(verb: string, cause: unknown): LingerError {
  return new LingerError(
    'storage',
    `Could not ${verb} the journal (${messageOf(cause)}). Check that folder's permissions and free space.`,
    { cause },
  );
}
