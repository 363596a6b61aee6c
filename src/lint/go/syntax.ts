import type { Span } from '../finding.ts';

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
