import { expect, test } from 'vitest';
import { fieldDiff } from '../../../src/views/timeline/field-diff.ts';

const numbers = (length, start = 0) => Array.from({ length }, (_, index) => start + index);
const SIGNS = { same: '=', removed: '-', added: '+', skipped: '…' };
/** The values are lists, so each item is one line of YAML. */
const drawn = (from, to) =>
  fieldDiff({ field: 'f', from, to }).blocks.map(
    ({ type, text }) => `${SIGNS[type]} ${text.replaceAll('\n', ' ')}`,
  );

test.each([
  ['a scalar', 1, 2, ['- 1', '+ 2']],
  ['a new field', undefined, [1, 2], ['+ 1 2']],
  ['a removed field', [1, 2], undefined, ['- 1 2']],
  ['one edit', numbers(20), numbers(20).with(10, 'x'), ['= 7 8 9', '- 10', '+ x', '= 11 12 13']],
  [
    'two distant edits',
    numbers(30),
    numbers(30).with(1, 'a').with(28, 'b'),
    ['= 0', '- 1', '+ a', '= 2 3 4', '… 20 unchanged lines', '= 25 26 27', '- 28', '+ b', '= 29'],
  ],
  [
    'two near edits',
    numbers(9),
    numbers(9).with(0, 'a').with(8, 'b'),
    ['- 0', '+ a', '= 1 2 3 4 5 6 7', '- 8', '+ b'],
  ],
  ['a first finalizer', undefined, ['example.com/hold'], ['+ example.com/hold']],
  ['items of several lines', undefined, [{ a: 1, b: 2 }, { a: 3 }], ['+ • a: 1   b: 2 • a: 3']],
  ['a list that becomes a scalar', [1], 1, ['- - 1', '+ 1']],
  ['an insertion and a removal', [1, 2, 3], [0, 1, 2], ['+ 0', '= 1 2', '- 3']],
])('%s', (_name, from, to, expected) => {
  expect(drawn(from, to)).toEqual(expected);
});

test('the side on which a field is absent is named', () => {
  const absent = (from, to) => fieldDiff({ field: 'f', from, to }).absent;
  expect([absent(undefined, 1), absent(1, undefined), absent(null, 1)]).toEqual(['from', 'to', undefined]);
});

test('too many changes are one replacement, of bounded size', () => {
  const before = numbers(20_000);
  const after = before.map((number) =>
    number % 2 === 1 && number > 10 && number < 19_990 ? -number : number,
  );
  const { blocks } = fieldDiff({ field: 'f', from: before, to: after });
  expect(blocks.map(({ type }) => type)).toEqual(['same', 'removed', 'added', 'same']);
  expect(blocks[1].text).toMatch(/^11\n12\n[^]*…$/);
  expect(blocks.map(({ text }) => text).join('').length).toBeLessThanOrEqual(40_000);
});
