import { callersOf } from './callers.ts';
import { Effects, sitesOf, type Site } from './effects.ts';
import { skipIfDeleting } from './finalizer-fixes.ts';
import { kindOf, nameOf, type GoFinding } from './finding.ts';
import { callsAfter } from './later-calls.ts';
import type { Source, Sources } from './sources.ts';

const MAY_TEST_DELETION = /delet|terminat/i;

/**
 * Where a function tests the object's deletionTimestamp, if it does so only after `offset`.
 * `absent` is a function with no test that could be one.
 */
function laterTest({ fn }: Site, object: string, offset: number): number | 'absent' | undefined {
  const tests = fn.steps.flatMap((step) => {
    if (step.kind !== 'branch') return [];
    const texts = fn.variables.withValues(step.condition ?? '');
    return texts.some((text) => MAY_TEST_DELETION.test(text)) ? { start: step.start, texts } : [];
  });
  if (tests.length === 0) return 'absent';
  if (tests.some(({ start }) => start < offset)) return undefined;
  const readsTimestamp = (text: string): boolean =>
    [...text.matchAll(/([\w.]+?)(?:\.ObjectMeta|\.GetObjectMeta\(\))?\.(?:Get)?DeletionTimestamp/g)].some(
      ([, name]) => name === object,
    );
  return tests.findLast(({ texts }) => texts.some(readsTimestamp))?.start;
}

/** A finalizer that is added and saved before the code asks whether the object is being deleted. */
export function finalizerAddedLate(sources: Sources, source: Source): GoFinding[] {
  const effects = new Effects(sources);
  return sitesOf(source).flatMap((site) =>
    site.fn.steps.flatMap((step): GoFinding | [] => {
      if (step.kind !== 'change' || !step.adds) return [];
      const own = laterTest(site, step.object, step.span.start);
      const tests =
        own === 'absent'
          ? (callersOf(sources, site, step.object) ?? []).map((caller) => ({
              file: caller.site.source.file,
              start: laterTest(caller.site, caller.object, caller.step.span.start),
            }))
          : [{ file: source.file, start: own }];
      const [{ file, start } = {}] = tests;
      if (!file || typeof start !== 'number' || tests.some((test) => typeof test.start !== 'number'))
        return [];
      const calls = callsAfter(effects, site, step, step.object) ?? [];
      const isSaved = calls.some(({ effect }) => effect === 'write' || effect === 'unknown');
      if (!isSaved || calls.some(({ call, effect }) => effect === 'write' && call.name === 'Create'))
        return [];
      const object = nameOf(step.object);
      return {
        rule: 'go-finalizer-added-late',
        severity: 'hint',
        message: `This can add the finalizer while ${object} is being deleted, which the API server refuses. Test its deletionTimestamp first.`,
        confidence: 'possible',
        evidence: [{ text: `${source.quote(step.span)} comes before the test of the deletionTimestamp.` }],
        span: step.span,
        kind: kindOf(site, step.object),
        related: { file, span: { start, end: start + 'if'.length }, message: 'The test for deletion' },
        fixes: skipIfDeleting(site, step),
      };
    }),
  );
}
