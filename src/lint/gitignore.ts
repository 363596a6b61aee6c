// Which files git ignores. The patterns of each file are matched by the ignore package.
import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';

/** The ignore files that apply inside a folder, from the outermost to the nearest. */
export type IgnoreFiles = readonly { folder: string; patterns: Ignore }[];
/** Gives no text for a file that does not exist. */
type ReadText = (path: string) => Promise<string | undefined>;

/** The nearest folder that has `.git`, from `path` upwards. */
export function repositoryOf(path: string): string | undefined {
  const folder = resolve(path);
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

export function patternsOf(lines: string | Ignore): Ignore {
  return ignore({ ignoreCase: false, allowRelativePaths: true }).add(lines);
}

/** A path as patterns see it: from `folder`, with `/`, and ending in `/` if it is a folder. */
export function patternPath(folder: string, path: string, isFolder: boolean): string {
  return relative(folder, path).replaceAll(sep, '/') + (isFolder ? '/' : '');
}

/** The nearest file that has a matching pattern decides. */
export function isIgnored(files: IgnoreFiles, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of files.toReversed()) {
    const { ignored, unignored } = patterns.test(patternPath(folder, path, isFolder));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The files that apply inside `folder`, given those that apply around it. */
export async function ignoreFilesIn(
  folder: string,
  outer: IgnoreFiles,
  read: ReadText,
): Promise<IgnoreFiles> {
  const isRepository = existsSync(join(folder, '.git'));
  const inherited = (isRepository ? [] : outer).map((file) => {
    const path = patternPath(file.folder, folder, true);
    if (!file.patterns.ignores(path)) return file;
    // A nearer file has taken this folder back. Its contents must not count as ignored along with it.
    return { ...file, patterns: patternsOf(file.patterns).add(`!/${path.replace(/[\\*?[\]]/g, '\\$&')}`) };
  });
  const names = isRepository ? ['.git/info/exclude', '.gitignore'] : ['.gitignore'];
  const texts = await Promise.all(names.map((name) => read(join(folder, name))));
  return [...inherited, ...texts.flatMap((text) => (text ? { folder, patterns: patternsOf(text) } : []))];
}

/** The files above `folder` in its repository. A user who names a folder that they ignore whole wants it read, so then there are none. */
export async function ignoreFilesAbove(folder: string, read: ReadText): Promise<IgnoreFiles> {
  const repository = repositoryOf(folder);
  if (repository === undefined || repository === resolve(folder)) return [];
  const parent = dirname(resolve(folder));
  const files = await ignoreFilesIn(parent, await ignoreFilesAbove(parent, read), read);
  return isIgnored(files, join(folder, 'any-file'), false) ? [] : files;
}
