import { RE2JS } from 're2js';
import { unquote } from './syntax.ts';

/** The kinds of Go value whose zero `omitempty` drops. */
export type Droppable = 'bool' | 'number' | 'string' | 'slice' | 'map';

/**
 * The markers, without their `+`, that controller-gen reads for the declaration at `offset`: those of its
 * doc comment and of the nearest comment group before that, across blank lines.
 */
export function markersAbove(text: string, offset: number): string[] {
  let end = offset - 1;
  while (text[end] === ' ' || text[end] === '\t') end--;
  if (text[end] !== '\n') return [];
  const markers: string[] = [];
  let part: 'doc' | 'gap' | 'group' = 'doc';
  while (end > 0) {
    const start = text.lastIndexOf('\n', end - 1);
    const line = text.slice(start + 1, end).trim();
    end = start;
    if (line === '' && part !== 'group') part = 'gap';
    else if (!line.startsWith('//')) break;
    else {
      if (part === 'gap') part = 'group';
      const comment = line.slice(2).trim();
      if (comment.startsWith('+')) markers.push(comment.slice(1));
    }
  }
  return markers.reverse();
}

export interface Default {
  marker: string;
  /** As written, with its quotes or braces. */
  value: string;
}

export function defaultOf(markers: readonly string[]): Default | undefined {
  for (const spelling of [/^kubebuilder:default(?::\w*)?=(.*)$/, /^default:?=(.*)$/]) {
    const match = markers.map((marker) => spelling.exec(marker)).findLast((each) => each !== null);
    if (match) return { marker: match[0], value: (match[1] ?? '').trim() };
  }
  return undefined;
}

function unbrace(value: string): string {
  return (/^\{(.*)\}$/.exec(value)?.[1] ?? value).trim();
}

/** False also for a value that cannot be read, such as `ref(SomeConstant)`. */
export function isNonZero(value: string, kind: Droppable): boolean {
  if (value.startsWith('ref(')) return false;
  if (kind === 'slice' || kind === 'map') return !/^(\{\s*\}|\[\s*\]|""|null|)$/.test(value);
  const scalar = unquote(unbrace(value));
  if (kind === 'bool') return scalar === 'true';
  return kind === 'number' ? Math.abs(Number(scalar)) > 0 : scalar !== '';
}

function admitsEmpty(pattern: string): boolean {
  try {
    const source = pattern.startsWith('"') ? String(JSON.parse(pattern)) : unquote(pattern);
    return RE2JS.compile(source).matcher('').find();
  } catch {
    // Nothing is known of a pattern that cannot be read, and a missed finding is better than a false one.
    return false;
  }
}

function listsZero(list: string, kind: Droppable): boolean {
  const items = unbrace(list).match(/"(?:[^"\\]|\\.)*"|`[^`]*`|[^\s;,][^;,]*/g) ?? [];
  return items.some((item) => !isNonZero(item.trim(), kind));
}

/** Whether validation refuses the zero value, so that nobody can have set it. */
export function excludesZero(markers: readonly string[], kind: Droppable): boolean {
  const rules = markers.flatMap((marker) => {
    const match = /^(?:kubebuilder:validation|k8s):(\w+)(?::?=(.*))?$/.exec(marker);
    return match ? { name: (match[1] ?? '').toLowerCase(), value: match[2]?.trim() } : [];
  });
  const isSet = (flag: string): boolean =>
    rules.some(({ name, value }) => name === flag && value !== 'false');
  return rules.some(({ name, value = '' }) => {
    const bound = Number.parseFloat(value);
    switch (name) {
      case 'minimum':
        return kind === 'number' && (bound > 0 || (bound === 0 && isSet('exclusiveminimum')));
      case 'maximum':
        return kind === 'number' && (bound < 0 || (bound === 0 && isSet('exclusivemaximum')));
      case 'minlength':
      case 'minitems':
      case 'minproperties':
        return bound > 0;
      case 'pattern':
        return kind === 'string' && !admitsEmpty(value);
      case 'enum':
        return kind !== 'slice' && kind !== 'map' && !listsZero(value, kind);
      default:
        return false;
    }
  });
}
