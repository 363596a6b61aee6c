import { closeSync, fstatSync, fsyncSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { LingerError, messageOf } from '../model/errors.ts';
import type { JournalEntry } from '../model/writes.ts';
import { lingerHome, privateFolder, syncFolder } from './home.ts';
import { REF_SCHEMA } from './ref-schema.ts';

const FORMAT = 1;
/** The stored outcome of an intent: the line that is written before a request is sent. */
export const STARTED = 'started';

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
  intent: v.optional(v.string()),
});
const LineWithoutFormat = v.omit(Line, ['format']);

export interface JournalLine extends JournalEntry {
  /** The id of the intent whose outcome this line gives. */
  intent?: string;
}

export function journalPath(clusterId: string): string {
  return join(privateFolder('journal'), `${clusterId}.jsonl`);
}

/** One append of one line, so that the editor and the CLI can share the file. */
export function appendJournal(clusterId: string, entry: JournalLine): void {
  try {
    const path = journalPath(clusterId);
    const file = openSync(path, 'a', 0o600);
    try {
      if (fstatSync(file).size === 0) for (const folder of [dirname(path), lingerHome()]) syncFolder(folder);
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

/** One entry for each write, oldest first. A half-written line, or one in a newer format, is skipped and stays in the file. */
export function readJournal(clusterId: string): JournalEntry[] {
  const entries = new Map<string, JournalEntry>();
  for (const line of new JournalReader(clusterId).readNew())
    entries.set(line.intent ?? line.id, line.outcome === STARTED ? withUnknownOutcome(line) : line);
  return [...entries.values()];
}

/**
 * How an intent is shown while no line gives its outcome. The stored text does not say this, because an older
 * Linger shows every line, and there it would be false once the write has finished.
 */
export function withUnknownOutcome(intent: JournalLine): JournalEntry {
  return {
    ...intent,
    outcome: 'unknown',
    text: `Outcome unknown. ${intent.text} The request may have been sent, and no result is recorded. Look at the object before you try again.`,
  };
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
  readNew(): JournalLine[] {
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

function parseEntries(text: string): JournalLine[] {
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
