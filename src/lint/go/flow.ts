import { LingerError } from '../../model/errors.ts';
import type { Call, Callee, Change, Edit } from './calls.ts';
import { assignedChange, calledChange, calleeOf, handOver, STATUS_WRITER } from './calls.ts';
import { assignments, objectOf, objectsIn, partsOf, passedIn, reachedBy } from './expressions.ts';
import { child, children, declarations, spanOf, type GoNode } from './syntax.ts';
import { Variables } from './variables.ts';

type Action =
  | Call
  | Change
  | Edit
  | { kind: 'exit' }
  /** A jump that is not followed, or a new value in the variable `name`. */
  | { kind: 'unknown'; name?: string }
  /** `condition` is undefined where the source does not show what decides. */
  | { kind: 'branch'; start: number; condition?: string };

/** `next` holds earlier positions in the function's `steps`: they are built from the end, and a loop runs once. */
export type Step = Action & {
  next: number[];
  /** Where the innermost branch around it ends in the text, not counting a guard around a finalizer change. */
  blockEnd: number;
};

/** A variable or field, and the objects that its value was made from. */
interface Made {
  name: string;
  from: string[];
  /** The call whose result it is. */
  by?: Callee;
}

export interface GoFunction {
  name: string;
  receiverType: string | undefined;
  /** The parameter names, in the order of a call's `operands`. */
  parameters: (string | undefined)[];
  steps: Step[];
  /** Pairs of names where one is an alias of the other, a copy of it, or a struct that holds it. */
  aliases: [string, string][];
  made: Made[];
  /** No result is of a type that can hold an object. */
  hasPlainResults: boolean;
  /** Variables that may record whether finalizers changed. */
  flags: Set<string>;
  variables: Variables;
  broken: boolean;
}

interface Place {
  when: Call['when'];
  blockEnd: number;
  return: number;
  break?: number;
  continue?: number;
}

/** Each change costs a pass over its function. */
const MAX_CHANGES = 100;
const PLAIN_TYPE = /^(error|bool|string|int\d*|\*?\w+\.(Result|Duration))$/;
const RUNS_AT_ONCE = /^(RetryOnConflict|OnError)$/;

/**
 * `if !ContainsFinalizer(…) { AddFinalizer(…) }`, or the same for a removal. It sets no variable that a later
 * condition could depend on, so the change counts as part of the block around it.
 */
function onlyGuardsChange(node: GoNode): boolean {
  const assigns = (part: GoNode): boolean =>
    part.type === 'inc_statement' ||
    assignments(part).some(([target]) => !/^(_|err)$|\.Finalizers$/.test(target.text)) ||
    part.children.some(assigns);
  const condition = child(node, 'condition')?.text ?? '';
  return (
    /^!?[\w.]*\([^&|]*\)$/.test(condition.replace('(&', '(')) &&
    /(contains|has).*finalizer/i.test(condition) &&
    !assigns(node)
  );
}

class FlowBuilder {
  readonly steps: Step[] = [{ kind: 'exit', next: [], blockEnd: 0 }];
  readonly aliases: [string, string][] = [];
  readonly made: Made[] = [];
  readonly flags = new Set<string>();
  readonly #statusWriters = new Set<string>();
  /** What each local closure passes to others. */
  readonly #closures = new Map<string, Call['operands']>();
  readonly #imports: Map<string, string[]>;

  constructor(body: GoNode, imports: Map<string, string[]>) {
    this.#imports = imports;
    this.#noteVariables(body);
    this.#build(body, 0, { when: 'now', blockEnd: body.end, return: 0 });
  }

  #noteVariables(node: GoNode): void {
    for (const [target, value] of assignments(node)) {
      const name = objectOf(target);
      if (name === undefined || name === '_' || name === 'err') continue;
      if (value.type === 'func_literal') this.#closures.set(name, [undefined, ...new Set(passedIn(value))]);
      else if (STATUS_WRITER.test(value.text)) this.#statusWriters.add(name);
      else if (/^(true|false)$|finalizer/i.test(value.text)) this.flags.add(name);
      for (const held of objectsIn(value)) this.aliases.push([name, held]);
      const by = value.type === 'call_expression' ? calleeOf(value) : undefined;
      if (!/Err(or)?$/.test(name)) this.made.push({ name, from: reachedBy(value), by });
    }
    for (const each of node.children) this.#noteVariables(each);
  }

  #add(action: Action, next: number[], { blockEnd }: Place): number {
    return this.steps.push({ ...action, next, blockEnd }) - 1;
  }

  #sequence(nodes: readonly (GoNode | undefined)[], next: number, place: Place): number {
    return nodes.reduceRight((after, node) => (node ? this.#build(node, after, place) : after), next);
  }

  /** Adds the steps of a node that is followed by `next`, and returns the first step. */
  #build(node: GoNode, next: number, place: Place): number {
    switch (node.type) {
      case 'return_statement':
        return this.#sequence(node.children, place.return, place);
      case 'break_statement':
      case 'continue_statement': {
        const target = node.type === 'break_statement' ? place.break : place.continue;
        if (target !== undefined && node.children.length === 0) return target;
        return this.#add({ kind: 'unknown' }, [next], place);
      }
      case 'goto_statement':
      case 'fallthrough_statement':
        return this.#add({ kind: 'unknown' }, [next], place);
      case 'if_statement':
        return this.#if(node, next, place);
      case 'for_statement': {
        const inner = { ...place, blockEnd: node.end, break: next, continue: next };
        const body = this.#sequence(node.children, next, inner);
        return this.#add({ kind: 'branch', start: node.start }, [body, next], place);
      }
      case 'expression_switch_statement':
      case 'type_switch_statement':
      case 'select_statement':
        return this.#switch(node, next, place);
      case 'defer_statement':
      case 'go_statement': {
        const when = node.type === 'defer_statement' && place.when !== 'maybe' ? 'deferred' : 'maybe';
        return this.#sequence(node.children, next, { ...place, when });
      }
      case 'func_literal':
        return this.#closure(node, next, { ...place, when: 'maybe' });
      case 'call_expression':
        return this.#call(node, next, place);
      case 'literal_value': {
        // Code that receives the literal also receives the objects in it.
        const operands = [undefined, ...node.children.map((each) => objectOf(each.children.at(-1)))];
        return this.#sequence(node.children, this.#add(handOver(node, operands), [next], place), place);
      }
      default:
        for (const [target, value] of assignments(node)) {
          const change = assignedChange(node, target, value);
          if (change && place.when === 'now') next = this.#add(change, [next], place);
          else if (target.type !== 'identifier')
            next = this.#add(
              { kind: 'edit', span: spanOf(node), target: objectOf(target) ?? '' },
              [next],
              place,
            );
          else if (objectOf(value) !== target.text)
            next = this.#add({ kind: 'unknown', name: target.text }, [next], place);
        }
        return this.#sequence(node.children, next, place);
    }
  }

  #if(node: GoNode, next: number, place: Place): number {
    const [initializer, condition] = [child(node, 'initializer'), child(node, 'condition')];
    const isGuard = onlyGuardsChange(node);
    const arms = [child(node, 'consequence'), child(node, 'alternative')].map((arm) =>
      arm ? this.#build(arm, next, isGuard ? place : { ...place, blockEnd: arm.end }) : next,
    );
    const negated = condition?.type === 'unary_expression' && condition.text.startsWith('!');
    const tested = negated ? condition.children[0] : condition;
    const assigned =
      initializer && assignments(initializer).find(([target]) => target.text === tested?.text)?.[1];
    const call = assigned ?? tested;
    const change = call?.type === 'call_expression' ? calledChange(call, this.#imports) : undefined;
    if (change && place.when === 'now') {
      // The call returns whether it changed anything, so only one branch follows the change.
      const [changed = next, same = next] = negated ? arms.reverse() : arms;
      const step = this.#add(change, [changed], place);
      const branch = this.#add({ kind: 'branch', start: node.start }, [step, same], place);
      return assigned ? branch : this.#sequence([initializer], branch, place);
    }
    const branch = this.#add({ kind: 'branch', start: node.start, condition: condition?.text }, arms, place);
    return this.#sequence([initializer, condition], branch, place);
  }

  #switch(node: GoNode, next: number, place: Place): number {
    const cases = node.children.filter((each) => each.type.endsWith('_case'));
    const head = node.children.filter((each) => !each.type.endsWith('_case'));
    const arms = cases.map((arm) => this.#build(arm, next, { ...place, blockEnd: arm.end, break: next }));
    if (!cases.some((arm) => arm.type === 'default_case')) arms.push(next);
    const condition =
      node.type === 'expression_switch_statement'
        ? [node, ...cases].map((each) => child(each, 'value')?.text ?? '').join(' ')
        : undefined;
    return this.#sequence(
      head,
      this.#add({ kind: 'branch', start: node.start, condition }, arms, place),
      place,
    );
  }

  #closure(node: GoNode, next: number, { when, blockEnd }: Place): number {
    return this.#sequence([child(node, 'body')], next, { when, blockEnd, return: next });
  }

  #call(node: GoNode, next: number, place: Place): number {
    const { name, receiver, args } = partsOf(node);
    const change = calledChange(node, this.#imports);
    if (change) return place.when === 'now' ? this.#add(change, [next], place) : next;

    const status =
      receiver !== undefined && (STATUS_WRITER.test(receiver.text) || this.#statusWriters.has(receiver.text));
    next = this.#add(
      {
        kind: 'call',
        span: spanOf(node),
        ...calleeOf(node),
        args: args.map(({ text }) => text),
        status,
        when: place.when,
      },
      [next],
      place,
    );

    // A local closure may save the object without being given it.
    for (const each of [receiver ? '' : name, ...args.map((arg) => arg.text)]) {
      const passed = this.#closures.get(each);
      const when = place.when === 'deferred' ? 'deferred' : 'maybe';
      if (passed) next = this.#add({ ...handOver(node, passed), when }, [next], place);
    }
    for (const part of [child(node, 'function'), ...args].reverse()) {
      const inline = part?.type === 'func_literal' && (part.role === 'function' || RUNS_AT_ONCE.test(name));
      next = inline ? this.#closure(part, next, place) : this.#sequence([part], next, place);
    }
    return next;
  }
}

function namesIn(list: GoNode | undefined): (string | undefined)[] {
  return (list?.children ?? []).flatMap((parameter) => {
    const names = parameter.type === 'parameter_declaration' ? children(parameter, 'name') : [];
    return names.length > 0 ? names.map((name) => name.text) : [undefined];
  });
}

export function functionsOf(root: GoNode, imports: Map<string, string[]>): GoFunction[] {
  return declarations(root).flatMap((node) => {
    const [name, body, receiver] = [child(node, 'name')?.text, child(node, 'body'), child(node, 'receiver')];
    if (name === undefined || !body) return [];
    const { steps, aliases, made, flags } = new FlowBuilder(body, imports);
    const result = child(node, 'result');
    const results =
      result?.type === 'parameter_list' ? result.children.map((each) => child(each, 'type')) : [result];
    if (steps.filter((step) => step.kind === 'change').length > MAX_CHANGES)
      throw new LingerError('bad-input', `one function changes finalizers more than ${MAX_CHANGES} times`);
    return {
      name,
      receiverType: /\w+/.exec(child(receiver?.children[0], 'type')?.text ?? '')?.[0],
      parameters: [namesIn(receiver)[0], ...namesIn(child(node, 'parameters'))],
      steps,
      aliases,
      made,
      hasPlainResults: results.every((type) => !type || PLAIN_TYPE.test(type.text)),
      flags,
      variables: new Variables(node),
      broken: node.broken,
    };
  });
}
