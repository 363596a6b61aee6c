import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyDelta, deltaOf } from '../../src/model/delta.ts';
import { parseJson } from '../../src/model/json.ts';
import { canonical, jsonText } from './objects.ts';

test('a delta, sent as text, turns any value into any other and leaves the first alone', async () => {
  await fc.assert(
    fc.property(jsonText, jsonText, (a, b) => {
      const [from, to] = [parseJson(`{"v":${a}}`), parseJson(`{"v":${b}}`)];
      const before = canonical(from);
      expect(canonical(applyDelta(from, parseJson(JSON.stringify(deltaOf(from, to)))))).toBe(canonical(to));
      expect(canonical(from)).toBe(before);
    }),
    { numRuns: 2000 },
  );
});

test('an int64 keeps its digits', () => {
  expect(JSON.stringify(parseJson('{"a":[9007199254740993,1.5,"9007199254740993"]}'))).toBe(
    '{"a":[9007199254740993,1.5,"9007199254740993"]}',
  );
});

test.each([
  [[], { n: 1e9 }],
  [[], { n: 'x' }],
  ['text', { a: 1 }],
])('a delta that does not fit %j is refused', (base, delta) => {
  expect(() => applyDelta(base, delta)).toThrow('does not fit');
});

test('a delta cannot reach the prototype', () => {
  expect(() => applyDelta({}, JSON.parse('{"__proto__":{"polluted":true}}'))).toThrow('does not fit');
  expect(Object.keys(applyDelta({}, JSON.parse('{"__proto__":[{"polluted":true}]}')))).toEqual(['__proto__']);
  expect({}.polluted).toBeUndefined();
});
