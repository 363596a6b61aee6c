// Finds the objects that a message or a status names. A result is only a guess until such an object is found.
import { isRecord, textAt } from '../../model/json.ts';
import { groupOf } from '../../model/objects.ts';
import type { NamedObject } from './waits.ts';

/** For each way to write a kind in lower case, its `kindKey`s. */
export type KindsByWord = ReadonlyMap<string, string[]>;

const SHORT_NAMES: Record<string, string> = {
  PersistentVolumeClaim: 'pvc',
  PersistentVolume: 'pv',
  CustomResourceDefinition: 'crd',
};
const MAX_LISTED_NAMES = 20;
const MAX_DEPTH = 5;

export function kindsByWord(kinds: readonly string[]): KindsByWord {
  const byWord = new Map<string, string[]>();
  for (const key of kinds) {
    const [kind = '', group = ''] = key.split(/\.(.*)/);
    const singulars = [
      kind.toLowerCase(),
      ...(Object.hasOwn(SHORT_NAMES, kind) ? [SHORT_NAMES[kind] ?? ''] : []),
    ];
    const names = singulars.flatMap((name) => [
      name,
      `${name.replace(/([^aeiou])y$/, '$1ie').replace(/(s|x|ch|sh)$/, '$1e')}s`,
    ]);
    for (const word of names.flatMap((name) => (group ? [name, `${name}.${group.toLowerCase()}`] : [name])))
      byWord.set(word, [...(byWord.get(word) ?? []), key]);
  }
  return byWord;
}

/** In "the disks of Cluster a" or "a Pod on Node b", the object only says which thing is meant. */
const QUALIFIER =
  /(?<!(deletion|removal|termination|cleanup|finalization) )\b(of|in|from) (the )?$|(?<!(wait|waits|waiting|depends?|blocked) )\bon (the )?$/i;
const NAME = String.raw`\\?["'\x60]?[\w][\w./-]*\\?["'\x60]?`;
/** What follows a kind: a list in brackets, or names with commas between them. */
const NAMES = new RegExp(
  String.raw`^(?:\(s\))?(?: objects?| resources?)?[:=]? ?(?:[[(]([^\])]*)|(${NAME}(?:(?:,| and) ${NAME})*))(?: in namespace \\?["']?([\w-]+))?`,
);

/** Reads `Kind name`, `Kind ns/name`, `kind/name`, `Kind/ns/name`, `kinds.group "name"`, `Kinds a, b` and `Kind: [a b]`. */
export function mentionsInText(text: string, kinds: KindsByWord, home: string): NamedObject[] {
  return [...text.matchAll(/(?<![\w./-])[a-z][\w.-]*/gi)].flatMap(({ 0: word, index }) => {
    const keys = kinds.get(word.toLowerCase());
    if (!keys || QUALIFIER.test(text.slice(Math.max(0, index - 30), index))) return [];
    const rest = text.slice(index + word.length).replace(/^\//, '');
    const [, bracketed, listed, namespace = home] = NAMES.exec(rest) ?? [];
    const paths = (bracketed ?? listed ?? '').match(/\w[\w./-]*\w|\w/g) ?? [];
    return paths.slice(0, MAX_LISTED_NAMES).flatMap((path) => {
      const [name = '', own = namespace] = path.split('/').reverse();
      return keys.map((kind) => ({ kind, namespace: own, name }));
    });
  });
}

export interface Reference extends NamedObject {
  /** Such as `status.resources`. */
  field: string;
}

/** Reads each value with a `kind` and a `name`, at any depth. */
export function referencesIn(
  value: unknown,
  field: string,
  kinds: KindsByWord,
  home: string,
  depth = 0,
): Reference[] {
  if (depth > MAX_DEPTH) return [];
  if (Array.isArray(value)) return value.flatMap((item) => referencesIn(item, field, kinds, home, depth + 1));
  if (!isRecord(value)) return [];
  const [kind, name, apiVersion] = ['kind', 'name', 'apiVersion'].map((key) => textAt(value, key));
  if (!kind || !name)
    return Object.entries(value).flatMap(([key, child]) =>
      referencesIn(child, `${field}.${key}`, kinds, home, depth + 1),
    );
  const group = textAt(value, 'group') ?? textAt(value, 'apiGroup') ?? (apiVersion && groupOf(apiVersion));
  const namespace = textAt(value, 'namespace') || home;
  return (kinds.get(kind.toLowerCase()) ?? [])
    .filter((key) => group === undefined || key === (group ? `${kind}.${group}` : kind))
    .map((key) => ({ kind: key, namespace, name, uid: textAt(value, 'uid'), field }));
}
