import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';
import { LingerError, messageOf } from '../model/errors.ts';

export interface Lines {
  /** Undefined stands for a line that was too long to hold. */
  lines: (string | undefined)[];
  /** Bytes of the file read so far, and in all. */
  done: number;
  total: number;
  /** Why the rest of the file cannot be read. */
  damage?: string;
}

/** The API server refuses bodies over 3 MB, and an audit entry holds two. */
export const LONGEST_LINE = 32 * 1024 * 1024;

/** Streams a text file, gzipped or not, in bounded memory. */
export async function* readLines(path: string): AsyncGenerator<Lines> {
  const { input, progress } = await openStream(path);
  let decoder: TextDecoder | undefined;
  let rest: string | undefined = '';
  try {
    for await (const chunk of input as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(
        chunk[0] === 0xff && chunk[1] === 0xfe
          ? 'utf-16le'
          : chunk[0] === 0xfe && chunk[1] === 0xff
            ? 'utf-16be'
            : 'utf-8',
      );
      const [first = '', ...others] = decoder.decode(chunk, { stream: true }).split('\n');
      const lines: (string | undefined)[] = [
        rest === undefined || rest.length > LONGEST_LINE ? undefined : rest + first,
        ...others,
      ];
      rest = lines.pop();
      yield { lines, ...progress() };
    }
    if (rest !== '') yield { lines: [rest], ...progress() };
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw unreadable(path, error);
    yield { lines: [], ...progress(), damage: messageOf(error) };
  }
}

async function openStream(
  path: string,
): Promise<{ input: Readable; progress: () => { done: number; total: number } }> {
  const file = await open(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  try {
    const stats = await file.stat();
    // A pipe cannot be peeked at, and is taken as plain text.
    const magic = stats.isFIFO() ? undefined : (await file.read(Buffer.alloc(2), 0, 2, 0)).buffer;
    const raw = file.createReadStream();
    const progress = (): { done: number; total: number } => ({ done: raw.bytesRead, total: stats.size });
    if (magic?.[0] !== 0x1f || magic[1] !== 0x8b) return { input: raw, progress };
    // A writer that was killed leaves the last block unfinished; what is there still counts.
    const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 64 * 1024 });
    raw.on('error', (error) => gunzip.destroy(error));
    gunzip.on('close', () => raw.destroy());
    return { input: raw.pipe(gunzip), progress };
  } catch (error) {
    await file.close();
    throw unreadable(path, error);
  }
}

function unreadable(path: string, cause: unknown): LingerError {
  return new LingerError(
    'bad-input',
    `Cannot read ${path} (${messageOf(cause)}). Check the path and its permissions.`,
    { cause },
  );
}
