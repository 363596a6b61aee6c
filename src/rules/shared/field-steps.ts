// Reduces the change of a field to what the rules about repeated writes need.
import { isTimestamp } from '../../model/change.ts';
import type { FieldChange } from '../../model/diff.ts';
import { saysFailure } from '../controller/wording.ts';
import type { FieldStep } from '../warning-inputs.ts';

/** A longer text is not searched for ids, or for a change of order. */
const MAX_TEXT_LENGTH = 4000;
/** A time, or a duration as Go prints a measured one. */
const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*|m=\+[\d.]+|\b\d+\.\d+[mµ]?s\b/g;
const NAMED_ID =
  /\b(?:req(?:uest)?|trace|correlation|activity|operation|host|reconcile)[ _-]?id\W{1,5}[\w+/=-]+/gi;
/** A UUID, a long hexadecimal number, or the local port of a connection. */
const BARE_ID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=\d*[a-f])[\da-f]{12,}\b|:\d{5}->/gi;
const MAY_HAVE_ID = /id\W|:\d\d|[\da-f]{8}|\d[mµ]?s\b/i;

export function fieldStepOf(change: FieldChange): FieldStep {
  const { field, from, to } = change;
  const noise = noiseOf(change);
  return noise ? { field, from: '', to: '', noise } : { field, from: shortJson(from), to: shortJson(to) };
}

function noiseOf(change: FieldChange): FieldStep['noise'] {
  const { from, to, reordered } = change;
  if (reordered) return 'order';
  if (isTimestamp(change)) return 'timestamp';
  if (typeof from !== 'string' || typeof to !== 'string' || from.length + to.length > 2 * MAX_TEXT_LENGTH)
    return undefined;
  // Only sentences and lists count. A value that is an id by itself, such as a commit, names something new.
  if (!/[\s,]/.test(to)) return undefined;
  // The sum and `MAY_HAVE_ID` are quick tests, which spare most messages the slower ones.
  if (charCodeSum(from) === charCodeSum(to) && sortedWords(from) === sortedWords(to)) return 'order';
  if (!MAY_HAVE_ID.test(to)) return undefined;
  const [was, is] = [from, to].map((text) => text.replace(TIME, '').replace(NAMED_ID, ''));
  // An id in a message about success names the work that was just done.
  return was === is || (was?.replace(BARE_ID, '') === is?.replace(BARE_ID, '') && saysFailure(to))
    ? 'id'
    : undefined;
}

function charCodeSum(text: string): number {
  let sum = 0;
  for (let index = 0; index < text.length; index++) sum += text.charCodeAt(index);
  return sum;
}

/** A number stays with the words around it, so that `2 ready, 3 failed` differs from `3 ready, 2 failed`. */
function sortedWords(text: string): string {
  return text
    .split(/[\n,;[\]{}()]\s*|:? (?!\d)(?<!\d )/)
    .sort()
    .join(' ');
}

/** The value as JSON text. A long text is shortened, and ends in a hash of the full text. */
function shortJson(value: unknown): string {
  const text = value === undefined ? '' : JSON.stringify(value);
  if (text.length <= 100) return text;
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  return Array.from(text.slice(0, 80)).concat(`… ${hash}`).join('');
}
