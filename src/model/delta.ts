// The exact, compact difference between two JSON values, as stored in history and in recordings.
//
//   a scalar      the new value
//   [value]       the new value, where that is an object or a list
//   []            the key is removed
//   {key: delta}  an object or list changes in part; a list's keys are positions, and `n` is its new length
import { isList, isRecord, own, put, same, type JsonRecord } from './json.ts';

export function deltaOf(from: unknown, to: unknown): unknown {
  const delta: JsonRecord = {};
  if (isRecord(from) && isRecord(to)) {
    for (const key of Object.keys(to)) {
      const old = own(from, key);
      if (!same(old, to[key])) put(delta, key, deltaOf(old, to[key]));
    }
    for (const key of Object.keys(from)) if (!Object.hasOwn(to, key)) put(delta, key, []);
    return delta;
  }
  if (isList(from) && isList(to)) {
    to.forEach((item, index) => {
      if (!same(from[index], item)) delta[index] = deltaOf(from[index], item);
    });
    if (to.length !== from.length) delta.n = to.length;
    return delta;
  }
  if (to === undefined) return [];
  return isRecord(to) || isList(to) ? [to] : to;
}

/** Leaves `base` as it is, and shares with it what did not change. Throws on a delta that does not fit. */
export function applyDelta(base: unknown, delta: unknown): unknown {
  if (isList(delta)) return delta[0];
  if (!isRecord(delta)) return delta;
  if (isList(base)) {
    const length = delta.n ?? base.length;
    if (typeof length !== 'number' || length < 0 || length > base.length + Object.keys(delta).length)
      throw mismatchError();
    return Array.from({ length }, (_, index) =>
      Object.hasOwn(delta, index) ? applyDelta(base[index], delta[index]) : base[index],
    );
  }
  if (!isRecord(base)) throw mismatchError();
  const result = { ...base };
  for (const key of Object.keys(delta)) {
    const value = applyDelta(own(base, key), delta[key]);
    if (value === undefined) Reflect.deleteProperty(result, key);
    else put(result, key, value);
  }
  return result;
}

function mismatchError(): Error {
  return new Error('the change does not fit the revision before it');
}
