import { closeSync, fsyncSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { LingerError, messageOf } from '../model/errors.ts';
import type { JournalEntry } from '../model/writes.ts';
import { privateFolder } from './home.ts';

const FORMAT = 1;

const Line = v.object({
  format: v.literal(FORMAT),
  id: v.string(),
  time: v.number(),
  context: v.string(),
  object: v.object({
    apiVersion: v.string(),
    kind: v.string(),
    namespace: v.string(),
    name: v.string(),
    uid: v.string(),
  }),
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
const Entry = v.omit(Line, ['format']);

export function journalPath(clusterId: string): string {
  return join(privateFolder('journal'), `${clusterId}.jsonl`);
}

/** One append of one line, so that the editor and the CLI can share the file. */
export function appendJournal(clusterId: string, entry: JournalEntry): void {
  try {
    const file = openSync(journalPath(clusterId), 'a', 0o600);
    try {
      // The leading line break ends whatever a crash left half written.
      writeFileSync(file, `\n${JSON.stringify({ format: FORMAT, ...entry })}\n`);
      fsyncSync(file);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    throw storageError('write to', error);
  }
}

/** Oldest first. A torn line, or one in a newer format, is passed over and stays in the file. */
export function readJournal(clusterId: string): JournalEntry[] {
  let text: string;
  try {
    text = readFileSync(journalPath(clusterId), 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw storageError('read', error);
  }
  return text.split('\n').flatMap((line) => {
    try {
      // Trimming also drops a byte order mark, which an editor may have added.
      return line.trim() === '' ? [] : v.parse(Entry, v.parse(Line, JSON.parse(line.trim())));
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
