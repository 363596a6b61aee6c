import { expect, test } from 'vitest';
import { parseJson } from '../../src/model/json.ts';
import { toYaml } from '../../src/text/yaml.ts';

test('sorts keys, keeps an int64 and odd keys, and quotes what kubectl would misread', () => {
  const value = parseJson('{"z":"no","big":9007199254740993,"__proto__":{"toJSON":"010"},"<<":null}');
  expect(toYaml(value)).toBe('"<<": null\n__proto__:\n  toJSON: "010"\nbig: 9007199254740993\nz: "no"\n');
});

test('repeats a shared value rather than using an alias, and leaves out what is undefined', () => {
  const shared = { a: 1 };
  expect(toYaml({ b: shared, c: shared, d: undefined })).toBe('b:\n  a: 1\nc:\n  a: 1\n');
});
