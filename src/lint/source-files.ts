// Naming and reading a YAML, JSON or Go file.
import { readFile, stat } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { LingerError, messageOf } from '../model/errors.ts';
import { decodeText } from '../text/decode.ts';

export const MAX_FILE_MEGABYTES = 10;
export const MAX_FILE_SIZE = MAX_FILE_MEGABYTES * 1024 * 1024;

/** One name for each file: absolute, with `/`, and with a Windows drive letter as VS Code writes it. */
export function fileKey(path: string): string {
  return resolve(path)
    .replaceAll(sep, '/')
    .replace(/^[A-Z]:/, (drive) => drive.toLowerCase());
}

export function cannotRead(error: unknown): LingerError {
  if (error instanceof LingerError) return error;
  const reasons: Record<string, string> = {
    ENOENT: 'There is no such file or folder. Check the path.',
    EACCES: 'It may not be read. Check its permissions.',
  };
  const reason =
    reasons[(error as NodeJS.ErrnoException).code ?? ''] ?? `It cannot be read: ${messageOf(error)}.`;
  return new LingerError('bad-input', reason, { cause: error });
}

export function tooLarge(): LingerError {
  return new LingerError(
    'bad-input',
    `It is larger than ${MAX_FILE_MEGABYTES} MB. Split it, or leave it out with --exclude.`,
  );
}

export async function readSource(path: string): Promise<string> {
  try {
    const about = await stat(path);
    if (!about.isFile())
      throw new LingerError('bad-input', 'It is not a regular file. Pipe it to "linger lint -".');
    if (about.size > MAX_FILE_SIZE) throw tooLarge();
    return decodeText(await readFile(path));
  } catch (error) {
    throw cannotRead(error);
  }
}
