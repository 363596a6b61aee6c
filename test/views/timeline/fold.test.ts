import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { foldLoops } from '../../../src/views/timeline/fold.ts';

/** A letter is a shape on one object, a digit a shape on another; `e` is an Event, `_` a gap, `!` a row with no shape, `r` and `s` refused requests, `l` and `m` log lines. */
const summariesOf = (text, pause = 10) =>
  [...text].map((char, id) => ({
    id,
    time: id * pause,
    object: char === '_' ? 0 : /\d/.test(char) ? 2 : 1,
    type:
      { e: 'event', _: 'gap', '!': 'deleted', r: 'request', s: 'request', l: 'log', m: 'log' }[char] ??
      'changed',
    shape: 'e_!'.includes(char) ? 0 : char.charCodeAt(0),
  }));
const fold = (text, pause) =>
  foldLoops(summariesOf(text, pause))
    .map((line) => (line.members ? `[${line.members.length}]` : text[line.id]))
    .join('');

test.each([
  ['a few repeats stay apart', 'aaaaa', 'aaaaa'],
  ['a loop folds', `x${'a'.repeat(50)}y`, 'x[50]y'],
  ['a circle of two shapes is one loop', 'ab'.repeat(20), '[40]'],
  ['another change of the object is never hidden', `${'a'.repeat(20)}x${'a'.repeat(20)}`, '[20]x[20]'],
  ['a gap cuts a loop', `${'a'.repeat(20)}_${'a'.repeat(20)}`, '[20]_[20]'],
  ['Events and other objects do not', `${'a'.repeat(10)}e1${'a'.repeat(10)}`, '[20]e1'],
  ['three refusals fold', 'xrrr', 'x[3]'],
  ['two refusals stay apart', 'xrr', 'xrr'],
  ['each refusal has its own fold, apart from the writes', 'ars'.repeat(10), '[10][10][10]'],
  ['a change ends a fold of refusals', 'rrrxrrr', '[3]x[3]'],
  ['each log line has its own fold, apart from the writes', 'alm'.repeat(10), '[10][10][10]'],
  ['a single log line does not cut a loop', `${'a'.repeat(10)}l${'a'.repeat(10)}`, '[20]l'],
  ['two objects loop side by side', 'a1'.repeat(20), '[20][20]'],
])('%s', (_name, text, expected) => {
  expect(fold(text)).toBe(expected);
});

test('the same edit once an hour is no loop', () => {
  expect(fold('a'.repeat(12), 3_600_000)).toBe('a'.repeat(12));
});

test('folding neither loses nor repeats a row', async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(...'aaaab11e_!xrr'), maxLength: 200, size: 'max' }),
      (text) => {
        const ids = foldLoops(summariesOf(text)).flatMap((line) =>
          (line.members ?? [line]).map(({ id }) => id),
        );
        expect(ids.sort((a, b) => a - b)).toEqual([...text].map((_, id) => id));
      },
    ),
  );
});
