import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { TooLargeError } from './api.ts';
import { parseBody } from './responses.ts';
import type { RawResponse } from './transport.ts';

/** Half of the longest string that Node can hold. */
const MAX_BYTES = 256 << 20;

/** Reads and parses a whole answer. It stops as soon as that is known to be too large. */
export async function readBody(
  { status, headers, body }: RawResponse,
  maxBytes = MAX_BYTES,
  onChunk?: (bytes: number) => void,
): Promise<{ body: unknown; bytes: number }> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    if ((size += chunk.length) > maxBytes) throw new TooLargeError(maxBytes);
    chunks.push(chunk);
    onChunk?.(chunk.length);
  }
  const sent = Buffer.concat(chunks, size);
  const plain = headers['content-encoding'] === 'gzip' ? await unzip(sent, maxBytes) : sent;
  return { body: parseBody(plain.toString(), headers['content-type'], status < 300), bytes: plain.length };
}

function unzip(sent: Buffer, maxBytes: number): Promise<Buffer> {
  return promisify(gunzip)(sent, { maxOutputLength: maxBytes, chunkSize: 256 << 10 }).catch(
    (error: unknown) => {
      throw error instanceof RangeError ? new TooLargeError(maxBytes) : error;
    },
  );
}
