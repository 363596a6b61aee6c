import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import treeSitter, { type Parser, type TreeCursor } from '@vscode/tree-sitter-wasm';
import { LingerError, messageOf } from '../../model/errors.ts';
import type { GoNode, GoParser } from './syntax.ts';

const MAX_LENGTH = 1_000_000;
/** The checks recurse over the tree. */
const MAX_DEPTH = 500;
/** Recovery from some syntax errors takes quadratic time. */
const MAX_SECONDS = 5;

function wasmFolder(): string {
  if (existsSync(join(import.meta.dirname, 'tree-sitter-go.wasm'))) return import.meta.dirname;
  return dirname(createRequire(import.meta.filename).resolve('@vscode/tree-sitter-wasm'));
}

function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new LingerError('bad-input', `it nests more than ${MAX_DEPTH} levels deep`);
}

/** Unclosed brackets are slow to parse, so they are counted first. */
function checkBrackets(text: string): void {
  let depth = 0;
  for (const [token] of text.matchAll(
    /\/\/.*|\/\*[^]*?(?:\*\/|$)|`[^`]*`?|"(?:[^"\\\n]|\\.)*"?|'\\?.'|[()[\]{}]/g,
  )) {
    if ('([{'.includes(token)) checkDepth(++depth);
    else if (')]}'.includes(token)) depth--;
  }
}

function copyTree(cursor: TreeCursor, text: string, hasError: boolean, depth: number): GoNode {
  checkDepth(depth);
  const { nodeType: type, startIndex: start, endIndex: end } = cursor;
  const broken = hasError && cursor.currentNode.hasError;
  const role = cursor.currentFieldName ?? undefined;
  const node: GoNode = { type, role, start, end, text: text.slice(start, end), children: [], broken };
  if (cursor.gotoFirstChild()) {
    do {
      if (cursor.nodeIsNamed && cursor.nodeType !== 'comment')
        node.children.push(copyTree(cursor, text, broken, depth + 1));
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  return node;
}

function parse(parser: Parser, text: string): GoNode {
  if (text.length > MAX_LENGTH) throw new LingerError('bad-input', 'it is larger than 1 MB');
  checkBrackets(text);
  const deadline = performance.now() + MAX_SECONDS * 1000;
  // The grammar predates `new(value)` of Go 1.26. Under another name of the same length, it is a plain call.
  const input = text.replace(/\bnew\((?!\s*(?:[[*<]|(?:map|struct|chan|func|interface)\b))/g, 'NEW(');
  const tree = parser.parse(input, null, { progressCallback: () => performance.now() > deadline });
  if (!tree) {
    parser.reset();
    throw new LingerError('bad-input', `parsing it takes more than ${MAX_SECONDS} s`);
  }
  const cursor = tree.walk();
  try {
    return copyTree(cursor, text, true, 0);
  } finally {
    // WASM memory is not garbage collected.
    cursor.delete();
    tree.delete();
  }
}

async function load(): Promise<GoParser> {
  try {
    const folder = wasmFolder();
    await treeSitter.Parser.init({ locateFile: (file) => join(folder, file) });
    const language = await treeSitter.Language.load(await readFile(join(folder, 'tree-sitter-go.wasm')));
    const parser = new treeSitter.Parser().setLanguage(language);
    return { parse: (text) => parse(parser, text) };
  } catch (cause) {
    const reason = messageOf(cause).split('\n', 1).join('');
    throw new LingerError('storage', `Cannot load the Go parser (${reason}). Reinstall Linger.`, { cause });
  }
}

let loading: Promise<GoParser> | undefined;

/** Loads once per process. */
export function loadGoParser(): Promise<GoParser> {
  return (loading ??= load());
}
