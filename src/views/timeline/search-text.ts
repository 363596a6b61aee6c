// The text in which the search looks: what a row's line says, and the values in its details.
import { changedFields } from '../../model/change.ts';
import type { FieldChange } from '../../model/diff.ts';
import { exactDigits, isList, isRecord } from '../../model/json.ts';
import type { Item } from '../../protocol/timeline-page.ts';
import type { RowContent } from '../../store/history.ts';
import { requestIn } from '../../store/recording.ts';
import { logLabel, writerParts } from '../../text/row-text.ts';
import { readable } from './readable.ts';
import { sentDifferences } from './request-detail.ts';

/** The signs that are not on a keyboard, and how they are typed. */
const TYPED: Record<string, string> = { '−': '-', '→': '->', '×': 'x', '≤': '<=', '·': ' ' };

/** Both what is typed and what it is looked for in pass through this. */
export function searchable(text: string): string {
  return text
    .toLowerCase()
    .replace(/[−→×≤·]/g, (sign) => TYPED[sign] ?? sign)
    .replace(/[ \t]{2,}|\t/g, ' ');
}

/** Writes a time as the page does, in the page's time zone: the engine may be on another machine. */
export function clockIn(timeZone: string | undefined): (item: Item) => string {
  const format = minuteFormat(timeZone);
  const minutes = new Map<number, [day: string, clock: string]>();
  return ({ type, time, inferred }) => {
    const minute = Math.floor(time / 60_000) * 60_000;
    if (Number.isNaN(new Date(minute).getTime())) return '';
    let known = minutes.get(minute);
    if (!known) minutes.set(minute, (known = [format.day.format(minute), format.clock.format(minute)]));
    const seconds = ((time - minute) / 1000).toFixed(3).padStart(6, '0');
    const bound = inferred === 'before' ? '≤ ' : '';
    return `${known[0]} ${bound}${known[1]}:${type === 'past' ? seconds.slice(0, 2) : seconds}`;
  };
}

function minuteFormat(timeZone: string | undefined): Record<'day' | 'clock', Intl.DateTimeFormat> {
  try {
    return {
      day: new Intl.DateTimeFormat('en-US', { timeZone, month: 'short', day: 'numeric' }),
      clock: new Intl.DateTimeFormat('en-US', { timeZone, timeStyle: 'short', hourCycle: 'h23' }),
    };
  } catch (error) {
    // A browser can name a zone that this Node.js does not know.
    if (timeZone === undefined) throw error;
    return minuteFormat(undefined);
  }
}

/** A line's cells after its time, from left to right. Then the writer in full, as the details give it. */
export function lineText(item: Item, showsObject: boolean): string {
  const { type, object, writer, inferred, alarming, phrases } = item;
  const parts = writer && writerParts(writer);
  return [
    showsObject && object ? `${object.kind} ${object.name}` : '',
    type === 'log' ? logLabel(alarming) : parts ? parts.name + parts.inferred + parts.subresource : '',
    ...phrases,
    inferred ? '\ninferred' : '',
    writer?.user === undefined ? '' : `\n${writer.user} as ${writer.manager ?? ''}`,
  ].join(' ');
}

/** Of a whole object or body only the values count, or the name of a field would find every row that has one. */
export function detailText({ before, revision, detail }: RowContent): string {
  const request = requestIn(detail);
  const whole = request
    ? [request.proxied?.warnings, revision ? undefined : [readable(request.sent), request.refusal]]
    : detail;
  return [
    ...(revision && before ? changedFields(before, revision).flatMap(changedLines) : []),
    ...((revision && request && sentDifferences(request, revision)) ?? []).flatMap(changedLines),
    ...linesOf([whole, before ? undefined : readable(revision?.object)], false),
    revision?.object.metadata.resourceVersion ?? '',
  ].join('\n');
}

/** The field, and the lines that only one of its sides has. */
function changedLines({ field, from, to }: FieldChange): string[] {
  const [before, after] = [linesOf(from, true), linesOf(to, true)];
  if (before.length <= 1 || after.length <= 1) return [field, ...before, ...after];
  const [had, has] = [new Set(before), new Set(after)];
  return [field, ...before.filter((line) => !has.has(line)), ...after.filter((line) => !had.has(line))];
}

/** The lines of a value's YAML, without indentation and quotes. Real YAML takes too long to make for every row. */
function linesOf(value: unknown, withKeys: boolean): string[] {
  if (value === undefined) return [];
  if (typeof value === 'string') return value.split('\n');
  if (isList(value)) return value.flatMap((item) => linesOf(item, withKeys));
  if (!isRecord(value)) return [exactDigits(value) ?? JSON.stringify(value)];
  return Object.entries(value).flatMap(([key, inner]) => {
    const lines = linesOf(inner, withKeys);
    if (!withKeys) return lines;
    return typeof inner === 'object' || lines.length !== 1
      ? [`${key}:`, ...lines]
      : `${key}: ${lines.join()}`;
  });
}
