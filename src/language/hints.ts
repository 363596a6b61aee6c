// Hover, completion and inlay hints in YAML.
import {
  CompletionItemKind,
  InsertTextMode,
  type CompletionItem,
  type Hover,
  type InlayHint,
  type Position,
  type Range,
} from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { MAX_FILE_SIZE } from '../lint/source-files.ts';
import { suggest } from '../lint/yaml/complete.ts';
import { cursorAt } from '../lint/yaml/cursor.ts';
import { isCustomResource, type Manifest } from '../lint/yaml/documents.ts';
import { describeField } from '../lint/yaml/hover.ts';
import { defaultInlays } from '../lint/yaml/inlays.ts';
import { contains, placeAt, type Place } from '../lint/yaml/tree.ts';
import { catalogMarkdown, lookupFinalizer } from '../rules/catalog.ts';
import { escapeMarkdown, printable } from '../text/escape.ts';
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

export function completions(
  analysis: Analysis,
  document: TextDocument,
  position: Position,
): CompletionItem[] {
  const [text, offset] = [document.getText(), document.offsetAt(position)];
  const cursor =
    text.length <= MAX_FILE_SIZE && analysis.givesSchemaHints(document) ? cursorAt(text, offset) : undefined;
  const known = cursor && analysis.schemaOf(analysis.factsFor(document), cursor.type);
  if (!known) return [];
  const [, tail = '', colon] = /^([\w./-]*)(:)?/.exec(text.slice(offset, offset + 200)) ?? [];
  const range = rangeOf(document, { start: cursor.start, end: offset + tail.length });
  // Right after a colon or a dash, YAML needs a space first.
  const space = /[:-]/.test(text.charAt(cursor.start - 1)) ? ' ' : '';
  return suggest(cursor, known.schema).map(({ kind, label, insert, detail, description, first, more }) => ({
    label: printable(label),
    labelDetails: { description: printable(detail) },
    kind: kind === 'key' ? CompletionItemKind.Property : CompletionItemKind.EnumMember,
    documentation: description,
    sortText: `${first ? 0 : 1}${label}`,
    insertTextMode: InsertTextMode.asIs,
    textEdit: {
      range,
      newText: space + (colon && kind === 'key' ? insert.replace(/:\s[\s-]*$/, '') : insert),
    },
    command: more && !colon ? { title: 'Suggest', command: 'editor.action.triggerSuggest' } : undefined,
  }));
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
