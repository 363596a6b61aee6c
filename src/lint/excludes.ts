import { dirname, isAbsolute } from 'node:path';
import type { Ignore } from 'ignore';
import { LingerError } from '../model/errors.ts';
import { patternPath, patternsOf } from './gitignore.ts';

/** The values of `--exclude`. Each is read as a line of a .gitignore. */
export class Excludes {
  private readonly globs: { glob: string; patterns: Ignore; used: boolean }[];

  constructor(globs: string[]) {
    this.globs = globs.map((glob) => {
      if (glob.startsWith('!'))
        throw new LingerError(
          'bad-input',
          `--exclude ${glob}: a pattern cannot start with "!". Name the paths to check instead.`,
        );
      const lines = [
        glob.replace(/^\.\//, '/'),
        ...(isAbsolute(glob) ? [`/${patternPath('.', glob, false)}`] : []),
      ];
      return { glob, patterns: patternsOf(lines.join('\n')), used: false };
    });
  }

  /** A pattern may start at the working folder, or at `root`, the folder that the user named. */
  matches(path: string, isFolder: boolean, root = dirname(path)): boolean {
    const [fromHere, fromRoot] = [patternPath('.', path, isFolder), patternPath(root, path, isFolder)];
    const matching = this.globs.filter(({ glob, patterns }) => {
      // `--exclude test` must not match a folder that only lies on the way to `../test/project`.
      const reaches = !fromHere.startsWith('../') || glob.startsWith('../') || isAbsolute(glob);
      return patterns.ignores(fromRoot) || (reaches && patterns.ignores(fromHere));
    });
    for (const each of matching) each.used = true;
    return matching.length > 0;
  }

  unused(): string[] {
    return this.globs.filter(({ used }) => !used).map(({ glob }) => glob);
  }
}
