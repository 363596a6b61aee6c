// A YAML document as the JSON that kubectl would send, with each value's place in the file.
import {
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { put, type JsonRecord, type Path } from '../../model/json.ts';
import type { Span } from '../finding.ts';
import { keyText, readScalar } from './scalars.ts';

export interface YamlNode {
  span: Span;
  /** A mapping has `entries`, a list `items`, and anything else a `value`. */
  entries?: Map<string, YamlEntry>;
  items?: YamlNode[];
  value?: unknown;
  /** Written with braces or brackets. */
  flow?: boolean;
  /** Holds a placeholder, so its real value is not known. */
  placeholder?: boolean;
  /** How many values, and how many levels, it stands for once aliases are expanded. */
  size: number;
  depth: number;
}

export interface YamlEntry {
  key: YamlNode;
  node: YamlNode;
}

const MAX_ALIASED_VALUES = 100_000;
export const MAX_DEPTH = 200;

export class YamlError extends Error {
  readonly span: Span;
  /** The document exceeds a limit. It may still be valid YAML. */
  readonly refused: boolean;

  constructor(message: string, span: Span, refused = false) {
    super(message);
    this.span = span;
    this.refused = refused;
  }
}

/** Go templates, Jinja, envsubst and Flux substitution, Kustomize vars, and a `{NAME}` that a script replaces. */
const PLACEHOLDER = /\{[{%]|\$[{(]|\{[A-Z][A-Z\d_]+\}/;
/** A Chainsaw expression, `($namespace)`, or a line with a blank to fill in, `<your-name>`. */
const PLACEHOLDER_VALUE = /^\([^]+\)(->\w+)?\s*$|^(?=.*$).*<[\w -]+>/;

/**
 * `text` is the document, which starts at `base` in its file. `built` has the mappings and lists that were built
 * before, by their offset in `text`. Throws a `YamlError`.
 */
export function buildTree(
  contents: ParsedNode | null,
  text: string,
  base: number,
  built?: Map<number, YamlNode>,
): YamlNode {
  const anchors = new Map<string, YamlNode>();
  let aliased = 0;

  const convert = (from: ParsedNode | null, emptyAt: number, level: number): YamlNode => {
    if (!from) return { span: { start: emptyAt, end: emptyAt }, value: null, size: 1, depth: 0 };
    const span = { start: base + from.range[0], end: base + from.range[1] };
    const ready = isCollection(from) && from.items.length === 0 ? built?.get(from.range[0]) : undefined;
    let node: YamlNode = ready ?? { span, size: 1, depth: 0 };
    if (isAlias(from)) {
      const target = anchors.get(from.source);
      if (!target) throw new YamlError(`No anchor &${from.source} is complete before this alias`, span);
      if ((aliased += target.size) > MAX_ALIASED_VALUES)
        throw new YamlError(`Aliases expand to over ${MAX_ALIASED_VALUES / 1000},000 values`, span, true);
      node = { ...target, span };
    }
    if (level + node.depth > MAX_DEPTH)
      throw new YamlError(`Values are nested over ${MAX_DEPTH} levels deep`, span, true);
    if (ready) return ready;
    if (isScalar(from)) {
      node.value = scalarValue(from, span);
      node.placeholder =
        PLACEHOLDER.test(text.slice(from.range[0], from.range[1])) || PLACEHOLDER_VALUE.test(from.source);
    } else if (isSeq(from)) {
      node.items = from.items.map((item) => adopt(node, convert(item, span.start, level + 1)));
      node.flow = from.flow;
    } else if (isMap(from)) {
      fill(node, from, level + 1);
    }
    if (from.anchor) anchors.set(from.anchor, node);
    return node;
  };

  const fill = (parent: YamlNode, from: YAMLMap.Parsed, level: number): void => {
    const entries = (parent.entries = new Map<string, YamlEntry>());
    parent.flow = from.flow;
    for (const pair of from.items) {
      const key = convert(pair.key, parent.span.start, level);
      const node = adopt(parent, convert(pair.value, key.span.end, level));
      if (key.value === undefined || key.value === null)
        throw new YamlError('A key must be a string, a number or a boolean', key.span);
      if (key.value !== '<<' || !isScalar(pair.key) || pair.key.type !== 'PLAIN') {
        entries.set(keyText(key.value), { key, node });
        continue;
      }
      // For kubectl a merge overwrites the keys before it, and the first of several merged mappings wins.
      for (const merged of node.items?.toReversed() ?? [node]) {
        if (!merged.entries) throw new YamlError('Only mappings can be merged with <<', merged.span);
        for (const [name, entry] of merged.entries) entries.set(name, entry);
      }
    }
  };

  return convert(contents, base, 0);
}

function adopt(parent: YamlNode, child: YamlNode): YamlNode {
  parent.size += child.size;
  parent.depth = Math.max(parent.depth, child.depth + 1);
  return child;
}

function scalarValue({ source, tag, type }: Scalar.Parsed, span: Span): unknown {
  const typed = tag === undefined ? type === 'PLAIN' : /^tag:yaml\.org,2002:(int|float|bool|null)$/.test(tag);
  const value = typed ? readScalar(source) : source;
  if (typeof value === 'number' && !Number.isFinite(value))
    throw new YamlError(`JSON has no number ${source}; quote it if it is text`, span);
  return value;
}

export function toJson(node: YamlNode): unknown {
  if (node.items) return node.items.map(toJson);
  if (!node.entries) return node.value;
  const record: JsonRecord = {};
  for (const [name, entry] of node.entries) put(record, name, toJson(entry.node));
  return record;
}

/** A value, and its key unless it is a list item or the root. */
export interface Place {
  key?: YamlNode;
  node: YamlNode;
  path: Path;
}

/** The place of a path, or of as much of it as is written. */
export function nearest(root: YamlNode, path: Path): Place {
  let place: Place = { node: root, path: [] };
  for (const step of path) {
    const item = typeof step === 'number' ? place.node.items?.[step] : undefined;
    const next = typeof step === 'string' ? place.node.entries?.get(step) : item && { node: item };
    if (!next) break;
    place = { ...next, path: [...place.path, step] };
  }
  return place;
}

export function nodeAt(root: YamlNode, ...path: Path): YamlNode | undefined {
  const place = nearest(root, path);
  return place.path.length === path.length ? place.node : undefined;
}

export function stringAt(root: YamlNode, ...path: Path): string | undefined {
  const node = nodeAt(root, ...path);
  return typeof node?.value === 'string' && !node.placeholder ? node.value : undefined;
}

export function contains(span: Span, offset: number): boolean {
  return span.start <= offset && offset <= span.end;
}

/** The key or scalar at an offset. */
export function placeAt(node: YamlNode, offset: number, path: Path = []): Place | undefined {
  for (const [step, child] of node.entries ?? node.items?.entries() ?? []) {
    const place: Place = { ...('node' in child ? child : { node: child }), path: [...path, step] };
    if (place.key && contains(place.key.span, offset)) return place;
    if (!contains(place.node.span, offset)) continue;
    const found = place.node.value === undefined ? placeAt(place.node, offset, place.path) : place;
    if (found) return found;
  }
  return undefined;
}
