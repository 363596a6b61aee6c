// `why --if-deleted` and `scan --finalizers`.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { requestForManifests, requestForObject, type ManifestFile } from '../explain/deletion-request.ts';
import { finalizerInventory } from '../explain/finalizer-inventory.ts';
import { forecast } from '../explain/forecast.ts';
import { readInput } from '../lint/inputs.ts';
import { cannotRead, MAX_FILE_MEGABYTES, MAX_FILE_SIZE } from '../lint/source-files.ts';
import { LingerError } from '../model/errors.ts';
import { decodeText } from '../text/decode.ts';
import { markdownLines, terminalLines, type Block } from '../text/document.ts';
import { forecastBlocks, inventoryBlocks } from '../text/forecast-text.ts';
import { withDocs } from '../text/report.ts';
import { setExitCode } from './exit-code.ts';
import { SHELL } from './findings-text.ts';
import type { Flags } from './options.ts';
import { print, printData, wantsData } from './output.ts';
import { withSource, type ListedSource } from './sources.ts';

/** `target` is TYPE/NAME, or the paths of `-f`. */
export async function whyIfDeleted(
  target: { type: string; name: string } | string[],
  flags: Flags,
): Promise<void> {
  const files = Array.isArray(target) ? (await Promise.all(target.map(readManifests))).flat() : [];
  await withSource(flags, async ({ scope, context, namespace, resolve, notFound }) => {
    const object = Array.isArray(target) ? undefined : resolve(target).object;
    const request = object
      ? ((await requestForObject(scope, object)) ?? Promise.reject(await notFound(object)))
      : requestForManifests(scope, files, namespace);
    const answer = await forecast(scope, await request);
    const { verdict, findings, skipped } = answer;
    setExitCode(verdict === 'would-hang' || verdict === 'may-hang', skipped);
    if (wantsData(flags)) return printData(flags, { context, ...answer, findings: withDocs(findings) });
    printBlocks(flags, (verbose) =>
      forecastBlocks(answer, scope.reads ? `context ${context}` : context, verbose),
    );
  });
}

export async function scanFinalizers(
  { scope, context, namespace, place }: ListedSource,
  flags: Flags,
): Promise<void> {
  const inventory = await finalizerInventory(scope);
  const { finalizers, skipped } = inventory;
  const findings = finalizers.flatMap(({ abandoned }) => abandoned ?? []);
  setExitCode(
    findings.some(({ severity }) => severity === 'warning'),
    skipped,
  );
  if (!wantsData(flags)) return printBlocks(flags, (verbose) => inventoryBlocks(inventory, place, verbose));
  printData(flags, {
    context,
    namespace,
    finalizers: finalizers.map((use) => ({ ...use, abandoned: use.abandoned?.severity === 'warning' })),
    findings: withDocs(findings),
    skipped,
  });
}

function printBlocks({ output, verbose = false }: Flags, blocksOf: (verbose: boolean) => Block[]): void {
  print(output === 'markdown' ? markdownLines(blocksOf(true)) : terminalLines(blocksOf(verbose), SHELL));
}

/** As for kubectl, a folder stands for the manifests that are directly in it. */
async function readManifests(path: string): Promise<ManifestFile[]> {
  const stats = path === '-' ? undefined : await stat(path).catch(() => undefined);
  const isFolder = stats?.isDirectory();
  const isPipe = !isFolder && !stats?.isFile();
  const names = isFolder
    ? (await readdir(path)).filter((name) => /\.(ya?ml|json)$/.test(name)).map((name) => join(path, name))
    : [path];
  if (names.length === 0) throw new LingerError('bad-input', `${path} has no .yaml, .yml or .json file.`);
  return Promise.all(
    names.sort().map(async (name) => {
      try {
        return { name, isPipe, text: await (name === '-' ? readInput() : readFile(name)) };
      } catch (error) {
        throw new LingerError(
          'bad-input',
          `Cannot read ${name === '-' ? 'standard input' : name}. ${cannotRead(error).message}`,
        );
      }
    }),
  );
}

/** Also reads a pipe, such as `<(helm get manifest shop)`. */
async function readFile(path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_FILE_SIZE }));
  if (bytes.length <= MAX_FILE_SIZE) return decodeText(bytes);
  throw new LingerError(
    'bad-input',
    `It is larger than ${MAX_FILE_MEGABYTES} MB. Split it, and give each part with -f.`,
  );
}
