import { expect, test } from 'vitest';
import { MAX_NOT_READY, sampleNotReady } from '../../src/explain/not-ready-sample.ts';

const objects = (kind, length) =>
  Array.from({ length }, (_, at) => ({
    apiVersion: 'a.test/v1',
    kind,
    uid: `${kind} ${at}`,
    notReady: { shownBy: 'condition' },
  }));

test('a kind with thousands of objects leaves room for the others', () => {
  const chosen = sampleNotReady([...objects('Many', 5000), ...objects('Few', 3)], () => false);
  const counts = Object.entries(Object.groupBy(chosen, ({ kind }) => kind)).map(([kind, all]) => [
    kind,
    all.length,
  ]);
  expect(Object.fromEntries(counts)).toEqual({ Few: 3, Many: MAX_NOT_READY - 3 });
});

test('an object that is explained keeps its place', () => {
  const chosen = sampleNotReady(objects('Many', 5000), (uid) => uid === 'Many 4999');
  expect(chosen.map(({ uid }) => uid)).toContain('Many 4999');
});
