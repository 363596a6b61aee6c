import { expect, test } from 'vitest';
import { ApiError } from '../../src/kube/api.ts';
import { LingerError } from '../../src/model/errors.ts';
import { initialState, step, type KindEvent } from '../../src/watch/kind-state.ts';

const [forbidden, gone, busy] = [403, 404, 429].map((status) => new ApiError(status, String(status)));
const down = new LingerError('unreachable', 'down');
const gap = (since: number) => ({ since, reason: 'expired' });

const start = { type: 'start' };
const listed = { type: 'list-finished' };
const opened = { type: 'watch-opened' };
const overdue = { type: 'overdue', now: 7 };
const indexed = (error?: LingerError, namespace = '') => ({ type: 'index-finished', namespace, error });
const listing = (gap?: object) => ({ type: 'list-started', gap });
const failed = (error: LingerError) => ({ type: 'failed', error });
const refused = (error: LingerError, fallbackNamespace?: string) => ({
  type: 'refused',
  error,
  fallbackNamespace,
});
const live = [start, listing(), listed, opened];
const inHistory = { listedInto: 'history' };

test.each<[string, KindEvent[], object]>([
  ['a metadata list fills the index', [indexed()], { name: 'waiting', listedInto: 'index' }],
  [
    'it may fall back to one namespace',
    [indexed(undefined, 'shop'), start],
    { name: 'starting', namespace: 'shop', listedInto: 'index' },
  ],
  ['if it fails, the error is kept', [indexed(down)], { name: 'index-failed', error: down }],
  ['and the watch is still started', [indexed(down), start], { name: 'starting' }],
  [
    'if it is forbidden, the watch is never started',
    [indexed(forbidden), start],
    { name: 'stopped', error: forbidden },
  ],
  ['its result is ignored once the watch has started', [start, indexed(down, 'shop')], { name: 'starting' }],
  ['a complete list is not yet a watch', [start, listing(), listed], { name: 'starting', ...inHistory }],
  ['an open watch is not started again', [...live, start], { name: 'watching', ...inHistory }],
  ['a relist opens a gap', [...live, listing(gap(1))], { name: 'relisting', ...inHistory, gap: gap(1) }],
  [
    'the gap keeps its first start, and the error stays during a new list',
    [...live, listing(gap(1)), failed(down), listing(gap(2))],
    { name: 'retrying', error: down, ...inHistory, gap: gap(1) },
  ],
  [
    'a complete list ends the gap',
    [...live, listing(gap(1)), listed, opened],
    { name: 'watching', ...inHistory },
  ],
  [
    'only an open watch clears the error',
    [...live, failed(forbidden), listing(gap(1)), listed],
    { name: 'retrying', error: forbidden, ...inHistory },
  ],
  [
    'a watch that opens again has no error',
    [...live, failed(down), opened],
    { name: 'watching', ...inHistory },
  ],
  [
    '429 is no failure for a kind that was listed',
    [indexed(), start, failed(busy)],
    { name: 'throttled', times: 1, listedInto: 'index' },
  ],
  [
    '429 becomes a failure when it goes on',
    [indexed(), start, ...Array(5).fill(failed(busy))],
    { name: 'retrying', error: busy, listedInto: 'index' },
  ],
  ['429 is a failure for one that was not', [start, failed(busy)], { name: 'retrying', error: busy }],
  [
    '403 falls back to one namespace',
    [start, refused(forbidden, 'shop')],
    { name: 'starting', namespace: 'shop' },
  ],
  [
    'but only once',
    [start, refused(forbidden, 'shop'), refused(forbidden, 'shop')],
    { name: 'stopped', error: forbidden, namespace: 'shop' },
  ],
  [
    'and not after all namespaces were listed',
    [start, listed, refused(forbidden, 'shop')],
    { name: 'stopped', error: forbidden, ...inHistory },
  ],
  ['403 with no fallback stops', [start, refused(forbidden)], { name: 'stopped', error: forbidden }],
  ['404 stops for good', [start, refused(gone, 'shop'), opened, overdue], { name: 'stopped', error: gone }],
  [
    'a kind that is overdue gets a gap',
    [start, overdue, { ...overdue, now: 9 }],
    { name: 'starting', gap: { since: 7, reason: 'the kind could not be listed' } },
  ],
  ['a listed kind is not overdue', [...live, overdue], { name: 'watching', ...inHistory }],
])('%s', (_name, events, expected) => {
  expect(events.reduce(step, initialState(''))).toEqual({
    namespace: '',
    listedInto: 'nothing',
    ...expected,
  });
});

test('a new kind has a gap from when it appeared', () => {
  expect(initialState('', 5).gap).toEqual({
    since: 5,
    reason: 'the kind was new, and not yet being watched',
  });
});
