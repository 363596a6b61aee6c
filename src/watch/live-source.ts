import { Timer } from '../async/clock.ts';
import type { Cluster } from '../kube/cluster.ts';
import { onServerTime } from '../kube/server-clock.ts';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import type { Gap, HistoryEntry, Revision } from '../model/history.ts';
import { isMirror } from '../model/mirrors.ts';
import { kindKey, namespaceOf, type KubeObject } from '../model/objects.ts';
import { isReadOnly, type Settings } from '../model/settings.ts';
import type { SourceSpec, SourceStatus } from '../protocol/sources.ts';
import { BaseSource, type SourceOptions } from './base-source.ts';
import { drain } from './drain.ts';
import { followJournal } from './follow-journal.ts';
import { HistoryStorage } from './history-storage.ts';
import { openCluster } from './open-cluster.ts';
import type { FollowTarget, SourceChange, WatchedScope } from './source.ts';
import { Watcher } from './watcher.ts';

export interface LiveOptions extends SourceOptions {
  /** For `linger record`: built-in kinds are read in full, the history is temporary, and connecting is tried once. */
  recording?: boolean;
  /** Keeps trying to connect, even while `recording`. */
  keepsTrying?: boolean;
}

export type ClusterSpec = Extract<SourceSpec, { kind: 'cluster' }>;

/** An object with this many writes in a minute is read in full. */
const BUSY_WRITES = 5;
const STATUS_BATCH_MS = 20;
const MIN_LAG_CHECK_MS = 1000;

/** A cluster that is being watched. It joins the connection, the history's storage and the watcher together. */
export class LiveSource extends BaseSource {
  status: SourceStatus;
  protected watcher: Watcher | undefined;
  private readonly spec: ClusterSpec;
  private readonly recording: boolean;
  /** For each target, the function that stops the current watcher from following it. */
  private readonly followed = new Map<FollowTarget, (() => void) | undefined>();
  private readonly statusTimer = new Timer(this.clock, () => this.updateStatus());
  private readonly lagTimer = new Timer(this.clock, () => this.checkLags());
  /** Every time that the source stores or compares is by this clock. Until it has connected, that is this machine's. */
  private serverClock = this.clock;
  private storage: HistoryStorage | undefined;
  private stopJournal: (() => void) | undefined;
  private readonly freezing = new AbortController();
  private frozenAt: number | undefined;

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
    this.connect(!this.recording || options.keepsTrying === true).catch((error: unknown) => this.fail(error));
  }

  /** Waits a short time for the writes that are in flight. Records and returns the gaps that are still open then. */
  async finishRecording(): Promise<Gap[]> {
    const { cluster, watcher } = this;
    if (!cluster || !watcher) return [];
    const gaps = watcher.openGaps(!(await drain(this, cluster, watcher, this.clock)));
    for (const gap of gaps) this.record({ type: 'gap', ...gap });
    return gaps;
  }

  /** Ends all contact with the cluster, and keeps the history open. From then on the source is like a recording. */
  async freeze(): Promise<void> {
    const { cluster } = this;
    this.updateStatus();
    this.frozenAt = this.now();
    this.stopWatching();
    this.cluster = undefined;
    this.checkLags();
    const { synced, error } = this.status;
    const state = error && !synced ? 'failed' : 'recorded';
    this.setStatus({ state, readOnly: true, progress: undefined, staleSince: undefined });
    this.freezing.abort();
    this.notify({ type: 'all' });
    await cluster?.close();
  }

  override openGaps(): Gap[] {
    return this.watcher?.openGaps(false) ?? [];
  }

  now(): number {
    return this.frozenAt ?? this.serverClock.now();
  }

  /** A stored history is the whole cluster's. That of a recording has only what was watched. */
  get scope(): WatchedScope | undefined {
    const { namespace } = this.status;
    if (!namespace || this.recording) return undefined;
    return { namespace, clusterKinds: this.watcher?.clusterKinds() ?? [] };
  }

  warnings(uid?: string): Finding[] {
    const warnings = this.warningTracker.list(uid, this.frozenAt === undefined ? this.now() : undefined);
    const scope = uid === undefined && this.scope;
    if (!scope) return warnings;
    return warnings.filter(
      ({ object }) =>
        !object || namespaceOf(object) === scope.namespace || scope.clusterKinds.includes(kindKey(object)),
    );
  }

  follow(target: FollowTarget): () => void {
    // Each caller gets its own entry, even if two pass the same object.
    const key = { ...target };
    this.followed.set(key, this.watcher?.policy.follow(key));
    return () => {
      this.followed.get(key)?.();
      this.followed.delete(key);
    };
  }

  override record(entry: HistoryEntry): void {
    if (entry.type !== 'revision' || !this.belongsToOtherKind(entry.object)) super.record(entry);
  }

  override indexOnly(object: KubeObject): void {
    if (!this.belongsToOtherKind(object)) super.indexOnly(object);
  }

  override notify(change: SourceChange): void {
    super.notify(change);
    if (!('uid' in change)) return;
    this.storage?.pruneIfDue();
    if (this.warningTracker.hasLags) this.lagTimer.start(MIN_LAG_CHECK_MS);
  }

  override configure(settings: Settings): void {
    super.configure(settings);
    if (this.frozenAt !== undefined) return;
    this.setStatus({ readOnly: isReadOnly(settings, this.status.name) });
    this.storage?.configure();
    this.lagTimer.restart(0);
    this.watcher?.applySettings();
  }

  clearHistory(): void {
    if (!this.storage)
      throw new LingerError(
        'refused',
        'Not connected yet. Clear the history once the view shows the cluster.',
      );
    this.storage.clear();
  }

  override async close(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    this.statusTimer.cancel();
    this.lagTimer.cancel();
    this.storage?.dispose();
    try {
      this.stopWatching()?.saveCoverage();
    } finally {
      await Promise.all([this.cluster?.close(), super.close()]);
    }
  }

  protected override onOutdatedRevision({ object, time }: Revision): void {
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

  private belongsToOtherKind(object: KubeObject): boolean {
    return isMirror(object) || this.index.isTaken(object);
  }

  private async connect(keepsTrying: boolean): Promise<void> {
    const { clock } = this;
    const onRetry = keepsTrying ? (error: unknown) => this.fail(error) : undefined;
    const signal = AbortSignal.any([this.stopping.signal, this.freezing.signal]);
    const cluster = await openCluster(this.spec, { clock, signal, onRetry });
    const { context, server } = cluster.client;
    this.cluster = cluster;
    this.serverClock = onServerTime(clock, cluster.client);
    this.setStatus({
      state: 'loading',
      name: context,
      server,
      clusterId: cluster.id,
      readOnly: isReadOnly(this.settings, context),
      error: undefined,
    });
    this.storage = new HistoryStorage(this, cluster, this.recording, {
      use: (history, previousIsIntact) => {
        const stopped = this.stopWatching();
        if (previousIsIntact) stopped?.saveCoverage();
        this.useHistory(history);
        if (this.cluster) this.startWatching(this.cluster);
      },
      alert: (message) => this.options.emit('alert', { source: this.id, message }),
      onPruned: () => {
        this.warningTracker.expire(undefined, this.now());
        this.statusTimer.start(STATUS_BATCH_MS);
      },
    });
    this.storage.open();
  }

  private startWatching(cluster: Cluster): void {
    const onError = (error: unknown): void => this.log(error);
    const watcher = new Watcher(this, cluster, {
      clock: this.serverClock,
      namespace: this.spec.namespace,
      includeBuiltIn: this.recording,
      isBusy: (uid) => this.warningTracker.recent.count(uid) >= BUSY_WRITES,
      onChange: () => this.statusTimer.start(STATUS_BATCH_MS),
      onError,
      onReplaced: (error) => this.onReplaced(error),
    });
    this.watcher = watcher;
    for (const target of this.followed.keys()) this.followed.set(target, watcher.policy.follow(target));
    watcher.applySettings();
    if (!this.recording) this.stopJournal = followJournal(this, cluster.id, onError);
  }

  /** Returns the watcher that was running. */
  private stopWatching(): Watcher | undefined {
    const { watcher } = this;
    this.watcher = undefined;
    this.stopJournal?.();
    watcher?.stop();
    return watcher;
  }

  /** The history stays open for reading. The connection is closed, so that nothing reads or writes the new cluster. */
  private onReplaced(error: LingerError): void {
    const stopped = this.stopWatching();
    void this.cluster?.close();
    this.cluster = undefined;
    this.fail(error);
    stopped?.saveCoverage(true);
  }

  protected updateStatus(): void {
    if (!this.watcher) return;
    const status = this.watcher.status();
    if (status.state === 'live') this.watcher.markOverdue();
    const notices = [...(this.storage?.notices() ?? []), ...status.notices, ...this.warningTracker.notices()];
    const aheadSeconds = Math.trunc((this.now() - this.clock.now()) / 1000);
    this.setStatus({ ...status, notices, serverAheadMs: aheadSeconds * 1000 || undefined });
  }

  private checkLags(): void {
    try {
      const { next, checked } = this.warningTracker.checkLags(this.now());
      if (next !== undefined && this.cluster)
        this.lagTimer.start(Math.max(MIN_LAG_CHECK_MS, next - this.now()));
      if (checked) this.notify({ type: 'findings' });
    } catch (error) {
      this.log(error);
    }
  }

  private fail(error: unknown): void {
    if (this.frozenAt !== undefined) return;
    const failure = { problem: problemOf(error) ?? 'api', message: messageOf(error) };
    this.setStatus({ state: 'failed', synced: false, error: failure });
  }

  private log(error: unknown): void {
    const cancelled =
      problemOf(error) === 'cancelled' || (error instanceof Error && error.name === 'AbortError');
    if (!cancelled && !this.stopping.signal.aborted)
      this.options.emit('log', { level: 'warn', message: messageOf(error) });
  }
}
