import { expect, test } from 'vitest';
import { messageFor, statusBarText, viewState } from '../../../src/editor/tree/wording.ts';

const status = (more) => ({
  state: 'live',
  name: 'lab',
  namespace: '',
  synced: true,
  skipped: [],
  notices: [],
  ...more,
});
const none = { stuck: 0, terminating: 0, notReady: 0, warnings: 0 };
const skipped = [{ what: 'secrets', reason: 'forbidden' }];
const failed = (problem) => ({ state: 'failed', error: { problem, message: '' } });

test.each([
  ['clear', {}, none, false],
  ['tree', {}, none, true],
  ['tree', {}, { ...none, warnings: 1 }, false],
  ['tree', {}, { ...none, notReady: 1 }, false],
  ['tree', { skipped }, none, false],
  ['tree', { notices: ['Not saved.'] }, none, false],
  ['tree', { state: 'reconnecting' }, none, false],
  ['looking', { state: 'loading', synced: false }, none, false],
  ['looking', {}, undefined, false],
  ['noKubeconfig', failed('no-kubeconfig'), none, true],
  ['unauthorized', failed('unauthorized'), none, true],
  ['failed', failed('storage'), none, true],
])('the view is %s for %j with %j', (expected, more, counts, browsing) => {
  expect(viewState(status(more), counts, browsing)).toBe(expected);
});

test('stale data, progress and limits are said', () => {
  const error = { message: 'Connection refused.' };
  expect(messageFor(status({ state: 'reconnecting', staleSince: 0, error }), false)).toMatch(
    /out of date since .*Connection refused/,
  );
  const loading = {
    state: 'loading',
    synced: false,
    progress: { done: 3, total: 9 },
    notices: ['Not saved.'],
  };
  expect(messageFor(status(loading), false)).toBe('Reading 3 of 9 kinds… Not saved.');
  expect(messageFor(status(), false)).toBe('');
});

test('the status bar gives no all-clear for a partial or stale view', () => {
  expect(statusBarText(status(), none)).toBe('$(pass) 0 stuck · lab · all namespaces');
  expect(statusBarText(status({ name: '$(error)' }), none)).not.toContain('$(error)');
  for (const more of [{ skipped }, { synced: false }, { staleSince: 1 }, failed('api')])
    expect(statusBarText(status(more), none)).not.toContain('$(pass)');
});

test.each([
  [{ namespace: 'shop' }, false, '$(error) 4 stuck · lab · shop'],
  [{ readOnly: true }, false, '$(error) 4 stuck · lab · all namespaces · $(lock) read-only'],
  [{ state: 'reconnecting' }, false, '$(sync~spin) Linger: reconnecting · lab · all namespaces'],
  [{ ...failed('api'), name: '' }, false, '$(debug-disconnect) Linger: not connected'],
  [{ name: 'a.linger', readOnly: true }, true, '$(error) 4 stuck · a.linger · $(lock) read-only'],
  [
    { name: 'arn:aws:eks:eu-west-1:123456789012:cluster/production', namespace: 'shop' },
    false,
    '$(error) 4 stuck · …-west-1:123456789012:cluster/production · shop',
  ],
])('the status bar names the scope of %j', (more, isFile, text) => {
  expect(statusBarText(status(more), { ...none, stuck: 4 }, isFile)).toBe(text);
});
