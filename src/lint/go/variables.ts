import { assignments, objectOf, objectsIn, partsOf, wordsOf } from './expressions.ts';
import { child, children, type GoNode } from './syntax.ts';
import { readType, type NamedType } from './types.ts';

export interface Value {
  text: string;
  start: number;
}

/** What one function says about its variables. Scopes are not told apart. */
export class Variables {
  /** The objects that outlive the function: it returns them, or stores them somewhere. */
  readonly escaping = new Set<string>();
  readonly #values = new Map<string, Value[]>();
  /** Undefined for a name that is declared with several types, or with one that the source does not show. */
  readonly #types = new Map<string, NamedType | undefined>();

  constructor(declaration: GoNode) {
    for (const result of child(declaration, 'result')?.children ?? [])
      for (const name of children(result, 'name')) this.escaping.add(name.text);
    this.#note(declaration);
  }

  has(name: string): boolean {
    return this.#types.has(name);
  }

  /** The type that it has, or points to. */
  typeOf(name: string): NamedType | undefined {
    return this.#types.get(name);
  }

  /** The value of a variable that is assigned only once. */
  onlyValue(name: string): Value | undefined {
    const values = this.#values.get(name);
    return values?.length === 1 ? values[0] : undefined;
  }

  /** An expression, followed by all that is assigned to the variables in it. */
  withValues(expression: string): string[] {
    const values = wordsOf(expression).flatMap((word) => this.#values.get(word) ?? []);
    return [expression, ...values.map(({ text }) => text)];
  }

  #note(node: GoNode): void {
    const declared = /^(parameter_declaration|var_spec)$/.test(node.type) ? child(node, 'type') : undefined;
    if (declared) for (const name of children(node, 'name')) this.#declare(name.text, namedType(declared));
    for (const [{ text: name }, value] of assignments(node)) {
      const values = this.#values.get(name) ?? [];
      values.push({ text: value.text, start: value.start });
      this.#values.set(name, values);
      if (node.type === 'assignment_statement') this.#escape([value]);
      else if (!declared) this.#declare(name, this.#typeOfValue(value));
    }
    if (node.type === 'return_statement') this.#escape(node.children[0]?.children ?? []);
    if (node.type === 'send_statement') this.#escape(node.children);
    if (node.type === 'call_expression' && partsOf(node).name === 'append')
      this.#escape(partsOf(node).args.slice(1));
    for (const each of node.children) this.#note(each);
  }

  #escape(values: GoNode[]): void {
    for (const object of values.flatMap(objectsIn)) this.escaping.add(object);
  }

  #declare(name: string, type: NamedType | undefined): void {
    const known = this.#types.has(name) ? this.#types.get(name) : type;
    const agrees = known?.name === type?.name && known?.qualifier === type?.qualifier;
    this.#types.set(name, agrees ? type : undefined);
  }

  #typeOfValue(value: GoNode | undefined): NamedType | undefined {
    switch (value?.type) {
      case 'unary_expression':
        return this.#typeOfValue(value.children[0]);
      case 'composite_literal':
      case 'type_assertion_expression':
        return namedType(child(value, 'type'));
      case 'call_expression': {
        const { name, receiver } = partsOf(value);
        if (name === 'DeepCopy') return this.typeOf(objectOf(receiver) ?? '');
        const [, qualifier, created] = /^new\((?:(\w+)\.)?(\w+)\)$/.exec(value.text) ?? [];
        return created === undefined ? undefined : { kind: 'named', qualifier, name: created };
      }
      default:
        return undefined;
    }
  }
}

function namedType(node: GoNode | undefined): NamedType | undefined {
  const type = readType(node, '');
  const pointee = type.kind === 'pointer' ? type.of : type;
  return pointee.kind === 'named' ? pointee : undefined;
}
