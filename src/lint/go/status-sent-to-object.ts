import type { LintFix } from '../finding.ts';
import type { Call, Edit } from './calls.ts';
import { Effects, helperOf, holds, isClientWrite, mayChange, sitesOf, type Site } from './effects.ts';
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

/** What a call does with the status in memory: nothing, send it where it is `ignored`, or perhaps save it. */
type Fate = 'none' | 'ignored' | 'may-be-saved';

/** A helper that is given the object is judged by its body, and any other call by its name. */
function fateOf(sources: Sources, effects: Effects, later: LaterCall, known = new Map<string, Fate>()): Fate {
  const { site, call, object, effect } = later;
  const helper = helperOf(sources, site, call);
  const parameter = helper?.fn.parameters[call.operands.indexOf(object, 1)];
  if (!helper || parameter === undefined) {
    if (maySaveStatus(call, object)) return 'may-be-saved';
    return effect === 'none' ? 'none' : isClientWrite(sources, site, call) ? 'ignored' : 'may-be-saved';
  }
  const { source, fn } = helper;
  if (effect === 'unknown' || fn.broken) return 'may-be-saved';
  const key = [source.file, fn.receiverType, fn.name, parameter].join();
  const cached = known.get(key);
  if (cached) return cached;
  // This is what a recursive call sees.
  known.set(key, 'may-be-saved');
  const effectOf = effects.on(helper, parameter);
  const fates = fn.steps.map((step) =>
    step.kind === 'call'
      ? fateOf(
          sources,
          effects,
          { site: helper, call: step, object: parameter, effect: effectOf(step) },
          known,
        )
      : 'none',
  );
  const fate = (['may-be-saved', 'ignored'] as const).find((each) => fates.includes(each)) ?? 'none';
  // A helper that changes the status itself gets its own finding.
  const isOwn = fn.steps.some((step) => statusOwner(step) === parameter);
  if (fate === 'ignored' && (isOwn || effects.outlives(helper, parameter))) return 'may-be-saved';
  known.set(key, fate);
  return fate;
}

/** The first write of the object after a status change, if nothing may save that change. */
function ignoredWrite(
  sources: Sources,
  effects: Effects,
  site: Site,
  change: Step & (Call | Edit),
  object: string,
): Call | undefined {
  const losesStatus = (each: LaterCall): boolean => fateOf(sources, effects, each) !== 'may-be-saved';
  const own = callsAfter(effects, site, change, object);
  const write = own?.findLast(
    ({ call, effect }) => effect === 'write' && call.operands.includes(object, 1),
  )?.call;
  if (!write || !own.every(losesStatus)) return undefined;
  // The answer to the write replaces the status in memory. If that always happens, and the function does not
  // set the status again, no caller can save it.
  const isSetAgain = stepsAfter(site.fn, write).some((step) => statusOwner(step) === object);
  const isSure =
    write.when === 'now' && write.blockEnd >= change.blockEnd && isClientWrite(sources, site, write);
  if (isSure && !isSetAgain) return write;
  return laterCalls(sources, effects, site, change, object)?.calls.every(losesStatus) ? write : undefined;
}

/** A write of the object that always comes between a status change and the status write, with no new change after it. */
function resettingWrite(
  sources: Sources,
  effects: Effects,
  site: Site,
  change: Step & (Call | Edit),
  object: string,
): Call | undefined {
  const { fn } = site;
  // A copy of the status, or a pointer into it, may put it back.
  if (fn.aliases.some(([, held]) => holds(`${object}.Status`, held))) return undefined;
  const calls = callsAfter(effects, site, change, object) ?? [];
  // The answer goes into the argument, which must not be a copy.
  const sends = (call: Call): boolean => call.when === 'now' && call.args[1]?.replace('&', '') === object;
  const write = calls.findLast(({ call }) => sends(call) && isClientWrite(sources, site, call))?.call;
  const save = calls.findLast(({ call, effect }) => sends(call) && effect === 'status' && call.status)?.call;
  if (!write || !save) return undefined;
  // Any other patch has a body of its own.
  const isMerge = fn.variables.withValues(save.args[2] ?? '').some((text) => text.includes('MergeFrom'));
  if (save.name !== 'Update' && !isMerge) return undefined;
  const [before, after] = [stepsAfter(fn, change, write), stepsAfter(fn, write, save)];
  if (before.includes(save) || !after.includes(save)) return undefined;
  const between = [...before, ...after].filter((step) => step !== write && step !== save);
  const maySetAgain = (step: Step): boolean =>
    step !== save && (mayChange(step, object) || (step.kind === 'call' && fn.variables.has(step.name)));
  const maySave = (each: LaterCall): boolean =>
    between.includes(each.call) && each.call.name !== 'Status' && fateOf(sources, effects, each) !== 'none';
  return after.some(maySetAgain) || calls.some(maySave) ? undefined : write;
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
      const ignored = ignoredWrite(sources, effects, site, step, object);
      const write = ignored ?? resettingWrite(sources, effects, site, step, object);
      if (!write) continue;
      const kind = root.declared.name;
      const inMemory = { text: `${source.quote(step.span)} changes the status in memory only.` };
      const isDirect = isClientWrite(sources, site, write);
      const verdict: Pick<GoFinding, 'severity' | 'message' | 'confidence' | 'evidence' | 'fixes'> = ignored
        ? {
            severity: 'warning',
            message: isDirect
              ? `This ${write.name} does not save the status of ${object}: ${kind} has a status subresource, so the API server ignores the status here. Use Status().${write.name}.`
              : `${write.name} does not save the status of ${object}: it writes only the object, and ${kind} has a status subresource. Use Status().Update or Status().Patch.`,
            confidence: 'likely',
            evidence: [inMemory, { text: 'No status write follows it.' }],
            fixes: isDirect ? writeStatusInstead(site, write, object) : [],
          }
        : {
            severity: 'hint',
            message: `This ${write.name} resets the status of ${object} to what the API server has, so the status write after it saves nothing new. Set the status after this ${write.name}.`,
            confidence: 'possible',
            evidence: [inMemory, { text: 'Nothing sets the status again before the status write.' }],
          };
      findings.set(write, {
        rule: 'go-status-sent-to-object',
        ...verdict,
        span: write.span,
        kind,
        related: { file: source.file, span: step.span, message: 'The status change' },
      });
    }
  }
  return [...findings.values()];
}
