// The changed lines of one field, for the detail pane.
import { diffArrays } from 'diff';
import type { FieldChange } from '../../model/diff.ts';
import { isList } from '../../model/json.ts';
import type { DiffBlock, FieldDiff } from '../../protocol/timeline-page.ts';
import { count, shorten } from '../../text/format.ts';
import { toYaml } from '../../text/yaml.ts';

/** How many fields of one row get a diff. */
export const MAX_FIELDS = 200;
const CONTEXT_LINES = 3;
/** The diff's cost grows with the square of the number of changed lines. Past this many, it gives up. */
const MAX_CHANGED_LINES = 200;
/** For all blocks of one field together. */
const MAX_CHARACTERS = 40_000;

export function fieldDiff({ field, from, to }: FieldChange): FieldDiff {
  const sides = [linesOf(from), linesOf(to)];
  const isOfList = [from, to].every((side) => side === undefined || isList(side));
  const [before = [], after = []] = isOfList ? withoutDashes(sides) : sides;
  const parts = diffLines(before, after);
  const blocks = parts.flatMap(({ type, lines }, index) =>
    type === 'same' ? contextBlocks(lines, index > 0, index < parts.length - 1) : block(type, lines),
  );
  const absent = from === undefined ? 'from' : to === undefined ? 'to' : undefined;
  const share = Math.floor(MAX_CHARACTERS / blocks.length);
  const tooLong = blocks.reduce((sum, { text }) => sum + text.length, 0) > MAX_CHARACTERS;
  return {
    field,
    absent,
    blocks: tooLong ? blocks.map(({ type, text }) => ({ type, text: shorten(text, share) })) : blocks,
  };
}

function linesOf(value: unknown): string[] {
  return value === undefined ? [] : toYaml(value).trimEnd().split('\n');
}

/** After the sign of a diff, YAML's dash would read as a second sign. Only items of several lines need a mark. */
function withoutDashes(sides: string[][]): string[][] {
  const mark = sides.flat().some((line) => line.startsWith(' ')) ? '• ' : '';
  return sides.map((lines) => lines.map((line) => line.replace(/^- /, mark)));
}

function diffLines(before: string[], after: string[]): { type: DiffBlock['type']; lines: string[] }[] {
  const changes = diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES });
  if (changes)
    return changes.map(({ added, removed, value }) => ({
      type: added ? 'added' : removed ? 'removed' : 'same',
      lines: value,
    }));
  // With too many changes, everything from the first to the last is shown as replaced.
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    { type: 'same', lines: before.slice(0, head) },
    { type: 'removed', lines: before.slice(head, before.length - tail) },
    { type: 'added', lines: after.slice(head, after.length - tail) },
    { type: 'same', lines: before.slice(before.length - tail) },
  ];
}

/** Of unchanged lines, only those next to a change are shown. */
function contextBlocks(lines: string[], afterChange: boolean, beforeChange: boolean): DiffBlock[] {
  if (!afterChange) return block('same', lines.slice(-CONTEXT_LINES));
  if (!beforeChange) return block('same', lines.slice(0, CONTEXT_LINES));
  const hidden = lines.length - 2 * CONTEXT_LINES;
  if (hidden <= 1) return block('same', lines);
  return [
    ...block('same', lines.slice(0, CONTEXT_LINES)),
    { type: 'skipped', text: count(hidden, 'unchanged line') },
    ...block('same', lines.slice(-CONTEXT_LINES)),
  ];
}

function block(type: DiffBlock['type'], lines: string[]): DiffBlock[] {
  return lines.length > 0 ? [{ type, text: lines.join('\n') }] : [];
}
