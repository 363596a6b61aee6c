import type { Call, Callee } from './calls.ts';
import type { GoFunction, Step } from './flow.ts';
import type { Source, Sources } from './sources.ts';

/** What a call does with an object. `unknown` may be a write. */
export type Effect = 'write' | 'unknown' | 'status' | 'none';

export interface Site {
  source: Source;
  fn: GoFunction;
}

const WRITES = /^(Update|Patch|Create|Apply|CreateOrUpdate|CreateOrPatch)$/;
const SAVES = /patch|update|save|persist|commit|flush|close/i;
const ONLY_LOOKS =
  /^((Get|Is|Has|Mark|Find)[A-Z]\w*|[cC]ontains\w*|Set(Controller|Owner)Reference|Set\w*Conditions?|Set|(Annotated)?Eventf?|(Info|Error|Debug|Warn|Warning|Print|Sprint)(f|S|ln)?|WithValues|KObj|ObjectKeyFromObject|(Strategic)?MergeFrom\w*|DeepEqual|len|append)$/;
const CHANGES_NOTHING =
  /^((Get|Is|Has|Find|[cC]ontains|DeepCopy|MergeFrom)\w*|ObjectKeyFromObject|Eventf?|Info|Errorf?|Sprintf|WithValues|KObj|len|)$/;
const MAX_CALL_DEPTH = 6;

/** Whether `name` is `object` or something that it is a field of. */
export function holds(name: string | undefined, object: string): name is string {
  return name !== undefined && (object === name || object.startsWith(`${name}.`));
}

/** Whether a step may change the object in memory. */
export function mayChange(step: Step, object: string): boolean {
  if (step.kind === 'change') return step.object === object;
  if (step.kind === 'edit') return holds(object, step.target);
  return (
    step.kind === 'call' &&
    !CHANGES_NOTHING.test(step.name) &&
    step.operands.some((name) => holds(object, name ?? ''))
  );
}

/** The object's other names in a function: copies, and structs that hold it. */
export function namesOf(fn: GoFunction, object: string): string[] {
  const names = new Set([object]);
  for (const [name, held] of fn.aliases) if (name === object) names.add(held);
  for (const [name, held] of fn.aliases) if (names.has(held)) names.add(name);
  return [...names];
}

/** The functions of a file that can be checked. In a half-typed one, a write may be the part that does not parse. */
export function sitesOf(source: Source): Site[] {
  return source.facts.functions.flatMap((fn) => (fn.broken ? [] : { source, fn }));
}

/** Without type information, only a plain function or a method of the caller's own receiver can be resolved for sure. */
export function helperOf(
  sources: Sources,
  { source, fn }: Site,
  { name, operands: [receiver] }: Callee,
): Site | undefined {
  if (name === '') return undefined;
  const own = receiver !== undefined && receiver === fn.parameters[0];
  if (receiver !== undefined && !own && !source.facts.imports.has(receiver)) return undefined;
  const receiverType = own ? fn.receiverType : undefined;
  for (const each of sources.scope(source, own ? undefined : receiver)) {
    if (!each.text.includes(name)) continue;
    const found = each.facts.functions.find(
      (other) => other.name === name && other.receiverType === receiverType,
    );
    if (found) return { source: each, fn: found };
  }
  return undefined;
}

/** Whether a call is the `Update` or `Patch` of controller-runtime's client. Patch helpers have methods of the same names. */
export function isClientWrite(sources: Sources, site: Site, call: Call): boolean {
  const {
    name,
    status,
    args,
    operands: [receiver = ''],
  } = call;
  if (status || !(name === 'Update' ? args.length >= 2 : name === 'Patch' && args.length >= 3)) return false;
  if (receiver === site.fn.parameters[0]) return !helperOf(sources, site, call);
  const type = site.fn.variables.typeOf(receiver)?.name ?? receiver;
  return /client$/i.test(type) && !/status|subresource/i.test(type);
}

/** Follows an object into the helpers of the workspace that it is given to. */
export class Effects {
  readonly #sources: Sources;
  readonly #known = new Map<GoFunction, Map<string, Effect>>();
  readonly #kept = new Map<GoFunction, Map<string, boolean>>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  /** Works out what each call in a function does with one object. */
  on(site: Site, object: string, depth = 0): (call: Call) => Effect {
    const names = namesOf(site.fn, object);
    const holders = this.#holdersOf(site, object, depth);
    const isHolder = (name = ''): boolean => holders.some((each) => holds(name, each) || holds(each, name));
    const direct = (call: Call): Effect => {
      const { name, operands } = call;
      const index = operands.indexOf(object, 1);
      if (call.status) return index > 0 && WRITES.test(name) ? 'status' : 'none';
      const given = (operand: string | undefined): boolean => names.some((each) => holds(operand, each));
      if (!operands.slice(1).some(given)) {
        // A patch helper may have been given the object long before.
        if (call.when === 'deferred' && /patch/i.test(name) && !/status|dispatch/i.test(name))
          return 'unknown';
        if (!given(operands[0]) || ONLY_LOOKS.test(name) || name === 'Status') return 'none';
        return operands[0] !== object || SAVES.test(name) ? 'unknown' : 'none';
      }
      if (WRITES.test(name)) return 'write';
      const helper = helperOf(this.#sources, site, call);
      if (helper) {
        const parameter = helper.fn.parameters[index];
        return parameter === undefined ? 'unknown' : this.#summary(helper, parameter, depth + 1);
      }
      if (name === 'UpdateStatus' && index > 0) return 'status';
      return ONLY_LOOKS.test(name) ? 'none' : 'unknown';
    };
    return (call) => {
      const effect = direct(call);
      if (effect === 'write' || call.status || ONLY_LOOKS.test(call.name)) return effect;
      const [callee = call.name, ...args] = call.operands;
      return [callee, ...args].some(isHolder) ? 'unknown' : effect;
    };
  }

  /** The results of calls that were given the object and may have kept it, such as a scope, and what is made from those. */
  #holdersOf(site: Site, object: string, depth: number): string[] {
    const names = namesOf(site.fn, object);
    const holders: string[] = [];
    for (const { name, from, by } of site.fn.made) {
      if (names.includes(name) || holds(object, name)) continue;
      const given = from.filter((each) => names.includes(each) || holders.some((held) => holds(each, held)));
      if (given.some((each) => !by || this.#mayKeep(site, by, each, depth))) holders.push(name);
    }
    return holders;
  }

  #mayKeep(site: Site, call: Callee, object: string, depth: number): boolean {
    const helper = helperOf(this.#sources, site, call);
    if (helper?.fn.hasPlainResults) return false;
    const parameter = helper?.fn.parameters[call.operands.indexOf(object)];
    if (!helper || parameter === undefined || this.#summary(helper, parameter, depth + 1) !== 'none')
      return true;
    const kept = this.#kept.get(helper.fn) ?? new Map<string, boolean>();
    const isKept = kept.get(parameter) ?? this.outlives(helper, parameter, depth + 1);
    this.#kept.set(helper.fn, kept.set(parameter, isKept));
    return isKept;
  }

  /** Whether a function returns or stores the object, or something that may hold it. */
  outlives(site: Site, object: string, depth = 0): boolean {
    const { fn } = site;
    const holders = depth > MAX_CALL_DEPTH ? [] : this.#holdersOf(site, object, depth);
    const names = [...namesOf(fn, object), ...holders];
    const isOutside = ([root = '', field]: string[]): boolean =>
      field !== undefined && (fn.parameters.includes(root) || !fn.variables.has(root));
    return (
      holders.some((name) => isOutside(name.split('.'))) ||
      [...fn.variables.escaping].some((held) => names.some((name) => holds(held, name)))
    );
  }

  #summary(site: Site, parameter: string, depth: number): Effect {
    const known = this.#known.get(site.fn) ?? new Map<string, Effect>();
    const cached = known.get(parameter);
    if (cached) return cached;
    if (site.fn.broken || depth > MAX_CALL_DEPTH) return 'unknown';
    // This is what a recursive call sees.
    this.#known.set(site.fn, known.set(parameter, 'unknown'));
    const effectOf = this.on(site, parameter, depth);
    const effects = new Set(site.fn.steps.map((step) => (step.kind === 'call' ? effectOf(step) : 'none')));
    const effect = (['write', 'unknown', 'status'] as const).find((each) => effects.has(each)) ?? 'none';
    known.set(parameter, effect);
    return effect;
  }
}
