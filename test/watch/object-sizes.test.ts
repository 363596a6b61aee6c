import { expect, test } from 'vitest';
import { ObjectSizes } from '../../src/watch/object-sizes.ts';

const sized = (uid, kilobytes) => ({ metadata: { uid: String(uid) }, text: 'x'.repeat(kilobytes << 10) });

test.each([
  ['nothing measured', [], 5000],
  ['ordinary objects', Array(20).fill(3), 5000],
  ['one large object among small ones', [1400, ...Array(20).fill(1)], 350 + 4999],
  ['a few large objects, and no other yet', [1400, 1400], 700 + 4998],
  ['a page of large objects', Array(16).fill(1400), 350 * 5000],
])('5,000 objects with %s', (_name, kilobytes, usage) => {
  const sizes = new ObjectSizes();
  kilobytes.forEach((size, uid) => sizes.note('Blob', sized(uid, size), 'listed'));
  expect(sizes.usage('Blob', 5000)).toBe(usage);
});

test('a large object counts once however often it changes, and not at all once it is gone', () => {
  const sizes = new ObjectSizes();
  sizes.note('Blob', sized('small', 1), 'added');
  for (let change = 0; change < 100; change++) sizes.note('Blob', sized('busy', 400), 'modified');
  expect(sizes.usage('Blob', 2)).toBe(101);
  sizes.keepOnly((uid) => uid !== 'busy');
  expect(sizes.usage('Blob', 1)).toBe(1);
});
