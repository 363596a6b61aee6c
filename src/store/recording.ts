// The `.linger` format: gzipped JSON lines, described in docs/history.md.
import { closeSync, fstatSync, lstatSync, openSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { MAX_PAUSES } from '../model/deadlines.ts';
import { applyDelta, deltaOf } from '../model/delta.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { NOTE_KINDS, type AuditedRequest, type HistoryEntry } from '../model/history.ts';
import { at, isRecord } from '../model/json.ts';
import type { KubeObject } from '../model/objects.ts';
import { ENVTEST_LACKS, type RunInfo } from '../model/run.ts';
import type { Schema } from '../model/schema.ts';
import type { Skipped } from '../model/skipped.ts';
import { printableJson } from '../text/escape.ts';
import { count } from '../text/format.ts';
import { parseObject, parseShape, type EntryReader } from './entry-reader.ts';
import type { History } from './history.ts';
import { REF_SCHEMA } from './ref-schema.ts';
import { ANSWER_LINE, SavedAnswers, type AnswerLine } from './saved-answers.ts';
import { SKIPPED_SHAPE, TIME_SHAPE as time, WRITER_SHAPE as writer } from './shapes.ts';

const FORMAT = 'linger-recording';
const LATEST_VERSION = 2;

export interface Header {
  context: string;
  /** Empty for all. */
  namespace: string;
  masked: boolean;
  run?: RunInfo;
}

const FLUSH_MS = 250;
const FLUSH_CHARACTERS = 256 * 1024;

/** Appends one complete gzip member at a time, so the file can be read even if the process is killed. */
export class RecordingWriter {
  private readonly path: string;
  private readonly file: number;
  private readonly createdFile: boolean;
  private readonly onFailure: (error: LingerError) => void;
  private pending = '';
  private timer: NodeJS.Timeout | undefined;
  private failure: LingerError | undefined;

  /** Refuses a file that is not empty. */
  constructor(path: string, onFailure: (error: LingerError) => void) {
    this.path = path;
    this.onFailure = onFailure;
    try {
      this.createdFile = !lstatSync(path, { throwIfNoEntry: false });
      this.file = openSync(path, this.createdFile ? 'ax' : 'a', 0o600);
    } catch (error) {
      throw this.explain(error);
    }
    if (fstatSync(this.file).size === 0) return;
    closeSync(this.file);
    throw new LingerError('refused', `${path} already exists. Choose another name, or remove it first.`);
  }

  start(header: Header): void {
    this.line({ format: FORMAT, version: LATEST_VERSION, ...header });
  }

  /** A revision with a `before` is written as its difference from that, which must be the last one written. */
  write(entry: HistoryEntry | AnswerLine, before?: KubeObject): void {
    if (entry.type !== 'revision') return this.line(entry);
    const { object, partial, inferred, ...rest } = entry;
    const body = before
      ? { uid: object.metadata.uid, base: before.metadata.resourceVersion, delta: deltaOf(before, object) }
      : { object };
    this.line({ ...rest, partial: partial || undefined, inferred: inferred || undefined, ...body });
  }

  /** Makes the file complete as it is. More lines may follow, and then need an end of their own. */
  end(time: number, skipped: Skipped[]): void {
    this.line({ type: 'end', time, skipped });
    this.flush();
  }

  /** Throws if anything could not be written. */
  close(time: number, skipped: Skipped[]): void {
    this.end(time, skipped);
    closeSync(this.file);
    if (this.failure) throw this.failure;
  }

  /** Use instead of `close` to leave the path as it was. Only a file that this writer created is removed. */
  discard(): void {
    clearTimeout(this.timer);
    const isRegularFile = fstatSync(this.file).isFile();
    closeSync(this.file);
    if (this.createdFile) rmSync(this.path, { force: true });
    else if (isRegularFile) truncateSync(this.path);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const text = this.pending;
    this.pending = '';
    if (text === '' || this.failure) return;
    try {
      writeFileSync(this.file, gzipSync(text, { level: 3 }));
    } catch (error) {
      this.onFailure((this.failure = this.explain(error)));
    }
  }

  private line(value: object): void {
    this.pending += `${printableJson(value)}\n`;
    if (this.pending.length > FLUSH_CHARACTERS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  private explain(cause: unknown): LingerError {
    return new LingerError(
      'storage',
      `Cannot write ${this.path} (${messageOf(cause)}). Check its folder, permissions and free space.`,
      { cause },
    );
  }
}

const text = v.optional(v.string());
const flag = v.optional(v.boolean(), false);
export const SchemaShape: v.GenericSchema<Schema> = v.lazy(() =>
  v.object({
    default: v.optional(v.unknown()),
    properties: v.optional(v.record(v.string(), SchemaShape)),
    additionalProperties: v.optional(v.union([v.boolean(), SchemaShape])),
    items: v.optional(SchemaShape),
  }),
);

const HeaderLine = v.object({
  version: v.picklist([1, LATEST_VERSION]),
  context: v.string(),
  namespace: v.string(),
  masked: flag,
  run: v.optional(
    v.object({
      command: v.string(),
      envtest: v.optional(v.boolean()),
      pauses: v.optional(
        v.pipe(v.array(v.object({ from: time, to: v.optional(time) })), v.maxLength(MAX_PAUSES)),
      ),
      inTerminal: v.optional(v.boolean()),
    }),
  ),
});
const proxied = v.optional(
  v.object({
    apiVersion: v.string(),
    contentType: v.string(),
    code: v.number(),
    warnings: v.array(v.string()),
  }),
);
const RequestShape = v.object({ verb: v.string(), writer, sent: v.optional(v.unknown()), proxied });
const Line = v.variant('type', [
  v.object({
    type: v.literal('revision'),
    event: v.picklist(['listed', 'added', 'modified', 'deleted']),
    time,
    partial: flag,
    inferred: flag,
    request: v.optional(RequestShape),
    object: v.optional(v.unknown()),
    uid: text,
    base: text,
    delta: v.optional(v.unknown()),
  }),
  v.object({
    type: v.literal('note'),
    kind: v.picklist(NOTE_KINDS),
    key: v.string(),
    object: REF_SCHEMA,
    time,
    text: v.string(),
    writer,
    alarming: flag,
    detail: v.optional(v.unknown()),
  }),
  v.object({
    type: v.literal('gap'),
    kind: v.string(),
    namespace: v.string(),
    from: time,
    to: time,
    reason: v.string(),
  }),
  v.object({
    type: v.literal('schema'),
    apiVersion: v.string(),
    kind: v.string(),
    statusSubresource: v.boolean(),
    schema: SchemaShape,
  }),
  v.object({ type: v.literal('identified'), placeholder: v.string(), uid: v.string() }),
  ANSWER_LINE,
  v.object({ type: v.literal('end'), time, skipped: SKIPPED_SHAPE }),
]);

/** The request in the `detail` of a row. A recording can hold anything there. */
export function requestIn(detail: unknown): AuditedRequest | undefined {
  return v.is(RequestShape, detail) ? detail : undefined;
}

export function isRecordingHeader(line: unknown): boolean {
  return isRecord(line) && line.format === FORMAT;
}

interface End {
  time: number;
  skipped: Skipped[];
}

export class RecordingReader implements EntryReader {
  readonly header: Header;
  readonly answers = new SavedAnswers();
  private readonly history: History;
  /** Missing when the writer was killed, or the file was cut. */
  private endLine: End | undefined;
  private entries = 0;
  private lastTime = 0;

  constructor(history: History, header: unknown) {
    const version = at(header, 'version');
    if (typeof version === 'number' && version > LATEST_VERSION) {
      throw new Error(
        `it has recording format ${version}, and this Linger reads up to format ${LATEST_VERSION}. Update Linger to open it`,
      );
    }
    this.header = parseShape(HeaderLine, header);
    this.history = history;
  }

  /** A cut is listed as a failed read, so that every front end shows it, and an export of the file keeps it. */
  get end(): End {
    const reason = 'The recording is cut short, so later changes are missing.';
    return (
      this.endLine ?? {
        time: this.lastTime,
        skipped: [{ what: 'The rest of the file', reason, failed: true }],
      }
    );
  }

  read(value: unknown, size = 0): HistoryEntry[] {
    const line = parseShape(Line, value);
    this.endLine = line.type === 'end' ? line : undefined;
    this.entries++;
    if ('time' in line) this.lastTime = Math.max(this.lastTime, line.time);
    if (line.type === 'identified' && line.uid !== line.placeholder && this.history.object(line.uid))
      throw new Error('another object has that UID');
    if (line.type === 'answer') this.answers.add(line, size);
    if (line.type === 'answer' || line.type === 'end') return [];
    if (line.type !== 'revision') return [line];
    const { uid, base, delta, object, ...revision } = line;
    if (uid === undefined) return [{ ...revision, object: parseObject(object) }];
    const before = this.history.latest(uid)?.object;
    if (!before || before.metadata.resourceVersion !== base)
      throw new Error('the revision that it builds on is missing');
    return [{ ...revision, object: parseObject(applyDelta(before, delta)) }];
  }

  finish(): HistoryEntry[] {
    return [];
  }

  notices(): string[] {
    const until = this.lastTime > 0 ? `, up to ${new Date(this.lastTime).toISOString()}` : '';
    const cutShort = `This recording was cut short or is still being written: ${count(this.entries, 'entry', 'entries')} could be read${until}. Copy the whole file, or stop "linger record" first.`;
    return [
      ...(this.endLine ? [] : [cutShort]),
      ...(this.header.run?.envtest ? [ENVTEST_LACKS] : []),
      ...(this.header.masked ? ['Env values, and what looks like a credential, are masked.'] : []),
    ];
  }
}
