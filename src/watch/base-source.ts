import { systemClock, Timer, type Clock } from '../async/clock.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Finding } from '../model/findings.ts';
import type { Gap, HistoryEntry, Revision } from '../model/history.ts';
import { same } from '../model/json.ts';
import { projectAsNamespace } from '../model/mirrors.ts';
import { kindKey, type KubeObject } from '../model/objects.ts';
import type { RunInfo } from '../model/run.ts';
import { withoutSecretData } from '../model/secrets.ts';
import type { Settings } from '../model/settings.ts';
import type { Emit } from '../protocol/engine.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { defaultsOnly } from '../rules/shared/zero-defaults.ts';
import { identify } from '../store/audit/identities.ts';
import { History } from '../store/history.ts';
import { isCausedByEnvtest } from './envtest-effects.ts';
import { ObjectIndex, type ReadonlyObjectIndex } from './object-index.ts';
import type { FollowTarget, SourceChange, WritableSource } from './source.ts';
import { WarningTracker } from './warning-tracker.ts';

export interface SourceOptions {
  id: string;
  settings: Settings;
  emit: Emit;
  clock?: Clock;
  /** Called with each new entry. For a revision, `before` is the object's previous revision. */
  onEntry?: (entry: HistoryEntry, before?: KubeObject) => void;
}

const BATCH_MS = 50;

/** What a cluster and a file share: each entry updates the history, the index and the warnings. */
export abstract class BaseSource implements WritableSource {
  readonly id: string;
  private readonly writableIndex = new ObjectIndex();
  readonly index: ReadonlyObjectIndex = this.writableIndex;
  settings: Settings;
  cluster: Cluster | undefined;
  history = new History('memory');
  abstract status: SourceStatus;
  protected readonly options: SourceOptions;
  protected readonly clock: Clock;
  protected readonly stopping = new AbortController();
  protected warningTracker: WarningTracker;
  private readonly listeners = new Set<(change: SourceChange) => void>();
  private readonly changedTimer: Timer;

  constructor(options: SourceOptions) {
    this.options = options;
    this.id = options.id;
    this.settings = options.settings;
    this.clock = options.clock ?? systemClock;
    this.changedTimer = new Timer(this.clock, () => options.emit('changed', { source: this.id }));
    this.warningTracker = this.createWarningTracker(this.history);
  }

  abstract now(): number;
  abstract warnings(uid?: string): Finding[];
  abstract follow(target: FollowTarget): () => void;

  openGaps(): Gap[] {
    return [];
  }

  subscribe(listener: (change: SourceChange) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  notify(change: SourceChange): void {
    if (this.stopping.signal.aborted) return;
    for (const listener of this.listeners) listener(change);
    this.changedTimer.start(BATCH_MS);
  }

  record(entry: HistoryEntry): void {
    if (entry.type === 'revision') return this.recordRevision(entry);
    if (entry.type === 'note') {
      const row = this.history.revisions.note(entry);
      if (row === undefined) return;
      this.warningTracker.observeNote(entry, row);
      this.options.onEntry?.(entry);
      const { uid, namespace } = entry.object;
      return this.notify({ type: 'note', uid, namespace, note: entry.kind });
    }
    if (entry.type === 'gap') {
      this.history.coverage.addGap(entry);
      this.options.onEntry?.(entry);
      return this.notify({ type: 'kind', kind: entry.kind });
    }
    if (entry.type === 'identified') {
      identify(this.history, entry.placeholder, entry.uid);
      this.writableIndex.delete(entry.placeholder);
      this.warningTracker.forget(entry.placeholder);
      this.options.onEntry?.(entry);
      // A file may have thousands of these, and its listeners start over once it is read.
      return this.status.synced ? this.notify({ type: 'history-reset' }) : undefined;
    }
    const defaults = { ...entry, schema: defaultsOnly(entry.schema) ?? {} };
    this.history.saveSchema(defaults);
    this.options.onEntry?.(defaults);
    this.warningTracker.setSchema(
      defaults,
      this.index.ofKind(kindKey(entry)).map(({ uid }) => uid),
      this.now(),
    );
    this.notify({ type: 'kind', kind: kindKey(entry) });
  }

  indexOnly(object: KubeObject): void {
    this.writableIndex.set(object);
  }

  removeFromIndex(uid: string): void {
    this.writableIndex.delete(uid);
  }

  configure(settings: Settings): void {
    this.settings = { ...settings, pauses: this.status.run?.pauses };
    this.notify({ type: 'all' });
  }

  describeRun(changes: Partial<RunInfo>): void {
    const { run } = this.status;
    if (run) this.setStatus({ run: { ...run, ...changes } });
  }

  close(): Promise<void> {
    this.stopping.abort();
    this.changedTimer.cancel();
    this.history.close();
    return Promise.resolve();
  }

  protected useHistory(history: History): void {
    this.warningTracker = this.createWarningTracker(history);
    this.history.close();
    this.history = history;
    this.notify({ type: 'history-reset' });
  }

  protected setStatus(changes: Partial<SourceStatus>): void {
    const status = { ...this.status, ...changes };
    if (this.stopping.signal.aborted || JSON.stringify(status) === JSON.stringify(this.status)) return;
    const before = this.status;
    this.status = status;
    this.options.emit('status', { source: this.id, status });
    if (!same(status.run?.pauses, before.run?.pauses)) this.configure(this.settings);
    const namesOf = ({ skipped }: SourceStatus): string[] => skipped.map(({ what }) => what);
    if (status.synced !== before.synced) this.notify({ type: 'all' });
    else if (status.synced && !same(namesOf(status), namesOf(before))) this.notify({ type: 'skipped' });
  }

  /** Called for a revision that was not stored, because another window's list had already stored a later one. */
  protected onOutdatedRevision?(revision: Revision): void;

  protected onNewOverwrite?(finding: Finding): void;

  private createWarningTracker(history: History): WarningTracker {
    return new WarningTracker(
      history,
      () => this.settings,
      (finding) => this.onNewOverwrite?.(finding),
      (finding) => isCausedByEnvtest(this, finding),
    );
  }

  private recordRevision(entry: Revision): void {
    const given = projectAsNamespace(entry.object);
    const object = withoutSecretData(given);
    const revision =
      object === entry.object ? entry : { ...entry, object, partial: entry.partial || object !== given };
    const { uid, namespace = '' } = object.metadata;
    if (revision.event === 'deleted') this.writableIndex.delete(uid);
    else this.writableIndex.set(object);
    const appended = this.history.revisions.append(revision, () =>
      this.options.onEntry?.({ ...revision, type: 'revision' }),
    );
    if (appended) {
      if (appended.isNew) this.options.onEntry?.({ ...revision, type: 'revision' }, appended.change.before);
      this.warningTracker.observe(appended.change, appended.row);
    } else if (revision.event === 'listed') {
      this.warningTracker.checkObject(
        object,
        revision.partial,
        this.history.object(uid)?.head ?? 0,
        revision.time,
      );
    } else if (revision.event !== 'deleted') this.onOutdatedRevision?.(revision);
    this.notify({ type: 'object', uid, kind: kindKey(object), namespace });
  }
}
