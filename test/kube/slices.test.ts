import { afterEach, expect, test, vi } from 'vitest';
import { collectWhenBusy } from '../../src/kube/slices.ts';

const sleep = vi.hoisted(() => vi.fn(async () => {}));
vi.mock('node:timers/promises', () => ({ setTimeout: sleep }));
afterEach(() => void vi.useRealTimers());

test.each([
  ['a short burst', { chunks: 30, gapMs: 1, bytes: 3000 }, 0],
  ['a steady trickle', { chunks: 100, gapMs: 100, bytes: 3000 }, 0],
  ['a stream that is behind', { chunks: 100, gapMs: 1, bytes: 64_000 }, 0],
  ['a busy stream', { chunks: 100, gapMs: 5, bytes: 3000 }, 50],
])('the pauses in %s', async (_name, { chunks, gapMs, bytes }, pauses) => {
  vi.useFakeTimers();
  sleep.mockClear();
  async function* stream() {
    for (let index = 0; index < chunks; index++) {
      vi.advanceTimersByTime(gapMs);
      yield Buffer.alloc(bytes);
    }
  }
  expect(await Array.fromAsync(collectWhenBusy(stream()))).toHaveLength(chunks);
  expect(sleep).toHaveBeenCalledTimes(pauses);
});
