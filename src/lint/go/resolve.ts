import type { Path } from '../../model/json.ts';
import { groupOf } from '../../model/objects.ts';
import type { Droppable } from './markers.ts';
import type { Source, Sources } from './sources.ts';
import type { GoField, GoType, NamedType, TypeDeclaration } from './types.ts';

export interface Resolved {
  /** It is still a name only if the type is built in, or declared outside the workspace. */
  type: GoType;
  source: Source;
  /** The markers of each named type on the way. */
  markers: string[];
}

export interface Located {
  field: GoField;
  source: Source;
}

export function declarationOf(
  sources: Sources,
  from: Source,
  { qualifier, name }: NamedType,
): { source: Source; declared: TypeDeclaration } | undefined {
  for (const source of sources.scope(from, qualifier)) {
    const declared = source.text.includes(name) ? source.facts.types.get(name) : undefined;
    if (declared) return { source, declared };
  }
  return undefined;
}

/** Follows names and aliases to the type underneath. */
export function resolve(sources: Sources, source: Source, type: GoType): Resolved {
  const markers: string[] = [];
  const seen = new Set<GoType>();
  while (type.kind === 'named' && !seen.has(type)) {
    seen.add(type);
    if (type.qualifier === undefined && droppable(type)) break;
    const found = declarationOf(sources, source, type);
    if (!found) break;
    markers.push(...found.declared.markers);
    [source, type] = [found.source, found.declared.type];
  }
  return { type, source, markers };
}

export function droppable(type: GoType): Droppable | undefined {
  if (type.kind === 'slice' || type.kind === 'map') return type.kind;
  if (type.kind !== 'named') return undefined;
  const { qualifier, name } = type;
  if (qualifier !== undefined) return qualifier === 'time' && name === 'Duration' ? 'number' : undefined;
  if (name === 'bool' || name === 'string') return name;
  return /^(u?int(8|16|32|64)?|float(32|64)|byte|rune)$/.test(name) ? 'number' : undefined;
}

const FOREIGN_STRUCTS = /^(Duration|Time|MicroTime|Quantity|IntOrString|ObjectMeta|RawExtension|JSON)$/;

/** Whether encoding the field leaves out an explicit zero. `type` is its resolved type. */
export function dropsZero(field: GoField, type: GoType): boolean {
  const has = (option: string): boolean => field.omits.some((omit) => omit.option === option);
  const kind = droppable(type);
  // `omitzero` drops only a nil slice or map, and `[]` decodes to one that is not nil.
  if (kind === 'slice' || kind === 'map') return has('omitempty');
  if (type.kind === 'pointer' || type.kind === 'other') return false;
  const scalar = kind !== undefined || (type.kind === 'named' && !FOREIGN_STRUCTS.test(type.name));
  return has('omitzero') || (scalar && has('omitempty'));
}

function pointee(sources: Sources, source: Source, type: GoType): Resolved {
  const resolved = resolve(sources, source, type);
  return resolved.type.kind === 'pointer' ? resolve(sources, resolved.source, resolved.type.of) : resolved;
}

/** Breadth first, since the shallowest of several fields with one name wins in encoding/json. */
function member(sources: Sources, struct: Resolved, json: string): Located | undefined {
  const queue = new Map([[struct.type, struct.source]]);
  for (const [type, source] of queue) {
    if (type.kind !== 'struct') continue;
    for (const field of type.fields) {
      if (field.json === json) return { field, source };
      if (field.json !== undefined) continue;
      const inline = pointee(sources, source, field.type);
      queue.set(inline.type, inline.source);
    }
  }
  return undefined;
}

function kindType(sources: Sources, apiVersion: string | undefined, kind: string): Resolved | undefined {
  let best: { root: Resolved; score: number } | undefined;
  for (const source of sources.all()) {
    const declared = source.text.includes(kind) ? source.facts.types.get(kind) : undefined;
    if (!declared) continue;
    const root = resolve(sources, source, declared.type);
    if (root.type.kind !== 'struct') continue;
    const marker = (pattern: RegExp): string | undefined =>
      sources
        .packageOf(source)
        .map(({ text }) => pattern.exec(text)?.[1])
        .find((value) => value !== undefined);
    const group = marker(/^\uFEFF?\/\/[ \t]*\+groupName:?="?([\w.-]*)/m);
    if (apiVersion !== undefined && group !== undefined && group !== groupOf(apiVersion)) continue;
    const version = marker(/^\uFEFF?\/\/[ \t]*\+versionName:?="?(\w+)/m) ?? source.packageName;
    const merits = [
      group !== undefined,
      version === apiVersion?.split('/').at(-1),
      root.type.fields.some((field) => /\b(Type|Object)Meta$/.test(field.name)),
      !/_test\.go$|\/(vendor|testdata)\//.test(source.file),
      declared.markers.includes('kubebuilder:storageversion'),
    ];
    const score = merits.reduce((sum, merit) => sum * 2 + Number(merit), 0);
    if (!best || score > best.score) best = { root, score };
  }
  return best?.root;
}

/** The Go field at a JSON path. A path to a list item or map value gives the list or map. */
export function findField(
  sources: Sources,
  of: { apiVersion?: string; kind: string },
  path: Path,
): (Located & { element?: Resolved }) | undefined {
  let current = kindType(sources, of.apiVersion, of.kind);
  let found: (Located & { element?: Resolved }) | undefined;
  for (const step of path) {
    if (!current) return undefined;
    const { type, source } = pointee(sources, current.source, current.type);
    if (found && 'of' in type && (type.kind === 'map') === (typeof step === 'string')) {
      current = resolve(sources, source, type.of);
      found = { ...found, element: current };
    } else {
      found = member(sources, { type, source, markers: [] }, String(step));
      current = found && resolve(sources, found.source, found.field.type);
    }
  }
  return found;
}
