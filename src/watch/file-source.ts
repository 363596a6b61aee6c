import { stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { Skipped } from '../model/skipped.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { staleGeneration } from '../rules/warnings/stale-generation.ts';
import { timestamp } from '../rules/shared/finding-parts.ts';
import { ExportUnwrapper, LIST_KEYS } from '../store/audit/exports.ts';
import { EventOrder } from '../store/audit/order.ts';
import { AuditReader, isPlainRead } from '../store/audit/reader.ts';
import { DumpContents } from '../store/dump/contents.ts';
import { walkFolder, walkInput } from '../store/dump/files.ts';
import { formatOf } from '../store/dump/format.ts';
import type { EntryReader } from '../store/entry-reader.ts';
import { History } from '../store/history.ts';
import { openInput, STDIN, type Input } from '../store/input.ts';
import { CUT_SHORT, NUL_BYTES, type FileRecord } from '../store/json-records.ts';
import { readRecords } from '../store/read-records.ts';
import { isRecordingHeader, RecordingReader } from '../store/recording.ts';
import type { SavedAnswers } from '../store/saved-answers.ts';
import { HAS_NUL_BYTES } from '../text/decode.ts';
import { count } from '../text/format.ts';
import { BaseSource, type SourceOptions } from './base-source.ts';
import { Dump } from './dump.ts';

/** A file that gives no sign of being either format within this many lines is refused. */
const LINES_TO_RECOGNISE = 100;
const CHARACTERS_PER_TURN = 256 * 1024;
const OBJECTS_PER_TURN = 200;
const MAX_NAMED_BAD_LINES = 10;
/** A small compressed file could otherwise fill the disk. */
const MAX_HISTORY_GB = 8;

/** A recording, an audit log or a dump, replayed through the same rules as a cluster. Nothing in the file is trusted. */
export class FileSource extends BaseSource {
  status: SourceStatus;
  dump: Dump | undefined;
  saved: SavedAnswers | undefined;
  /** Settles once the file has been read, or could not be. */
  readonly loaded: Promise<void>;
  readonly badLines = { count: 0, first: [] as { line: number; reason: string }[] };
  private readonly path: string;
  private reader: EntryReader | undefined;
  private readonly exports = new ExportUnwrapper();
  private readonly order = new EventOrder();
  private lastLine = 0;
  private end = 0;

  constructor(path: string, options: SourceOptions, accepts?: 'only history') {
    super(options);
    this.path = path === STDIN ? 'stdin' : path;
    this.status = {
      state: 'loading',
      name: basename(resolve(this.path)),
      namespace: '',
      readOnly: true,
      synced: false,
      skipped: [],
      notices: [],
    };
    this.useHistory(new History('scratch'));
    this.loaded = this.load(path, accepts).finally(() => this.order.close());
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
    // Only managedFields tell when the spec changed, so without them a change that is under way looks overdue.
    const isUnfounded = ({ rule, object }: Finding): boolean =>
      this.dump !== undefined &&
      rule === staleGeneration.id &&
      !this.history.latest(object?.uid ?? '')?.object.metadata.managedFields;
    return this.warningTracker.list(uid, undefined).filter((finding) => !isUnfounded(finding));
  }

  follow(): () => void {
    return () => undefined;
  }

  private async load(path: string, accepts: 'only history' | undefined): Promise<void> {
    const isFolder = path !== STDIN && (await stat(path).catch(() => undefined))?.isDirectory();
    const input = isFolder ? undefined : await openInput(path);
    try {
      if (input && !['tarball', 'objects'].includes(formatOf(input.head)))
        return await this.loadHistory(input);
      if (accepts)
        throw this.refusal(
          'a folder, a tarball or the output of kubectl shows no changes. Give a recording or an audit log, or read this with "linger scan --from"',
        );
      await this.loadDump(input);
    } finally {
      await input?.close();
    }
  }

  /** With no input, the path is a folder. */
  private async loadDump(input: Input | undefined): Promise<void> {
    const { signal } = this.stopping;
    const contents = new DumpContents(this.path, {
      signal,
      progress: (done, total) => this.showProgress(done, total),
    });
    await (input ? walkInput({ ...input, path: this.path }, contents) : walkFolder(this.path, contents));
    const dump = new Dump(this.path, contents, this.settings);
    this.end = dump.now;
    let recorded = 0;
    for (const entry of dump.entries()) {
      this.record(entry);
      if (++recorded % OBJECTS_PER_TURN > 0) continue;
      await nextTurn();
      signal.throwIfAborted();
    }
    this.dump = dump;
    const waiting = [...this.index.terminating(), ...this.index.notReady(dump.types)];
    this.setStatus({
      state: 'recorded',
      synced: true,
      isDump: true,
      progress: undefined,
      skipped: [...dump.faults, ...dump.doubtAbout(waiting, this.settings), ...dump.limits()],
      notices: [`Ages are counted up to ${timestamp(dump.now)}.`, ...this.warningTracker.notices()],
    });
  }

  private showProgress(done: number, total: number): void {
    this.setStatus({ progress: { done: Math.floor((100 * done) / Math.max(done, total, 1)), total: 100 } });
  }

  private async loadHistory(input: Input): Promise<void> {
    const notices: string[] = [];
    let isEmpty = true;
    for await (const { records, damage } of readRecords(input, LIST_KEYS)) {
      this.stopping.signal.throwIfAborted();
      for (const record of records) {
        isEmpty = false;
        this.readRecord(record);
      }
      if (damage) {
        const { line, reason } = damage;
        notices.push(`The file is damaged after line ${line} (${reason}); the rest could not be read.`);
        this.addBadLine(line + 1, 'damaged');
      }
      this.checkSize();
      const { done, total } = input.progress();
      this.showProgress(done, total);
    }
    this.stopping.signal.throwIfAborted();
    const { reader } = this;
    if (!reader)
      throw isEmpty
        ? this.refusal(`it is empty or damaged. Check that it was copied completely`)
        : this.unrecognised();
    await this.readHeldEvents();
    for (const entry of reader.finish()) this.catchBadLine(this.lastLine, () => this.replay(entry));
    const { end, answers } = reader instanceof RecordingReader ? reader : {};
    this.saved = answers;
    this.end = Math.max(this.end, end?.time ?? 0);
    this.warningTracker.checkLags(this.end);
    const { count: bad, first } = this.badLines;
    first.sort((a, b) => a.line - b.line);
    if (bad > 0)
      notices.push(
        `${count(bad, 'line')} could not be read: ${first.map(({ line, reason }) => `line ${line} (${reason})`).join(', ')}${bad > first.length ? ', …' : '.'}`,
      );
    const unread = first.slice(0, 1).map(({ line, reason }): Skipped => ({
      what: 'Part of the file',
      reason: `The first fault is at line ${line} (${reason}).`,
      failed: true,
    }));
    this.setStatus({
      state: 'recorded',
      synced: true,
      progress: undefined,
      skipped: [...(end?.skipped ?? []), ...unread],
      notices: [
        ...reader.notices({ isManaged: this.exports.isManaged, hasBadLines: bad > 0 }),
        ...this.exports.notices(),
        ...notices,
        ...this.warningTracker.notices(),
      ],
    });
  }

  private readRecord(record: FileRecord): void {
    this.lastLine = record.line;
    if (this.reader instanceof RecordingReader) return this.readEntries(record);
    if (!this.reader && isRecordingHeader(record.value)) return this.startRecording(record.value);
    for (const event of this.exports.unwrap(record)) {
      if (event.fault !== undefined) this.addBadLine(event.line, event.fault);
      else {
        this.reader ??= new AuditReader(this.history);
        if (isPlainRead(event.value)) continue;
        const isExported =
          this.exports.isManaged || record.isListItem === true || event.value !== record.value;
        this.catchBadLine(event.line, () => {
          for (const ready of this.order.add(event, isExported)) this.readEntries(ready);
        });
      }
    }
    if (!this.reader && this.badLines.count >= LINES_TO_RECOGNISE) throw this.unrecognised();
  }

  private async readHeldEvents(): Promise<void> {
    let characters = 0;
    for (const event of this.order.finish()) {
      this.readEntries(event);
      if ((characters += event.size) < CHARACTERS_PER_TURN) continue;
      characters = 0;
      this.checkSize();
      await nextTurn();
      this.stopping.signal.throwIfAborted();
    }
    const unfinished = this.exports.finish();
    if (unfinished) this.readEntries(unfinished);
  }

  private readEntries({ line, value, size, fault }: FileRecord): void {
    if (fault !== undefined) return this.addBadLine(line, fault);
    this.catchBadLine(line, () => {
      for (const entry of this.reader?.read(value, size) ?? []) this.replay(entry);
    });
  }

  private catchBadLine(line: number, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (error instanceof LingerError) throw error;
      this.addBadLine(line, error instanceof RangeError ? 'nested too deeply' : messageOf(error));
    }
  }

  private addBadLine(line: number, reason: string): void {
    if (this.badLines.count++ < MAX_NAMED_BAD_LINES) this.badLines.first.push({ line, reason });
  }

  private checkSize(): void {
    if (Math.max(this.history.db.size(), this.order.size()) > MAX_HISTORY_GB * 2 ** 30)
      throw this.refusal(`it unpacks to more than ${MAX_HISTORY_GB} GB of history. Split it first`);
  }

  private startRecording(header: unknown): void {
    try {
      const reader = new RecordingReader(this.history, header);
      this.reader = reader;
      this.setStatus({ run: reader.header.run });
    } catch (error) {
      throw this.refusal(messageOf(error));
    }
  }

  private replay(entry: HistoryEntry): void {
    if ('time' in entry) this.end = Math.max(this.end, entry.time);
    this.record(entry);
  }

  private unrecognised(): LingerError {
    const { line = 1, reason = 'not an audit event' } = this.badLines.first[0] ?? {};
    if (reason === NUL_BYTES) return this.refusal(HAS_NUL_BYTES);
    if (reason === CUT_SHORT)
      return this.refusal('it is cut short before its first entry. Check that it was copied completely');
    return this.refusal(
      this.exports.refusal(this.badLines.count > 0) ??
        `it is neither a Linger recording nor a Kubernetes audit log (line ${line}: ${reason}), and has no objects as "kubectl get -o yaml" prints them. An audit log is JSON: an event on each line, an array, or an export from EKS or AKS. To make a recording, run "linger record"`,
    );
  }

  private refusal(why: string): LingerError {
    return new LingerError('bad-input', `Cannot open ${this.path}: ${why}.`);
  }
}
