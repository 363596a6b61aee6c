import { stringify } from 'yaml';
import { exactDigits, isList, isRecord } from '../model/json.ts';

/** YAML that kubectl reads back as the same value: sorted keys, exact int64, and `no` or `010` quoted. */
export function toYaml(value: unknown): string {
  return stringify(ordered(value), { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 });
}

/** Maps, since a key such as `__proto__` or `toJSON` would mean something on an object. */
function ordered(value: unknown): unknown {
  if (isList(value)) return value.map(ordered);
  if (isRecord(value)) {
    const keys = Object.keys(value).sort();
    return new Map(keys.map((key) => [key, ordered(value[key])]));
  }
  const digits = exactDigits(value);
  return digits === undefined ? value : BigInt(digits);
}
