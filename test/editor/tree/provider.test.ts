import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Provider } from '../../../src/editor/tree/provider.ts';
import { Rows } from '../../../src/editor/tree/rows.ts';

vi.mock('vscode', () => ({
  EventEmitter: class {
    fire = vi.fn();
    event = this.fire;
  },
}));

const row = (id, fields = {}) => ({ id, label: id, flags: [], ...fields });

test.each([
  ['was given an empty list', true, 2],
  ['has not asked for them', false, 1],
])('when children arrive and the window %s', async (_what, asked, redraws) => {
  // VS Code asks a marker for its parent once the window has drawn every change.
  const markers = [];
  const provider = new Provider(vi.fn(), (marker) => new Promise(() => markers.push(marker)));
  const rows = new Rows('lab');
  provider.show(rows, rows.update([row('/resources', { expanded: false })]));
  const [resources] = provider.getChildren();
  if (asked) expect(provider.getChildren(resources)).toEqual([]);
  const fired = provider.onDidChangeTreeData.mockClear();

  provider.show(
    rows,
    rows.update([row('/resources', { expanded: true, children: [row('/resources/Pod')] })]),
  );
  // This read comes from the extension host, and the window may never see its result.
  expect(provider.getChildren(resources)).toHaveLength(1);
  await setImmediate();
  expect(fired).toHaveBeenCalledTimes(1);

  for (const marker of markers.splice(0)) void marker.getParent();
  await setImmediate();
  expect(fired.mock.calls).toEqual(Array(redraws).fill([[resources]]));
});
