import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitLines, type Unfinished } from '../../src/kube/split-lines.ts';

function split(chunks: Buffer[]) {
  let unfinished: Unfinished = [];
  const lines = chunks.flatMap((chunk) => {
    const result = splitLines(unfinished, chunk);
    unfinished = result.unfinished;
    return result.lines;
  });
  return { lines, rest: Buffer.concat(unfinished).toString() };
}

test('any split into chunks gives the same events', () => {
  const event = fc.record({ type: fc.constant('ADDED'), object: fc.array(fc.string({ unit: 'binary' })) });
  fc.assert(
    fc.property(fc.array(event), fc.array(fc.nat(), { size: 'medium' }), (events, places) => {
      const lines = events.map((each) => JSON.stringify(each));
      const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(''));
      const cuts = [0, ...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b)];
      expect(split(cuts.map((cut, i) => bytes.subarray(cut, cuts[i + 1])))).toEqual({ lines, rest: '' });
    }),
  );
});

test('single bytes make whole characters, and half an event is held back', () => {
  const bytes = [...Buffer.from('"🙂ż"\n\r\n"half')].map((byte) => Buffer.of(byte));
  expect(split(bytes)).toEqual({ lines: ['"🙂ż"'], rest: '"half' });
});

test('a line without end is refused', () => {
  expect(() => split(Array(65).fill(Buffer.alloc(1 << 20, 'x')))).toThrow('more than 64 MB');
});
