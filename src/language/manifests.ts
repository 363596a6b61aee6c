// The objects of a file, for the CodeLens and Preview Apply.
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { isToolFile } from '../lint/yaml/documents.ts';
import { stringAt, toJson } from '../lint/yaml/tree.ts';
import { labelOf } from '../model/objects.ts';
import type { LanguageRequests, ManifestInfo } from '../protocol/language.ts';
import { rangeOf, type Analysis } from './analysis.ts';

export function listManifests(analysis: Analysis, document: TextDocument): ManifestInfo[] {
  const { patch, test } = analysis.factsFor(document);
  return analysis.documentsOf(document).flatMap(({ manifests, template, error }) =>
    manifests.flatMap(({ apiVersion, kind, root }) => {
      const [name, namespace] = [stringAt(root, 'metadata', 'name'), stringAt(root, 'metadata', 'namespace')];
      const templatedNamespace = root.entries?.get('metadata')?.node.entries?.get('namespace')
        ?.node.placeholder;
      if (!name || templatedNamespace || isToolFile({ apiVersion })) return [];
      const range = rangeOf(document, { start: root.span.start, end: root.span.start });
      return {
        apiVersion,
        kind,
        name,
        namespace,
        range,
        canApply: !patch && test !== 'assert' && !template && !error,
      };
    }),
  );
}

export function manifestAt(
  analysis: Analysis,
  document: TextDocument,
  line: number,
): LanguageRequests['linger/manifestAt'][1] {
  const lineEnd = document.offsetAt({ line, character: Number.MAX_SAFE_INTEGER });
  const documents = analysis.documentsOf(document);
  const found =
    documents.find(({ span }) => span.start <= lineEnd && lineEnd <= span.end) ??
    (documents.length === 1 ? documents[0] : undefined);
  if (found?.template) return { refusal: 'This is a template. Render it, and preview the result.' };
  if (found?.error) return { refusal: `This document cannot be read: ${found.error.message}. Fix it first.` };
  const manifest = found?.manifests.findLast(({ root }) => root.span.start <= lineEnd) ?? found?.manifests[0];
  if (!manifest) return { refusal: 'Put the cursor in a Kubernetes object, with its apiVersion and kind.' };
  const { patch, test } = analysis.factsFor(document);
  if (test === 'assert')
    return {
      refusal:
        "This file is a test's assert, which is never applied. Preview the step that makes the object.",
    };
  if (patch)
    return { refusal: 'This file is a Kustomize patch. Run "kubectl kustomize", and preview the result.' };
  const { apiVersion, kind, root } = manifest;
  const [name = '', namespace = ''] = [
    stringAt(root, 'metadata', 'name'),
    stringAt(root, 'metadata', 'namespace'),
  ];
  return {
    json: JSON.stringify({ apiVersion, kind, ...(toJson(root) as object) }),
    label: labelOf({ kind, namespace, name }),
  };
}
