import { appendFileSync, readdirSync, renameSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LogFollower } from '../../../src/capture/envtest/log-follower.ts';
import { scratchFolder } from '../../lab/processes.ts';

vi.mock('node:fs', { spy: true });

const rotated = (second: number): string => `audit-2026-01-01T00-00-0${second}.000.log`;

/** A follower that has read the first line of a log. */
function follow(isPrivate: boolean) {
  const folder = scratchFolder('audit');
  const path = join(folder, 'audit.log');
  const follower = new LogFollower({ path, offset: 0, isPrivate });
  onTestFinished(() => follower.close());
  const read = (times: number) => Array.from({ length: times }, () => follower.read()?.toString());
  writeFileSync(path, 'a');
  expect(read(2)).toEqual(['a', undefined]);
  return { folder, path, read, rotate: (second: number) => renameSync(path, join(folder, rotated(second))) };
}

test.for([
  [true, ['audit.log']],
  [false, [rotated(1), rotated(2), 'audit.log']],
] as const)('no line is lost in two rotations between reads (private: %s)', ([isPrivate, files]) => {
  const { folder, path, read, rotate } = follow(isPrivate);
  appendFileSync(path, 'b');
  for (const second of [1, 2]) {
    rotate(second);
    writeFileSync(path, String(second));
  }
  expect(read(4)).toEqual(['b', '1', '2', undefined]);
  expect(readdirSync(folder).sort()).toEqual(files);
});

test('no line is lost if the next rotation starts while the follower changes files', () => {
  const { path, read, rotate } = follow(true);
  rotate(1);
  writeFileSync(path, 'b');
  vi.mocked(rmSync).mockImplementationOnce((file) => {
    unlinkSync(file);
    rotate(2);
  });
  expect(read(2)).toEqual(['b', undefined]);
  writeFileSync(path, 'c');
  expect(read(2)).toEqual(['c', undefined]);
});
