import { groupOf, isCustomGroup } from '../../model/objects.ts';
import type { Span } from '../finding.ts';
import { readTree } from './parse.ts';
import { nodeAt, stringAt, type YamlError, type YamlNode } from './tree.ts';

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
