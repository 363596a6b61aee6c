import { watch as watchFolder, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';
import { systemClock as clock, Timer } from '../async/clock.ts';
import type { JournalEntry } from '../model/writes.ts';
import { journalPath, JournalReader, STARTED, withUnknownOutcome } from '../store/journal.ts';
import type { WritableSource } from './source.ts';

/** A write that is under way gets this long to finish, before it is shown with an unknown outcome. */
const OUTCOME_WAIT_MS = 5000;

/**
 * Copies Linger's own writes from the journal into the history, now and whenever the journal grows: the CLI and
 * other windows append to the same file. Each write has one row. Returns a function that stops it.
 */
export function followJournal(
  source: WritableSource,
  clusterId: string,
  onError: (error: unknown) => void,
): () => void {
  let reader = new JournalReader(clusterId);
  /** The intents that have no outcome yet, by id, each with the time from which it is shown. */
  const waiting = new Map<string, { entry: JournalEntry; due: number }>();
  /** The intents that have a row. */
  const unfinished = new Set<string>();
  const timer = new Timer(clock, () => importNewEntries());

  const show = ({ id, object, time, text, outcome, backup }: JournalEntry): void => {
    const since = source.now() - source.settings.retentionDays * 86_400_000;
    if (time < since && !source.history.object(object.uid)) return;
    source.record({
      type: 'note',
      kind: 'journal',
      key: id,
      object,
      time,
      text,
      writer: { manager: 'linger' },
      alarming: false,
      detail: { outcome, backup },
    });
  };
  const importNewEntries = (): void => {
    try {
      let replaced = false;
      for (const line of reader.readNew()) {
        if (line.outcome === STARTED) {
          const age = Math.max(0, (source.cluster?.client ?? clock).now() - line.time);
          const due = clock.now() + OUTCOME_WAIT_MS - age;
          waiting.set(line.id, { entry: withUnknownOutcome(line), due });
          continue;
        }
        if (line.intent !== undefined) {
          waiting.delete(line.intent);
          const removed = source.history.revisions.removeNote(line.object.uid, line.intent);
          // Another window may have removed the row first, while this one still shows it.
          if (unfinished.delete(line.intent) || removed) replaced = true;
        }
        show(line);
      }
      if (replaced) source.notify({ type: 'history-reset' });
      let next = Infinity;
      for (const [id, { entry, due }] of waiting) {
        if (due > clock.now()) next = Math.min(next, due);
        else {
          show(entry);
          waiting.delete(id);
          unfinished.add(id);
        }
      }
      if (next < Infinity) timer.restart(next - clock.now());
    } catch (error) {
      // The next attempt starts from the beginning. An entry that is already in the history is not stored twice.
      reader = new JournalReader(clusterId);
      onError(error);
    }
  };
  let watcher: FSWatcher | undefined;
  try {
    const path = journalPath(clusterId);
    watcher = watchFolder(dirname(path), (_event, name) => name === basename(path) && importNewEntries());
    watcher.on('error', onError);
  } catch (error) {
    onError(error);
  }
  importNewEntries();
  return () => {
    timer.cancel();
    watcher?.close();
  };
}
