import { Timer, type Clock } from '../../async/clock.ts';
import { compareVersions } from '../../model/change.ts';
import type { HistoryEntry, Revision } from '../../model/history.ts';
import { at } from '../../model/json.ts';
import { kindKey } from '../../model/objects.ts';
import type { InjectedFault } from '../../model/run.ts';
import type { History } from '../../store/history.ts';
import { madeRevision } from './made-revision.ts';
import { faultNote, requestNote, storedObjectOf, subjectOf } from './write-notes.ts';
import type { ProxiedWrite } from './write-request.ts';

export interface MatcherOptions {
  clock: Clock;
  history(): History;
  record(entry: HistoryEntry): void;
  /** The rules could not check a write that the watch should have covered. */
  onMissed(): void;
}

/** A write that has been sent, and not answered. An empty name stands for any object of the kind in the namespace. */
export interface SentWrite {
  /** A `kindKey`. */
  kind: string;
  namespace: string;
  name: string;
  /** Set by the matcher: a revision that it may have made was recorded before its answer came. */
  isLate?: boolean;
}

export interface AnsweredWrite {
  write: ProxiedWrite;
  /** The kind without its group. */
  kind: string;
  /** A watch covers its object, and should bring the revision that it made, if it made one. */
  isWatched: boolean;
  fault: InjectedFault | undefined;
}

interface WaitingWrite extends AnsweredWrite {
  /** Linger cannot tell whether it changed the object. */
  isUncertain: boolean;
  isOverdue?: boolean;
  cancelTimeout?: () => void;
}

/** The answer follows the commit at once. Only a slow webhook, which comes before the commit, takes this long. */
const MAX_HOLD_MS = 5000;
const MAX_WATCH_DELAY_MS = 10_000;

/**
 * Puts each write beside the revision that it made. The watch gives the revisions, since only it has the writes of
 * other clients in order. A revision and its write's answer arrive in either order, so each waits for the other.
 */
export class WriteMatcher {
  private readonly options: MatcherOptions;
  private readonly unanswered = new Set<SentWrite>();
  /** What the watch gave, oldest first, each with the writes that may have made it. */
  private readonly held: { entry: HistoryEntry; writes: SentWrite[] }[] = [];
  private readonly holdTimer: Timer;
  /** By kind, namespace and name, in the order of their answers. */
  private readonly waiting = new Map<string, WaitingWrite[]>();

  constructor(options: MatcherOptions) {
    this.options = options;
    this.holdTimer = new Timer(options.clock, () => this.release(true));
  }

  get isIdle(): boolean {
    return this.unanswered.size === 0 && this.waiting.size === 0;
  }

  sent(write: SentWrite): void {
    this.unanswered.add(write);
  }

  /** One request can write several objects, or none. */
  answered(sent: SentWrite, answers: AnsweredWrite[]): void {
    this.unanswered.delete(sent);
    for (const answer of answers) {
      const { write, isWatched } = answer;
      const name = nameKey(sent.kind, write.namespace, write.name);
      const waiting: WaitingWrite = { ...answer, isUncertain: !isWatched || sent.isLate === true };
      this.waiting.set(name, [...(this.waiting.get(name) ?? []), waiting]);
      waiting.cancelTimeout = this.options.clock.after(MAX_WATCH_DELAY_MS, () =>
        this.giveUp(name, [waiting]),
      );
      this.settle(name);
    }
    this.release(false);
  }

  watched(entry: HistoryEntry): void {
    if (entry.type !== 'note' && entry.type !== 'revision') return this.options.record(entry);
    if (entry.type === 'note') this.held.push({ entry, writes: [] });
    else {
      const writes = [...this.unanswered].filter((sent) => mayChange(sent, entry));
      if (entry.event === 'listed') return this.listed(entry, writes);
      this.held.push({ entry, writes });
    }
    this.release(false);
  }

  /** Records everything that is still waiting. */
  flush(): void {
    this.release(true);
    for (const [name, writes] of this.waiting) this.giveUp(name, writes);
  }

  /** A list cannot wait, because the watch reads the history back at its end. It overtakes the entries of other kinds. */
  private listed(revision: Revision, writes: SentWrite[]): void {
    const kind = kindKey(revision.object);
    if (this.held.some(({ entry }) => entry.type === 'revision' && kindKey(entry.object) === kind))
      this.release(true);
    for (const write of writes) write.isLate = true;
    this.recordRevision(revision);
  }

  private release(all: boolean): void {
    for (let next = this.held[0]; next; next = this.held[0]) {
      const unanswered = next.writes.filter((write) => this.unanswered.has(write));
      if (unanswered.length > 0 && !all) return this.holdTimer.start(MAX_HOLD_MS);
      for (const write of unanswered) write.isLate = true;
      this.holdTimer.cancel();
      this.held.shift();
      if (next.entry.type === 'revision') this.recordRevision(next.entry);
      else this.options.record(next.entry);
    }
  }

  private recordRevision(revision: Revision): void {
    const { uid, namespace = '', name: objectName, resourceVersion } = revision.object.metadata;
    const name = nameKey(kindKey(revision.object), namespace, objectName);
    const writes = this.waiting.get(name) ?? [];
    const previous = (): ReturnType<History['latest']> => this.options.history().latest(uid);
    const maker = writes.find(({ write }) => !write.refusal && madeRevision(write, revision, previous));
    this.options.record({ type: 'revision', ...(maker ? withRequest(revision, maker.write) : revision) });
    if (maker) this.finish(name, maker);
    // A list may hide the revision that a write made, and the one before it.
    if (revision.event === 'listed' || revision.inferred) {
      if (maker && maker.write.request.proxied?.code !== 201) this.options.onMissed();
      for (const each of writes)
        each.isUncertain ||= each.write.version !== resourceVersion || each.write.basedOn === undefined;
    }
    this.settle(name);
  }

  private giveUp(name: string, writes: WaitingWrite[]): void {
    for (const write of writes) Object.assign(write, { isOverdue: true, isUncertain: true });
    this.settle(name);
  }

  /** Gives a row of its own to each write that no revision is coming for. */
  private settle(name: string): void {
    const history = this.options.history();
    let isBehindAnother = false;
    for (const waiting of this.waiting.get(name) ?? []) {
      const { write, kind, fault, isWatched, isUncertain, isOverdue } = waiting;
      // A resourceVersion gives a write its place. Any other write keeps its place among the answers.
      const isEarly = awaitsWatch(history, waiting) || (isBehindAnother && write.version === undefined);
      if (isWatched && !isOverdue && isEarly) {
        isBehindAnother = true;
        continue;
      }
      const stored = history.latest(write.uid)?.object.metadata.resourceVersion;
      const changedNothing = !isUncertain && !write.gone && stored !== undefined && stored === write.version;
      const note = requestNote(write, subjectOf(history, write, kind), { changedNothing, isWatched });
      if (fault?.fault !== 'conflict') this.options.record(note);
      if (isWatched && at(note, 'detail', 'unseen')) this.options.onMissed();
      this.finish(name, waiting);
    }
  }

  private finish(name: string, waiting: WaitingWrite): void {
    const { write, kind, fault, cancelTimeout } = waiting;
    cancelTimeout?.();
    const others = this.waiting.get(name)?.filter((other) => other !== waiting) ?? [];
    if (others.length > 0) this.waiting.set(name, others);
    else this.waiting.delete(name);
    if (fault) this.options.record(faultNote(write, subjectOf(this.options.history(), write, kind), fault));
  }
}

function nameKey(kind: string, namespace: string, name: string): string {
  return `${kind} ${namespace}/${name}`;
}

function mayChange({ kind, namespace, name }: SentWrite, { object }: Revision): boolean {
  const { metadata } = object;
  return (
    kind === kindKey(object) && namespace === (metadata.namespace ?? '') && ['', metadata.name].includes(name)
  );
}

/** Whether the answer shows a state of the object that the watch has not brought yet. */
function awaitsWatch(history: History, { write, kind }: AnsweredWrite): boolean {
  const { uid, version, gone, refusal, request } = write;
  if (refusal) {
    const { verb, writer } = request;
    const isMissing =
      !writer.subresource && (verb === 'create' ? refusal.code !== 409 : refusal.code === 404);
    return !isMissing && write.name !== '' && !storedObjectOf(history, write, kind);
  }
  if (history.object(uid)?.deleted) return false;
  if (gone || version === undefined) return gone;
  return (compareVersions(history.latest(uid)?.object.metadata.resourceVersion ?? '0', version) ?? -1) < 0;
}

function withRequest(revision: Revision, write: ProxiedWrite): Revision {
  const { request, state, time, isProtobuf, apiVersion } = write;
  const isCreate = request.proxied?.code === 201;
  // The watch's last event has the object as it was before the write that removed its last finalizer.
  const isLastWrite =
    revision.event === 'deleted' && !isProtobuf && apiVersion === revision.object.apiVersion;
  return {
    ...revision,
    ...(isCreate && { event: 'added', inferred: false }),
    ...(isLastWrite && state?.partial === revision.partial && { object: state.object }),
    time: Math.min(time, revision.time),
    request,
  };
}
