// From the text of one YAML document to its tree.
import { Composer, CST, Parser, type Document } from 'yaml';
import { tokensOf } from './tokens.ts';
import { buildTree, MAX_DEPTH, YamlError, type YamlNode } from './tree.ts';

const OPTIONS = { schema: 'failsafe', uniqueKeys: false, strict: false } as const;

/** `source` is what is parsed: the document `text`, or a copy of the same length. `base` is its offset in the file. */
export function readTree(source: string, text = source, base = 0): { root?: YamlNode; error?: YamlError } {
  const start = { start: base, end: base + 1 };
  const tooDeep = { error: new YamlError(`Values are nested over ${MAX_DEPTH} levels deep`, start, true) };
  // The parser would take seconds to find that out.
  if (/[[{]{1000}/.test(source)) return tooDeep;
  let error: YamlError | undefined;
  try {
    const built = new Map<number, YamlNode>();
    const [document, second] = compose(parse(source, (item) => buildEarly(item, text, base, built)));
    const errors = document?.errors ?? [];
    if (errors.some(({ code }) => code === 'RESOURCE_EXHAUSTION')) return tooDeep;
    const offset = errors[0]?.pos[0] ?? second?.range[0];
    if (offset !== undefined) {
      const at = base + Math.min(offset, source.trimEnd().length - 1);
      const message = errors[0]?.message ?? 'A second document starts here, with no --- line before it';
      error = new YamlError(message, { start: at, end: at + 1 });
    }
    return { root: buildTree(document?.contents ?? null, text, base, built), error };
  } catch (thrown) {
    if (thrown instanceof RangeError) return tooDeep;
    if (thrown instanceof YamlError) return { error: thrown.refused ? thrown : (error ?? thrown) };
    throw thrown;
  }
}

function compose(tokens: Iterable<CST.Token>): Document.Parsed[] {
  return [...new Composer(OPTIONS).compose(tokens, true)];
}

/** Calls `finished` with each item of a top-level field's list, such as a List's `items`, once the next has begun. */
function* parse(text: string, finished: (item: CST.Token | null | undefined) => void): Generator<CST.Token> {
  const parser = new Parser();
  let last: CST.CollectionItem | undefined;
  // An alias needs its anchor, so after the first anchor no item can be read by itself.
  let anchored = false;
  for (const token of tokensOf(text.replace(/\r(?!\n)/g, '\n').replace(/^\ufeff/, '\n'))) {
    yield* parser.next(token);
    anchored ||= token.startsWith('&');
    const list = parser.stack[2];
    const isList =
      list?.type === 'block-seq' || (list?.type === 'flow-collection' && list.start.source === '[');
    const item = isList && !anchored ? list.items.at(-2) : undefined;
    // Between brackets, the parser holds an item as a key until the list ends.
    if (item && item !== last) finished((last = item).value ?? item.key);
  }
  yield* parser.end();
}

/**
 * The parser's tokens take about 100 times the size of their text, so a finished item becomes a tree at once
 * and gives them up. An item with an error keeps them, so that the document reports it.
 */
function buildEarly(
  item: CST.Token | null | undefined,
  text: string,
  base: number,
  built: Map<number, YamlNode>,
): void {
  if (!CST.isCollection(item)) return;
  const [document] = compose([{ type: 'document', offset: item.offset, start: [], value: item }]);
  if (!document?.contents || document.errors.length > 0) return;
  try {
    built.set(document.contents.range[0], buildTree(document.contents, text, base));
    item.items = [];
  } catch (thrown) {
    if (!(thrown instanceof YamlError)) throw thrown;
  }
}
