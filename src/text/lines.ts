const LINE_FEED = 10;

/** Splits a UTF-8 stream into lines in bounded memory. It cuts bytes, not text, since a chunk may end inside a character. */
export class LineSplitter {
  private readonly maxBytes: number;
  /** The start of a line whose end has not arrived. */
  private parts: Buffer[] = [];
  private bytes = 0;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  /** The lines that this chunk ends. A line that grows past the limit is reported at once, as `undefined`. */
  push(chunk: Buffer): (string | undefined)[] {
    const lines: (string | undefined)[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      if (this.bytes === 0) lines.push(chunk.toString('utf8', start, end));
      else if (this.bytes <= this.maxBytes) {
        lines.push(Buffer.concat([...this.parts, chunk.subarray(0, end)]).toString());
        this.parts = [];
      }
      this.bytes = 0;
      start = end + 1;
    }
    if (start === chunk.length || this.bytes > this.maxBytes) return lines;
    this.parts.push(chunk.subarray(start));
    this.bytes += chunk.length - start;
    if (this.bytes > this.maxBytes) {
      this.parts = [];
      lines.push(undefined);
    }
    return lines;
  }

  /** The text after the last line feed. */
  rest(): string {
    return Buffer.concat(this.parts).toString();
  }
}
