import { expect, test } from 'vitest';
import { LingerError, type Problem } from '../../src/model/errors.ts';
import { watchStatus } from '../../src/watch/watch-status.ts';

const watching = { name: 'watching' };
const unlisted = { listedInto: 'nothing' };
const starting = { name: 'starting', ...unlisted };
const retrying = (problem: Problem) => ({ name: 'retrying', error: new LingerError(problem, problem) });
const stopped = (problem: Problem) => ({ ...retrying(problem), name: 'stopped' });
const refused = { ...stopped('forbidden'), ...unlisted };

/** The kinds are named a, b, c, and were up to date until the times 1, 2, 3. */
function statusOf(states, { synced = true, scope = undefined } = {}) {
  const watches = states.map(({ isNew = false, kind = 'Widget', ...state }, index) => ({
    type: { group: '', plural: 'abc'[index], namespaced: true },
    kind,
    isNew,
    state: { namespace: '', listedInto: 'history', ...state },
    staleSince: index + 1,
  }));
  return watchStatus(watches, synced, scope);
}

const skips = (what: string, reason: string, failed?: true) => ({
  skipped: [{ what, reason: expect.stringContaining(reason), failed }],
});
const error = (problem: Problem, text: string = problem) => ({
  error: { problem, message: expect.stringContaining(text) },
});
const loading = (done: number) => ({ state: 'loading', progress: { done, total: 2 } });

test.each([
  ['every watch is open', [watching, watching], {}],
  ['a relist does not show', [watching, { name: 'relisting' }], {}],
  ['a new kind does not show', [watching, { ...starting, isNew: true }], {}],
  ['a listed kind whose watch is not open yet', [watching, { name: 'starting' }], loading(1)],
  ['a throttled kind', [watching, { name: 'throttled' }], loading(1)],
  ['Events, which are listed last', [watching, { ...starting, kind: 'Event' }], loading(1)],
  ['a kind that hangs', [watching, starting], skips('b', 'not answered', true)],
  ['one kind that fails', [watching, retrying('api')], skips('b', 'api', true)],
  ['one kind that lost its rights', [watching, retrying('forbidden')], skips('b', 'forbidden')],
  ['a kind that was just deleted', [watching, stopped('not-found')], {}],
  [
    'a kind that was never served',
    [watching, { ...stopped('not-found'), ...unlisted }],
    skips('b', 'not-found', true),
  ],
  [
    'most kinds fail',
    [retrying('unreachable'), retrying('unreachable'), watching],
    { state: 'reconnecting', staleSince: 2, ...error('unreachable') },
  ],
  [
    'one refused login',
    [watching, watching, retrying('unauthorized')],
    { state: 'reconnecting', staleSince: 3, ...error('unauthorized') },
  ],
  [
    'the only allowed kind lost its rights',
    [retrying('forbidden'), refused],
    { state: 'reconnecting', staleSince: 1, ...error('forbidden', 'Renew them'), ...skips('b', 'forbidden') },
  ],
  [
    'no rights at all',
    [refused],
    { state: 'failed', synced: false, ...error('forbidden', 'You may not list'), ...skips('a', 'forbidden') },
  ],
  ['every kind fell back to one namespace', [{ ...watching, namespace: 'shop' }], { namespace: 'shop' }],
  [
    'one kind fell back',
    [watching, { ...watching, namespace: 'shop' }],
    skips('b', 'Outside the namespace shop'),
  ],
])('%s', (_name, states, expected) => {
  expect(statusOf(states)).toEqual({ state: 'live', synced: true, namespace: '', skipped: [], ...expected });
});

test('before the first lists are done, it counts the kinds that have answered', () => {
  const states = [{ name: 'waiting', listedInto: 'index' }, starting].map((state) => ({
    ...state,
    namespace: 'shop',
  }));
  expect(statusOf(states, { synced: false, scope: 'shop' })).toEqual({
    ...loading(1),
    synced: false,
    namespace: 'shop',
    skipped: [],
  });
});
