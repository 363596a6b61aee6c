import { callersOf, MAX_CALLERS } from './callers.ts';
import type { Call, Change } from './calls.ts';
import { Effects, holds, namesOf, sitesOf, type Site } from './effects.ts';
import { wordsOf } from './expressions.ts';
import { patchAfter } from './finalizer-fixes.ts';
import { kindOf, nameOf, type GoFinding } from './finding.ts';
import type { GoFunction, Step } from './flow.ts';
import type { Source, Sources } from './sources.ts';

/** What happens to a finalizer change after a given step. `late` is a full write that comes after the status write. */
type Outcome = 'written' | 'redone' | 'unknown' | 'none' | { status: Call; late: boolean };

/** A condition that may test whether there is anything to save, or that returns an error so that the reconcile is retried. */
const TIED = /\berr|Err|[fF]inaliz|Equal|[cC]hang|[dD]irty|[uU]pdat|[mM]odif|[pP]atch|[dD]ryRun/;

function isSafe(outcome: Outcome | undefined): boolean {
  return outcome === 'written' || outcome === 'redone' || outcome === 'unknown';
}

function isApply({ name, operands }: Call): boolean {
  return name === 'Apply' || operands.some((operand) => operand?.endsWith('.Apply'));
}

/** Whether every branch can be taken after the change. Outside the change's own block, conditions may depend on each other. */
function isFree(branch: Step & { kind: 'branch' }, from: Step, fn: GoFunction, object: string): boolean {
  if (branch.condition === undefined || branch.start >= from.blockEnd) return false;
  if (TIED.test(branch.condition) || wordsOf(branch.condition).some((word) => fn.flags.has(word)))
    return false;
  // A condition that is worked out from the whole object may depend on its finalizers.
  const whole = namesOf(fn, object).flatMap((name) => [name, `${name}.ObjectMeta`]);
  return !fn.variables
    .withValues(branch.condition)
    .flatMap(wordsOf)
    .some((word) => whole.includes(word));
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
      case 'edit':
        return after;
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
        return (isFree(step, from, site.fn, object) ? (lost ?? safe) : (safe ?? lost)) ?? 'none';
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

/** Whether the object came from a caller that may write it. */
function callerWrites(
  sources: Sources,
  effects: Effects,
  site: Site,
  object: string,
  seen: Set<Step>,
): boolean {
  const writes = callersOf(sources, site, object)?.some(
    (caller) =>
      !seen.has(caller.step) &&
      (seen.add(caller.step).size > MAX_CALLERS ||
        isSafe(follow(effects, caller.site, caller.step, caller.object)) ||
        callerWrites(sources, effects, caller.site, caller.object, seen)),
  );
  return writes ?? true;
}

/** A finalizer change that only a status write follows, which the API server answers with success. */
export function finalizerStatusWrite(sources: Sources, source: Source): GoFinding[] {
  const effects = new Effects(sources);
  return sitesOf(source).flatMap((site) =>
    site.fn.steps.flatMap((step): GoFinding | [] => {
      if (step.kind !== 'change') return [];
      const outcome = follow(effects, site, step, step.object);
      if (typeof outcome !== 'object' || callerWrites(sources, effects, site, step.object, new Set()))
        return [];
      const { status, late } = outcome;
      const object = nameOf(step.object);
      return {
        rule: 'go-finalizer-status-write',
        severity: late ? 'hint' : 'warning',
        message: late
          ? `This finalizer change may be lost: a status write reloads ${object} from the server before it is saved. Update or Patch ${object} first.`
          : `This finalizer change is not saved: only a status write follows, and that ignores metadata. Update or Patch ${object} first.`,
        confidence: late ? 'possible' : 'likely',
        evidence: [
          { text: `${source.quote(step.span)} changes ${object} in memory only.` },
          { text: `${source.quote(status.span)} saves its status and nothing else.` },
        ],
        span: step.span,
        kind: kindOf(site, step.object),
        fixes: patchAfter(site, step),
        related: { file: source.file, span: status.span, message: 'The status write' },
      };
    }),
  );
}
