import { watch as watchFolder, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';
import { journalPath, JournalReader } from '../store/journal.ts';
import type { WritableSource } from './source.ts';

/**
 * Copies Linger's own writes from the journal into the history, now and whenever the journal grows: the CLI and
 * other windows append to the same file. Returns a function that stops it.
 */
export function followJournal(
  source: WritableSource,
  clusterId: string,
  onError: (error: unknown) => void,
): () => void {
  let reader = new JournalReader(clusterId);
  const importNewEntries = (): void => {
    try {
      const since = source.now() - source.settings.retentionDays * 86_400_000;
      for (const { id, object, time, text, outcome, backup } of reader.readNew()) {
        if (time < since && !source.history.object(object.uid)) continue;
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
      }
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
  return () => watcher?.close();
}
