import { basename, relative } from 'node:path';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { TypeName } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { Excludes } from './excludes.ts';
import type { LintFinding, Span } from './finding.ts';
import { badInput, readCrdPaths, readNeighbours, readPaths, type Fail } from './inputs.ts';
import { isJson } from './json-manifests.ts';
import { cannotRead } from './source-files.ts';
import { isGo, LintWorkspace } from './workspace.ts';
import { checkYaml } from './yaml/check.ts';
import { holdsCrd } from './yaml/crds.ts';
import { readDocuments } from './yaml/documents.ts';
import { TEST_FILE_NAME } from './yaml/test-files.ts';

/** Lines and columns count from 1. */
export interface Location {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export type FileFinding = Omit<LintFinding, 'span' | 'fixes' | 'related'> &
  Location & { fixes?: { text: string }[]; related?: Location & { message: string } };

export interface LintReport {
  findings: FileFinding[];
  checked: { customResources: number; yamlFiles: number; jsonFiles: number; goFiles: number };
  noSchema: (TypeName & { count: number })[];
  /** Templates that cannot be read until they are rendered. */
  unrendered: number;
  /** Input that could not be read or was refused. */
  failed: (Skipped & { file: string; line?: number })[];
  /** The files and folders that .gitignore or `--exclude` kept out. */
  leftOut: string[];
  /** The values of `--exclude` that matched nothing. */
  unusedExcludes: string[];
}

/** `-` is standard input. CRDs among `paths` count too, but those in `crdPaths` win. */
export async function lintFiles(
  paths: string[],
  crdPaths: string[],
  excludeGlobs: string[],
): Promise<LintReport> {
  const checked = { customResources: 0, yamlFiles: 0, jsonFiles: 0, goFiles: 0 };
  const report: Omit<LintReport, 'leftOut' | 'unusedExcludes'> = {
    findings: [],
    checked,
    noSchema: [],
    unrendered: 0,
    failed: [],
  };
  const fail: Fail = (file, error, line) =>
    report.failed.push({
      what: line ? `${file}:${line}` : file,
      reason: cannotRead(error).message,
      file,
      line,
    });
  const excludes = new Excludes(excludeGlobs);
  const workspace = new LintWorkspace();
  const crds = await readCrdPaths(crdPaths, fail);
  if (report.failed.length === 0 && ![...crds.values()].some(({ text }) => holdsCrd(text)))
    for (const path of crdPaths)
      fail(path, badInput('There is no CRD with a schema here. Give --crd a CRD file, or a folder of them.'));
  const { files, leftOut, ignoredCrds } = await readPaths(paths, excludes, fail);
  for (const [key, { text }] of crds) workspace.set(key, text, true);
  for (const [key, { text }] of files) workspace.set(key, text);
  for (const [key, text] of ignoredCrds) {
    if (crds.has(key)) continue;
    workspace.crds.setIgnored(key, true);
    workspace.set(key, text);
  }
  for (const [key, { text }] of await readNeighbours(files)) {
    // A CRD in such a file is not among the paths, and may have been excluded.
    if (TEST_FILE_NAME.test(basename(key))) workspace.tests.set(key, text);
    else workspace.set(key, text);
  }
  if ([...files.keys()].some(isGo)) await workspace.loadGo();

  const noSchema = new Map<string, TypeName & { count: number }>();
  for (const [key, { name, text }] of files) {
    const locate = locator(name, text);
    let findings: LintFinding[];
    if (isGo(key)) {
      checked.goFiles++;
      findings = workspace.go?.lint(key) ?? [];
    } else {
      checked[isJson(key) ? 'jsonFiles' : 'yamlFiles']++;
      const result = checkYaml(text, readDocuments(text), workspace.factsFor(key, text));
      findings = result.findings;
      checked.customResources += result.checked;
      report.unrendered += result.unrendered;
      for (const { apiVersion, kind } of result.noSchema) {
        const id = `${apiVersion} ${kind}`;
        noSchema.set(id, { apiVersion, kind, count: (noSchema.get(id)?.count ?? 0) + 1 });
      }
      for (const { span, message } of result.refused)
        fail(name, badInput(`${message}, so this document was not checked. Simplify it.`), locate(span).line);
    }
    for (const { span, fixes, related, ...finding } of findings) {
      const other =
        related &&
        locator(files.get(related.file)?.name ?? relative('.', related.file), workspace.goText(related.file));
      report.findings.push({
        ...finding,
        ...locate(span),
        fixes: fixes?.map(({ title }) => ({ text: title })),
        related: other && { ...other(related.span), message: related.message },
      });
    }
  }
  for (const [key, { name, text }] of crds) {
    const error = workspace.crds.errorIn(key);
    if (error)
      fail(
        name,
        badInput(`This CRD cannot be read. ${error.message}.`),
        locator(name, text)(error.span).line,
      );
  }
  return { ...report, noSchema: [...noSchema.values()], leftOut, unusedExcludes: excludes.unused() };
}

function locator(file: string, text: string): (span: Span) => Location {
  const document = TextDocument.create(file, '', 0, text);
  return (span) => {
    const [start, end] = [document.positionAt(span.start), document.positionAt(span.end)];
    return {
      file,
      line: start.line + 1,
      column: start.character + 1,
      endLine: end.line + 1,
      endColumn: end.character + 1,
    };
  };
}
