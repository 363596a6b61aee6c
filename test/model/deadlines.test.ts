import { expect, test } from 'vitest';
import { endOfWait, MAX_PAUSES, pausedMs, withPaused } from '../../src/model/deadlines.ts';

const pauses = (...list) => list.map(([from, to]) => ({ from, to }));

test.for([
  ['no pause', [], 160],
  ['a pause before the wait', pauses([10, 90]), 160],
  ['a pause in which the wait began', pauses([10, 130]), 190],
  ['a pause within the wait', pauses([110, 500]), 550],
  ['a second pause that only the first brings into the wait', pauses([110, 210], [250, 300]), 310],
  ['a pause after the wait', pauses([160, 500]), 160],
  ['a pause that lasts', pauses([159]), Infinity],
  ['a pause that lasts, and began after the wait', pauses([170]), 160],
])('a wait of 60 from 100, with %s', ([, given, end]) => {
  expect(endOfWait(100, 60, given)).toBe(end);
});

test('only the part of a pause that overlaps a wait is counted', () => {
  expect(pausedMs(100, 200, pauses([0, 10], [90, 110], [180]))).toBe(30);
});

test('steps make one pause, and a later stop makes another', () => {
  const events = [0, 5000, 5010, 9000, 20_000];
  const all = events.reduce((list, time, turn) => withPaused(list, turn % 2 === 0, time), []);
  expect(all).toEqual([{ from: 0, to: 9000 }, { from: 20_000 }]);
  expect(withPaused(all, true, 30_000)).toEqual(all);
});

test('the oldest pause is dropped at the limit', () => {
  const many = Array.from({ length: MAX_PAUSES }, (_, turn) => ({ from: turn, to: turn }));
  expect(withPaused(many, true, 1e6)).toEqual([...many.slice(1), { from: 1e6 }]);
});
