import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { systemClock } from '../../src/async/clock.ts';
import { ClusterReplacedError } from '../../src/kube/cluster.ts';
import { IdentityCheck } from '../../src/watch/identity-check.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function setUp() {
  const [assertSame, onReplaced] = [vi.fn(async () => {}), vi.fn()];
  const client = { watch: async (_type, { batches }) => batches };
  const options = { clock: systemClock, signal: new AbortController().signal, onReplaced };
  const check = new IdentityCheck({ hasUid: true, assertSame, client }, options);
  const delivered = [];
  async function watch(...types) {
    for await (const batch of await check.watch({}, { batches: types.map((type) => [{ type }]) }))
      delivered.push(...batch.map(({ type }) => type));
  }
  return { assertSame, onReplaced, watch, delivered };
}

test('renewed watches with only bookmarks share one check, which notices another cluster', async () => {
  const { assertSame, onReplaced, watch } = setUp();
  assertSame.mockRejectedValue(new ClusterReplacedError('lab'));
  for (let n = 0; n < 100; n++) await watch('BOOKMARK');
  await vi.advanceTimersByTimeAsync(60_000);
  expect([assertSame.mock.calls.length, onReplaced.mock.calls.length]).toEqual([1, 1]);
});

test('a watch is checked once, before its first change, and an earlier check does not count', async () => {
  const { assertSame, watch, delivered } = setUp();
  await watch('ADDED', 'MODIFIED');
  expect(assertSame).toHaveBeenCalledOnce();
  assertSame.mockRejectedValue(new ClusterReplacedError('lab'));
  await expect(watch('BOOKMARK', 'DELETED')).rejects.toThrow(ClusterReplacedError);
  expect(delivered).toEqual(['ADDED', 'MODIFIED', 'BOOKMARK']);
});
