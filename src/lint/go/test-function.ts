import { assignments, objectOf, objectsIn, partsOf } from './expressions.ts';
import { child, children, descendants, pathTo, type GoNode } from './syntax.ts';

/** The calls that give the fake client its first objects. */
export const SEEDS = /^(With(Runtime)?Objects|WithLists|NewFakeClient)$/;

/** Calls that are given an object, and leave its finalizers and its deletionTimestamp as they are. */
const LEAVES_ALONE = /^(len|WithStatusSubresource|Set(Name|Namespace|Labels|Annotations))$/;

/** An assignment or a call that sets the deletionTimestamp of a variable. */
interface Stamp {
  node: GoNode;
  object: string;
  value: GoNode;
}

function stampOf(node: GoNode): Stamp | undefined {
  const { name, receiver, args } = partsOf(node);
  const [target, value = args[0]] = assignments(node)[0] ?? [];
  const object =
    name === 'SetDeletionTimestamp'
      ? objectOf(receiver)
      : /^(\w+)\.DeletionTimestamp$/.exec(objectOf(target) ?? '')?.[1];
  return object && value ? { node, object, value } : undefined;
}

/** The braces of `T{…}` or `&T{…}`. */
function bodyOf(value: GoNode): GoNode | undefined {
  return child(value.type === 'unary_expression' ? value.children[0] : value, 'body');
}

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
    return value && this.#alwaysRuns(value, use) ? value : use;
  }

  /** The type of a literal, of `new(T)`, or of a variable from `var x T`, as it is written. */
  typeOf(value: GoNode): string | undefined {
    const [, literal, created] = /^&?([\w.]+)\{|^\*?new\(([\w.]+)\)$/.exec(value.text) ?? [];
    const declared = this.nodes.findLast(
      (node) =>
        node.type === 'var_spec' &&
        node.end <= value.start &&
        children(node, 'name').some(({ text }) => `&${text}` === value.text) &&
        this.#alwaysRuns(node, value),
    );
    return literal ?? created ?? child(declared, 'type')?.text;
  }

  /** The braces of each object that an argument stands for: in place, in a variable or list, or in a table's column. */
  literalsOf(argument: GoNode): GoNode[] {
    return this.#reachedFrom(argument).filter(
      (node) => fieldOf(node, 'ObjectMeta') ?? (node.type === 'literal_value' && node.children.length === 0),
    );
  }

  /** The last code that sets the deletionTimestamp of one of those objects, before its variable is used. */
  lastStamp(argument: GoNode, literal: GoNode): (Stamp & { isSure: boolean }) | undefined {
    const use = this.#reachedFrom(argument).find(
      (node) => node.type === 'identifier' && bodyOf(this.lastValue(node)) === literal,
    );
    if (!use) return undefined;
    const stamp = this.between(literal, use)
      .map(stampOf)
      .findLast((each) => each?.object === use.text);
    return stamp && { ...stamp, isSure: this.#alwaysRuns(stamp.node, use) };
  }

  between(first: GoNode, last: GoNode): GoNode[] {
    return this.nodes.filter(({ start, end }) => start >= first.end && end <= last.start);
  }

  #alwaysRuns(earlier: GoNode, use: GoNode): boolean {
    const block = pathTo(this.#root, earlier).findLast(({ type }) => /^block$|_case$/.test(type));
    return use.end <= (block?.end ?? 0);
  }

  #reachedFrom(argument: GoNode): GoNode[] {
    const reached = new Set([argument]);
    for (const node of reached) for (const part of this.#partsOf(node)) reached.add(part);
    return [...reached];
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
    // `lastStamp` tells what happens to the timestamp of a variable's own literal.
    const followsStamps = use.type === 'identifier' && bodyOf(value) !== undefined;
    return this.between(value, use).some((node) => {
      if (followsStamps && stampOf(node)) return false;
      const { name, receiver, args } = partsOf(node);
      const isCall = node.type === 'call_expression' && !SEEDS.test(name) && !LEAVES_ALONE.test(name);
      const touched = isCall ? [receiver, ...args] : assignments(node).map(([target]) => target);
      return touched
        .flatMap((each) => (each ? objectsIn(each) : []))
        .some((each) => each.replace(/\.DeletionTimestamp$/, '') === use.text);
    });
  }
}
