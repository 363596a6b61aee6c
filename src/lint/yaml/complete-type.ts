// Completes `apiVersion` and `kind`, which no schema can do.
import { kindKey, type TypeName } from '../../model/objects.ts';
import { listNames } from '../../text/format.ts';
import type { Suggestion } from './complete.ts';
import type { Cursor } from './cursor.ts';

const TYPE_KEYS = ['apiVersion', 'kind'];
/** The empty key is the one being typed. */
const KEYS_OF_NEW_MANIFEST = new Set([...TYPE_KEYS, 'metadata', 'spec', '']);

/** False in YAML that is no manifest, even if it has a `kind`. */
export function expectsType({ top, path, expects, flow }: Cursor): boolean {
  const hasBoth = TYPE_KEYS.every((key) => top.has(key));
  if (flow || !(hasBoth || [...top.keys()].every((key) => KEYS_OF_NEW_MANIFEST.has(key)))) return false;
  return expects === 'key' ? path.length === 0 && !hasBoth : TYPE_KEYS.includes(path.join('.'));
}

/** `types` has each kind's preferred version first. */
export function suggestType(cursor: Cursor, types: readonly TypeName[]): Suggestion[] {
  if (cursor.expects === 'value') return (cursor.path[0] === 'kind' ? kinds : apiVersions)(cursor, types);
  return TYPE_KEYS.filter((key) => types.length > 0 && !cursor.top.has(key)).map((key) => ({
    kind: 'key',
    label: key,
    insert: `${key}: `,
    detail: 'string, required',
    first: true,
    more: true,
  }));
}

function kinds({ top }: Cursor, types: readonly TypeName[]): Suggestion[] {
  const given = top.get('apiVersion');
  const fitting = types.filter(({ apiVersion }) => !given || apiVersion === given);
  const preferred = new Map(fitting.toReversed().map((type) => [kindKey(type), type]));
  return [...preferred.values()].map(({ apiVersion, kind }) => ({
    kind: 'value',
    label: kind,
    insert: kind,
    lineAbove: given === undefined ? `apiVersion: ${apiVersion}` : undefined,
    detail: apiVersion,
    first: false,
    more: false,
  }));
}

function apiVersions({ top, column }: Cursor, types: readonly TypeName[]): Suggestion[] {
  const given = top.get('kind');
  const fitting = types.filter(({ kind }) => !given || kind === given);
  const more = given === undefined;
  return [...Map.groupBy(fitting, ({ apiVersion }) => apiVersion)].map(([apiVersion, served], index) => ({
    kind: 'value',
    label: apiVersion,
    insert: more ? `${apiVersion}\n${' '.repeat(column)}kind: ` : apiVersion,
    detail: listNames([...new Set(served.map(({ kind }) => kind))]),
    first: Boolean(given) && index === 0,
    more,
  }));
}
