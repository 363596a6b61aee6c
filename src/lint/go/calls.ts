import type { Span } from '../finding.ts';
import { child, spanOf, type GoNode } from './syntax.ts';

export interface Call {
  kind: 'call';
  span: Span;
  name: string;
  /** The receiver or package first, then the arguments, each as `objectOf` names it. */
  operands: (string | undefined)[];
  /** It goes through `Status()` or `SubResource("status")`. */
  status: boolean;
  /** `maybe` is in a closure or goroutine, which runs at a time unknown. */
  when: 'now' | 'deferred' | 'maybe';
}

export interface Change {
  kind: 'change';
  span: Span;
  object: string;
  adds: boolean;
  /** The expression that names it, where the change is a call that takes one. */
  finalizer?: string;
}

export const STATUS_WRITER = /\.\s*(Status\(\s*\)|SubResource\(\s*["`]status["`]\s*\))$/;

const PART = /^(ObjectMeta|Finalizers)$/;
const SAME_OBJECT = /^(DeepCopy|DeepCopyObject|GetObjectMeta|GetFinalizers)$/;

/** One spelling for an object, its address, its copy and its metadata: `&w.ObjectMeta` is `w`. */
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

export function partsOf(call: GoNode): { name: string; receiver?: GoNode; args: GoNode[] } {
  const callee = child(call, 'function');
  const args = child(call, 'arguments')?.children ?? [];
  if (callee?.type !== 'selector_expression')
    return { name: callee?.type === 'identifier' ? callee.text : '', args };
  return { name: child(callee, 'field')?.text ?? '', receiver: callee.children[0], args };
}

function replacement(node: GoNode, object: string | undefined, value: GoNode): Change | undefined {
  // Taking over another object's list only keeps a copy in step.
  if (object === undefined || /\.(Finalizers|GetFinalizers\(\))$/.test(value.text)) return undefined;
  const adds = /^append\([^:]*$|^\[\]string\{\s*[^\s}]/.test(value.text);
  return { kind: 'change', span: spanOf(node), object, adds };
}

/** `w.Finalizers = …` */
export function assignedChange(node: GoNode, target: GoNode, value: GoNode): Change | undefined {
  return child(target, 'field')?.text === 'Finalizers' && !/\.(Spec|Status)\./.test(target.text)
    ? replacement(node, objectOf(target), value)
    : undefined;
}

/** A call that changes finalizers in memory only. Namesakes that take a context or a client do their own write. */
export function calledChange(node: GoNode, imports: Map<string, string[]>): Change | undefined {
  const { name, receiver, args } = partsOf(node);
  const [first, second] = args;
  if (name === 'SetFinalizers' && first && !second) return replacement(node, objectOf(receiver), first);
  if ((name !== 'AddFinalizer' && name !== 'RemoveFinalizer') || !first) return undefined;
  const paths = imports.get(receiver?.text ?? '.') ?? [receiver?.text ?? ''];
  const library = paths.some((path) =>
    /(^|\/)(controllerutil|ctrlutil)$|crossplane-runtime.*\/meta$/.test(path),
  );
  const method = !second && /^"|finalizer/i.test(first.text);
  const object = library ? objectOf(first) : method ? objectOf(receiver) : undefined;
  if (object === undefined) return undefined;
  const finalizer = (second ?? first).text;
  return { kind: 'change', span: spanOf(node), object, adds: name === 'AddFinalizer', finalizer };
}
