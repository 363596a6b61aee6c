// Manifests for the API server to judge. Shares no code with src/, and does not know which of them are valid.
import { RE2JS } from 're2js';
import type { Json } from '../../lab/api.ts';

export const STRINGS = [
  ...[
    '',
    'a',
    'abc',
    'ABC',
    'a-b',
    'a_b',
    'a b',
    '-a',
    'a.b',
    '1',
    '10',
    '50%',
    '10Mi',
    '/',
    '/a',
    'é😀',
    '😀😀😀😀',
    'off',
  ],
  ...[
    'a'.repeat(40) + '!',
    'a'.repeat(64),
    'a'.repeat(254),
    'a\n',
    'example.com',
    'example.com/a',
    'example.com.',
    'a.b1',
  ],
  ...[
    'a-b-c',
    'a-b.example.com',
    'xn--a.xn--p1ai',
    'a.c-m',
    '*.example.com',
    '*',
    'https://example.com/a?b#c',
    'http://a b',
    'http://a:b/',
    'http://[::1]:80',
  ],
  ...[
    '/a%zz',
    'mailto:a',
    'a@example.com',
    'A B <a@b>',
    'a@',
    'a..b@c',
    '10s',
    '1h30m',
    '1.5h',
    '0',
    '3 days',
    '5 parsecs',
    '-1m',
    '1d',
  ],
  ...[
    '2024-02-29',
    '2023-02-29',
    '2024-02-29T12:00:00Z',
    '2024-02-29t12:00:00.5+01:00',
    '2024-02-29T24:00:00Z',
    '2024-02-29T12:00:00',
  ],
  ...[
    '10.0.0.1',
    '010.0.0.1',
    '10.0.0.256',
    '::1',
    '::ffff:10.0.0.1',
    'fe80::1%eth0',
    ':::',
    '10.0.0.0/8',
    '10.0.0.0/33',
    'fd00::/64',
    '010.0.0.0/08',
  ],
  ...[
    '00:11:22:33:44:55',
    '00-11-22-33-44-55',
    '0011.2233.4455',
    '00:11:22',
    'YQ==',
    'YQ=',
    'YWJj',
    'a-_b',
    '#fff',
    'rgb(1, 2,255)',
    'rgb(1,2,256)',
  ],
  ...[
    '123e4567-e89b-42d3-a456-426614174000',
    '123E4567E89B32D3A456426614174000',
    '123e4567-e89b-52d3-a456-426614174000',
    '507f1f77bcf86cd799439011',
  ],
  ...[
    '0321751043',
    '0321751044',
    '978-0321751041',
    '4111 1111 1111 1111',
    '4111111111111112',
    '123-45-6789',
    '123456789',
  ],
];
const raw = (JSON as Json).rawJSON;
const NUMBERS = [0, 1, 2, 3, 10, 11, 80, -1, 0.5, 0.3, 2.5, 2 ** 31 - 1, 2 ** 31, -(2 ** 31) - 1, 1e30, 1e39];
export const ODD_VALUES = [
  ...[null, true, false, '', 'a', 'abc', '1', ...NUMBERS, raw('9223372036854775807')],
  ...[
    [],
    ['a'],
    ['a', 'a'],
    [null],
    [1, 2, 3],
    [{}],
    [{ a: 'a', z: 1 }],
    {},
    { a: 'a' },
    { a: null },
    { b: 1 },
    { a: 'a', b: 'b' },
    { z: { y: 1 } },
  ],
];

const METADATA = [
  ...[
    { name: 'Upper' },
    { name: 'a.b' },
    { name: 'a/b' },
    { name: 7 },
    { name: '' },
    { name: null, generateName: 'a-' },
    { nmae: 'a' },
  ],
  ...[
    { labels: { a: 1 } },
    { labels: { 'a b': 'c' } },
    { labels: { 'a.io/b': '' } },
    { labels: { a: 'b c' } },
    { labels: { a: null } },
    { labels: [] },
  ],
  ...[
    { annotations: { 'A.io/b': 'c d' } },
    { annotations: { 'a/b/c': '' } },
    { annotations: { a: true } },
    { creationTimestamp: null },
  ],
  ...[
    { finalizers: ['a.io/b', 'c'] },
    { finalizers: ['a b'] },
    { finalizers: 'a' },
    { finalizers: ['orphan', 'foregroundDeletion'] },
  ],
  ...[
    { ownerReferences: [{ name: 'a' }] },
    { ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'b' }] },
    { creationTimestamp: 'now' },
  ],
];

const matches = new Map<string, string[]>();

/** With RE2, since real CRDs have patterns on which a backtracking engine never ends. */
function matching(pattern: string): string[] {
  if (!matches.has(pattern)) {
    const compiled = RE2JS.compile(pattern);
    matches.set(
      pattern,
      STRINGS.filter((text) => compiled.matcher(text).find()),
    );
  }
  return matches.get(pattern);
}

export function generator(seed: number) {
  const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const pick = <T>(items: T[]): T => items[Math.floor(random() * items.length)];
  const FORMATTED = { 'date-time': '2024-02-29T12:00:00Z', byte: 'YQ==', duration: '10s', uri: '/a' };

  function fitting(schema: Json): Json[] {
    if (schema.enum) return schema.enum;
    if (schema.default !== undefined && schema.pattern) return [schema.default];
    if (schema.type === 'boolean') return [true, false];
    if (schema.type === 'integer' || schema.type === 'number')
      return [1, 2, 10, 0.5, schema.minimum].filter(
        (n) =>
          (schema.type === 'number' || n % 1 === 0) &&
          n >= (schema.minimum ?? 0) &&
          n <= (schema.maximum ?? n) &&
          n % (schema.multipleOf ?? n) === 0 &&
          !(schema.exclusiveMaximum && n % 1 === 0),
      );
    if (FORMATTED[schema.format]) return [FORMATTED[schema.format]];
    if (schema.anyOf?.[0].format) return ['10.0.0.1'];
    return matching(schema.pattern ?? '^abc$').filter(
      (text) => text.length >= (schema.minLength ?? 0) && text.length <= (schema.maxLength ?? 99),
    );
  }

  /** Mostly valid. Each place that it fills is added to `slots`. */
  function value(schema: Json, depth: number, slots: Json[]): Json {
    const fill = (parent: Json, key: string | number, child: Json) => {
      const made = value(child, depth + 1, slots);
      if (made === undefined) return;
      parent[key] = made;
      slots.push({ parent, key, schema: child });
    };
    if (schema.type === 'array') {
      const list = [];
      for (let n = Math.max(schema.minItems ?? 0, 1); n > 0; n--) fill(list, list.length, schema.items ?? {});
      return list;
    }
    if (schema.type !== 'object') return pick(fitting(schema));
    const embedded = schema['x-kubernetes-embedded-resource'];
    const record: Json = embedded ? { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' } } : {};
    if (embedded) for (const key of Object.keys(record)) slots.push({ parent: record, key, schema: {} });
    const required = [...(schema.required ?? []), ...((schema.oneOf ?? schema.anyOf)?.[0].required ?? [])];
    const names = Object.keys(schema.properties ?? {}).filter((name) => !(name in record && embedded));
    const chance = schema.oneOf ? 0 : Math.min(0.7, 4 / names.length) * (depth > 6 ? 0.3 : 1);
    for (const name of names)
      if (required.includes(name) || (depth === 0 && name === 'spec') || random() < chance)
        fill(record, name, schema.properties[name]);
    if (typeof schema.additionalProperties === 'object') fill(record, 'key', schema.additionalProperties);
    return record;
  }

  function damage({ parent, key, schema }: Json) {
    const current = parent[key];
    const ways = [
      () => (parent[key] = pick(ODD_VALUES)),
      () => (parent[key] = null),
      () => (Array.isArray(parent) ? parent.push(current) : delete parent[key]),
      () => (Array.isArray(parent) ? parent.pop() : (parent[`${key}x`] = current)),
    ];
    if (key === 'metadata') ways.push(...Array(4).fill(() => Object.assign(current, pick(METADATA))));
    if (typeof current === 'string') ways.push(...Array(2).fill(() => (parent[key] = pick(STRINGS))));
    if (typeof current === 'number')
      ways.push(
        () => (parent[key] = pick([...NUMBERS, (schema.maximum ?? 0) + 1, (schema.minimum ?? 0) - 1])),
      );
    pick(ways)();
  }

  return (type: { apiVersion: string; kind: string }, schema: Json, broken: boolean): Json => {
    const slots: Json[] = [];
    const manifest = { ...type, metadata: { name: 'a' } };
    const properties = Object.fromEntries(
      Object.entries(schema.properties ?? {}).filter(([name]) => !(name in manifest)),
    );
    const body = value({ ...schema, properties }, 0, slots);
    if (broken && (slots.length === 0 || random() < 0.15)) Object.assign(manifest.metadata, pick(METADATA));
    else if (broken) damage(pick(slots));
    return { ...manifest, ...body };
  };
}
