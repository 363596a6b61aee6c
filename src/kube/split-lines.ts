import { LingerError } from '../model/errors.ts';

/** etcd stores objects of 1.5 MB by default; this leaves room for larger settings and for JSON's escapes. */
const MAX_LINE_BYTES = 64 << 20;

/** The start of a line whose end has not arrived. */
export type Unfinished = readonly Buffer[];

/** Splits a watch stream, one event to a line. It cuts bytes, not text, since a chunk may end inside a character. */
export function splitLines(
  unfinished: Unfinished,
  chunk: Buffer,
): { lines: string[]; unfinished: Unfinished } {
  const lines: string[] = [];
  let head = unfinished;
  let start = 0;
  for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, start)) {
    const line =
      head.length > 0
        ? Buffer.concat([...head, chunk.subarray(0, end)]).toString()
        : chunk.toString('utf8', start, end);
    if (line.trim() !== '') lines.push(line);
    head = [];
    start = end + 1;
  }
  if (start < chunk.length) head = [...head, chunk.subarray(start)];
  if (head.reduce((bytes, part) => bytes + part.length, 0) > MAX_LINE_BYTES) {
    throw new LingerError(
      'api',
      'The server sent a watch event of more than 64 MB. Check any proxy before it.',
    );
  }
  return { lines, unfinished: head };
}
