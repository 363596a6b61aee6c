import { Backoff } from '../async/backoff.ts';
import { Throttle } from '../async/throttle.ts';
import { overdueAt } from '../model/deadlines.ts';
import type { Explanation } from '../model/findings.ts';
import { same } from '../model/json.ts';
import { groupOf, isCustomGroup, toRef, type ObjectRef } from '../model/objects.ts';
import { isOverdue } from '../model/readiness.ts';
import { skippedForError } from '../model/skipped.ts';
import type { IndexedObject } from '../watch/object-index.ts';
import { isAdvancing, type Source, type SourceChange } from '../watch/source.ts';
import { DryRunResults } from './dry-run-results.ts';
import { explainAfterRead, explainRef } from './explain-object.ts';
import { FinalizerTracker } from './finalizer-tracker.ts';
import { LogResults } from './log-results.ts';
import { notReadyCandidates, sampleNotReady } from './not-ready-sample.ts';
import { ExplainPass } from './pass.ts';
import { Reads, UNWATCHED_READ_MS } from './reads.ts';
import { scopeOfSource } from './scope.ts';
import { keysOf, SKIPPED_KINDS, Trace } from './trace.ts';

const DEBOUNCE_MS = 250;
/** A busy object can keep touching an explanation without changing it. After this many such passes, changes are collected for longer. */
const FRUITLESS = { passes: 4, debounceMs: 2000 };
/** Most deletions are over by then, and never cost a request. */
const NEW_DELETION_WAIT_MS = 3000;
/** Changes to objects that are not ready, and have no explanation, are collected for this long. */
const NOT_READY_WAIT_MS = 1000;
/** How long the first explanations wait for the index, which saves most of their reads. */
const SYNC_WAIT_MS = 8000;
/** A pass is followed by a pause this many times its CPU time, up to the maximum. */
const PAUSE_FACTOR = 10;
const MAX_PAUSE_MS = 10_000;
/** Objects are started this many at a time, so that watches and the editor's calls get their turn. */
const BATCH_SIZE = 500;
const BATCH_PAUSE_MS = 50;
const HIDDEN_RECHECK_MS = 10 * 60_000;
const POLLING = { firstMs: UNWATCHED_READ_MS, maxMs: 4 * UNWATCHED_READ_MS };

interface Tracked {
  object: ObjectRef;
  /** Its explanation is that of a deletion. */
  terminating: boolean;
  explanation?: Explanation;
  dependencies: ReadonlySet<string>;
  /** When it must be explained, or explained again, even if nothing changes. By this machine's clock. */
  due: number;
  /** The wait before what no watch reports is read again. It grows while the answer stays the same. */
  polling?: Backoff;
}

/** An open source, with the causes of its objects. */
export interface ExplainedSource {
  source: Source;
  causes: CauseTracker;
}

/**
 * Keeps explanations up to date: of each terminating object, of custom resources that have been not ready for too long,
 * and of each followed object. It runs only for a change that an explanation depends on, or at a deadline.
 */
export class CauseTracker {
  readonly finalizers: FinalizerTracker;
  private readonly source: Source;
  private readonly dryRuns = new DryRunResults();
  private readonly logs = new LogResults();
  private readonly tracked = new Map<string, Tracked>();
  private readonly followed = new Set<{ uid: string }>();
  private readonly stopping = new AbortController();
  private readonly throttle = new Throttle(
    () => this.run(),
    () => Math.min(PAUSE_FACTOR * this.lastCpuMs, MAX_PAUSE_MS),
  );
  private readonly unsubscribe: () => void;
  private reads: Reads | undefined;
  /** The object that the user last asked about, where only a read of its own shows what is wrong with it. */
  private asked: ObjectRef | undefined;
  /** Everything that an explanation or a cached read depends on, and those of them that have changed. */
  private watched = new Set<string>();
  private changed = new Set<string>();
  private allChanged = true;
  private firstPassAt: number | undefined;
  /** When the next object will have been not ready for too long, by this machine's clock. */
  private nextOverdueAt = Infinity;
  private lastCpuMs = 0;
  private fruitlessPasses = 0;
  private notifying = false;

  constructor(source: Source) {
    this.source = source;
    this.finalizers = new FinalizerTracker(
      source,
      (reads) => scopeOfSource(source, reads, this.dryRuns, this.logs),
      this.stopping.signal,
    );
    this.unsubscribe = source.subscribe((change) => this.onChange(change));
    this.onChange({ type: 'all' });
  }

  /** Why an object is terminating or not ready. Undefined until that has been worked out. */
  of(uid: string): Explanation | undefined {
    const entry = this.tracked.get(uid);
    return entry?.terminating === this.isTerminating(uid) ? entry.explanation : undefined;
  }

  /** Explains an object of any kind whenever it is not ready, until the returned function is called. */
  follow({ uid }: ObjectRef): () => void {
    const follower = { uid };
    this.followed.add(follower);
    if (this.source.index.get(uid)?.notReady) this.requestPass(0);
    return () => this.followed.delete(follower);
  }

  /** The source as it is now, for `why` and `scan`. Its reads are new ones, not the tracker's cached ones. */
  scope(signal?: AbortSignal): ReturnType<typeof scopeOfSource> {
    const { source } = this;
    const reads = source.cluster && new Reads(source.cluster, signal);
    return { ...scopeOfSource(source, reads, this.dryRuns, this.logs), explanation: (uid) => this.of(uid) };
  }

  /** Reads everything again, after the user has asked why. `asked` is then explained too, even if it is not terminating. */
  refresh(asked?: ObjectRef): void {
    this.asked = asked;
    this.onChange({ type: 'all' });
  }

  dispose(): void {
    this.unsubscribe();
    this.stopping.abort();
    this.throttle.dispose();
    this.tracked.clear();
  }

  private onChange(change: SourceChange): void {
    this.finalizers.onChange(change);
    const isRoutine = change.type === 'object' && this.fruitlessPasses >= FRUITLESS.passes;
    if (this.affectsCauses(change)) this.requestPass(isRoutine ? FRUITLESS.debounceMs : DEBOUNCE_MS);
    else if (change.type === 'object') this.requestPassWhenOverdue(this.source.index.get(change.uid));
  }

  private requestPass(delayMs: number): void {
    // A file is explained once it has been read to its end.
    if (this.source.cluster ?? this.source.status.synced) this.throttle.request(delayMs);
  }

  private requestPassWhenOverdue(object: IndexedObject | undefined): void {
    if (!object?.notReady || this.tracked.has(object.uid)) return;
    if (this.isFollowed(object.uid)) return this.requestPass(DEBOUNCE_MS);
    if (!isCustomGroup(groupOf(object.apiVersion))) return;
    const due = overdueAt(object.notReady.since, this.source.settings);
    this.requestPass(Math.max(NOT_READY_WAIT_MS, due - this.source.now()));
  }

  private isFollowed(uid: string): boolean {
    return [...this.followed].some((follower) => follower.uid === uid);
  }

  private isTerminating(uid: string): boolean {
    return this.source.index.get(uid)?.deletion !== undefined;
  }

  /** Notes which dependencies the change touches. */
  private affectsCauses(change: SourceChange): boolean {
    const { index } = this.source;
    switch (change.type) {
      case 'findings':
        return false;
      case 'all':
      case 'history-reset':
        this.reads = undefined;
        this.allChanged = true;
        return this.tracked.size > 0 || this.objectsToExplain().length > 0 || this.nextOverdueAt < Infinity;
      case 'skipped':
        // Kinds come and go from that list after every outage, which must not cause reads for complete answers.
        return this.markChanged([SKIPPED_KINDS]);
      case 'kind':
        return this.markChanged([`any ${change.kind}`]) && this.tracked.size > 0;
      case 'full-object':
        return this.markChanged([change.uid]);
      case 'note': {
        const isEvidence = change.note === 'event' && this.tracked.has(change.uid);
        return this.markChanged([change.uid, ...(isEvidence ? keysOf('Event', change.namespace) : [])]);
      }
      case 'object': {
        const { uid, kind, namespace } = change;
        const object = index.get(uid);
        const startsOrEnds = this.isTerminating(uid) !== (this.tracked.get(uid)?.terminating ?? false);
        if (this.watched.size === 0) return startsOrEnds;
        const owners = object?.owners.map((owner) => `owner ${owner.uid}`) ?? [];
        const touched = this.markChanged([uid, ...keysOf(kind, namespace, object?.name), ...owners]);
        return startsOrEnds || (touched && this.tracked.size > 0);
      }
    }
  }

  private markChanged(keys: string[]): boolean {
    const touched = keys.filter((key) => this.watched.has(key));
    for (const key of touched) this.changed.add(key);
    return touched.length > 0;
  }

  private async run(): Promise<void> {
    const before = process.cpuUsage();
    this.fruitlessPasses++;
    await this.explainAll(this.takeDue());
    const { user, system } = process.cpuUsage(before);
    this.lastCpuMs = (user + system) / 1000;
    this.watched = new Set([...(this.reads?.dependencies() ?? []), ...this.dryRuns.dependencies()]);
    let next = this.nextOverdueAt;
    for (const { dependencies, due } of this.tracked.values()) {
      for (const key of dependencies) this.watched.add(key);
      next = Math.min(next, due);
    }
    this.throttle.request(next - Date.now());
  }

  /** Applies the changes since the last pass, and returns the objects to explain now. */
  private takeDue(): Tracked[] {
    const { changed, allChanged, tracked } = this;
    const { cluster, index, status } = this.source;
    this.changed = new Set();
    this.allChanged = false;
    if (this.reads?.cluster !== cluster) this.reads = cluster && new Reads(cluster, this.stopping.signal);
    this.reads?.invalidate(changed);
    for (const uid of this.dryRuns.invalidate(changed, (each) => index.get(each) !== undefined))
      changed.add(uid);
    const wanted = new Map(this.objectsToExplain().map((object) => [object.uid, object]));
    for (const [uid, { terminating, explanation }] of tracked) {
      if (wanted.has(uid) && terminating === this.isTerminating(uid)) continue;
      tracked.delete(uid);
      if (explanation && !terminating) this.notifySoon();
    }

    const now = Date.now();
    this.firstPassAt ??= now;
    for (const [uid, object] of wanted) {
      const terminating = this.isTerminating(uid);
      if (!tracked.has(uid))
        tracked.set(uid, { object: toRef(object), terminating, dependencies: new Set(), due: Infinity });
    }
    const earliest = status.synced ? 0 : this.firstPassAt + SYNC_WAIT_MS;
    return [...tracked.values()].filter((entry) => {
      if (!entry.explanation) {
        const { requested = 0 } = index.get(entry.object.uid)?.deletion ?? {};
        const age = Math.max(0, this.source.now() - requested);
        const oldEnough = cluster ? now - age + NEW_DELETION_WAIT_MS : now;
        entry.due = Math.max(Math.min(entry.due, oldEnough), earliest);
      } else if (allChanged || !entry.dependencies.isDisjointFrom(changed)) entry.due = now;
      return entry.due <= now;
    });
  }

  private objectsToExplain(): ObjectRef[] {
    const { source, asked, tracked } = this;
    const { settings } = source;
    const now = source.now();
    const { true: overdue = [], false: early = [] } = Object.groupBy(
      notReadyCandidates(source),
      ({ notReady }) => `${isOverdue(notReady, now, settings)}` as const,
    );
    const earliest = early.reduce((time, { notReady }) => Math.min(time, notReady.since), Infinity);
    this.nextOverdueAt = isAdvancing(source) ? Date.now() + (overdueAt(earliest, settings) - now) : Infinity;
    return [
      ...source.index.terminating(),
      ...sampleNotReady(overdue, (uid) => tracked.has(uid)),
      ...[...this.followed]
        .flatMap(({ uid }) => source.index.get(uid) ?? [])
        .filter(({ notReady }) => notReady),
      ...(asked ? [asked] : []),
    ];
  }

  private async explainAll(due: Tracked[]): Promise<void> {
    if (due.length === 0) return;
    const scope = scopeOfSource(this.source, this.reads, this.dryRuns, this.logs);
    const pass = new ExplainPass(scope, { background: this.reads !== undefined });
    const started: Promise<void>[] = [];
    for (const [position, entry] of due.entries()) {
      if (position > 0 && position % BATCH_SIZE === 0)
        await new Promise((resume) => setTimeout(resume, BATCH_PAUSE_MS));
      if (this.stopping.signal.aborted) break;
      started.push(this.explain(pass, entry));
    }
    await Promise.all(started);
  }

  private async explain(pass: ExplainPass, entry: Tracked): Promise<void> {
    const { object } = entry;
    const trace = new Trace(this.watched);
    const explaining = object.uid === this.asked?.uid ? explainAfterRead : explainRef;
    const found = await explaining(pass, object, trace).catch((error: unknown): Explanation => {
      trace.needsPolling = true;
      return { object, findings: [], skipped: [skippedForError('Its causes', error)] };
    });
    const explanation = found ?? { object, findings: [], skipped: [] };
    const differs = !same(entry.explanation, explanation);
    if (differs) entry.polling = undefined;
    if (trace.needsPolling) trace.recheckAt(Date.now() + (entry.polling ??= new Backoff(POLLING)).next());
    if (this.dryRuns.review(explanation.findings)) trace.recheckAt(Date.now());
    entry.dependencies = trace.dependencies;
    // A file's clock stands still.
    entry.due = isAdvancing(this.source) ? trace.recheckTime : Infinity;
    // Nothing shows such an answer, so it is not worth frequent reads.
    const isHidden =
      found &&
      !entry.terminating &&
      !found.notReady &&
      !this.isFollowed(object.uid) &&
      object.uid !== this.asked?.uid;
    if (isHidden) entry.due = Math.max(entry.due, Date.now() + HIDDEN_RECHECK_MS);
    // Even an answer that reads the same may count other objects, which only its verdict lists.
    entry.explanation = explanation;
    if (!differs) return;
    this.fruitlessPasses = 0;
    this.notifySoon();
  }

  /** Once for all that finish together, without waiting for one that a slow API holds up. */
  private notifySoon(): void {
    if (this.notifying) return;
    this.notifying = true;
    setImmediate(() => {
      this.notifying = false;
      if (!this.stopping.signal.aborted) this.source.notify({ type: 'findings' });
    });
  }
}
