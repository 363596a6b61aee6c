import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Cluster } from '../kube/cluster.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { matchesPattern } from '../model/settings.ts';
import { MAX_LOG_BYTES } from '../store/database.ts';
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
/** The age of rows is checked at the first change after this long. */
const AGE_CHECK_MS = 10 * 60_000;

/** Manages a cluster's history: where it is kept, how large it grows, and what happens when the disk fails. */
export class HistoryStorage {
  private readonly source: Source;
  private readonly cluster: Cluster;
  private readonly temporary: boolean;
  private readonly hooks: StorageHooks;
  private failure: string | undefined;
  private inMemory = false;
  /** The size is checked again once the database has written this many bytes. */
  private nextSizeCheck = 0;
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
    this.sizeOverLimit = this.nextSizeCheck = 0;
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
    if (this.pruning) return;
    if (this.source.now() - this.prunedAt > AGE_CHECK_MS) return void this.prune();
    const { db } = this.source.history;
    if (db.written < this.nextSizeCheck) return;
    const { rows, log } = this.budget;
    this.nextSizeCheck = db.written + log / 8;
    if (db.size() > Math.max(rows, this.sizeOverLimit * 1.2)) void this.prune();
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

  /** How the limit is shared, in bytes. Besides the write-ahead log, as much again is left for what arrives while rows are pruned. */
  private get budget(): { rows: number; log: number } {
    const limit =
      Math.min(this.source.settings.retentionMegabytes, this.inMemory ? MAX_MEMORY_MEGABYTES : Infinity) *
      MEGABYTE;
    const log = Math.min(MAX_LOG_BYTES, limit / 8);
    return { rows: limit - 2 * log, log };
  }

  private use(history: History, previousIsIntact: boolean): void {
    try {
      history.db.limitLog(this.budget.log);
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
      const { rows: bytes, log } = this.budget;
      history.db.limitLog(log);
      const steps = prune(history, {
        before: this.source.now() - settings.retentionDays * 86_400_000,
        bytes,
      });
      let removed = false;
      for (;;) {
        await nextTurn();
        if (!isCurrent()) return;
        const step = steps.next();
        if (step.done) {
          this.sizeOverLimit = step.value > bytes ? step.value : 0;
          break;
        }
        removed = true;
      }
      this.nextSizeCheck = 0;
      if (removed) this.source.notify({ type: 'history-reset' });
      this.hooks.onPruned();
    } catch (error) {
      if (isCurrent()) this.fallBackToMemory(error);
    } finally {
      this.pruning = false;
    }
  }
}
