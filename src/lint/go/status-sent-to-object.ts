import type { LintFix } from '../finding.ts';
import type { Call, Edit } from './calls.ts';
import { Effects, isClientWrite, mayChange, sitesOf, type Site } from './effects.ts';
import type { GoFinding } from './finding.ts';
import type { Step } from './flow.ts';
import { callsAfter, fetchOf, laterCalls, stepsAfter, type LaterCall } from './later-calls.ts';
import { rootTypeOf } from './root-types.ts';
import type { Source, Sources } from './sources.ts';
import { insertion } from './syntax.ts';

const SETS_CONDITION = /^(Set|Remove)StatusCondition$/;

/** The variable whose status a step changes. */
function statusOwner(step: Step): string | undefined {
  const setsCondition = step.kind === 'call' && SETS_CONDITION.test(step.name);
  const target = step.kind === 'edit' ? step.target : setsCondition ? step.operands[1] : undefined;
  return /^(\w+)\.Status(\.|$)/.exec(target ?? '')?.[1];
}

/** A call that may save the status through another object, as in `saveStatus(ctx, key, w.Status)`. */
function maySaveStatus({ name, status, operands }: Call, object: string): boolean {
  if (/StatusCondition/.test(name)) return false;
  return status || /status/i.test(name) || operands.slice(1).includes(`${object}.Status`);
}

/** The first write of the object after a status change, if nothing may save that change. */
function ignoredWrite(
  sources: Sources,
  effects: Effects,
  site: Site,
  change: Step & (Call | Edit),
  object: string,
): Call | undefined {
  const losesStatus = (each: LaterCall): boolean =>
    !maySaveStatus(each.call, each.object) &&
    (each.effect === 'none' || isClientWrite(sources, each.site, each.call));
  const own = callsAfter(effects, site, change, object);
  const write = own?.findLast(({ call, effect }) => effect === 'write' && call.operands[2] === object)?.call;
  if (!write || !own.every(losesStatus)) return undefined;
  // The answer to the write replaces the status in memory. If that always happens, and the function does not
  // set the status again, no caller can save it.
  const isSetAgain = stepsAfter(site.fn, write).some((step) => statusOwner(step) === object);
  if (write.when === 'now' && write.blockEnd >= change.blockEnd && !isSetAgain) return write;
  return laterCalls(sources, effects, site, change, object)?.calls.every(losesStatus) ? write : undefined;
}

/** Offered only if the write has nothing else to save. */
function writeStatusInstead({ source, fn }: Site, write: Call, object: string): LintFix[] {
  const changesMore = (step: Step): boolean =>
    step !== write && statusOwner(step) !== object && mayChange(step, object);
  if (!fetchOf(fn, object) || fn.steps.some(changesMore)) return [];
  const at = source.text.indexOf(`${write.name}(`, write.span.start);
  return [{ title: `Use Status().${write.name}`, edits: [insertion(at, 'Status().')] }];
}

/** A status change that only a write of the object follows, which the API server answers with success. */
export function statusSentToObject(sources: Sources, source: Source): GoFinding[] {
  const effects = new Effects(sources);
  const findings = new Map<Call, GoFinding>();
  for (const site of sitesOf(source)) {
    for (const step of site.fn.steps) {
      if (step.kind !== 'edit' && step.kind !== 'call') continue;
      const object = statusOwner(step);
      const root = object === undefined ? undefined : rootTypeOf(sources, site, object);
      if (object === undefined || root?.subresource !== 'marked') continue;
      const write = ignoredWrite(sources, effects, site, step, object);
      if (!write) continue;
      const kind = root.declared.name;
      findings.set(write, {
        rule: 'go-status-sent-to-object',
        severity: 'warning',
        message: `This ${write.name} does not save the status of ${object}: ${kind} has a status subresource, so the API server ignores the status here. Use Status().${write.name}.`,
        confidence: 'likely',
        evidence: [
          { text: `${source.quote(step.span)} changes the status in memory only.` },
          { text: 'No status write follows it.' },
        ],
        span: write.span,
        kind,
        related: { file: source.file, span: step.span, message: 'The status change' },
        fixes: writeStatusInstead(site, write, object),
      });
    }
  }
  return [...findings.values()];
}
