import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileWatch } from '../../../src/editor/recordings/file-watch.ts';
import { privateFolder } from '../../../src/store/home.ts';

async function watched() {
  const path = join(privateFolder('files'), crypto.randomUUID());
  writeFileSync(path, 'first');
  const onReplaced = vi.fn();
  const watch = new FileWatch(path, onReplaced);
  onTestFinished(() => watch.dispose());
  await watch.check(true);
  return { path, watch, onReplaced };
}

function renameOver(path) {
  writeFileSync(`${path}.part`, 'first, and more');
  renameSync(`${path}.part`, path);
}

test.each([
  ['is left alone', () => {}, [0, 0]],
  ['is removed', (path) => rmSync(path), [0, 0]],
  ['grows', (path) => appendFileSync(path, ', and more'), [0, 1]],
  ['is written over with more', (path) => writeFileSync(path, 'second, and longer'), [1, 1]],
  ['is written over with less', (path) => writeFileSync(path, 'fir'), [1, 1]],
  ['has another renamed over it', renameOver, [1, 1]],
])('a file that %s: reports by itself, and when it is opened again', async (_name, change, expected) => {
  const { path, watch, onReplaced } = await watched();
  change(path);
  await watch.check(false);
  const unasked = onReplaced.mock.calls.length;
  await watch.check(true);
  expect([unasked, onReplaced.mock.calls.length]).toEqual(expected);
});
