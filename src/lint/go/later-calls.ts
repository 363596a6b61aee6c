import type { Span } from '../finding.ts';
import { callersOf, MAX_CALLERS, parameterOf } from './callers.ts';
import type { Call } from './calls.ts';
import { holds, type Effect, type Effects, type Site } from './effects.ts';
import type { GoFunction, Step } from './flow.ts';
import type { Sources } from './sources.ts';

export interface LaterCall {
  site: Site;
  call: Step & Call;
  /** The object's name in that function. */
  object: string;
  effect: Effect;
}

export interface Later {
  calls: LaterCall[];
  /** The object was read with `Get` in one of these functions, so no other code has it. */
  fetched: boolean;
}

/** A step that has a place in the text. */
type Located = Extract<Step, { span: Span }>;

/** The steps that may run after one, on paths that end at `until`. Deferred calls and closures from before it count too. */
export function stepsAfter({ steps }: GoFunction, from: Located, until?: Step): Step[] {
  const reached = new Set(from.next);
  for (const index of reached)
    if (steps[index] !== until) for (const next of steps[index]?.next ?? []) reached.add(next);
  const runsLater = ({ when, name, span }: Call): boolean =>
    span.start < from.span.start && (when === 'deferred' || (when === 'maybe' && name !== ''));
  return steps.filter((step, index) => reached.has(index) || (step.kind === 'call' && runsLater(step)));
}

/** The `Get(ctx, key, object)` of controller-runtime's client that reads the object. */
export function fetchOf({ steps }: GoFunction, object: string): Call | undefined {
  return steps.findLast(
    (step): step is Step & Call => step.kind === 'call' && step.name === 'Get' && step.operands[3] === object,
  );
}

/** Every call of a function that may come after a step. Undefined after a `goto`, or if the variable gets a new value. */
export function callsAfter(
  effects: Effects,
  site: Site,
  from: Located,
  object: string,
): LaterCall[] | undefined {
  const steps = stepsAfter(site.fn, from);
  if (steps.some((step) => step.kind === 'unknown' && holds(step.name ?? object, object))) return undefined;
  const effectOf = effects.on(site, object);
  return steps.flatMap((call) =>
    call.kind === 'call' ? { site, call, object, effect: effectOf(call) } : [],
  );
}

/** The same, with the calls of the callers that hold the object. Undefined if it goes where the check cannot follow. */
export function laterCalls(
  sources: Sources,
  effects: Effects,
  site: Site,
  from: Located,
  object: string,
  seen = new Set<Step>(),
): Later | undefined {
  const { fn } = site;
  if (seen.has(from) || seen.add(from).size > MAX_CALLERS) return undefined;
  if (effects.outlives(site, object)) return undefined;
  const calls = callsAfter(effects, site, from, object);
  const callers = calls && callersOf(sources, site, object);
  if (!calls || !callers) return undefined;
  let fetched = parameterOf(site, object)
    ? callers.length > 0
    : fn.variables.typeOf(object) !== undefined && fetchOf(fn, object) !== undefined;
  for (const caller of callers) {
    const later = laterCalls(sources, effects, caller.site, caller.step, caller.object, seen);
    if (!later) return undefined;
    calls.push(...later.calls);
    fetched &&= later.fetched;
  }
  return { calls, fetched };
}
