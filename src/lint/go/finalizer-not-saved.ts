import type { Span } from '../finding.ts';
import type { Change } from './calls.ts';
import { Effects, isClientWrite, sitesOf, type Site } from './effects.ts';
import { copyFirst, patchAfter } from './finalizer-fixes.ts';
import { kindOf, nameOf, type GoFinding } from './finding.ts';
import type { Step } from './flow.ts';
import { laterCalls, type LaterCall } from './later-calls.ts';
import type { Source, Sources } from './sources.ts';

const MERGE_FROM = /^((?:\w+\.)?(?:Strategic)?MergeFrom(?:WithOptions)?\(\s*)(&?[\w.]+(?:\(\))?)\s*[,)]/;

/** What a patch compares the object with, if that has the change too, so that the patch is empty. */
function lateBase(
  { site, call, object }: LaterCall,
  change: Change,
): (Span & { named: boolean }) | undefined {
  const { source, fn } = site;
  const [, sent = '', argument = ''] = call.args;
  if (call.name !== 'Patch' || sent.replace('&', '') !== object) return undefined;
  const patch = fn.variables.onlyValue(argument) ?? {
    text: argument,
    start: source.text.lastIndexOf(argument, call.span.end - argument.length),
  };
  const [, head = '', base = ''] = MERGE_FROM.exec(patch.text) ?? [];
  const start = patch.start + head.length;
  const span = { start, end: start + base.length };
  if (base === sent) return { ...span, named: false };
  // A copy that is changed again may differ from the object after all.
  if (fn.steps.some((step) => step.kind === 'change' && step.object === base)) return undefined;
  const named = fn.variables.onlyValue(base);
  const copy = named ?? { text: base, start };
  const isLate = copy.text === `${object}.DeepCopy()` && copy.start > change.span.start;
  return isLate ? { ...span, named: named !== undefined } : undefined;
}

function check(sources: Sources, effects: Effects, site: Site, change: Step & Change): GoFinding | undefined {
  const later = laterCalls(sources, effects, site, change, change.object);
  if (!later) return undefined;
  const { source } = site;
  const object = nameOf(change.object);
  const finding = {
    rule: 'go-finalizer-not-saved',
    severity: 'warning',
    confidence: 'likely',
    span: change.span,
    kind: kindOf(site, change.object),
  } as const;
  const inMemory = { text: `${source.quote(change.span)} changes ${object} in memory only.` };
  const uses = later.calls.filter(({ effect }) => effect !== 'none');
  if (uses.length === 0 && later.fetched)
    return {
      ...finding,
      message: `This finalizer change is not saved: nothing writes ${object} after it. Update or Patch ${object}.`,
      evidence: [inMemory, { text: `${object} comes from a Get, and is not written or passed on.` }],
      fixes: patchAfter(site, change),
    };

  const writes = uses.filter(({ effect }) => effect !== 'status');
  const bases = writes.map((each) =>
    each.site === site && isClientWrite(sources, site, each.call) ? lateBase(each, change) : undefined,
  );
  const [patch, base] = [writes.at(-1)?.call, bases.at(-1)];
  if (!patch || !base || bases.includes(undefined)) return undefined;
  return {
    ...finding,
    message: `This finalizer change is not saved: the patch compares ${object} with a base that has the change too. Copy ${object} before you change it.`,
    evidence: [inMemory, { text: `${source.quote(patch.span)} sends only what differs from its base.` }],
    related: { file: source.file, span: patch.span, message: 'The patch' },
    // Go does not compile a variable that is no longer used.
    fixes: base.named || writes.length > 1 ? [] : copyFirst(site, change, patch, base),
  };
}

/** A finalizer change that no write follows, or only a patch that cannot contain it. */
export function finalizerNotSaved(sources: Sources, source: Source): GoFinding[] {
  const effects = new Effects(sources);
  return sitesOf(source).flatMap((site) =>
    site.fn.steps.flatMap((step) => (step.kind === 'change' && check(sources, effects, site, step)) || []),
  );
}
