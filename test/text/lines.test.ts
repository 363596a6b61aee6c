import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../src/text/lines.ts';

function split(chunks: Buffer[], maxBytes = Infinity) {
  const splitter = new LineSplitter(maxBytes);
  return { lines: chunks.flatMap((chunk) => splitter.push(chunk)), rest: splitter.rest() };
}

test('any split into chunks gives the same events', async () => {
  const event = fc.record({ type: fc.constant('ADDED'), object: fc.array(fc.string({ unit: 'binary' })) });
  await fc.assert(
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
  expect(split(bytes)).toEqual({ lines: ['"🙂ż"', '\r'], rest: '"half' });
});

test.each([
  ['before its end arrives', ['a\nxxx', 'xxx'], { lines: ['a', undefined], rest: '' }],
  [
    'once, and the next line is read',
    ['xxx', 'xxx', 'xxx', 'x\nb\nc'],
    { lines: [undefined, 'b'], rest: 'c' },
  ],
])('a line past the limit is reported %s', (_name, chunks, expected) => {
  expect(
    split(
      chunks.map((chunk) => Buffer.from(chunk)),
      5,
    ),
  ).toEqual(expected);
});
