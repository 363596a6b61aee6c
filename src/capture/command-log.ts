import { Timer, type Clock } from '../async/clock.ts';
import { messageOf } from '../model/errors.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { LineSplitter } from '../text/lines.ts';
import { addLine, withoutColours, withoutTestIndent, type LogRecord } from '../text/log-records.ts';
import type { WritableSource } from '../watch/source.ts';
import { recordLogNotes } from './log-notes.ts';

interface Stream {
  lines: LineSplitter;
  /** The record that the next line may continue. */
  last?: Waiting;
}

interface Waiting {
  record: LogRecord;
  /** Of all the lines that it was given. */
  characters: number;
}

const MAX_LINE_BYTES = 256 * 1024;
/** A record waits for the rest of its stack trace, and for the watch to bring the object that it names. */
const FIRST_WAIT_MS = 1000;
/** The writes of envtest are read from an audit log, which takes longer. */
const ENVTEST_WAIT_MS = 3000;
/** A record that names no known object is tried once more, since a watch can lag. */
const LAST_WAIT_MS = 10_000;
const LISTING: readonly SourceStatus['state'][] = ['connecting', 'loading', 'reconnecting'];
const CHECK_EVERY_MS = 200;
/** Beyond this, the oldest records wait no longer. */
const MAX_WAITING_CHARACTERS = 8_000_000;
/** What a line costs besides its text. */
const LINE_CHARACTERS = 200;

/** Turns what the command prints into `log` notes on the objects that it names. */
export class CommandLog {
  private readonly sources: readonly WritableSource[];
  private readonly clock: Clock;
  private readonly onProblem: (message: string) => void;
  private readonly started: number;
  private readonly timer: Timer;
  private readonly streams = new Map<string, Stream>();
  private readonly fresh = new Set<Waiting>();
  private readonly unmatched = new Set<Waiting>();
  private characters = 0;
  private isStopped = false;

  /** `sources` may grow. */
  constructor(sources: readonly WritableSource[], clock: Clock, onProblem: (message: string) => void) {
    this.sources = sources;
    this.clock = clock;
    this.onProblem = onProblem;
    this.started = clock.now();
    this.timer = new Timer(clock, () => this.release());
  }

  push(name: string, chunk: Buffer): void {
    if (this.isStopped) return;
    const stream = this.streams.get(name) ?? { lines: new LineSplitter(MAX_LINE_BYTES) };
    this.streams.set(name, stream);
    for (const line of stream.lines.push(chunk)) {
      // What follows a line that was too long must not join the record before it.
      if (line === undefined) stream.last = undefined;
      else this.add(stream, line);
    }
    this.release();
  }

  /** Takes in all that is still waiting. Call it once the sources have their last revisions. */
  finish(): void {
    for (const stream of this.streams.values()) this.add(stream, stream.lines.rest());
    this.release(Infinity);
    this.stop();
  }

  stop(): void {
    this.isStopped = true;
    this.timer.cancel();
    for (const each of [this.streams, this.fresh, this.unmatched]) each.clear();
  }

  private add(stream: Stream, text: string): void {
    const line = withoutTestIndent(withoutColours(text)).trimEnd();
    const open = stream.last && this.fresh.has(stream.last) ? stream.last : undefined;
    const record = addLine(open?.record, line, this.clock.now());
    stream.last = record ? { record, characters: 0 } : open;
    if (!stream.last) return;
    this.fresh.add(stream.last);
    stream.last.characters += line.length + LINE_CHARACTERS;
    this.characters += line.length + LINE_CHARACTERS;
  }

  private release(now = this.clock.now()): void {
    // While a cluster is being listed, an object may have a namesake that is not known yet.
    const isListing = this.sources.some(({ status }) => LISTING.includes(status.state));
    const firstWaitMs = this.sources.some(({ status }) => status.run?.envtest)
      ? ENVTEST_WAIT_MS
      : FIRST_WAIT_MS;
    const isDue = ({ record }: Waiting, waitMs: number): boolean =>
      now === Infinity || (!isListing && record.time + waitMs <= now);
    const isFull = (): boolean => this.characters > MAX_WAITING_CHARACTERS;
    const retry = (): void => {
      for (const waiting of this.unmatched) {
        if (!isDue(waiting, LAST_WAIT_MS) && !isFull()) break;
        this.unmatched.delete(waiting);
        this.characters -= waiting.characters;
        // Before its time, the wider search could take a namesake for an object that is still on its way.
        if (isDue(waiting, LAST_WAIT_MS)) this.record(waiting, LAST_WAIT_MS);
      }
    };
    retry();
    for (const waiting of this.fresh) {
      if (!isDue(waiting, firstWaitMs) && !isFull()) break;
      this.fresh.delete(waiting);
      if (this.record(waiting, FIRST_WAIT_MS)) this.characters -= waiting.characters;
      else this.unmatched.add(waiting);
      retry();
    }
    if (this.characters > 0) this.timer.start(CHECK_EVERY_MS);
  }

  private record({ record }: Waiting, slackMs: number): boolean {
    try {
      return (
        this.sources.length > 0 && recordLogNotes(this.sources, record, { started: this.started, slackMs })
      );
    } catch (error) {
      this.onProblem(`A line of the command's output was not recorded. ${messageOf(error)}`);
      return true;
    }
  }
}
