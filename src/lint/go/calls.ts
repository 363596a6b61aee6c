import type { Span } from '../finding.ts';
import { objectOf, partsOf } from './expressions.ts';
import { child, spanOf, type GoNode } from './syntax.ts';

export interface Call {
  kind: 'call';
  span: Span;
  name: string;
  /** The receiver or package first, then the arguments, each as `objectOf` names it. */
  operands: (string | undefined)[];
  /** The arguments as they are written. */
  args: string[];
  /** The call goes through `Status()` or `SubResource("status")`. */
  status: boolean;
  /** `maybe` is in a closure or goroutine, which runs at an unknown time. */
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

/** An assignment to a field, other than the finalizers. */
export interface Edit {
  kind: 'edit';
  span: Span;
  target: string;
}

export type Callee = Pick<Call, 'name' | 'operands'>;

export function calleeOf(call: GoNode): Callee {
  const { name, receiver, args } = partsOf(call);
  // A receiver that is not a plain name must still differ from no receiver.
  return { name, operands: [receiver && (objectOf(receiver) ?? '?'), ...args.map(objectOf)] };
}

export const STATUS_WRITER = /\.\s*(Status\(\s*\)|SubResource\(\s*["`]status["`]\s*\))$/;

/** Objects are passed to code that the check does not follow. */
export function handOver(node: GoNode, operands: Call['operands']): Call {
  return { kind: 'call', span: spanOf(node), name: '', operands, args: [], status: false, when: 'maybe' };
}

function replacement(node: GoNode, object: string | undefined, value: GoNode): Change | undefined {
  // Assigning another object's finalizers only keeps a copy up to date.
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

/** A call that changes finalizers in memory only. Functions of the same name that take a context or a client also write the object. */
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
