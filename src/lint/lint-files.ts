import { readdir, stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import pLimit from 'p-limit';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { LingerError } from '../model/errors.ts';
import type { TypeName } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { decodeText } from '../text/decode.ts';
import type { LintFinding, Span } from './finding.ts';
import {
  cannotRead,
  fileKey,
  filesUnder,
  MAX_FILE_SIZE,
  readSource,
  SOURCE_NAME,
  tooLarge,
} from './source-files.ts';
import { isGo, LintWorkspace } from './workspace.ts';
import { checkYaml } from './yaml/check.ts';
import { holdsCrd } from './yaml/crds.ts';
import { readDocuments } from './yaml/documents.ts';
import { KUSTOMIZATIONS } from './yaml/patches.ts';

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
  checked: { customResources: number; yamlFiles: number; goFiles: number };
  noSchema: (TypeName & { count: number })[];
  /** Templates that cannot be read until they are rendered. */
  unrendered: number;
  /** Input that could not be read or was refused. */
  failed: Skipped[];
}

type Files = Map<string, { name: string; text: string }>;
type Fail = (what: string, error: unknown) => void;

/** `-` is standard input. CRDs among `paths` count too, but those in `crdPaths` win. */
export async function lintFiles(paths: string[], crdPaths: string[]): Promise<LintReport> {
  const checked = { customResources: 0, yamlFiles: 0, goFiles: 0 };
  const report: LintReport = { findings: [], checked, noSchema: [], unrendered: 0, failed: [] };
  const fail: Fail = (what, error) => report.failed.push({ what, reason: cannotRead(error).message });
  const workspace = new LintWorkspace();
  const crds = await readAll(crdPaths, /\.(ya?ml|json)$/i, fail);
  if (
    crdPaths.length > 0 &&
    report.failed.length === 0 &&
    ![...crds.values()].some(({ text }) => holdsCrd(text))
  )
    fail(
      crdPaths.join(', '),
      badInput('There is no CRD with a schema here. Give --crd a CRD file, or a folder of them.'),
    );
  const files = await readAll(paths, SOURCE_NAME, fail);
  for (const [key, { text }] of crds) workspace.set(key, text, true);
  for (const [key, { text }] of [...files, ...(await neighboursOf(files))]) workspace.set(key, text);
  if ([...files.keys()].some(isGo)) await workspace.loadGo();

  const noSchema = new Map<string, TypeName & { count: number }>();
  for (const [key, { name, text }] of files) {
    const locate = locator(name, text);
    let findings: LintFinding[];
    if (isGo(key)) {
      checked.goFiles++;
      findings = workspace.go?.lint(key) ?? [];
    } else {
      checked.yamlFiles++;
      const result = checkYaml(text, readDocuments(text), workspace.factsFor(key, text));
      findings = result.findings;
      checked.customResources += result.checked;
      report.unrendered += result.unrendered;
      for (const { apiVersion, kind } of result.noSchema) {
        const id = `${apiVersion} ${kind}`;
        noSchema.set(id, { apiVersion, kind, count: (noSchema.get(id)?.count ?? 0) + 1 });
      }
      for (const { span, message } of result.refused)
        fail(
          `${name}:${locate(span).line}`,
          badInput(`${message}, so this document was not checked. Simplify it.`),
        );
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
        `${name}:${locator(name, text)(error.span).line}`,
        badInput(`This CRD cannot be read. ${error.message}.`),
      );
  }
  return { ...report, noSchema: [...noSchema.values()] };
}

function badInput(message: string): LingerError {
  return new LingerError('bad-input', message);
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

async function readAll(paths: string[], wanted: RegExp, fail: Fail): Promise<Files> {
  const names: string[] = [];
  for (const path of paths) {
    const isFolder = path !== '-' && (await stat(path).catch(() => undefined))?.isDirectory();
    const found = isFolder ? await filesUnder(path, wanted, fail) : [path];
    if (found.length === 0)
      fail(path, badInput('This folder has no files of the kind that Linger reads. Check the path.'));
    for (const name of found) names.push(name);
  }
  const unique = new Map(names.map((name) => [fileKey(name), name]));
  const read = await pLimit(16).map(unique, async ([key, name]) => {
    try {
      return [[key, { name, text: await (name === '-' ? readInput() : readSource(name)) }] as const];
    } catch (error) {
      fail(name, error);
      return [];
    }
  });
  return new Map(read.flat());
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_FILE_SIZE) throw tooLarge();
    chunks.push(chunk);
  }
  if (size === 0) throw badInput('Standard input is empty. Check the command that feeds it.');
  return decodeText(Buffer.concat(chunks));
}

/** Files that are read but not checked: the rest of each Go package, and the kustomizations that may list a file as a patch. */
async function neighboursOf(files: Files): Promise<Files> {
  const packages = new Set([...files.keys()].filter(isGo).map((file) => dirname(file)));
  const folders = new Set([...files.keys()].map((file) => dirname(file)));
  for (const folder of folders) folders.add(dirname(folder));
  const names = await pLimit(16).map(folders, async (folder) =>
    (await readdir(folder).catch(() => []))
      .filter((name) => KUSTOMIZATIONS.includes(name) || (isGo(name) && packages.has(folder)))
      .map((name) => join(folder, name)),
  );
  return readAll(
    names.flat().filter((name) => !files.has(fileKey(name))),
    SOURCE_NAME,
    () => undefined,
  );
}
