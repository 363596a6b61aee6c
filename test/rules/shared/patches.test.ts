import { expect, test } from 'vitest';
import { parseJson } from '../../../src/model/json.ts';
import { jsonPatched } from '../../../src/rules/shared/patches.ts';

// JSON text keeps `__proto__` an ordinary key, and an int64 exact.
test.each([
  [
    'adds to a list, at a position and at the end',
    '{"a":[1]}',
    '[{"op":"add","path":"/a/0","value":0},{"op":"add","path":"/a/-","value":2}]',
    '{"a":[0,1,2]}',
  ],
  [
    'replaces and removes items',
    '{"a":[1,2,3]}',
    '[{"op":"replace","path":"/a/0","value":9},{"op":"remove","path":"/a/1"}]',
    '{"a":[9,3]}',
  ],
  [
    'moves and copies',
    '{"a":{"b":1}}',
    '[{"op":"copy","from":"/a","path":"/c"},{"op":"move","from":"/a/b","path":"/d"}]',
    '{"a":{},"c":{"b":1},"d":1}',
  ],
  [
    'reads escaped and empty keys',
    '{"a/b":{"~":1,"":2}}',
    '[{"op":"remove","path":"/a~1b/~0"},{"op":"replace","path":"/a~1b/","value":3}]',
    '{"a/b":{"":3}}',
  ],
  ['replaces a missing key', '{}', '[{"op":"replace","path":"/a","value":1}]', '{"a":1}'],
  [
    'treats __proto__ as a key',
    '{}',
    '[{"op":"add","path":"/__proto__","value":{}},{"op":"add","path":"/__proto__/a","value":1}]',
    '{"__proto__":{"a":1}}',
  ],
  [
    'does not reach the prototype',
    '{}',
    '[{"op":"add","path":"/__proto__/a","value":1},{"op":"copy","from":"/constructor","path":"/b"}]',
    '{}',
  ],
  [
    'treats constructor as a key',
    '{"constructor":"x","a":[1],"b":{"constructor":null}}',
    '[{"op":"remove","path":"/a/0"},{"op":"add","path":"/b/c","value":1}]',
    '{"constructor":"x","a":[],"b":{"constructor":null,"c":1}}',
  ],
  [
    'keeps an int64',
    '{"a":9007199254740993}',
    '[{"op":"add","path":"/b","value":9007199254740995}]',
    '{"a":9007199254740993,"b":9007199254740995}',
  ],
  [
    'ignores a test that fails on this base',
    '{"a":1}',
    '[{"op":"test","path":"/a","value":2},{"op":"remove","path":"/a"}]',
    '{}',
  ],
  [
    'skips only what does not fit this base',
    '{"a":1}',
    '[{"op":"add","path":"/x/y","value":1},{"op":"remove","path":"/x/-"},{"op":"nonsense"},7,{"op":"add","path":"/b","value":2}]',
    '{"a":1,"b":2}',
  ],
])('JSON Patch %s', (_name, baseText, patch, expected) => {
  const base = parseJson(baseText);
  expect(JSON.stringify(jsonPatched(base, parseJson(patch)))).toBe(expected);
  expect(JSON.stringify(base)).toBe(baseText);
  expect({}).not.toHaveProperty('a');
});
