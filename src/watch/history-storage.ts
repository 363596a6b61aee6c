import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Cluster } from '../kube/cluster.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { matchesPattern } from '../model/settings.ts';
import { History } from '../store/history.ts';
import { lingerHome, privateFolder } from '../store/home.ts';
import { clear, prune } from '../store/retention.ts';
import type { Source } from './source.ts';

export interface StorageHooks {
  /** The source must start again on this history. It may throw if the history turns out to be unreadable. */
  use(history: History, previousIsIntact: boolean): void;
  alert(message: string): void;
  onPruned(): void;
}

const MEGABYTE = 1024 * 1024;
const MAX_MEMORY_MEGABYTES = 100;
/** The size is checked after this many changes, and the age of rows at the first change after this long. */
const CHECK_EVERY = { changes: 1000, milliseconds: 10 * 60_000 };

/** Manages a cluster's history: where it is kept, how large it grows, and what happens when the disk fails. */
export class HistoryStorage {
  private readonly source: Source;
  private readonly cluster: Cluster;
  private readonly temporary: boolean;
  private readonly hooks: StorageHooks;
  private failure: string | undefined;
  private inMemory = false;
  private changes = 0;
  private prunedAt = 0;
  /** The size after the last pruning if it was still over the limit, else zero. */
  private sizeOverLimit = 0;
  private pruning = false;
  private disposed = false;

  constructor(source: Source, cluster: Cluster, temporary: boolean, hooks: StorageHooks) {
    this.source = source;
    this.cluster = cluster;
    this.temporary = temporary;
    this.hooks = hooks;
  }

  open(previousIsIntact = false): void {
    this.inMemory = this.memoryOnly || this.failure !== undefined;
    this.sizeOverLimit = 0;
    try {
      if (!this.inMemory && !this.temporary) privateFolder('history');
      const history = new History(
        this.inMemory ? 'memory' : this.temporary ? 'scratch' : { file: this.file },
      );
      // The history must not be replaced from inside the statement that failed.
      history.db.onFailure = (error) =>
        queueMicrotask(() => this.source.history === history && this.fallBackToMemory(error));
      this.use(history, previousIsIntact);
    } catch (error) {
      if (this.inMemory) throw error;
      this.fallBackToMemory(error);
    }
  }

  configure(): void {
    if (this.inMemory !== (this.memoryOnly || this.failure !== undefined)) this.open(true);
    else void this.prune();
  }

  /** Call on each change. Retention is driven by writes, so that an idle cluster costs nothing. */
  pruneIfDue(): void {
    const isTime = this.source.now() - this.prunedAt > CHECK_EVERY.milliseconds;
    if (
      isTime ||
      (++this.changes % CHECK_EVERY.changes === 0 &&
        this.source.history.db.size() > Math.max(this.limit, this.sizeOverLimit * 1.2))
    )
      void this.prune();
  }

  /** Empties the file, even for a memory-only context. A file that cannot be opened is renamed, not removed. */
  clear(): void {
    if (existsSync(this.file)) {
      let history: History | undefined;
      try {
        this.source.history.db.commit();
        clear((history = new History({ file: this.file })));
        history.close();
      } catch {
        history?.close();
        const kept = `${this.file}.${this.source.now()}.kept`;
        for (const suffix of ['', '-wal', '-shm'])
          if (existsSync(this.file + suffix)) renameSync(this.file + suffix, kept + suffix);
        this.hooks.alert(
          `The history could not be emptied, so a new one was started. The old file is kept as ${kept}.`,
        );
      }
    }
    this.failure = undefined;
    this.open();
  }

  notices(): string[] {
    return [
      ...(this.failure
        ? [`History is not being saved. ${this.failure}`]
        : this.inMemory
          ? ['History for this context is kept in memory only.']
          : []),
      ...(this.sizeOverLimit > 0
        ? [
            'The objects alone fill the history, so changes are soon pruned. Raise linger.retentionMegabytes, or exclude kinds.',
          ]
        : []),
    ];
  }

  dispose(): void {
    this.disposed = true;
  }

  private get file(): string {
    return join(lingerHome(), 'history', `${this.cluster.id}.db`);
  }

  private get memoryOnly(): boolean {
    return this.source.settings.memoryOnlyContexts.some((pattern) =>
      matchesPattern(pattern, this.cluster.client.context),
    );
  }

  private get limit(): number {
    return (
      Math.min(this.source.settings.retentionMegabytes, this.inMemory ? MAX_MEMORY_MEGABYTES : Infinity) *
      MEGABYTE
    );
  }

  private use(history: History, previousIsIntact: boolean): void {
    try {
      this.hooks.use(history, previousIsIntact);
    } catch (error) {
      history.close();
      throw error;
    }
  }

  private fallBackToMemory(error: unknown): void {
    if (this.disposed || this.inMemory) return;
    this.failure =
      error instanceof LingerError
        ? error.message
        : `Its folder cannot be used (${messageOf(error)}). Check its permissions and free space, then reconnect.`;
    this.hooks.alert(`History is not being saved; the live view continues. ${this.failure}`);
    this.open();
  }

  private async prune(): Promise<void> {
    if (this.pruning) return;
    this.pruning = true;
    this.prunedAt = this.source.now();
    const { history, settings } = this.source;
    const isCurrent = (): boolean => !this.disposed && this.source.history === history;
    try {
      const steps = prune(history, {
        before: this.source.now() - settings.retentionDays * 86_400_000,
        bytes: this.limit,
      });
      let removed = false;
      for (await nextTurn(); isCurrent() && !steps.next().done; await nextTurn()) removed = true;
      if (!isCurrent()) return;
      const size = history.db.size();
      this.sizeOverLimit = size > this.limit ? size : 0;
      if (removed) this.source.notify({ type: 'history-reset' });
      this.hooks.onPruned();
    } catch (error) {
      if (isCurrent()) this.fallBackToMemory(error);
    } finally {
      this.pruning = false;
    }
  }
}
