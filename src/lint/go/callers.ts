import type { Call } from './calls.ts';
import { holds, type Site } from './effects.ts';
import type { Step } from './flow.ts';
import type { Sources } from './sources.ts';

export interface Caller {
  site: Site;
  step: Step & Call;
  /** The caller's name for the object. */
  object: string;
}

/** A check follows no more calls than this for one change, and then assumes the best. */
export const MAX_CALLERS = 50;

/** The parameter that the object is, is copied from, or is a field of. `rest` leads from there to the object. */
export function parameterOf({ fn }: Site, object: string): { index: number; rest: string } | undefined {
  const origin = fn.aliases.find(([alias]) => alias === object)?.[1];
  for (const name of origin === undefined ? [object] : [object, origin]) {
    const index = fn.parameters.findIndex((parameter) => holds(parameter, name));
    if (index >= 0) return { index, rest: name.slice(fn.parameters[index]?.length) };
  }
  return undefined;
}

/** The calls that give a function this object, matched by name. Undefined if one of them cannot be followed. */
export function callersOf(sources: Sources, callee: Site, object: string): Caller[] | undefined {
  const parameter = parameterOf(callee, object);
  if (!parameter) return [];
  const { name, receiverType, parameters } = callee.fn;
  const sites = (/^\p{Lu}/u.test(name) ? sources.all() : sources.packageOf(callee.source))
    .filter((source) => source.text.includes(name) && !source.isTest)
    .flatMap((source) => source.facts.functions.map((fn) => ({ source, fn })));
  const callers: Caller[] = [];
  for (const site of sites) {
    for (const step of site.fn.steps) {
      if (step.kind !== 'call') continue;
      const [receiver, ...args] = step.operands;
      // A function that is passed as a value may be called from anywhere.
      if (args.some((operand) => operand?.split('.').at(-1) === name)) return undefined;
      if (step.name !== name || step.operands.length !== parameters.length) continue;
      if (receiver && receiver === site.fn.parameters[0] && site.fn.receiverType !== receiverType) continue;
      const given = step.operands[parameter.index];
      if (given === undefined || step.when === 'maybe' || site.fn.broken) return undefined;
      callers.push({ site, step, object: given + parameter.rest });
    }
  }
  return callers;
}
