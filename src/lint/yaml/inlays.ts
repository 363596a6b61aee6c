import { fieldName } from '../../model/json.ts';
import type { KindSchema } from '../../model/schema.ts';
import { printable } from '../../text/escape.ts';
import { shorten } from '../../text/format.ts';
import { admit } from './admit.ts';
import type { Manifest } from './documents.ts';
import { writeValue } from './scalars.ts';
import { nearest } from './tree.ts';

export interface Inlay {
  offset: number;
  label: string;
  tooltip: string;
}

/** The defaults that the server will fill in, each at the end of the line that opens its mapping. */
export function defaultInlays(text: string, { root, partial }: Manifest, known: KindSchema): Inlay[] {
  if (partial) return [];
  const lineEnd = /[\r\n]|$/g;
  return admit(root, known.schema, false).defaulted.flatMap(({ path, value }): Inlay | [] => {
    if (known.statusSubresource && path[0] === 'status') return [];
    const place = nearest(root, path);
    const anchor =
      place.key ?? (place.path.length === 0 ? root.entries?.get('kind')?.key : undefined) ?? place.node;
    lineEnd.lastIndex = anchor.span.start;
    const name = place.path.length === path.length ? '→' : `+ ${String(path.at(-1))}:`;
    return {
      offset: lineEnd.exec(text)?.index ?? text.length,
      label: printable(`${name} ${shorten(writeValue(value), 30)}`),
      tooltip: `The server sets ${fieldName(path)} to its default, ${shorten(writeValue(value), 1000)}.`,
    };
  });
}
