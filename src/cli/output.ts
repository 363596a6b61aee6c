import { styleText } from 'node:util';
import { printable, printableJson } from '../text/escape.ts';
import { spansOf, type Line, type Span, type Tone } from '../text/styled.ts';
import { printableYaml } from '../text/yaml.ts';

export const EXIT = { ok: 0, findings: 1, failed: 2 } as const;

/** A reader such as `head` may close the pipe early. */
export function exitOnOutputError(error: NodeJS.ErrnoException): void {
  process.exit(error.code === 'EPIPE' ? process.exitCode : EXIT.failed);
}

const FORMATS = {
  bad: ['bold', 'red'],
  caution: 'yellow',
  good: 'green',
  strong: 'bold',
  faint: 'dim',
  command: 'cyan',
} satisfies Record<Tone, Parameters<typeof styleText>[0]>;

/**
 * Prints lines for a person. Control characters are escaped, so that text from a cluster or a file cannot control the
 * terminal. `styleText` leaves out the colour for a pipe, `NO_COLOR` and `TERM=dumb`.
 */
export function print(lines: Iterable<Line>, stream: NodeJS.WriteStream = process.stdout): void {
  const show = (span: Span): string =>
    typeof span === 'string'
      ? printable(span)
      : styleText(FORMATS[span.tone], printable(span.text), { stream });
  let text = '';
  for (const line of lines) text += `${spansOf(line).map(show).join('')}\n`;
  stream.write(text);
}

export function printMarkdown(report: string): void {
  print(report.trimEnd().split('\n'));
}

function printJson(value: unknown): void {
  process.stdout.write(`${printableJson(value, 2)}\n`);
}

/** Whether `-o` asks for an answer that a program reads. */
export function wantsData({ output }: { output?: string }): boolean {
  return output === 'json' || output === 'yaml';
}

export function printData({ output }: { output?: string }, value: unknown): void {
  if (output === 'yaml') print(printableYaml(value));
  else printJson(value);
}
