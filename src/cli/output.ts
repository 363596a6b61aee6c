import { printable, printableJson } from '../text/escape.ts';

export const EXIT = { ok: 0, findings: 1, failed: 2 } as const;

/** Prints lines for a person. Control characters are escaped, so that text from a cluster or a file cannot control the terminal. */
export function print(lines: Iterable<string>, stream: NodeJS.WriteStream = process.stdout): void {
  let text = '';
  for (const line of lines) text += `${printable(line)}\n`;
  stream.write(text);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${printableJson(value, 2)}\n`);
}
