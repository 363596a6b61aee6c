import type { ReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { LingerError, messageOf } from '../model/errors.ts';

export interface Chunk {
  /** UTF-8, with no byte order mark. It may end inside a character. */
  bytes: Buffer;
  /** Bytes of the file read so far, and in all. */
  done: number;
  total: number;
  /** Why the rest of the file cannot be read. */
  damage?: string;
}

/** Streams a text file, gzipped or not. */
export async function* readChunks(path: string): AsyncGenerator<Chunk> {
  const { input, progress } = await openStream(path);
  let decoder: TextDecoder | undefined;
  try {
    for await (const chunk of input) {
      const marked = decoder ? undefined : getBOMEncoding(chunk);
      decoder ??= new TextDecoder(marked ?? 'utf-8');
      const bytes =
        decoder.encoding === 'utf-8'
          ? chunk.subarray(marked ? 3 : 0)
          : Buffer.from(decoder.decode(chunk, { stream: true }));
      yield { bytes, ...progress() };
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw unreadable(path, error);
    yield { bytes: Buffer.alloc(0), ...progress(), damage: messageOf(error) };
  }
}

async function openStream(
  path: string,
): Promise<{ input: AsyncIterable<Buffer>; progress: () => { done: number; total: number } }> {
  const file = await open(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  try {
    const stats = await file.stat();
    // The first bytes of a pipe cannot be read twice, so a pipe is taken to be uncompressed.
    const magic = stats.isFIFO() ? undefined : (await file.read(Buffer.alloc(2), 0, 2, 0)).buffer;
    const raw = file.createReadStream();
    const progress = (): { done: number; total: number } => ({ done: raw.bytesRead, total: stats.size });
    if (magic?.[0] !== 0x1f || magic[1] !== 0x8b) return { input: raw, progress };
    return { input: gunzipped(raw), progress };
  } catch (error) {
    await file.close();
    throw unreadable(path, error);
  }
}

/** A file that is cut short gives all the text that it holds, and then the error. */
async function* gunzipped(raw: ReadStream): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: 64 * 1024 });
  raw.on('error', (error) => gunzip.destroy(error));
  // Without the flush, zlib would drop the text of the last block when it finds that the end is missing.
  raw.on('end', () => gunzip.flush(() => gunzip.end()));
  gunzip.on('close', () => raw.destroy());
  try {
    yield* raw.pipe(gunzip, { end: false }) as AsyncIterable<Buffer>;
  } catch (error) {
    if (gunzip.readableLength > 0) yield gunzip.read() as Buffer;
    throw error;
  }
  // zlib takes a zero after a member for padding, and stops with no error. A crash leaves zeros in place of lost writes.
  if (gunzip.bytesWritten < raw.bytesRead)
    throw Object.assign(new Error('zeros in place of compressed data'), { code: 'Z_DATA_ERROR' });
}

function unreadable(path: string, cause: unknown): LingerError {
  return new LingerError(
    'bad-input',
    `Cannot read ${path} (${messageOf(cause)}). Check the path and its permissions.`,
    { cause },
  );
}
