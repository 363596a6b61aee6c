import { watch as watchFolder, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from '../kube/cluster.ts';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import type { Gap, Revision } from '../model/history.ts';
import { kindKey } from '../model/objects.ts';
import { isReadOnly, type Settings } from '../model/settings.ts';
import type { SourceSpec, SourceStatus } from '../protocol/sources.ts';
import { journalPath, readJournal } from '../store/journal.ts';
import { count } from '../text/format.ts';
import { BaseSource, type SourceOptions } from './base-source.ts';
import { HistoryStorage } from './history-storage.ts';
import type { Source, SourceChange } from './source.ts';
import { watchStatus } from './watch-status.ts';
import { Watcher } from './watcher.ts';

export interface LiveOptions extends SourceOptions {
  /** For `linger record`: every kind is read whole, the history is scratch space, and connecting is tried once. */
  recording?: boolean;
}

type ClusterSpec = Extract<SourceSpec, { kind: 'cluster' }>;
type Followed = Parameters<Source['follow']>[0];

/** An object with this many writes in a minute is read whole. */
const BUSY_WRITES = 5;
const DRAIN_MS = { quiet: 300, longest: 2000, answer: 5000 };

/** A cluster that is being watched. */
export class LiveSource extends BaseSource {
  status: SourceStatus;
  private readonly spec: ClusterSpec;
  private readonly recording: boolean;
  private readonly followed = new Map<Followed, (() => void) | undefined>();
  private keeper: HistoryStorage | undefined;
  private watcher: Watcher | undefined;
  private journal: FSWatcher | undefined;
  private statusTimer: NodeJS.Timeout | undefined;
  private lagTimer: NodeJS.Timeout | undefined;

  constructor(spec: ClusterSpec, options: LiveOptions) {
    super(options);
    this.spec = spec;
    this.recording = options.recording ?? false;
    const name = spec.context ?? '';
    this.status = {
      state: 'connecting',
      name,
      namespace: spec.namespace ?? '',
      readOnly: isReadOnly(this.settings, name),
      synced: false,
      skipped: [],
      notices: [],
    };
    this.connect().catch((error: unknown) => this.fail(error));
  }

  /** Waits, briefly, for the writes that are on their way and the schemas that they need. What is still missing is a gap. */
  async drain(): Promise<void> {
    const deadline = Date.now() + DRAIN_MS.longest;
    // A connection that has gone silent looks like a quiet cluster until it is asked something.
    const answers = this.cluster?.isSame(AbortSignal.timeout(DRAIN_MS.answer)).catch(() => false);
    let changedAt = Date.now();
    const unsubscribe = this.subscribe(() => (changedAt = Date.now()));
    while (Date.now() < deadline && (Date.now() - changedAt < DRAIN_MS.quiet || this.watcher?.catchingUp))
      await sleep(50);
    unsubscribe();
    await Promise.race([this.watcher?.schemas.idle(), sleep(DRAIN_MS.longest, undefined, { ref: false })]);
    for (const gap of this.openGaps(!(await answers))) this.record({ type: 'gap', ...gap });
  }

  override openGaps(doubt = false): Gap[] {
    return [...(this.watcher?.watches.values() ?? [])].flatMap((watch) => watch.openGap(doubt) ?? []);
  }

  now(): number {
    return Date.now();
  }

  warnings(uid?: string): Finding[] {
    return this.judge.list(uid, Date.now());
  }

  follow(target: Followed): () => void {
    const own = { ...target };
    this.followed.set(own, this.watcher?.depths.follow(own));
    return () => {
      this.followed.get(own)?.();
      this.followed.delete(own);
    };
  }

  override notify(change: SourceChange): void {
    super.notify(change);
    if (!('uid' in change)) return;
    this.keeper?.grew();
    if (this.judge.hasLags && !this.lagTimer) this.judgeLags(1000);
  }

  override configure(settings: Settings): void {
    super.configure(settings);
    this.setStatus({ readOnly: isReadOnly(settings, this.status.name) });
    this.keeper?.configure();
    clearTimeout(this.lagTimer);
    this.judgeLags(0);
    this.watcher?.reconcile();
    if (this.watcher?.settled) this.watcher.allot();
  }

  clearHistory(): void {
    if (!this.keeper)
      throw new LingerError(
        'refused',
        'Not connected yet. Clear the history once the view shows the cluster.',
      );
    this.keeper.clear();
  }

  override async close(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    clearTimeout(this.statusTimer);
    clearTimeout(this.lagTimer);
    this.journal?.close();
    this.keeper?.dispose();
    try {
      this.watcher?.stop(true);
    } finally {
      await Promise.all([this.cluster?.close(), super.close()]);
    }
  }

  protected override onOvertaken({ object, time }: Revision): void {
    const { uid, namespace = '' } = object.metadata;
    const [before] = this.history.rows([
      this.history.revisionBefore(this.history.object(uid)?.head ?? 0)?.row ?? 0,
    ]);
    const reason = 'another window listed the kind before these writes had arrived here';
    const gap = { kind: kindKey(object), namespace, from: before?.time ?? time, to: time, reason };
    this.record({ type: 'gap', ...gap });
  }

  protected override onNewOverwrite(finding: Finding): void {
    this.options.emit('overwrite', { source: this.id, finding });
  }

  private async connect(): Promise<void> {
    const cluster = await this.reach();
    const { context, server } = cluster.client;
    if (this.stopping.signal.aborted || (this.spec.clusterId ?? cluster.id) !== cluster.id) {
      await cluster.close();
      throw replaced(context);
    }
    this.cluster = cluster;
    this.setStatus({
      state: 'loading',
      name: context,
      server,
      clusterId: cluster.id,
      readOnly: isReadOnly(this.settings, context),
      error: undefined,
    });
    this.keeper = new HistoryStorage(this, cluster, this.recording, {
      use: (history, intact) => {
        this.watcher?.stop(intact);
        this.useHistory(history);
        this.watch(cluster);
      },
      alert: (message) => this.options.emit('alert', { source: this.id, message }),
      pruned: () => {
        this.judge.expire(undefined, Date.now());
        this.refreshStatus();
      },
    });
    this.keeper.open();
    if (!this.recording) this.followJournal(cluster.id);
  }

  /** A cluster that is down or starting is tried again; anything that the user must fix is not. */
  private async reach(): Promise<Cluster> {
    const { signal } = this.stopping;
    for (let wait = 1000; ; wait = Math.min(wait * 2, 20_000)) {
      try {
        return await Cluster.open(this.spec, signal);
      } catch (error) {
        if (this.recording || !['unreachable', 'api'].includes(problemOf(error) ?? '')) throw error;
        this.fail(error);
        await sleep(wait * (0.5 + Math.random() / 2), undefined, { signal });
      }
    }
  }

  private watch(cluster: Cluster): void {
    const watcher = new Watcher(this, cluster, {
      namespace: this.spec.namespace,
      everything: this.recording,
      isBusy: (uid) => this.judge.recent.count(uid) >= BUSY_WRITES,
      onChange: () => this.refreshStatus(),
      onError: (error) => this.log(error),
      onReplaced: () => {
        watcher.stop(false);
        this.watcher = undefined;
        this.fail(replaced(cluster.client.context));
      },
    });
    this.watcher = watcher;
    for (const target of this.followed.keys()) this.followed.set(target, watcher.depths.follow(target));
    watcher.reconcile();
    if (!this.recording) this.importJournal(cluster.id);
  }

  private refreshStatus(): void {
    this.statusTimer ??= setTimeout(() => {
      this.statusTimer = undefined;
      const { watcher, cluster } = this;
      if (!watcher || !cluster) return;
      const status = watchStatus([...watcher.watches.values()], watcher.settled, this.spec.namespace);
      if (status.state === 'live') for (const watch of watcher.watches.values()) watch.fallBehind();
      const { overBudget } = watcher.depths;
      const budget = `Past the budget of ${count(this.settings.wholeObjectBudget, 'whole object')}, only metadata is read for ${overBudget.join(', ')}.`;
      this.setStatus({
        ...status,
        skipped: [...cluster.undiscovered, ...status.skipped, ...watcher.schemas.skipped()],
        notices: [
          ...(this.keeper?.notices() ?? []),
          ...(overBudget.length > 0 ? [budget] : []),
          ...this.judge.notices(),
        ],
      });
    }, 20);
  }

  private judgeLags(wait: number): void {
    this.lagTimer = setTimeout(() => {
      this.lagTimer = undefined;
      try {
        const { next, checked } = this.judge.checkLags(Date.now());
        if (next !== undefined) this.judgeLags(Math.max(1000, next - Date.now()));
        if (checked) this.notify({ type: 'findings' });
      } catch (error) {
        this.log(error);
      }
    }, wait);
  }

  /** The CLI and other windows append to the same journal. */
  private followJournal(clusterId: string): void {
    try {
      const path = journalPath(clusterId);
      this.journal = watchFolder(
        dirname(path),
        (_event, name) => name === basename(path) && this.importJournal(clusterId),
      );
      this.journal.on('error', (error) => this.log(error));
    } catch (error) {
      this.log(error);
    }
  }

  private importJournal(clusterId: string): void {
    try {
      const since = Date.now() - this.settings.retentionDays * 86_400_000;
      for (const { id, object, time, text, outcome, backup } of readJournal(clusterId)) {
        if (time < since && !this.history.object(object.uid)) continue;
        this.record({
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
      this.log(error);
    }
  }

  private fail(error: unknown): void {
    this.setStatus({
      state: 'failed',
      error: { problem: problemOf(error) ?? 'api', message: messageOf(error) },
    });
  }

  private log(error: unknown): void {
    const cancelled =
      problemOf(error) === 'cancelled' || (error instanceof Error && error.name === 'AbortError');
    if (!cancelled && !this.stopping.signal.aborted)
      this.options.emit('log', { level: 'warn', message: messageOf(error) });
  }
}

function replaced(context: string): LingerError {
  return new LingerError(
    'refused',
    `The context ${context} now leads to another cluster than before. Reconnect from the Linger view to open that one.`,
  );
}
