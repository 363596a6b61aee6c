// Hover and inlay hints in YAML.
import type { Hover, InlayHint, Position, Range } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { isCustomResource, type Manifest } from '../lint/yaml/documents.ts';
import { describeField } from '../lint/yaml/hover.ts';
import { defaultInlays } from '../lint/yaml/inlays.ts';
import { contains, placeAt, type Place } from '../lint/yaml/tree.ts';
import { catalogMarkdown, lookupFinalizer } from '../rules/catalog.ts';
import { escapeMarkdown } from '../text/escape.ts';
import { rangeOf, type Analysis } from './analysis.ts';

function manifestsOf(analysis: Analysis, document: TextDocument): Manifest[] {
  return analysis.documentsOf(document).flatMap(({ manifests }) => manifests);
}

export function hover(analysis: Analysis, document: TextDocument, position: Position): Hover | undefined {
  const offset = document.offsetAt(position);
  const manifest = manifestsOf(analysis, document).findLast(({ root }) => contains(root.span, offset));
  const place = manifest && placeAt(manifest.root, offset);
  if (!place) return undefined;
  const value = aboutFinalizer(analysis, manifest, place) ?? aboutField(analysis, document, manifest, place);
  const { span } = place.key && contains(place.key.span, offset) ? place.key : place.node;
  return value ? { contents: { kind: 'markdown', value }, range: rangeOf(document, span) } : undefined;
}

function aboutFinalizer(
  { state }: Analysis,
  { kind }: Manifest,
  { path, node: { value } }: Place,
): string | undefined {
  const owner = path.at(-3);
  const listed =
    path.at(-2) === 'finalizers' && (owner === 'metadata' || (owner === 'spec' && kind === 'Namespace'));
  if (!listed || typeof value !== 'string') return undefined;
  const entry = lookupFinalizer(value, kind, state.finalizerCatalog);
  const unknown = 'It is not in the catalog. Deletion waits until a controller removes it.';
  return `Finalizer **${escapeMarkdown(value)}**\n\n${entry ? catalogMarkdown(entry) : unknown}`;
}

function aboutField(
  analysis: Analysis,
  document: TextDocument,
  manifest: Manifest,
  { path }: Place,
): string | undefined {
  if (!analysis.givesSchemaHints(document) || !isCustomResource(manifest)) return undefined;
  const known = analysis.schemaOf(analysis.factsFor(document), manifest);
  if (known) {
    const { origin } = known;
    const from =
      'file' in origin
        ? `the workspace: ${analysis.files.nameOf(origin.file)}`
        : `the cluster ${origin.cluster}`;
    return describeField(known.schema, path, from);
  }
  const next = analysis.state.cluster ? 'or install it in the cluster' : 'or connect from the Linger view';
  return path.join() === 'kind'
    ? `Linger has no schema for this kind and version. Add its CRD to the workspace, ${next}.`
    : undefined;
}

export function inlayHints(analysis: Analysis, document: TextDocument, range: Range): InlayHint[] {
  const facts = analysis.factsFor(document);
  if (facts.patch || facts.snippet || facts.test === 'assert') return [];
  const shown = { start: document.offsetAt(range.start), end: document.offsetAt(range.end) };
  return manifestsOf(analysis, document)
    .filter(({ root: { span } }) => span.start <= shown.end && span.end >= shown.start)
    .flatMap((manifest) => {
      const known = analysis.schemaOf(facts, manifest);
      return known ? defaultInlays(document.getText(), manifest, known) : [];
    })
    .filter(({ offset }) => contains(shown, offset))
    .map(({ offset, label, tooltip }) => ({
      position: document.positionAt(offset),
      label,
      tooltip,
      paddingLeft: true,
    }));
}
