// kubectl accepts quoted text and brackets whose later lines are indented too little. The yaml package does not.
import { CST, Lexer } from 'yaml';

const QUOTED = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*'(?!')`;
/** Only a comment may follow, so a quote that was left open does not run on to the next value's quote. */
const QUOTED_VALUE = new RegExp(String.raw`(?:${QUOTED})(?=[ \t]*(?:#|$))`, 'my');
const BRACKET = new RegExp(String.raw`[[\]{}]|(?<!\w)(?:${QUOTED})|(?<!\S)#.*`, 'g');
/** The lexer adds these. They are not in the text. */
const MARKERS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

/** The lexer's tokens. It measures indents from the lines that it has seen, so a new lexer takes over where kubectl ignores them. */
export function* tokensOf(text: string): Generator<string> {
  let tokens = new Lexer().lex(text);
  let [offset, bracketsEnd, previous, started] = [0, 0, '', false];
  for (let next = tokens.next(); !next.done; next = tokens.next()) {
    let token = next.value;
    const isText = previous === CST.SCALAR;
    previous = token;
    if (!isText && MARKERS.includes(token)) {
      if (token !== CST.DOCUMENT || !started) yield token;
      started = true;
      continue;
    }
    const first = isText || offset < bracketsEnd ? '' : token.charAt(0);
    if (first === '[' || first === '{') {
      bracketsEnd = endOfBrackets(text, offset);
      if (bracketsEnd > offset && text.slice(offset, bracketsEnd).includes('\n')) {
        tokens = new Lexer().lex(text.slice(offset));
        continue;
      }
      // The rest has a bracket that is never closed, and looking again for each later one would be slow.
      if (bracketsEnd < 0) bracketsEnd = text.length;
    } else if (first === '"' || first === "'") {
      QUOTED_VALUE.lastIndex = offset;
      const whole = QUOTED_VALUE.exec(text)?.[0] ?? '';
      if (whole.length > token.length) {
        token = whole;
        tokens = new Lexer().lex(text.slice(offset + whole.length));
      }
    }
    offset += token.length;
    yield token;
  }
}

/** The offset after the bracket that closes the one at `start`, or -1. */
function endOfBrackets(text: string, start: number): number {
  let open = 0;
  BRACKET.lastIndex = start;
  for (let match = BRACKET.exec(text); match; match = BRACKET.exec(text)) {
    if (match[0] === '[' || match[0] === '{') open++;
    else if ((match[0] === ']' || match[0] === '}') && --open === 0) return BRACKET.lastIndex;
  }
  return -1;
}
