import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pacer } from '../../../src/editor/tree/pacer.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function paced(takes = 0) {
  const starts = [];
  const origin = Date.now();
  const job = async () => {
    starts.push(Date.now() - origin);
    if (takes) await new Promise((resolve) => setTimeout(resolve, takes));
  };
  return { starts, pacer: new Pacer(job, () => 300) };
}

test('a flood of requests runs at the pace, and once more after the last', async () => {
  const { starts, pacer } = paced();
  for (let time = 0; time < 700; time++) {
    pacer.soon();
    await vi.advanceTimersByTimeAsync(1);
  }
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual([0, 300, 600, 900]);
});

test('a slow job gets a longer rest', async () => {
  const { starts, pacer } = paced(200);
  pacer.soon();
  pacer.soon();
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual([0, 800]);
});

test('the user skips the rest, but never overlaps a run', async () => {
  const { starts, pacer } = paced(200);
  pacer.soon();
  pacer.now();
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual([0, 200]);
});

test('only the last alarm counts, and a far one does not overflow', async () => {
  const { starts, pacer } = paced();
  pacer.after(100);
  pacer.after(2 ** 40);
  await vi.advanceTimersByTimeAsync(1000);
  pacer.after(500);
  await vi.advanceTimersByTimeAsync(5000);
  expect(starts).toEqual([1500]);
});
