// Splits a log into records, and reads the formats of zap, klog, logfmt, kopf and logback.
import { isRecord, textAt, type JsonRecord } from '../model/json.ts';

export interface LogRecord {
  /** When the kubelet, or `linger run`, got its first line. */
  time: number;
  /** Its first line, and the lines of a stack trace that follow it. */
  lines: string[];
}

export interface ParsedRecord {
  /** The keys and values of a structured log. */
  fields: JsonRecord;
  /** The message and its error, without time, level, other fields and stack frames. */
  text: string;
  /** It has the level of an error or carries one, and the program does not go on in spite of it. */
  isError: boolean;
}

const MAX_LINE_LENGTH = 16_000;
const MAX_RECORD_LINES = 400;
const COLOURS = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, 'g');
const LEVELS = 'TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|SEVERE|CRITICAL|FATAL|D?PANIC';
/** A record starts with a time, a level, a JSON object or a logfmt key. */
const HEADER = new RegExp(
  `^(\\{|\\[?\\d[\\d.:/-]{7}|[IWEF]\\d{4} |\\[?(${LEVELS})\\b|(time|ts|level)=|panic: )`,
);
const EXCEPTION = /^(?:Caused by: )?((?:\w+\.)*\w*(?:Error|Exception)\b.*|(?:\w+\.)+[A-Z]\w*: .*)$/;
const PAIR = /(?<=^|\s)"?([\w.-]+)"?=("(?:[^"\\]|\\.)*"|<\n[^]*?\n ?>|\{[^{}]*\}|\S*)/g;
const FAILED = /\b(err(or)?|fail\w*|unable|cannot|can't|could ?n[o']t|exception)\b/i;
const TOLERATED = /\b(ignoring|will ignore|skipping|continuing|already (gone|deleted|removed))\b/i;
/** What controller-runtime and the Java Operator SDK put before any error. The latter would fill a whole quote. */
const FRAMEWORK_MESSAGE = /^(Reconciler error$|Uncaught error during event processing )/;
const TEST_INDENT = /^[ •]+(\w+\.go:\d+: )?(?=\{"|\d{4}[-/]\d\d[-/]|[IWEF]\d{4} |(time|ts|level)=)/;
const TIMESTAMP = /^\[?(\d{4}[-/]\d\d[-/]\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)/;
const TIME_KEYS = ['ts', 'time', 'timestamp', '@timestamp'];
const ERROR_KEYS = ['error', 'err', 'panic', 'exception', 'exc_info', 'stack_trace'];

export function withoutColours(text: string): string {
  return text.replace(COLOURS, '');
}

/** `log` was read with `timestamps=true`, so each line starts with the kubelet's time. */
export function splitLog(log: string): LogRecord[] {
  const records: LogRecord[] = [];
  for (const stamped of withoutColours(log).split(/\r?\n/)) {
    const space = stamped.indexOf(' ');
    const time = space > 0 ? Date.parse(stamped.slice(0, space)) : NaN;
    const started = Number.isNaN(time) ? undefined : addLine(records.at(-1), stamped.slice(space + 1), time);
    if (started) records.push(started);
  }
  return records;
}

/** Adds a line to the last record, or returns the new record that it starts. */
export function addLine(last: LogRecord | undefined, text: string, time: number): LogRecord | undefined {
  const line = text.slice(0, MAX_LINE_LENGTH);
  if (line.trim() === '') return undefined;
  if (!last || !continues(last, line, time)) return { time, lines: [line] };
  // The root cause is at the end of a stack trace, so a long one loses its middle.
  if (last.lines.push(line) > MAX_RECORD_LINES) last.lines.splice(MAX_RECORD_LINES / 2, 1);
  return undefined;
}

/** Ginkgo and `t.Log` indent a record, which would make it look like part of a stack trace. */
export function withoutTestIndent(line: string): string {
  return line.replace(TEST_INDENT, '');
}

/** The time that a record gives itself. One without a zone is taken as local time, and klog's as in the year of `time`. */
export function ownTime({ time, lines: [first = ''] }: LogRecord, fields: JsonRecord): number | undefined {
  // After a header, such a field is one of the message's own.
  const field = /^(\{|\w+=)/.test(first) && TIME_KEYS.map((key) => fields[key]).find(Boolean);
  // zap counts in seconds, and pino in milliseconds.
  if (typeof field === 'number') return Math.round(field < 1e11 ? field * 1000 : field);
  const text =
    typeof field === 'string'
      ? field
      : first.replace(/^[IWEF](\d\d)(\d\d) /, `${new Date(time).getFullYear()}-$1-$2 `);
  const [, date = '', clock = ''] = TIMESTAMP.exec(text) ?? [];
  return Date.parse(`${date.replaceAll('/', '-')}T${clock.replace(',', '.')}`) || undefined;
}

function continues({ time, lines: [first = ''] }: LogRecord, line: string, lineTime: number): boolean {
  if (lineTime - time > 1000) return false;
  return (
    /^(\s|Traceback |Caused by: )/.test(line) ||
    (!HEADER.test(line) && HEADER.test(first)) ||
    EXCEPTION.test(line)
  );
}

export function parseRecord({ lines }: LogRecord): ParsedRecord {
  const [first = '', ...rest] = lines;
  const { fields, head } = jsonFields(first) ?? pairFields(/=<$/.test(first) ? lines.join('\n') : first);
  const field = (...keys: string[]): string | undefined =>
    keys.map((key) => textAt(fields, key) ?? textAt(fields, key, 'message')).find(Boolean);
  const level =
    field('level', 'severity', 'levelname', 'log.level') ??
    /^([IWEF])\d{4} |^\S+ \S+ ([IWEC]) \| /.exec(first)?.slice(1).join('') ??
    new RegExp(`\\b(${LEVELS})\\b|(?<=\t)(info|error)(?=\t)|^panic(?=:)`).exec(head)?.[0];
  const message = field('msg', 'message') ?? messageIn(head);
  const attached = field(...ERROR_KEYS)?.replace(/^(<nil>|null|nil|None)$/, '');
  const error = attached ? (rootException(attached.split('\n')) ?? attached) : rootException(rest);
  const parts = error && FRAMEWORK_MESSAGE.test(message) ? [error] : [message.replace(/[.:]$/, ''), error];
  const isErrorLevel = /^([EFC]$|err|severe|crit|fatal|d?panic)/i.test(level ?? '');
  // Crossplane logs its failures at debug level, while others attach harmless errors to routine lines.
  const isRoutine = /^(I$|info|debug|trace)/i.test(level ?? '') && !FAILED.test(message);
  return {
    fields,
    text: error && !message.includes(error) ? parts.filter(Boolean).join(': ') : message,
    isError: (isErrorLevel || (Boolean(error) && !isRoutine)) && !TOLERATED.test(message),
  };
}

/** A line of JSON, or zap's console format, which ends with JSON after a tab. */
function jsonFields(line: string): { fields: JsonRecord; head: string } | undefined {
  const start = line.search(/(?<=^|\s)\{"/);
  try {
    const fields: unknown = start < 0 ? undefined : JSON.parse(line.slice(start));
    return isRecord(fields) && (start === 0 || /\t| {2}$/.test(line.slice(0, start)))
      ? { fields, head: line.slice(0, start) }
      : undefined;
  } catch {
    return undefined;
  }
}

/** The `key="value"` pairs of logfmt and of structured klog. In other text, a pair is part of the message. */
function pairFields(text: string): { fields: JsonRecord; head: string } {
  const pairs = [...text.matchAll(PAIR)];
  const fields = Object.fromEntries(pairs.map(([, key = '', value = '']) => [key, valueOf(value)]));
  const quoted = /^[IWEF]\d{4} [^\]]*\] (?:[\w/.-]+:? )?("(?:[^"\\]|\\.)*")(?=\s|$)/.exec(text)?.[1];
  if (quoted) return { fields: { msg: valueOf(quoted), ...fields }, head: text };
  return { fields: 'msg' in fields || 'level' in fields ? fields : {}, head: text };
}

function valueOf(text: string): unknown {
  if (text.startsWith('<\n')) return text.slice(1, -1).trim();
  try {
    return /^["{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text.slice(1, -1);
  }
}

/** What follows the time, the level and the logger's name. */
function messageIn(head: string): string {
  const text = head.trim();
  if (/^\S+\t\w+\t/.test(text)) return text.slice(text.lastIndexOf('\t') + 1);
  const header = new RegExp(
    `^[IWEF]\\d{4} [^\\]]*\\] |^\\S+ \\S+ [IWEC] \\| |^.{0,120}?\\b(${LEVELS})\\b *\\]?:? *(\\S+ +- |\\[[\\w.$]+\\] \\(\\S+\\) )?`,
  );
  return text.replace(header, '');
}

/** The last exception of a Python traceback or a Java stack trace. */
function rootException(lines: string[]): string | undefined {
  const position = lines.findLastIndex((line) => EXCEPTION.test(line));
  const exception = EXCEPTION.exec(lines[position] ?? '')?.[1];
  // The Python client of Kubernetes puts the server's answer on a later line.
  const body = lines.slice(position + 1).find((line) => line.startsWith('HTTP response body: '));
  return exception && body ? `${exception} ${body.replace('HTTP response body: ', '')}` : exception;
}
