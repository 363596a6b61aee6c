import { groupOf, isCustomGroup } from '../../model/objects.ts';
import type { Span } from '../finding.ts';
import { readTree } from './parse.ts';
import { hasActions, maskTemplates, splitBranches } from './templates.ts';
import { nodeAt, stringAt, YamlError, type YamlNode } from './tree.ts';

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
  /** The `apiVersion` of a whole custom resource that has no kind. */
  missingKind?: Span;
}

/** Cuts at `---` lines, as kubectl does, so that one broken document does not affect the others. */
export function splitDocuments(text: string): Span[] {
  // kubectl also reads JSON objects that follow each other, as jq prints them.
  const separators = /^\s*\{\s*"/.test(text)
    ? /^---(?=\s|#|$)|(?<=\})[ \t\r]*\n\s*(?=\{\s*")/gm
    : /^(?:---(?=\s|#|$)|\.\.\.(?=\s|$))/gm;
  const spans: Span[] = [];
  let start = 0;
  for (const match of text.matchAll(separators)) {
    spans.push({ start, end: match.index });
    start = match.index + match[0].length;
  }
  return [...spans, { start, end: text.length }];
}

/** The documents that may hold Kubernetes objects. Never throws. */
export function readDocuments(text: string): YamlDocument[] {
  return splitDocuments(text)
    .filter(({ start, end }) => /apiVersion["']?\s*:/.test(text.slice(start, end)))
    .map((span) => readDocument(text, span))
    .flatMap((document) => (document.template ? readBranches(text, document) : document));
}

export function readDocument(file: string, span: Span): YamlDocument {
  const text = file.slice(span.start, span.end);
  const { root, error } = readTree(text, text, span.start);
  if (error && !error.refused && hasActions(text)) return readTemplate(file, span);
  const partial = /^[ \t]*\{[{%]|#@[ !]/m.test(text);
  const missingKind = root && !partial ? missingKindIn(root) : undefined;
  return { span, manifests: root ? manifestsIn(root, partial) : [], template: false, error, missingKind };
}

function missingKindIn(root: YamlNode): Span | undefined {
  const apiVersion = stringAt(root, 'apiVersion') ?? '';
  const hasKind = Boolean(nodeAt(root, 'kind')?.value);
  const isObject = isCustomResource({ apiVersion }) && nodeAt(root, 'metadata') !== undefined;
  return isObject && !hasKind ? nodeAt(root, 'apiVersion')?.span : undefined;
}

function readTemplate(file: string, span: Span): YamlDocument {
  const text = file.slice(span.start, span.end);
  const { root, error } = readTree(maskTemplates(text), text, span.start);
  return { span, manifests: root ? manifestsIn(root, true) : [], template: true, error };
}

/** A template's `if` and `else` may each hold an object, with no `---` between them. */
function readBranches(file: string, whole: YamlDocument): YamlDocument[] {
  const { start, end } = whole.span;
  const spans = splitBranches(file.slice(start, end));
  if (spans.length === 1) return [whole];
  const branches = spans.map((span) =>
    readTemplate(file, { start: start + span.start, end: start + span.end }),
  );
  const hasBody = ({ root }: Manifest): boolean =>
    [...(root.entries?.keys() ?? [])].some((key) => !['apiVersion', 'kind', 'metadata'].includes(key));
  if (branches.every(({ manifests }) => manifests.some(hasBody))) return branches;
  // The branches choose a type for one shared body. Which field is meant for which type cannot be told.
  if (![whole, ...branches].some(({ manifests }) => manifests.some(isCustomResource))) return [whole];
  return [{ ...whole, error: new YamlError('The template chooses the type of this object', whole.span) }];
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

/** Tools such as Kustomize, kind and kuttl give their own files an apiVersion too. */
export function isToolFile({ apiVersion }: Pick<Manifest, 'apiVersion'>): boolean {
  const group = groupOf(apiVersion);
  return (
    group !== '' &&
    isCustomGroup(group) &&
    /^[^.]*$|(^|\.)config\.k8s\.io$|^(kind\.x-|kubeadm\.|audit\.)k8s\.io$|^(kuttl\.dev|chainsaw\.kyverno\.io)$/.test(
      group,
    )
  );
}

export function isCustomResource(manifest: Pick<Manifest, 'apiVersion'>): boolean {
  return isCustomGroup(groupOf(manifest.apiVersion)) && !isToolFile(manifest);
}

export function isCrd({ apiVersion, kind }: Manifest): boolean {
  return kind === 'CustomResourceDefinition' && apiVersion === 'apiextensions.k8s.io/v1';
}
