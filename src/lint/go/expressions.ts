import { child, children, type GoNode } from './syntax.ts';

/** Library functions whose result is known to have no way of saving what they were given. */
const KEEPS_NOTHING =
  /^((Contains|Add|Remove)Finalizer|ObjectKeyFromObject|(Strategic)?MergeFrom(WithOptions)?|DeepEqual|WithValues|KObj|Sprintf|Errorf|len)$/;
const PART = /^(ObjectMeta|Finalizers)$/;
const SAME_OBJECT = /^(DeepCopy|DeepCopyObject|GetObjectMeta|GetFinalizers)$/;

/** One name for an object, its address, its copy and its metadata: `&w.ObjectMeta` is `w`. */
export function objectOf(node: GoNode | undefined): string | undefined {
  switch (node?.type) {
    case 'identifier':
      return node.text;
    case 'unary_expression':
    case 'parenthesized_expression':
    case 'type_assertion_expression':
    case 'literal_element':
    case 'variadic_argument':
      return objectOf(node.children[0]);
    case 'index_expression': {
      const list = objectOf(node.children[0]);
      return list && `${list}.[${child(node, 'index')?.text ?? ''}]`;
    }
    case 'selector_expression': {
      const [owner, field] = [objectOf(node.children[0]), child(node, 'field')?.text ?? ''];
      return PART.test(field) ? owner : owner && `${owner}.${field}`;
    }
    case 'call_expression': {
      const { name, receiver } = partsOf(node);
      return SAME_OBJECT.test(name) ? objectOf(receiver) : undefined;
    }
    default:
      return undefined;
  }
}

/** The names in an expression, with their fields: `a.b` is one word. */
export function wordsOf(expression: string): string[] {
  return expression.split(/[^\w.]+/);
}

export function partsOf(call: GoNode): { name: string; receiver?: GoNode; args: GoNode[] } {
  const callee = child(call, 'function');
  const args = child(call, 'arguments')?.children ?? [];
  if (callee?.type !== 'selector_expression')
    return { name: callee?.type === 'identifier' ? callee.text : '', args };
  return { name: child(callee, 'field')?.text ?? '', receiver: callee.children[0], args };
}

/** Each target with its value. Several targets may share one call. */
export function assignments(node: GoNode): [GoNode, GoNode][] {
  if (!/^(assignment_statement|short_var_declaration|var_spec|range_clause)$/.test(node.type)) return [];
  const right = child(node, 'right') ?? child(node, 'value');
  if (!right) return [];
  const values = right.type === 'expression_list' ? right.children : [right];
  const targets = child(node, 'left')?.children ?? children(node, 'name');
  return targets.map((target, index) => [target, values[index] ?? values[0] ?? right]);
}

/** The objects that a value is or holds. */
export function objectsIn(node: GoNode): string[] {
  const object = objectOf(node);
  if (object !== undefined) return /^(nil|ctx)$/.test(object) ? [] : [object];
  if (node.type === 'keyed_element') return node.children.slice(1).flatMap(objectsIn);
  return /^(unary_expression|composite_literal|literal_value|literal_element)$/.test(node.type)
    ? node.children.flatMap(objectsIn)
    : [];
}

/** The objects that a value may hold, also through the calls in it. */
export function reachedBy(node: GoNode): string[] {
  if (objectOf(node) !== undefined) return objectsIn(node);
  if (node.type === 'keyed_element') return node.children.slice(1).flatMap(reachedBy);
  if (node.type !== 'call_expression')
    return /^(func_literal|binary_expression)$/.test(node.type) ? [] : node.children.flatMap(reachedBy);
  const { name, receiver, args } = partsOf(node);
  if (KEEPS_NOTHING.test(name)) return [];
  const isGetter = args.length === 0 && /^(Get|Is|Has)[A-Z]/.test(name);
  return (receiver && !isGetter ? [receiver, ...args] : args).flatMap(reachedBy);
}

/** The objects that calls inside a node are given. */
export function passedIn(node: GoNode): string[] {
  const given = node.type === 'argument_list' ? node.children.flatMap(objectsIn) : [];
  return given.concat(node.children.flatMap(passedIn));
}
