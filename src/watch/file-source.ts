import { basename } from 'node:path';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import type { HistoryEntry } from '../model/history.ts';
import { parseJson } from '../model/json.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { AuditReader, isAuditEvent } from '../store/audit/reader.ts';
import type { EntryReader } from '../store/entry-reader.ts';
import { History } from '../store/history.ts';
import { MAX_LINE_BYTES, readLines } from '../store/read-lines.ts';
import { isRecordingHeader, RecordingReader } from '../store/recording.ts';
import { HAS_NUL_BYTES } from '../text/decode.ts';
import { count } from '../text/format.ts';
import { BaseSource, type SourceOptions } from './base-source.ts';

/** A file that gives no sign of being either format within this many lines is refused. */
const LINES_TO_RECOGNISE = 100;
const NUL_BYTES = 'has NUL bytes';
const MAX_NAMED_BAD_LINES = 10;
/** A small compressed file could otherwise fill the disk. */
const MAX_HISTORY_GB = 8;

/** A recording or an audit log, replayed through the same rules as a cluster. Nothing in the file is trusted. */
export class FileSource extends BaseSource {
  status: SourceStatus;
  /** Settles once the file has been read, or could not be. */
  readonly loaded: Promise<void>;
  readonly badLines = { count: 0, first: [] as { line: number; reason: string }[] };
  private readonly path: string;
  private reader: EntryReader | undefined;
  private end = 0;

  constructor(path: string, options: SourceOptions) {
    super(options);
    this.path = path;
    this.status = {
      state: 'loading',
      name: basename(path),
      namespace: '',
      readOnly: true,
      synced: false,
      skipped: [],
      notices: [],
    };
    this.useHistory(new History('scratch'));
    this.loaded = this.load();
    this.loaded.catch((error: unknown) =>
      this.setStatus({
        state: 'failed',
        error: { problem: problemOf(error) ?? 'bad-input', message: messageOf(error) },
      }),
    );
  }

  now(): number {
    return this.end;
  }

  warnings(uid?: string): Finding[] {
    return this.warningTracker.list(uid, undefined);
  }

  follow(): () => void {
    return () => undefined;
  }

  private async load(): Promise<void> {
    const notices: string[] = [];
    let number = 0;
    for await (const { lines, done, total, damage } of readLines(this.path)) {
      this.stopping.signal.throwIfAborted();
      for (const line of lines) this.readLine(line, ++number);
      if (damage !== undefined)
        notices.push(`The file is damaged after line ${number} (${damage}); the rest could not be read.`);
      if (this.history.db.size() > MAX_HISTORY_GB * 2 ** 30)
        throw this.refusal(`it unpacks to more than ${MAX_HISTORY_GB} GB of history. Split it first`);
      this.setStatus({ progress: { done: Math.floor((100 * done) / Math.max(done, total)), total: 100 } });
    }
    this.stopping.signal.throwIfAborted();
    const { reader } = this;
    if (!reader)
      throw number === 0
        ? this.refusal(`it is empty or damaged. Check that it was copied completely`)
        : this.unrecognised();
    for (const entry of reader.finish()) this.catchBadLine(number, () => this.replay(entry));
    const { end } = reader instanceof RecordingReader ? reader : {};
    this.end = Math.max(this.end, end?.time ?? 0);
    this.warningTracker.checkLags(this.end);
    const { count: bad, first } = this.badLines;
    if (bad > 0)
      notices.push(
        `${count(bad, 'line')} could not be read: ${first.map(({ line, reason }) => `line ${line} (${reason})`).join(', ')}${bad > first.length ? ', …' : '.'}`,
      );
    this.setStatus({
      state: 'recorded',
      synced: true,
      progress: undefined,
      skipped: end?.skipped ?? [],
      notices: [...reader.notices(), ...notices, ...this.warningTracker.notices()],
    });
  }

  private readLine(line: string | undefined, number: number): void {
    if (line?.trim() === '') return;
    this.catchBadLine(number, () => {
      const value = parseLine(line);
      if (!this.reader && isRecordingHeader(value)) return this.startRecording(value);
      if (!this.reader && isAuditEvent(value))
        this.reader = new AuditReader(this.history, (uid) => {
          this.removeFromIndex(uid);
          this.warningTracker.forget(uid);
        });
      if (!this.reader) throw new Error('not an audit event');
      for (const entry of this.reader.read(value, line?.length)) this.replay(entry);
    });
    if (!this.reader && this.badLines.count >= LINES_TO_RECOGNISE) throw this.unrecognised();
  }

  private catchBadLine(line: number, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (error instanceof LingerError) throw error;
      if (this.badLines.count++ < MAX_NAMED_BAD_LINES)
        this.badLines.first.push({
          line,
          reason: error instanceof RangeError ? 'nested too deeply' : messageOf(error),
        });
    }
  }

  private startRecording(header: unknown): void {
    try {
      this.reader = new RecordingReader(this.history, header);
    } catch (error) {
      throw this.refusal(messageOf(error));
    }
  }

  private replay(entry: HistoryEntry): void {
    if ('time' in entry) this.end = Math.max(this.end, entry.time);
    this.record(entry);
  }

  private unrecognised(): LingerError {
    if (this.badLines.first[0]?.reason === NUL_BYTES) return this.refusal(HAS_NUL_BYTES);
    return this.refusal(
      `it is neither a Linger recording nor a Kubernetes audit log with one JSON event on each line. To put a log in that form, run jq -c . on it, or jq -c '.[]' if it is a JSON array. To make a recording, run "linger record"`,
    );
  }

  private refusal(why: string): LingerError {
    return new LingerError('bad-input', `Cannot open ${this.path}: ${why}.`);
  }
}

function parseLine(line: string | undefined): unknown {
  if (line === undefined) throw new Error(`longer than ${MAX_LINE_BYTES / 2 ** 20} MB`);
  try {
    return parseJson(line.trim());
  } catch {
    // The parser's own message quotes the line, which may hold a secret.
    throw new Error(line.includes('\0') ? NUL_BYTES : 'not JSON');
  }
}
