import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { LingerError, messageOf } from '../model/errors.ts';
import { LineSplitter } from '../text/lines.ts';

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
export const MAX_LINE_BYTES = 32 * 1024 * 1024;

/** Streams a text file, gzipped or not, in bounded memory. */
export async function* readLines(path: string): AsyncGenerator<Lines> {
  const { input, progress } = await openStream(path);
  const splitter = new LineSplitter(MAX_LINE_BYTES);
  let decoder: TextDecoder | undefined;
  try {
    for await (const chunk of input as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
      // The splitter takes UTF-8. A line is trimmed before it is parsed, which drops a UTF-8 byte order mark.
      const bytes =
        decoder.encoding === 'utf-8' ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }));
      yield { lines: splitter.push(bytes), ...progress() };
    }
    const rest = splitter.rest();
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
    // The first bytes of a pipe cannot be read twice, so a pipe is taken to be uncompressed.
    const magic = stats.isFIFO() ? undefined : (await file.read(Buffer.alloc(2), 0, 2, 0)).buffer;
    const raw = file.createReadStream();
    const progress = (): { done: number; total: number } => ({ done: raw.bytesRead, total: stats.size });
    if (magic?.[0] !== 0x1f || magic[1] !== 0x8b) return { input: raw, progress };
    // A writer that was killed leaves the last block unfinished. The part that it wrote is still read.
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
