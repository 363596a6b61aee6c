import { expect, test, vi } from 'vitest';
import { intendedValue } from '../../src/editor/search-pick.ts';

vi.mock('vscode', () => ({}));

/** A name that ends in `!` is exactly what the user typed. */
const row = (name) => ({
  label: name,
  key: name.replace('!', ''),
  value: name.replace('!', ''),
  exact: name.endsWith('!'),
});
const NOTE = { label: 'No object matches' };

test.each([
  ['an older row that still matches', row('two'), ['three', 'two'], true, 'two'],
  ['an older row that no longer matches', row('one'), ['three', 'two'], true, undefined],
  ['an older row, when the text names another', row('web-10'), ['web-1!', 'web-10'], true, undefined],
  ['an older row that the text names, as it does another', row('b'), ['a!', 'b!'], true, 'b'],
  ['no row', undefined, ['three', 'two'], true, 'three'],
  ['a row that only says something', NOTE, ['three'], true, 'three'],
  ['no row, while better matches may come', undefined, ['web-10'], false, undefined],
  ['no row, while an exact match has come', undefined, ['web-1!'], false, 'web-1'],
  ['no row and no match', undefined, [], true, undefined],
])('accepting %s', (_name, chosen, names, complete, expected) => {
  expect(intendedValue(chosen, { rows: names.map(row), complete })).toBe(expected);
});

test('a row of the current results is taken, even beside an exact match', () => {
  const rows = [row('web-1!'), row('web-10')];
  expect(intendedValue(rows[1], { rows, complete: true })).toBe('web-10');
});
