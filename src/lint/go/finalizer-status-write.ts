import { shorten } from '../../text/format.ts';
import type { LintFinding, Span } from '../finding.ts';
import type { Call, Change } from './calls.ts';
import { Effects, holds, type Site } from './effects.ts';
import type { GoFunction, Step } from './flow.ts';
import type { Source, Sources } from './sources.ts';

/** What happens to a finalizer change after a given step. `late` is a full write that comes after the status write. */
type Outcome = 'written' | 'redone' | 'unknown' | 'none' | { status: Call; late: boolean };

/** A condition that may test whether there is anything to save, or that returns an error so that the reconcile is retried. */
const TIED = /\berr|Err|[fF]inaliz|Equal|[cC]hang|[dD]irty|[uU]pdat|[mM]odif|[pP]atch|[dD]ryRun/;
/** If a chain of callers is longer than this, the check assumes that one of them writes the object. */
const MAX_CALLS = 50;

function isSafe(outcome: Outcome | undefined): boolean {
  return outcome === 'written' || outcome === 'redone' || outcome === 'unknown';
}

function isApply({ name, operands }: Call): boolean {
  return name === 'Apply' || operands.some((operand) => operand?.endsWith('.Apply'));
}

/** Whether every branch can be taken after the change. Outside the change's own block, conditions may depend on each other. */
function isFree(branch: Step & { kind: 'branch' }, from: Step, fn: GoFunction): boolean {
  if (branch.condition === undefined || branch.start >= from.blockEnd) return false;
  return (
    !TIED.test(branch.condition) && !branch.condition.split(/[^\w.]+/).some((word) => fn.flags.has(word))
  );
}

function follow(effects: Effects, site: Site, from: Step & (Call | Change), object: string): Outcome {
  const { steps } = site.fn;
  const effectOf = effects.on(site, object);
  let atExit: Outcome = 'none';
  for (const step of steps) {
    if (step.kind !== 'call' || step.when !== 'deferred' || step.span.start > from.span.start) continue;
    const effect = effectOf(step);
    if (effect === 'write' || effect === 'unknown') return 'written';
    if (effect === 'status') atExit = { status: step, late: false };
  }

  const outcomes: Outcome[] = [];
  const outcomeOf = (step: Step): Outcome => {
    const arms = step.next.map((index) => outcomes[index] ?? 'none');
    const after = arms[0] ?? atExit;
    switch (step.kind) {
      case 'exit':
        return atExit;
      case 'unknown':
        return step.name === undefined || holds(step.name, object) ? 'unknown' : after;
      case 'change':
        if (from.kind !== 'change' || step.object !== object || step.finalizer !== from.finalizer)
          return after;
        if (step.adds !== from.adds)
          return step.finalizer === undefined && isSafe(after) ? 'unknown' : 'none';
        return isSafe(after) ? 'redone' : after;
      case 'branch': {
        const lost = arms.find((arm) => typeof arm === 'object');
        const safe = arms.includes('written') ? 'written' : arms.find(isSafe);
        return (isFree(step, from, site.fn) ? (lost ?? safe) : (safe ?? lost)) ?? 'none';
      }
      case 'call': {
        const effect = effectOf(step);
        if (effect === 'write') return step.when === 'deferred' ? 'redone' : 'written';
        if (effect === 'unknown') return after === 'written' || after === 'redone' ? after : 'unknown';
        if (effect === 'none' || step.when === 'maybe' || after === 'redone') return after;
        if (step.when === 'deferred' && after !== 'none') return after;
        // The body of a server-side apply is stripped of metadata on purpose.
        if (from.kind === 'change' && !from.adds && from.finalizer === undefined && isApply(step))
          return 'unknown';
        return { status: step, late: after === 'written' || (typeof after === 'object' && after.late) };
      }
    }
  };
  const first = from.next[0] ?? 0;
  for (const step of steps.slice(0, first + 1)) outcomes.push(outcomeOf(step));
  return outcomes[first] ?? 'none';
}

/** Whether the object came from a caller that may write it. Callers are matched by name. */
function callerWrites(
  sources: Sources,
  effects: Effects,
  site: Site,
  object: string,
  seen: Set<Step>,
): boolean {
  const { name, receiverType, parameters, aliases } = site.fn;
  const origin = aliases.find(([alias]) => alias === object)?.[1];
  const names = origin === undefined ? [object] : [object, origin];
  const passed = names.find((each) => parameters.some((parameter) => holds(parameter, each)));
  if (passed === undefined) return false;
  const index = parameters.findIndex((parameter) => holds(parameter, passed));
  const rest = passed.slice(parameters[index]?.length);
  const writes = (caller: Site, step: Step): boolean => {
    if (step.kind !== 'call' || seen.has(step)) return false;
    // A function that is passed as a value may be called from anywhere.
    if (step.operands.slice(1).some((operand) => operand?.split('.').at(-1) === name)) return true;
    if (step.name !== name || step.operands.length !== parameters.length) return false;
    if (
      step.operands[0] === caller.fn.parameters[0] &&
      step.operands[0] &&
      caller.fn.receiverType !== receiverType
    )
      return false;
    const given = step.operands[index];
    if (given === undefined || step.when === 'maybe' || caller.fn.broken) return true;
    return (
      seen.add(step).size > MAX_CALLS ||
      isSafe(follow(effects, caller, step, given + rest)) ||
      callerWrites(sources, effects, caller, given + rest, seen)
    );
  };
  return (/^\p{Lu}/u.test(name) ? sources.all() : sources.packageOf(site.source))
    .filter((source) => source.text.includes(name) && !source.file.endsWith('_test.go'))
    .some((source) =>
      source.facts.functions.some((fn) => fn.steps.some((step) => writes({ source, fn }, step))),
    );
}

/** A finalizer change that only a status write follows, which the API server answers with success. */
export function finalizerStatusWrite(sources: Sources, source: Source): LintFinding[] {
  const effects = new Effects(sources);
  const quote = ({ start, end }: Span): string =>
    shorten(source.text.slice(start, end).replace(/\s+/g, ' '), 100);
  return source.facts.functions.flatMap((fn) =>
    fn.steps.flatMap((step): LintFinding | [] => {
      // In a half-typed function, the write may be the part that does not parse.
      if (step.kind !== 'change' || fn.broken) return [];
      const outcome = follow(effects, { source, fn }, step, step.object);
      if (
        typeof outcome !== 'object' ||
        callerWrites(sources, effects, { source, fn }, step.object, new Set())
      )
        return [];
      const { status, late } = outcome;
      const object = step.object.replaceAll('.[', '[');
      return {
        rule: 'go-finalizer-status-write',
        severity: late ? 'hint' : 'warning',
        message: late
          ? `This finalizer change may be lost: a status write reloads ${object} from the server before it is saved. Update or Patch ${object} first.`
          : `This finalizer change is not saved: only a status write follows, and that ignores metadata. Update or Patch ${object} first.`,
        confidence: late ? 'possible' : 'likely',
        evidence: [
          { text: `${quote(step.span)} changes ${object} in memory only.` },
          { text: `${quote(status.span)} saves its status and nothing else.` },
        ],
        span: step.span,
        related: { file: source.file, span: status.span, message: 'The status write' },
      };
    }),
  );
}
