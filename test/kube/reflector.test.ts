// The waits and decisions of the reflector, on a scripted client and a clock that never waits.
import { expect, test } from 'vitest';
import { ApiError, NoAnswerError } from '../../src/kube/api.ts';
import { reflect } from '../../src/kube/reflector.ts';
import { LingerError } from '../../src/model/errors.ts';
import { recorder } from './recorder.ts';

const type = { group: '', version: 'v1', kind: 'Pod', plural: 'pods' };
const down = new LingerError('unreachable', 'down');
const refusal = (status: number, message = 'no') => new ApiError(status, message);
const event = (resourceVersion: number, type = 'MODIFIED') => ({
  type,
  object: { metadata: { resourceVersion: String(resourceVersion) } },
});

/** A list's pages as their revisions, or a watch's events and how long it lasts. */
type Answer = Error | (number | Error)[] | { events?: object[]; lasts?: number; error?: Error };

/** Answers each request in turn, and stops when the script runs out. */
async function play(script: Answer[], { kind = 'Pod', onEvent = () => {} } = {}) {
  const { seen, sink } = recorder();
  const stop = new AbortController();
  const calls: string[] = [];
  const waits: number[] = [];
  let now = 0;
  const clock = {
    now: () => now,
    random: () => 1,
    sleep: async (milliseconds: number) => void (waits.push(milliseconds), (now += milliseconds)),
  };
  const answer = (call: string) => {
    calls.push(call);
    if (script.length === 0) stop.abort();
    const next = script.shift() ?? down;
    if (next instanceof Error) throw next;
    return next;
  };
  const client = {
    async *list(_type, { pageSize }) {
      for (const page of answer(pageSize === 1 ? 'probe' : 'list')) {
        if (page instanceof Error) throw page;
        yield { items: [], resourceVersion: String(page) };
      }
    },
    async watch(_type, { resourceVersion, maxSeconds }) {
      const {
        events = [],
        lasts = 0,
        error,
      } = answer(`watch ${resourceVersion}${maxSeconds ? ` for ${maxSeconds} s` : ''}`);
      return (async function* () {
        if (events.length > 0) yield events;
        now += lasts;
        if (error) throw error;
      })();
    },
  };
  const options = { metadataOnly: false, signal: stop.signal, clock };
  const reflector = reflect(client, { ...type, kind }, options, {
    ...sink,
    onEvent: (...args) => (onEvent(), sink.onEvent(...args)),
  });
  await expect.poll(() => stop.signal.aborted || seen.state() === 'stopped', { timeout: 30_000 }).toBe(true);
  return { seen, calls, waits, reflector };
}

test.each([
  ['is cut', { lasts: 9000, error: down }, 9000],
  ['goes silent', { lasts: 9000, error: new NoAnswerError('silent') }, 0],
  ['ends at once', { lasts: 10, error: down }, 0],
])(
  'a quiet watch that %s counts as having worked only for as long as is known',
  async (_how, watch, until) => {
    expect((await play([[5], watch])).reflector.watchedUntil).toBe(until);
  },
);

test('waits double up to 15 s', async () => {
  const { waits } = await play(Array(8).fill(down));
  expect(waits).toEqual([500, 1000, 2000, 4000, 8000, 15_000, 15_000, 15_000]);
});

test('the 429 and 410 that follow a long outage do not inherit its wait', async () => {
  const { waits, calls } = await play([
    [5],
    ...Array(8).fill(down),
    [9],
    refusal(429),
    [9],
    refusal(410),
    [9],
  ]);
  expect(waits.slice(-3)).toEqual([15_000, 500, 500]);
  expect(calls.slice(-2)).toEqual(['list', 'watch 9']);
});

test('a bookmark moves the revision and is no event', async () => {
  const { seen, calls } = await play([[5], { events: [event(7, 'BOOKMARK')], lasts: 20_000 }]);
  expect(calls).toEqual(['list', 'watch 5', 'watch 7']);
  expect(seen.events).toEqual([]);
  expect(seen.states).toEqual(['live']);
});

test('a quiet kind with no bookmarks moves on only after a whole watch without events', async () => {
  const quiet = { lasts: 200_000 };
  const { calls } = await play([[5], quiet, [8], { ...quiet, error: down }, [9], quiet, [12]]);
  expect(calls.filter((call) => call.startsWith('watch'))).toEqual([
    'watch 5',
    'watch 5',
    'watch 5 for 15 s',
    'watch 9',
  ]);
});

test.each([
  ['a cut after a minute', [{ lasts: 60_000, error: down }, [5], { lasts: 15_000 }], ['live']],
  ['a cut at once', [{ error: down }, { lasts: 2000 }], ['live']],
  ['two cuts in a row', [{ error: down }, { error: down }, { lasts: 2000 }], ['live', 'retrying', 'live']],
  [
    'two cuts with a whole watch between',
    [{ error: down }, { lasts: 2000 }, { error: down }, { lasts: 2000 }],
    ['live'],
  ],
  ['a cut and then no connection', [{ lasts: 5000, error: down }, down], ['live', 'retrying']],
  ['silence', [{ lasts: 20_000, error: new NoAnswerError('server') }], ['live', 'retrying']],
])('what is reported for %s', async (_name, answers, states) => {
  expect((await play([[5], ...answers])).seen.states).toEqual(states);
});

test('what a proxy held back until it cut the watch is late, and the next watch ends before the cut', async () => {
  const { seen, calls } = await play([
    [5],
    { lasts: 10_000, error: down },
    [6],
    { events: [event(6), event(7)], lasts: 5000 },
  ]);
  expect(calls).toEqual(['list', 'watch 5', 'probe', 'watch 5 for 5 s', 'watch 7']);
  expect(seen.events.map(({ late }) => late)).toEqual([true, false]);
});

test('only what happened during a long break is late', async () => {
  const { seen } = await play([
    [5],
    down,
    { events: [event(6)], error: down },
    down,
    down,
    [8],
    { events: [event(8), event(9)] },
  ]);
  expect(seen.events.map(({ late }) => late)).toEqual([false, true, false]);
});

test.each([
  ['a revision that is too large', [refusal(504, 'Timeout: Too large resource version: 50, current: 3')]],
  ['storage that went back', [down, down, down, [3]]],
])('%s gives a gap', async (_name, trouble) => {
  const { seen, calls } = await play([[50], ...trouble, [3]]);
  expect(calls.at(-1)).toBe('watch 3');
  expect(seen.lists.map(({ gap }) => gap?.since)).toEqual([undefined, 0]);
});

test('a list that fails half way is not complete, and keeps its gap', async () => {
  const { seen } = await play([[5], refusal(410), [7, down], [8]]);
  expect(seen.lists.map(({ complete }) => complete)).toEqual([true, false, true]);
  expect(seen.lists[2].gap).toEqual({ since: 0, reason: 'the server no longer has the changes since then' });
});

test('pages from two snapshots are never watched from', async () => {
  expect((await play([[5, 9], [10]])).calls).toEqual(['list', 'list', 'watch 10']);
});

test.each([403, 404, 405])('%i stops at once', async (status) => {
  const { seen, calls } = await play([refusal(status), [5]]);
  expect([calls, seen.states]).toEqual([['list'], ['stopped']]);
});

test('a 403 from a server that has just come back is doubted three times', async () => {
  expect((await play([down, refusal(403), [5], { lasts: 5000 }])).seen.state()).toBe('live');
  const { seen, calls } = await play([down, ...Array(9).fill(refusal(403))]);
  expect([calls.length, seen.state()]).toEqual([5, 'stopped']);
});

test('a 403 after the watch has worked opens a gap, and is tried again, ever more rarely', async () => {
  const { seen, waits } = await play([
    [5],
    { lasts: 5000 },
    ...Array(7).fill(refusal(403)),
    [9],
    { lasts: 5000 },
  ]);
  expect(waits.slice(1, -1)).toEqual([2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000]);
  expect(seen.lists.at(-1)).toMatchObject({
    complete: true,
    gap: { since: 0, reason: 'the server refused the watch (403)' },
  });
  expect(seen.state()).toBe('live');
});

test('a 401 is not hurried', async () => {
  expect((await play([refusal(401)])).waits).toEqual([20_000]);
});

test('watches that end at once are slowed down and reported', async () => {
  const { seen, waits } = await play([[5], {}, {}, {}, {}]);
  expect(waits).toEqual([500, 1000, 2000, 4000]);
  expect(seen.errors[0].message).toMatch('keeps ending the watch of pods');
});

test('an event that the sink cannot take becomes a gap', async () => {
  const onEvent = () => {
    throw new Error('disk full');
  };
  const { seen } = await play([[5], { events: [event(6)] }, [6]], { onEvent });
  expect(seen.errors[0].message).toBe('disk full');
  expect(seen.lists[1].gap?.reason).toBe('a change could not be recorded');
});

test('a Secret is always reported as metadata', async () => {
  const { seen } = await play([[5], { events: [event(6)] }], { kind: 'Secret' });
  expect(seen.events[0].metadataOnly).toBe(true);
});

test('a flood lets other work run', async () => {
  let delivered = 0;
  let deliveredAtNextTurn = Infinity;
  const onEvent = () => {
    if (delivered++ === 0) setImmediate(() => (deliveredAtNextTurn = delivered));
    for (const end = performance.now() + 1; performance.now() < end;);
  };
  await play([[5], { events: Array.from({ length: 50 }, (_, i) => event(6 + i)) }], { onEvent });
  expect(deliveredAtNextTurn).toBeLessThanOrEqual(21);
});
