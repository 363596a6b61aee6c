// The words on a line of the timeline. The page draws them, and the search looks in them.
import type { Writer } from '../model/history.ts';
import { duration } from './format.ts';

/** `manager`, ` (inferred)` and ` · status`. Only the name is never empty. */
export function writerParts(writer: Writer): { name: string; inferred: string; subresource: string } {
  const { manager, subresource, user, deduced } = writer;
  return {
    name: (user ?? manager)?.replace(/^system:serviceaccount:/, '') ?? 'writer unknown',
    inferred: deduced && user === undefined ? ' (inferred)' : '',
    subresource: subresource ? ` · ${subresource}` : '',
  };
}

/** What a log line has in place of a writer. */
export function logLabel(isError: boolean | undefined): string {
  return isError ? 'error log' : 'log';
}

/** `2,999 × in 59 s` */
export function foldLabel(size: number, milliseconds: number): string {
  return `${size.toLocaleString('en-US')} × in ${duration(milliseconds)}`;
}
