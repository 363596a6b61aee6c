import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { NoAnswerError } from '../../src/kube/api.ts';
import { ListQueue } from '../../src/kube/list-queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function scene(roundTripMs?: number, dialError?: Error) {
  const queue = new ListQueue({ roundTripMs, dialError });
  const started: (PromiseWithResolvers<void> & { api: string })[] = [];
  const ask = (api: string, signal?: AbortSignal) =>
    queue
      .run(api, false, signal, () => {
        started.push({ api, ...Promise.withResolvers() });
        return started.at(-1)!.promise;
      })
      .catch((error) => error);
  return { started, ask };
}

test('an API gets two slots, and eight once it has answered', async () => {
  const { started, ask } = scene();
  for (let i = 0; i < 20; i++) ask('a/v1');
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toHaveLength(2);
  started[0].resolve();
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toHaveLength(1 + 8);
});

test.each([
  [undefined, 8],
  [2, 8],
  [40, 8],
  [80, 24],
  [150, 48],
  [2000, 48],
])('a round trip of %s ms gives %i slots', async (roundTripMs, slots) => {
  const { started, ask } = scene(roundTripMs);
  for (let i = 0; i < 100; i++) ask(`g${i}/v1`);
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toHaveLength(slots);
});

test('overdue requests make room, but never for more than 16', async () => {
  const { started, ask } = scene();
  for (let i = 0; i < 40; i++) ask(`g${i}/v1`);
  await vi.advanceTimersByTimeAsync(4999);
  expect(started).toHaveLength(8);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(started).toHaveLength(16);
});

test('when an API times out, its waiting lists fail with it', async () => {
  const { started, ask } = scene();
  const results = [ask('a/v1'), ask('a/v1'), ask('a/v1')];
  await vi.advanceTimersByTimeAsync(0);
  started[0].reject(new NoAnswerError('server'));
  expect(await results[2]).toBeInstanceOf(NoAnswerError);
  expect(started).toHaveLength(2);
});

test('when the server cannot be dialled, all waiting lists fail at once', async () => {
  const refused = new Error('refused');
  const { started, ask } = scene(undefined, refused);
  const results = Array.from({ length: 20 }, (_, i) => ask(`g${i}/v1`));
  await vi.advanceTimersByTimeAsync(0);
  started[0].reject(new Error('one stream was reset'));
  await vi.advanceTimersByTimeAsync(0);
  started[1].reject(refused);
  expect(await results[19]).toBe(refused);
  expect(started).toHaveLength(9);
});

test('a cancelled list leaves the queue', async () => {
  const { started, ask } = scene();
  const stop = new AbortController();
  const results = [ask('a/v1'), ask('a/v1'), ask('a/v1', stop.signal)];
  stop.abort('gone');
  expect(await results[2]).toBe('gone');
  started[0].resolve();
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toHaveLength(2);
});
