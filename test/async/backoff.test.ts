import { expect, test } from 'vitest';
import { Backoff } from '../../src/async/backoff.ts';

const waits = (backoff, length) => Array.from({ length }, () => backoff.next());

test('waits double up to the maximum, and start over after a reset', () => {
  const backoff = new Backoff({ firstMs: 100, maxMs: 500 });
  expect(waits(backoff, 5)).toEqual([100, 200, 400, 500, 500]);
  expect(waits(backoff, 2000).at(-1)).toBe(500);
  backoff.reset();
  expect(backoff.next()).toBe(100);
});

test('jitter takes off at most a half', () => {
  expect(waits(new Backoff({ firstMs: 100, maxMs: 500 }, () => 0), 4)).toEqual([50, 100, 200, 250]);
});
