import type { LintFix, Span } from '../finding.ts';

/** A named node of tree-sitter's Go grammar, as plain data. Comments and punctuation are left out. */
export interface GoNode extends Span {
  type: string;
  /** Its role in its parent, such as `condition`. */
  role: string | undefined;
  text: string;
  children: GoNode[];
  /** The node contains a syntax error. */
  broken: boolean;
}

export interface GoParser {
  /** Recovers from syntax errors. Throws a `LingerError` for a file that exceeds a limit. */
  parse(text: string): GoNode;
}

export function child(node: GoNode | undefined, role: string): GoNode | undefined {
  return node?.children.find((each) => each.role === role);
}

export function children(node: GoNode | undefined, role: string): GoNode[] {
  return node?.children.filter((each) => each.role === role) ?? [];
}

export function spanOf({ start, end }: Span): Span {
  return { start, end };
}

/** A node and all below it, in the order of the text. */
export function descendants(node: GoNode): GoNode[] {
  return [node, ...node.children.flatMap(descendants)];
}

/** The nodes that contain a span, from the root to the innermost. */
export function pathTo(node: GoNode, span: Span): GoNode[] {
  const inner = node.children.find(({ start, end }) => start <= span.start && span.end <= end);
  return inner ? [node, ...pathTo(inner, span)] : [node];
}

export function insertion(offset: number, text: string): LintFix['edits'][number] {
  return { start: offset, end: offset, text };
}

/** The file's line ending, followed by the indentation of the line at `offset`. */
export function lineBreakAt(text: string, offset: number): string {
  const line = text.slice(text.lastIndexOf('\n', offset) + 1, offset);
  return (text.includes('\r\n') ? '\r\n' : '\n') + (/^[ \t]*/.exec(line)?.[0] ?? '');
}

export function unquote(text: string): string {
  return /^(["'`])(.*)\1$/s.exec(text)?.[2] ?? text;
}

/** The file's declarations, with those that error recovery has wrapped. */
export function declarations(root: GoNode): GoNode[] {
  return root.children.flatMap((node) => (node.type === 'ERROR' ? declarations(node) : node));
}

/** Import paths by the name that the file uses for them. Dot imports are under `.`, one after another. */
export function importsOf(root: GoNode): Map<string, string[]> {
  const imports = new Map<string, string[]>();
  const specs = declarations(root)
    .filter((node) => node.type === 'import_declaration')
    .flatMap((node) => node.children)
    .flatMap((node) => (node.type === 'import_spec_list' ? node.children : node));
  for (const spec of specs) {
    const path = unquote(child(spec, 'path')?.text ?? '');
    const name = child(spec, 'name')?.text ?? path.slice(path.lastIndexOf('/') + 1);
    const paths = imports.get(name);
    if (paths) paths.push(path);
    else imports.set(name, [path]);
  }
  return imports;
}
