// CRDs are often generated, and ignored by git. What git ignores may also be huge, so the search has limits.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { SKIPPED_FOLDERS, type FindOptions } from './find-files.ts';
import { readSource } from './source-files.ts';
import { holdsCrd } from './yaml/crds.ts';

/** For each ignored folder. */
const MAX_FOLDERS = 200;
const MAX_FILES = 1000;
const HEAD_BYTES = 64 * 1024;
/** These hold the CRDs of other projects and versions. A Go module cache has folders like `name@v1.2.3`. */
const CACHE = /^\.cache$|@v\d/;
export const MANIFEST_NAME = /\.(ya?ml|json)$/i;

/** The files that may hold a CRD at an ignored path. Paths with `crd` in them come first, then those near the top. */
export async function crdCandidates(
  root: string,
  isFolder: boolean,
  excludes?: FindOptions['excludes'],
): Promise<string[]> {
  const [files, folders]: [string[], string[]] = [[], []];
  const add = (path: string, isFolder: boolean): void => {
    const name = basename(path);
    const isWanted = isFolder ? !SKIPPED_FOLDERS.has(name) && !CACHE.test(name) : MANIFEST_NAME.test(name);
    if (!isWanted || excludes?.(path, isFolder)) return;
    (isFolder ? folders : files)[/crd/i.test(relative(dirname(root), path)) ? 'unshift' : 'push'](path);
  };
  add(root, isFolder);
  for (let count = 0; count < MAX_FOLDERS; count++) {
    const folder = folders.shift();
    if (folder === undefined) break;
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => []))
      add(join(folder, entry.name), entry.isDirectory());
  }
  return files.slice(0, MAX_FILES);
}

/** No text if the file holds no CRD or cannot be read: nobody has asked for it to be checked. */
export async function readIgnoredCrd(path: string): Promise<string | undefined> {
  try {
    if (!(await stat(path)).isFile()) return undefined;
    const head = await buffer(createReadStream(path, { end: HEAD_BYTES }));
    if (!head.toString('latin1').replaceAll('\0', '').includes('apiVersion')) return undefined;
    const text = await readSource(path);
    return holdsCrd(text) ? text : undefined;
  } catch {
    return undefined;
  }
}
