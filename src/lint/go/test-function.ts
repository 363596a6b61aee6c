import { assignments, objectOf, partsOf } from './expressions.ts';
import { child, descendants, pathTo, type GoNode } from './syntax.ts';

/** The calls that give the fake client its first objects. */
export const SEEDS = /^(With(Runtime)?Objects|WithLists|NewFakeClient)$/;

/** The value of `name: value` in the braces of a literal. */
export function fieldOf(body: GoNode | undefined, name: string): GoNode | undefined {
  const entry = body?.children.find(
    (each) => each.type === 'keyed_element' && each.children[0]?.text === name,
  );
  return entry?.children[1]?.children[0];
}

/** Finds the objects that are written out in one top-level declaration of a test. */
export class TestFunction {
  readonly nodes: GoNode[];
  readonly #root: GoNode;
  readonly #assigned: [GoNode, GoNode][];

  constructor(declaration: GoNode) {
    this.#root = declaration;
    this.nodes = descendants(declaration);
    this.#assigned = this.nodes.flatMap(assignments);
  }

  /** The value that a variable is sure to have been given last. Otherwise the expression itself. */
  lastValue(use: GoNode): GoNode {
    const name = use.text.replace(/^&/, '');
    const value = this.#assigned.findLast(
      ([target, { end }]) => target.text === name && end <= use.start,
    )?.[1];
    const block = value && pathTo(this.#root, value).findLast(({ type }) => /^block$|_case$/.test(type));
    return value && use.end <= (block?.end ?? 0) ? value : use;
  }

  /** The braces of each object that an argument stands for: in place, in a variable or list, or in a table's column. */
  literalsOf(argument: GoNode): GoNode[] {
    const reached = new Set([argument]);
    for (const node of reached) for (const part of this.#partsOf(node)) reached.add(part);
    return [...reached].filter((node) => fieldOf(node, 'ObjectMeta'));
  }

  #partsOf(node: GoNode): GoNode[] {
    switch (node.type) {
      case 'unary_expression':
      case 'variadic_argument':
      case 'literal_element':
      case 'composite_literal':
        return node.children.slice(-1);
      case 'literal_value':
        return [fieldOf(node, 'Items') ?? node.children].flat();
      case 'selector_expression':
        return this.#cellsOf(node).filter((cell) => !this.#isChanged(node, cell));
      case 'identifier':
        return [this.lastValue(node)].filter((value) => !this.#isChanged(node, value));
      default:
        return [];
    }
  }

  /** The values of `row.column` in a table test, unless a condition may leave rows out. */
  #cellsOf(use: GoNode): GoNode[] {
    const [row, column = ''] = use.text.split('.');
    const path = pathTo(this.#root, use);
    const inLoop = path.some(({ children: [clause] }) => child(clause, 'left')?.children[1]?.text === row);
    const isFiltered = path.some(
      (node) =>
        node.type.endsWith('_case') ||
        (node.type === 'if_statement' && !child(node, 'condition')?.text.includes(use.text)),
    );
    if (!inLoop || isFiltered || use.text.split('.').length > 2) return [];
    return this.nodes.flatMap((node) => (node.end < use.start ? (fieldOf(node, column) ?? []) : []));
  }

  /** Whether code between a value and its use gives the object to a function, or sets its metadata. */
  #isChanged(use: GoNode, value: GoNode): boolean {
    return this.nodes.some((node) => {
      if (node.start < value.end || node.end > use.start) return false;
      const { name, receiver, args } = partsOf(node);
      const isCall = node.type === 'call_expression' && !SEEDS.test(name) && name !== 'len';
      const touched = isCall ? [receiver, ...args] : assignments(node).map(([target]) => target);
      return touched.some((each) => objectOf(each)?.replace(/\.DeletionTimestamp$/, '') === use.text);
    });
  }
}
