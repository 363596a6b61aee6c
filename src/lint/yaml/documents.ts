import { parseDocument, type Document, type YAMLError } from 'yaml';
import { groupOf, isCustomGroup } from '../../model/objects.ts';
import type { Span } from '../finding.ts';
import { buildTree, MAX_DEPTH, nodeAt, stringAt, YamlError, type YamlNode } from './tree.ts';

export interface Manifest {
  apiVersion: string;
  kind: string;
  root: YamlNode;
  /** A template may add fields to the object, so no field can be reported as missing. */
  partial: boolean;
}

export interface YamlDocument {
  span: Span;
  /** One object, or the items of a `List`. For a broken document, the part that could be read. */
  manifests: Manifest[];
  /** It is not YAML until a tool has rendered it. */
  template: boolean;
  error?: YamlError;
}

/** Cuts at `---` lines, as kubectl does, so that one broken document does not affect the others. */
export function splitDocuments(text: string): Span[] {
  const spans: Span[] = [];
  let start = 0;
  for (const match of text.matchAll(/^(?:---(?=\s|#|$)|\.\.\.(?=\s|$))/gm)) {
    spans.push({ start, end: match.index });
    start = match.index + 3;
  }
  return [...spans, { start, end: text.length }];
}

/** The documents that may hold Kubernetes objects. Never throws. */
export function readDocuments(text: string): YamlDocument[] {
  return splitDocuments(text)
    .filter(({ start, end }) => /apiVersion["']?\s*:/.test(text.slice(start, end)))
    .map((span) => readDocument(text, span));
}

export function readDocument(file: string, span: Span): YamlDocument {
  const text = file.slice(span.start, span.end);
  let { root, error } = readTree(text, text, span.start);
  const template = error !== undefined && !error.refused && /\{[{%]/.test(text);
  if (template) ({ root, error } = readTree(maskTemplates(text), text, span.start));
  const partial = template || /^[ \t]*\{[{%]|#@[ !]/m.test(text);
  return { span, manifests: root ? manifestsIn(root, partial) : [], template, error };
}

export function readTree(source: string, text = source, base = 0): { root?: YamlNode; error?: YamlError } {
  const start = { start: base, end: base + 1 };
  const tooDeep = { error: new YamlError(`Values are nested over ${MAX_DEPTH} levels deep`, start, true) };
  // The parser would take seconds to find that out.
  if (/[[{]{1000}/.test(source)) return tooDeep;
  let error: YamlError | undefined;
  try {
    const { contents, errors } = parseLeniently(source);
    if (errors.some(({ code }) => code === 'RESOURCE_EXHAUSTION')) return tooDeep;
    if (errors[0]) {
      const at = base + Math.min(errors[0].pos[0], source.trimEnd().length - 1);
      error = new YamlError(errors[0].message, { start: at, end: at + 1 });
    }
    return { root: buildTree(contents, text, base), error };
  } catch (thrown) {
    if (thrown instanceof RangeError) return tooDeep;
    if (thrown instanceof YamlError) return { error: thrown.refused ? thrown : (error ?? thrown) };
    throw thrown;
  }
}

function parse(text: string): Document.Parsed {
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, strict: false } as const;
  return parseDocument(text.replace(/\r(?!\n)/g, '\n').replace(/^\ufeff/, '\n'), options);
}

/** kubectl accepts quoted text and brackets whose later lines are indented too little. Joining those lines moves no offset. */
function parseLeniently(text: string): Document.Parsed {
  const first = parse(text);
  let latest = first;
  for (let tries = 0; latest.errors[0] && tries < 20; tries++) {
    const from = Math.min(...latest.errors.slice(0, 5).map(({ pos }) => pos[0]));
    const end = closingOffset(text, from, latest.errors[0]);
    const start = text.lastIndexOf('\n', from);
    if (end < 0 || (!text.slice(from, end).includes('\n') && /\S/.test(text.slice(start, from)))) break;
    const at = /\S/.test(text.slice(start, from)) ? from : start;
    text = text.slice(0, at) + text.slice(at, end).replace(/[\r\n]/g, ' ') + text.slice(end);
    latest = parse(text);
  }
  return latest.errors.length === 0 ? latest : first;
}

function closingOffset(text: string, from: number, { message }: YAMLError): number {
  const quote = /^Missing closing (["'])quote/.exec(message)?.[1];
  if (quote) return text.indexOf(quote, from);
  if (!message.includes('must be sufficiently indented')) return -1;
  for (let at = from, open = 1; at < text.length; at++) {
    if ('[{'.includes(text.charAt(at))) open++;
    else if (']}'.includes(text.charAt(at)) && --open === 0) return at;
  }
  return -1;
}

/** Keeps the text's length: a line with only template actions becomes blank, and any other action becomes a word. */
function maskTemplates(text: string): string {
  const marked = text.replace(/\{[{%][^]*?(?:[}%]\}|$)/g, (action) => action.replace(/[^\r\n]/g, '\0'));
  return marked.replace(/^[\0 \t]+(?=$|#)/gm, (line) => ' '.repeat(line.length)).replaceAll('\0', 'x');
}

function manifestsIn(root: YamlNode, partial: boolean, list?: Manifest): Manifest[] {
  // The items of a typed list, such as WidgetList, may leave out their type.
  const apiVersion = stringAt(root, 'apiVersion') ?? list?.apiVersion;
  const kind = stringAt(root, 'kind') ?? list?.kind.slice(0, -'List'.length);
  if (!apiVersion || !kind) return [];
  const manifest = { apiVersion, kind, root, partial };
  const items = kind.endsWith('List') ? nodeAt(root, 'items')?.items : undefined;
  return items ? items.flatMap((item) => manifestsIn(item, partial, manifest)) : [manifest];
}

/** Tools such as Kustomize and kind give their own files an apiVersion too. */
export function isToolFile({ apiVersion }: Pick<Manifest, 'apiVersion'>): boolean {
  const group = groupOf(apiVersion);
  return (
    group !== '' &&
    isCustomGroup(group) &&
    /^[^.]*$|(^|\.)config\.k8s\.io$|^(kind\.x-|kubeadm\.)k8s\.io$/.test(group)
  );
}

export function isCustomResource(manifest: Pick<Manifest, 'apiVersion'>): boolean {
  return isCustomGroup(groupOf(manifest.apiVersion)) && !isToolFile(manifest);
}

export function isCrd({ apiVersion, kind }: Manifest): boolean {
  return kind === 'CustomResourceDefinition' && apiVersion === 'apiextensions.k8s.io/v1';
}
