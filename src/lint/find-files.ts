// Finding the YAML, JSON and Go files of a folder.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { LingerError } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import { ignoreFilesAbove, ignoreFilesIn, isIgnored, type IgnoreFiles } from './gitignore.ts';
import { isJson, isJsonManifest } from './json-manifests.ts';
import { cannotRead, readSource } from './source-files.ts';

export const SKIPPED_FOLDERS = new Set(['node_modules', 'vendor', '.git']);
export const SOURCE_NAME = /\.(ya?ml|json|go)$|^Kustomization$/i;

export interface FindOptions {
  wanted: RegExp;
  gitignore: boolean;
  /** Leaves out a file, or a folder with all that is in it. */
  excludes?: (path: string, isFolder: boolean) => boolean;
  /** Called for each file or folder that `gitignore` or `excludes` has left out. */
  onLeftOut?: (path: string) => void;
  /** Called for those of them that only `gitignore` has left out. */
  onIgnored?: (path: string, isFolder: boolean) => void;
  onError: (path: string, error: LingerError) => void;
}

/** Sorted. Links to folders are not followed, so a loop cannot form. */
export async function findFiles(root: string, options: FindOptions): Promise<string[]> {
  const { wanted, gitignore, excludes, onLeftOut, onIgnored, onError } = options;
  const limit = pLimit(4);
  const failed = (path: string, error: unknown): [] => (onError(path, cannotRead(error)), []);
  const readIgnoreFile = (path: string): Promise<string | undefined> =>
    readSource(path).catch((error: unknown) => {
      if (!['ENOENT', 'ENOTDIR'].includes(textAt(error, 'cause', 'code') ?? '')) failed(path, error);
      return undefined;
    });

  const visit = async (folder: string, outer: IgnoreFiles): Promise<string[]> => {
    const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) =>
      failed(folder, error),
    );
    if (entries.length === 0) return [];
    const ignoreFiles = gitignore ? await ignoreFilesIn(folder, outer, readIgnoreFile) : [];
    const found = entries.map(async (entry): Promise<string[]> => {
      const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
      // `._x` is macOS metadata, and `.#x` an Emacs lock.
      if (isFolder ? SKIPPED_FOLDERS.has(entry.name) : !wanted.test(entry.name) || /^\.[_#]/.test(entry.name))
        return [];
      const isExcluded = excludes?.(path, isFolder);
      if (isExcluded || isIgnored(ignoreFiles, path, isFolder)) {
        onLeftOut?.(path);
        if (!isExcluded) onIgnored?.(path, isFolder);
        return [];
      }
      if (isFolder) return visit(path, ignoreFiles);
      try {
        return !isJson(path) || (await limit(isJsonManifest, path)) ? [path] : [];
      } catch (error) {
        return failed(path, error);
      }
    });
    return (await Promise.all(found)).flat();
  };

  return (await visit(root, gitignore ? await ignoreFilesAbove(root, readIgnoreFile) : [])).sort();
}
