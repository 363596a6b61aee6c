// Completes `apiVersion` and `kind`, which no schema can do.
import { kindKey, type TypeName } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import type { Suggestion } from './complete.ts';
import type { Cursor } from './cursor.ts';

const TYPE_KEYS = ['apiVersion', 'kind'] as const;
/** The empty key is the one being typed. */
const KEYS_OF_NEW_MANIFEST = new Set<string>([...TYPE_KEYS, 'metadata', 'spec', '']);

/** False in YAML that is no manifest, even if it has a `kind`. */
export function expectsType({ top, path, expects, flow }: Cursor): boolean {
  const hasBoth = TYPE_KEYS.every((key) => top.has(key));
  if (flow || !(hasBoth || [...top.keys()].every((key) => KEYS_OF_NEW_MANIFEST.has(key)))) return false;
  return expects === 'key' ? path.length === 0 && !hasBoth : TYPE_KEYS.some((key) => key === path.join('.'));
}

/** `types` has each kind's preferred version first. */
export function suggestType(cursor: Cursor, types: readonly TypeName[]): Suggestion[] {
  const { top, path, expects } = cursor;
  const given = TYPE_KEYS.filter((key) => key !== path[0] && top.get(key));
  const fitting = types.filter((type) => given.every((key) => type[key] === top.get(key)));
  if (expects === 'value') return (path[0] === 'kind' ? kinds : apiVersions)(cursor, fitting);
  // Other YAML has one of these keys too, such as a Helm chart with `apiVersion: v2`.
  return TYPE_KEYS.filter((key) => fitting.length > 0 && !top.has(key)).map((key) => ({
    kind: 'key',
    label: key,
    insert: `${key}: `,
    detail: 'string, required',
    first: true,
    more: true,
  }));
}

function kinds({ top }: Cursor, types: readonly TypeName[]): Suggestion[] {
  const preferred = new Map(types.toReversed().map((type) => [kindKey(type), type]));
  return [...preferred.values()].map(({ apiVersion, kind }) => ({
    kind: 'value',
    label: kind,
    insert: kind,
    lineAbove: top.has('apiVersion') ? undefined : `apiVersion: ${apiVersion}`,
    detail: apiVersion,
    first: false,
    more: false,
  }));
}

function apiVersions({ top, column }: Cursor, types: readonly TypeName[]): Suggestion[] {
  const given = top.get('kind');
  const more = given === undefined;
  return [...Map.groupBy(types, ({ apiVersion }) => apiVersion)].map(([apiVersion, served], index) => ({
    kind: 'value',
    label: apiVersion,
    insert: more ? `${apiVersion}\n${' '.repeat(column)}kind: ` : apiVersion,
    detail: listNames([...new Set(served.map(({ kind }) => kind))]),
    first: Boolean(given) && index === 0,
    more,
  }));
}
