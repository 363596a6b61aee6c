import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Throttle } from '../../src/async/throttle.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function throttled(takes = 0) {
  const starts = [];
  const origin = Date.now();
  const job = async () => {
    starts.push(Date.now() - origin);
    if (takes) await new Promise((resolve) => setTimeout(resolve, takes));
  };
  return { starts, throttle: new Throttle(job, (elapsed) => Math.max(300, 3 * elapsed)) };
}

test('a flood of requests runs once for each pause, and once more after the last', async () => {
  const { starts, throttle } = throttled();
  for (let time = 0; time < 700; time++) {
    throttle.request();
    await vi.advanceTimersByTimeAsync(1);
  }
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual([0, 300, 600, 900]);
});

test.each([
  ['a slow job gets a longer pause', 'request', [0, 800]],
  ['the user skips the pause, but never overlaps a run', 'requestNow', [0, 201]],
])('%s', async (_name, method, expected) => {
  const { starts, throttle } = throttled(200);
  throttle.request();
  await vi.advanceTimersByTimeAsync(10);
  throttle[method]();
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual(expected);
});

test('the earliest request wins, and a far one does not overflow', async () => {
  const { starts, throttle } = throttled();
  throttle.request(2 ** 40);
  await vi.advanceTimersByTimeAsync(1000);
  throttle.request(500);
  throttle.request(900);
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual([1500]);
});

test('nothing runs after dispose, not even what was requested during a run', async () => {
  const { starts, throttle } = throttled(200);
  throttle.request();
  await vi.advanceTimersByTimeAsync(10);
  throttle.request();
  throttle.dispose();
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual([0]);
});
