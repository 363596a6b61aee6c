import { expect, test } from 'vitest';
import { deletionText } from '../../src/text/deletion-text.ts';

test.each([
  ['overdue', 0, 7200, 'stuck for 2 h'],
  ['not overdue', 0, 59, 'terminating for 59 s'],
  ['overdue this second', 0, 60, 'stuck for 1 min'],
  ['in its grace period', 30, 10, 'terminating for 10 s, grace period ends in 20 s'],
  ['just past its grace period', 30, 70, 'terminating for 1 min'],
  ['deleted by a clock that is ahead', 0, -5, 'terminating for 0 s'],
])('%s', (_name, grace, now, text) => {
  expect(deletionText({ requested: 0, deadline: grace * 1000 }, now * 1000, { stuckAfterSeconds: 60 })).toBe(
    text,
  );
});
