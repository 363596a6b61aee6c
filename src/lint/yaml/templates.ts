// Reading a Helm or Jinja template without rendering it.
import type { Span } from '../finding.ts';

/** `{{ … }}`, `{% … %}`, or a `{NAME}` that a script replaces. */
const ACTION = /\{[{%][^]*?(?:[}%]\}|$)|\{[A-Z][A-Z\d_]+\}/g;
const BRANCH = /^\{[{%]-?\s*(if|else|elif|with|range|for|define)\b/;

export function hasActions(text: string): boolean {
  return text.search(ACTION) >= 0;
}

/** Keeps the text's length: a line with only template actions becomes blank, and any other action becomes a word. */
export function maskTemplates(text: string): string {
  const marked = text.replace(ACTION, (action) => action.replace(/[^\r\n]/g, '\0'));
  return marked.replace(/^[\0 \t]+(?=$|#)/gm, (line) => ' '.repeat(line.length)).replaceAll('\0', 'x');
}

/** Cuts a template at each `if` or `else` that starts another object, which shows by a second `apiVersion` or `kind`. */
export function splitBranches(text: string): Span[] {
  const branches = [...text.matchAll(ACTION)]
    .filter(([action]) => BRANCH.test(action))
    .map(({ index }) => index);
  const starts = [0];
  const seen = new Map<string, number>();
  for (const { 0: key, index } of maskTemplates(text).matchAll(/^(?:apiVersion|kind)(?=:)/gm)) {
    const earlier = seen.get(key) ?? -1;
    const branch = branches.findLast((offset) => offset < index) ?? -1;
    if (earlier >= (starts.at(-1) ?? 0) && branch > earlier) starts.push(branch);
    seen.set(key, index);
  }
  return starts.map((start, n) => ({ start, end: starts[n + 1] ?? text.length }));
}
