// Finds the cursor's place from indentation alone, because a document that is being typed rarely parses.
import type { Path } from '../../model/json.ts';
import { splitDocuments } from './documents.ts';

export interface Cursor {
  /** The keys at the top of the object, with the text after each. */
  top: ReadonlyMap<string, string>;
  /** The path of the value being typed, or of the mapping or list that a key is being added to. */
  path: Path;
  expects: 'key' | 'value';
  /** The keys that the mapping has already. */
  taken: Set<string>;
  /** Where the word being typed starts. */
  start: number;
  column: number;
  flow: boolean;
}

/** An open mapping or list. */
interface Level {
  column: number;
  /** The latest key, or 0 in a list. */
  step: string | 0;
  /** The text after each key. */
  fields: Map<string, string>;
}

const LINE = /^( *)((?:-(?: +|$))*)(?:("[^"]*"|'[^']*'|[^\s"'{[#][^\s]*?) ?:(?:\s+|$))?(.*)$/;
const unquote = (text: string): string => text.replace(/^(["'])(.*)\1$/, '$2');

export function cursorAt(text: string, offset: number): Cursor | undefined {
  const span = splitDocuments(text).findLast(({ start }) => start <= offset) ?? { start: 0, end: 0 };
  const stack: Level[] = [];
  let found: { levels: Level[]; value?: string; word: string } | undefined;
  let open: { column: number; start: number } | undefined;
  let next = span.start;
  for (const fullLine of text.slice(span.start, span.end).split('\n')) {
    const start = next;
    next += fullLine.length + 1;
    const here = start <= offset && offset < next;
    const line = (here ? text.slice(start, offset) : fullLine).replace(/\r$/, '');
    if (!here && /^\s*($|#|\{\{)/.test(line)) continue;
    if (here && /(^|\s)#/.test(line)) return undefined;
    const [, indent = '', dashes = '', key, rest = ''] = LINE.exec(line) ?? [];
    if (open && (indent.length > open.column || /^\s*[}\]]/.test(line))) {
      if (here) found = { levels: snapshot(stack), value: text.slice(open.start, offset), word: '' };
      continue;
    }
    const enter = (column: number, step: Level['step']): Level => {
      const closes = (level?: Level): boolean =>
        level !== undefined &&
        (level.column > column || (level.column === column && level.step === 0 && step !== 0));
      while (closes(stack.at(-1))) stack.pop();
      let level = stack.at(-1);
      if (level?.column !== column || (level.step === 0) !== (step === 0))
        stack.push((level = { column, step, fields: new Map() }));
      level.step = step;
      return level;
    };
    for (const dash of dashes.matchAll(/-/g)) enter(indent.length + dash.index, 0);
    const column = indent.length + dashes.length;
    const value = rest.replace(/^&\S+\s*/, '').replace(/(^|\s)#.*/, '');
    const isValue = key !== undefined || /^[{[|>]/.test(value);
    if (key !== undefined) enter(column, unquote(key)).fields.set(unquote(key), unquote(value.trim()));
    else if (here && !isValue) enter(column, '');
    open =
      isValue && value
        ? { column: stack.at(-1)?.column ?? 0, start: start + line.lastIndexOf(value) }
        : undefined;
    if (here) found = { levels: snapshot(stack), value: isValue ? value : undefined, word: rest };
  }
  return found && describe(found.levels, found.value, found.word, offset);
}

/** Copies the path as it is now, but still shares the fields, so that later keys are seen too. */
function snapshot(stack: Level[]): Level[] {
  return stack.map((level) => ({ ...level }));
}

function describe(
  levels: Level[],
  value: string | undefined,
  word: string,
  offset: number,
): Cursor | undefined {
  while (levels[0]?.step === 'items' && levels[0].fields.get('kind')?.endsWith('List'))
    levels = levels.slice(2);
  const [top, last] = [levels[0]?.fields, levels.at(-1)];
  if (!top || !last) return undefined;
  const path = levels.map(({ step }) => step);
  const base = {
    top,
    column: last.column,
    taken: new Set(last.fields.keys()),
    flow: false,
  };
  if (value === undefined)
    return { ...base, path: path.slice(0, -1), expects: 'key', start: offset - word.length };
  if (/^[{[]/.test(value)) return { ...base, ...withinBrackets(value, path, offset), flow: true };
  return /^[|>]|\n/.test(value)
    ? undefined
    : { ...base, path, expects: 'value', start: offset - value.length };
}

function withinBrackets(
  text: string,
  outer: Path,
  offset: number,
): Pick<Cursor, 'path' | 'expects' | 'taken' | 'start'> {
  const levels: { step?: string | 0; taken: Set<string> }[] = [];
  let word = '';
  for (const [token] of text.matchAll(/"[^"]*"|'[^']*'|[{}[\],:]|[^\s{}[\],:]+/g)) {
    const level = levels.at(-1);
    if (token === '{' || token === '[')
      levels.push({ step: token === '[' ? 0 : undefined, taken: new Set() });
    else if (token === '}' || token === ']') levels.pop();
    else if (token === ',' && level && level.step !== 0) level.step = undefined;
    else if (token === ':' && level && level.step === undefined)
      level.taken.add((level.step = unquote(word)));
    word = /^[{}[\],:]$/.test(token) ? '' : token;
  }
  const last = levels.at(-1);
  return {
    // With every bracket closed there is nothing to offer, and no schema has the empty key.
    path: [...outer, ...(last ? levels.flatMap(({ step }) => step ?? []) : [''])],
    expects: last?.step === undefined ? 'key' : 'value',
    taken: last?.taken ?? new Set(),
    start: offset - (text.endsWith(word) ? word.length : 0),
  };
}
