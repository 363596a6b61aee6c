import { expect, test } from 'vitest';
import { Rows } from '../../../src/editor/tree/rows.ts';

const row = (id, more = {}) => ({ id, label: id, flags: [], ...more });
const group = (id, ...children) => row(id, { expanded: true, children });
const ids = (changed) => changed.map((element) => element.row);

test('only the topmost changed rows are drawn again, and elements last', () => {
  const rows = new Rows('s');
  const tree = (age, ...more) => [
    group('/a', row('/a/1', { description: age }), row('/a/2')),
    group('/b', row('/b/1'), ...more),
  ];
  expect(rows.update(tree('1 s'))).toBe('all');
  const [first] = rows.children(rows.children()[0]);
  expect(rows.update(tree('1 s'))).toEqual([]);
  expect(rows.update(tree('2 s'))[0]).toBe(first);
  expect(ids(rows.update(tree('3 s', row('/b/2'))))).toEqual(['/a/1', '/b']);
});

test("a row's first state is kept until the user changes it or the row goes", () => {
  const rows = new Rows('s');
  rows.update([group('/a', group('/a/1'))]);
  rows.expansion.expanded['/a'] = false;
  rows.update([group('/a', group('/a/1'))]);
  expect(rows.expansion.expanded).toEqual({ '/a': false, '/a/1': true });
  rows.update([row('/a', { expanded: false })]);
  expect(rows.expansion.expanded).toEqual({ '/a': false });
});

test('an object that becomes stuck is found again', () => {
  const rows = new Rows('s');
  const object = { uid: 'u' };
  rows.update([group('/stuck'), group('/terminating', row('/terminating/u', { object }))]);
  const [selected] = rows.children(rows.children()[1]);
  expect(rows.successor(selected)).toBeUndefined();
  rows.update([group('/stuck', row('/stuck/u', { object })), group('/terminating')]);
  expect(rows.successor(selected).row).toBe('/stuck/u');
});
