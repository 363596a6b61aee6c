import { messageOf } from '../model/errors.ts';
import type { Explanation } from '../model/findings.ts';
import { same } from '../model/json.ts';
import { isStuck, toRef } from '../model/objects.ts';
import type { Indexed } from '../watch/object-index.ts';
import type { Source, SourceChange } from '../watch/source.ts';
import { Probes } from './dry-run-results.ts';
import { explainRef } from './explain.ts';
import { roundOf, type Round } from './pass.ts';
import { Reads, UNWATCHED_MS } from './reads.ts';
import { needKey, Trace } from './trace.ts';

const DEBOUNCE_MS = 250;
/** Most deletions are over by then, and never cost a request. */
const SETTLE_MS = 3000;
/** How long the first explanations wait for the index, which saves most of their reads. */
const SURVEY_WAIT_MS = 8000;
/** A pass is followed by a pause this many times its CPU time, up to the most. */
const PAUSE_FACTOR = 10;
const MOST_PAUSE_MS = 10_000;
/** Objects are started this many at a time, so that watches and the editor's calls get their turn. */
const SLICE = 500;
const SLICE_PAUSE_MS = 50;
const LONGEST_REREAD_MS = 80_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Tracked {
  explanation?: Explanation;
  needs: ReadonlySet<string>;
  /** When it must be explained, or explained again, even if nothing changes. */
  due: number;
  /** The wait before unwatched evidence is read again. Doubles while the answer stays the same. */
  reread?: number;
}

const trackers = new WeakMap<Source, CauseTracker>();

export function trackerOf(source: Source): CauseTracker | undefined {
  return trackers.get(source);
}

/** Keeps an explanation of every terminating object fresh. It wakes only for a change that one rests on, or for a deadline. */
export class CauseTracker {
  readonly probes = new Probes();
  private readonly source: Source;
  private readonly tracked = new Map<string, Tracked>();
  private readonly stopping = new AbortController();
  private readonly unsubscribe: () => void;
  private readonly started = Date.now();
  private reads: Reads | undefined;
  /** Everything that an explanation or a kept read rests on, and those of them that have changed. */
  private wanted = new Set<string>();
  private changed = new Set<string>();
  private everything = true;
  private timer: NodeJS.Timeout | undefined;
  private wakeAt = Infinity;
  private notBefore = 0;
  private running = false;
  private announcing = false;

  constructor(source: Source) {
    this.source = source;
    trackers.set(source, this);
    this.unsubscribe = source.subscribe((change) => this.onChange(change));
    this.onChange({});
  }

  of(uid: string): Explanation | undefined {
    return this.tracked.get(uid)?.explanation;
  }

  /** Reads everything again, as is right once the user has asked. */
  refresh(): void {
    this.onChange({});
  }

  dispose(): void {
    this.unsubscribe();
    this.stopping.abort();
    clearTimeout(this.timer);
    this.tracked.clear();
  }

  private onChange({ uid, kind, namespace = '', causes }: SourceChange): void {
    if (causes) return;
    const { index } = this.source;
    let relevant: boolean;
    if (uid === undefined) {
      this.everything ||= kind === undefined;
      relevant =
        kind === undefined ? index.terminating().length + this.tracked.size > 0 : this.mark(`any ${kind}`);
    } else {
      const object = index.get(uid);
      const dying = object?.deletion !== undefined;
      relevant = this.mark(uid) || dying !== this.tracked.has(uid);
      // An Event is announced under the UID of the object that it is about.
      if (kind !== undefined && this.wanted.size > 0 && (kind !== 'Event' || dying)) {
        const keys = [
          needKey(kind),
          needKey(kind, namespace),
          needKey(kind, namespace, object?.name),
          needKey('', namespace),
        ];
        for (const key of keys) relevant = this.mark(key) || relevant;
        for (const owner of object?.owners ?? []) relevant = this.mark(`owner ${owner.uid}`) || relevant;
      }
      relevant &&= dying || this.tracked.size > 0;
    }
    if (relevant && (uid !== undefined || kind === undefined || this.tracked.size > 0))
      this.wake(Date.now() + DEBOUNCE_MS);
  }

  private mark(key: string): boolean {
    if (!this.wanted.has(key)) return false;
    this.changed.add(key);
    return true;
  }

  private wake(time: number): void {
    if (time >= this.wakeAt || this.stopping.signal.aborted) return;
    this.wakeAt = time;
    if (this.running) return;
    clearTimeout(this.timer);
    const delay = Math.min(Math.max(time, this.notBefore) - Date.now(), LONGEST_TIMER_MS);
    this.timer = setTimeout(() => void this.run(), Math.max(0, delay)).unref();
  }

  private async run(): Promise<void> {
    this.running = true;
    this.wakeAt = Infinity;
    const before = process.cpuUsage();
    await this.pass();
    const { user, system } = process.cpuUsage(before);
    this.notBefore = Date.now() + Math.min((PAUSE_FACTOR * (user + system)) / 1000, MOST_PAUSE_MS);
    let next = this.wakeAt;
    for (const { due } of this.tracked.values()) next = Math.min(next, due);
    this.running = false;
    this.wakeAt = Infinity;
    this.wake(next);
  }

  private async pass(): Promise<void> {
    const { source, changed, everything, probes, tracked } = this;
    const { cluster, index, status } = source;
    this.changed = new Set();
    this.everything = false;
    if (everything || this.reads?.cluster !== cluster)
      this.reads = cluster && new Reads(cluster, this.stopping.signal);
    this.reads?.invalidate(changed);
    for (const uid of probes.invalidate(changed, (each) => index.get(each) !== undefined)) changed.add(uid);
    for (const uid of tracked.keys()) if (!index.get(uid)?.deletion) tracked.delete(uid);

    const now = Date.now();
    const earliest = status.surveyed || status.state === 'recorded' ? 0 : this.started + SURVEY_WAIT_MS;
    const due = index.terminating().filter((object) => {
      const entry = tracked.get(object.uid) ?? { needs: new Set<string>(), due: Infinity };
      tracked.set(object.uid, entry);
      if (!entry.explanation) {
        // The server's clock may be ahead of this one.
        const settled = cluster ? Math.min(object.deletion?.requested ?? now, now) + SETTLE_MS : now;
        entry.due = Math.max(Math.min(entry.due, settled), earliest);
      } else if (everything || touches(entry.needs, changed)) entry.due = now;
      return entry.due <= now;
    });

    if (due.length > 0) {
      const round = roundOf(source, { reads: this.reads, probes, background: true });
      const slices: Promise<unknown>[] = [];
      for (let start = 0; start < due.length; start += SLICE) {
        if (start > 0) await new Promise((resume) => setTimeout(resume, SLICE_PAUSE_MS));
        if (this.stopping.signal.aborted) return;
        slices.push(
          Promise.all(due.slice(start, start + SLICE).map((object) => this.explain(round, object))),
        );
      }
      await Promise.all(slices);
    }
    this.wanted = new Set([...(this.reads?.needs() ?? []), ...probes.needs()]);
    for (const { needs } of tracked.values()) for (const key of needs) this.wanted.add(key);
  }

  private async explain(round: Round, object: Indexed): Promise<void> {
    const trace = new Trace(this.wanted);
    const found = await explainRef(round, object, { trace }).catch((error: unknown) => ({
      findings: [],
      skipped: [{ what: 'Its causes', reason: messageOf(error) }],
    }));
    const entry = this.tracked.get(object.uid);
    if (!entry) return;
    const explanation = {
      object: toRef(object),
      findings: found?.findings ?? [],
      skipped: found?.skipped ?? [],
    };
    const differs = !same(entry.explanation, explanation);
    const { now, settings } = round.setting;
    if (trace.unwatched && object.deletion && isStuck(object.deletion, now, settings.stuckAfterSeconds)) {
      entry.reread = differs || !entry.reread ? UNWATCHED_MS : Math.min(2 * entry.reread, LONGEST_REREAD_MS);
      trace.recheckAt(Date.now() + entry.reread);
    }
    // A file's clock stands still.
    const due = this.probes.review(explanation.findings) ? Date.now() : this.reads ? trace.recheck : Infinity;
    Object.assign(entry, { needs: trace.needs, due }, differs && { explanation });
    if (differs) this.announce();
  }

  /** Once for all that finish together, without waiting for one that a slow API holds up. */
  private announce(): void {
    if (this.announcing) return;
    this.announcing = true;
    setImmediate(() => {
      this.announcing = false;
      if (!this.stopping.signal.aborted) this.source.notify({ causes: true });
    });
  }
}

function touches(needs: ReadonlySet<string>, changed: ReadonlySet<string>): boolean {
  const [few, many] = needs.size < changed.size ? [needs, changed] : [changed, needs];
  for (const key of few) if (many.has(key)) return true;
  return false;
}
