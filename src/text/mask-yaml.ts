// Masks YAML that is held in a string, such as Helm values, and keeps its layout.
import { isAlias, isCollection, isMap, isScalar, isSeq, parseAllDocuments, type Document } from 'yaml';
import { at } from '../model/json.ts';
import { maskText, type Hide } from './mask-text.ts';

/** The parser is slow, so a longer text is masked as free text, which hides more around each credential. */
const MAX_LENGTH = 200_000;

interface Scalar {
  end: number;
  /** Undefined if it stays. */
  masked: string | undefined;
}

/** Undefined if the text is not plain YAML. `maskValue` masks the value of one document. */
export function maskYaml(
  text: string,
  maskValue: (value: unknown) => unknown,
  hide: Hide,
): string | undefined {
  if (text.length > MAX_LENGTH || !/^[ -]{0,80}["']?[\w./-]{1,200}["']?:(?:\s|$)|^ {0,80}- /m.test(text))
    return undefined;
  /** Keys and values, by where they start. */
  const scalars = new Map<number, Scalar>();
  try {
    for (const document of parseAllDocuments(text, {
      schema: 'failsafe',
      uniqueKeys: false,
      logLevel: 'silent',
      prettyErrors: false,
    })) {
      const { contents, errors } = document;
      if (errors.length > 0 || (!isCollection(contents) && document.toJS())) return undefined;
      if (!collect(document, contents, maskValue(document.toJS()), scalars)) return undefined;
    }
  } catch {
    // An alias has no anchor, or the aliases expand without bound.
    return undefined;
  }
  let [result, done] = ['', 0];
  // Between the scalars are comments, which may hold an old password.
  const between = (end?: number): string =>
    text.slice(done, end).replace(/#.*/g, (comment) => maskText(comment, hide));
  for (const [start, { end, masked }] of [...scalars].sort(([a], [b]) => a - b)) {
    const source = text.slice(start, end);
    result += between(start) + (masked === undefined ? source : masked + (source.endsWith('\n') ? '\n' : ''));
    done = end;
  }
  return result + between();
}

/** Walks a node beside its masked value. False if the text only happens to parse, as a sentence with a colon does. */
function collect(document: Document, node: unknown, masked: unknown, scalars: Map<number, Scalar>): boolean {
  if (isAlias(node)) return collect(document, node.resolve(document), masked, scalars);
  if (isSeq(node))
    return node.items.every((item, index) => collect(document, item, at(masked, index), scalars));
  if (isMap(node)) {
    const keys = new Set<unknown>();
    return node.items.every(({ key, value }) => {
      const name = isScalar(key) ? String(key.value) : ' ';
      // Of two equal keys, only the last has been masked.
      if (/[\s=]|:\/\//.test(name) || keys.has(name)) return false;
      keys.add(name);
      return collect(document, value, at(masked, name), scalars);
    });
  }
  if (!isScalar(node) || !node.range) return true;
  const [start, end] = node.range;
  const replacement =
    typeof masked === 'string' && masked !== node.value ? JSON.stringify(masked) : undefined;
  scalars.set(start, { end, masked: replacement ?? scalars.get(start)?.masked });
  return true;
}
