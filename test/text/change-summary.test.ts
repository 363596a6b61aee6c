import { expect, test } from 'vitest';
import { changeOf } from '../../src/model/change.ts';
import { diff } from '../../src/model/diff.ts';
import { categoryBit } from '../../src/model/history.ts';
import { summarize } from '../../src/text/change-summary.ts';
import { revision, widget } from '../model/objects.ts';

const summary = (before, after, rest = {}) =>
  summarize(
    changeOf({ object: widget(1, before), partial: rest.partial ?? false }, revision(widget(2, after), rest)),
  );
const conditions = (...pairs) => ({
  status: { conditions: pairs.map(([type, status, reason]) => ({ type, status, reason })) },
});
const dying = { deletionTimestamp: '2026-01-01T00:00:00Z' };

test.each([
  [
    'a condition',
    conditions(['Ready', 'False']),
    conditions(['Ready', 'True', 'Provisioned']),
    ['Ready False → True (Provisioned)'],
  ],
  [
    'conditions that swap places and statuses',
    conditions(['Ready', 'True'], ['Stalled', 'False']),
    conditions(['Stalled', 'True'], ['Ready', 'False']),
    ['Stalled False → True', 'Ready True → False'],
  ],
  [
    'conditions that only swap places',
    conditions(['A', 'True'], ['B', 'False']),
    conditions(['B', 'False'], ['A', 'True']),
    ['status.conditions reordered'],
  ],
  [
    'lists of values, and of items with no key, in another order',
    { spec: { args: ['a', 'b'], rules: [{ from: 1, to: 2 }, { from: 3 }] } },
    { spec: { args: ['b', 'a'], rules: [{ from: 3 }, { to: 2, from: 1 }] } },
    ['spec.args reordered', 'spec.rules reordered'],
  ],
  [
    'a list with other numbers of the same values',
    { spec: { args: [1, 1, 2] } },
    { spec: { args: [2, 2, 1] } },
    ['spec.args [1,1,2] → [2,2,1]'],
  ],
  [
    'one condition replaced by another',
    conditions(['A', 'True']),
    conditions(['B', 'True']),
    ['B set to True', 'condition A removed'],
  ],
  [
    'a finalizer and a field',
    { spec: { preload: false } },
    { metadata: { finalizers: ['x/y'] }, spec: { preload: true } },
    ['+ finalizer x/y', 'spec.preload false → true'],
  ],
  [
    'one copy of a duplicate',
    { metadata: { finalizers: ['a', 'a'] } },
    { metadata: { finalizers: ['a'] } },
    ['− finalizer a'],
  ],
  [
    'a delete',
    {},
    { metadata: { ...dying, deletionGracePeriodSeconds: 30 } },
    ['deletion requested, grace period 30 s'],
  ],
  [
    'a first label',
    {},
    { metadata: { labels: { 'a.io/b': 'true' } } },
    ['metadata.labels["a.io/b"] set to "true"'],
  ],
  [
    'null, which is a value',
    { spec: { a: null } },
    { spec: { b: null } },
    ['spec.b set to null', 'spec.a removed'],
  ],
  [
    'a timestamp',
    { status: { at: '2026-01-01T00:00:00Z' } },
    { status: { at: '2026-01-01T00:00:01Z' } },
    ['status.at moved on'],
  ],
])('%s', (_name, before, after, phrases) => {
  expect(summary(before, after).phrases).toEqual(phrases);
});

test('a deleted object still lists its last finalizer, which is shown as removed', () => {
  const held = { metadata: { ...dying, finalizers: ['x/y'] } };
  expect(summary(held, held, { event: 'deleted' })).toMatchObject({
    phrases: ['− finalizer x/y', 'deleted'],
    marks: [
      ['life', null],
      ['finalizer:x/y', null],
    ],
  });
});

test('fields past the first few are counted, and still count for the filters', () => {
  const { phrases, categories } = summary(
    { spec: {} },
    { spec: { a: 1, b: 1, c: 1, d: 1, e: 1 }, status: { at: '2026-01-01T00:00:00Z' } },
  );
  expect(phrases).toHaveLength(5);
  expect(phrases.at(-1)).toBe('and 2 more fields');
  expect(categories).toBe(categoryBit('spec') | categoryBit('status'));
});

test('a metadata-only revision says what it cannot show', () => {
  expect(
    summary({ metadata: { generation: 1 } }, { metadata: { generation: 2 } }, { partial: true }).phrases,
  ).toEqual(['spec changed (only metadata was read)']);
});

test.each([
  ['{}', '{"__proto__":1,"constructor":2}', ['__proto__', 'constructor']],
  ['{"x__added":1}', '{"x__added":2,"x":1}', ['x__added', 'x']],
  ['{"l":[{"name":"a","v":1},{"name":"b","v":1}]}', '{"l":[{"name":"b","v":2}]}', ['l[b].v', 'l[a]']],
  ['{"l":[{"v":1},{"v":1}]}', '{"l":[{"v":1},{"v":2}]}', ['l[1].v']],
  [
    '{"conditions":[{"type":"A","name":"x"},{"type":"B","name":"y"}]}',
    '{"conditions":[{"type":"A","name":"y"},{"type":"B","name":"x"}]}',
    ['conditions[A].name', 'conditions[B].name'],
  ],
])('the diff of %s and %s', (a, b, fields) => {
  expect(diff(JSON.parse(a), JSON.parse(b)).map(({ field }) => field)).toEqual(fields);
});
