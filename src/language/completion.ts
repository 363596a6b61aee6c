import {
  CompletionItemKind,
  InsertTextMode,
  type CompletionItem,
  type Position,
} from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { MAX_FILE_SIZE } from '../lint/source-files.ts';
import { expectsType, suggestType } from '../lint/yaml/complete-type.ts';
import { suggest, type Suggestion } from '../lint/yaml/complete.ts';
import { cursorAt, type Cursor } from '../lint/yaml/cursor.ts';
import type { TypeName } from '../model/objects.ts';
import { printable } from '../text/escape.ts';
import { rangeOf, type Analysis } from './analysis.ts';

type ClusterTypes = (source: string) => Promise<TypeName[]>;

export async function completions(
  analysis: Analysis,
  clusterTypes: ClusterTypes,
  document: TextDocument,
  position: Position,
): Promise<CompletionItem[]> {
  const [text, offset] = [document.getText(), document.offsetAt(position)];
  const cursor =
    text.length <= MAX_FILE_SIZE && analysis.givesSchemaHints(document) ? cursorAt(text, offset) : undefined;
  if (!cursor) return [];
  const [, tail = '', colon] = /^([\w./-]*)(:)?/.exec(text.slice(offset, offset + 200)) ?? [];
  const range = rangeOf(document, { start: cursor.start, end: offset + tail.length });
  // Right after a colon or a dash, YAML needs a space first.
  const space = /[:-]/.test(text.charAt(cursor.start - 1)) ? ' ' : '';
  const keyStart = { line: position.line, character: cursor.column };
  const suggestions = await suggestionsAt(analysis, clusterTypes, document, cursor);
  return suggestions.map(({ kind, label, insert, lineAbove, detail, description, first, more }) => ({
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
    additionalTextEdits: lineAbove
      ? [{ range: { start: keyStart, end: keyStart }, newText: `${lineAbove}\n${' '.repeat(cursor.column)}` }]
      : undefined,
    command: more && !colon ? { title: 'Suggest', command: 'editor.action.triggerSuggest' } : undefined,
  }));
}

async function suggestionsAt(
  analysis: Analysis,
  clusterTypes: ClusterTypes,
  document: TextDocument,
  cursor: Cursor,
): Promise<Suggestion[]> {
  if (expectsType(cursor)) {
    const { cluster } = analysis.state;
    const served = cluster ? await clusterTypes(cluster.source) : [];
    return suggestType(cursor, [...analysis.files.workspace.crds.types(), ...served]);
  }
  const [apiVersion, kind] = [cursor.top.get('apiVersion'), cursor.top.get('kind')];
  const known = apiVersion && kind && analysis.schemaOf(analysis.factsFor(document), { apiVersion, kind });
  return known ? suggest(cursor, known.schema) : [];
}
