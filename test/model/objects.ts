import * as fc from 'fast-check';

/** A valid Widget at one resourceVersion. */
export function widget(version, { metadata = {}, ...rest } = {}) {
  return {
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'a', namespace: 'shop', uid: 'uid-a', resourceVersion: String(version), ...metadata },
    ...rest,
  };
}

export function revision(object, rest = {}) {
  return {
    type: 'revision',
    event: 'modified',
    time: Number(object.metadata.resourceVersion) * 1000,
    object,
    partial: false,
    inferred: false,
    ...rest,
  };
}

const key = fc.constantFrom(
  'a',
  'b',
  'n',
  '0',
  '',
  'name',
  'length',
  '__proto__',
  'constructor',
  'x__added',
  '__old',
  '__new',
  'a/b.c',
);

/** JSON text whose few, odd keys make successive values overlap. */
export const jsonText = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(
      'null',
      'true',
      'false',
      '0',
      '1.5',
      '""',
      '"é\\n😀"',
      '9007199254740993',
      '9007199254740995',
      '[]',
      '{}',
    ),
    fc.array(tie('value'), { maxLength: 4 }).map((items) => `[${items}]`),
    fc
      .array(fc.tuple(key, tie('value')), { maxLength: 5 })
      .map((pairs) => `{${pairs.map(([name, value]) => `"${name}":${value}`)}}`),
  ),
})).value;

/** Text that is equal exactly when the values are, whatever the order of keys. */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (typeof value !== 'object' || value === null || JSON.isRawJSON(value)) return JSON.stringify(value);
  return `{${Object.keys(value)
    .sort()
    .map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}
