import type { Confidence, Finding } from '../../model/findings.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';
import { controllerOf, type Controller } from '../controller/identify.ts';
import { cause } from '../shared/finding-parts.ts';

const SUREST_FIRST: Confidence[] = ['confirmed', 'likely', 'possible'];

export async function controllerDown(hold: FinalizerContext): Promise<Finding[]> {
  const { entry } = hold;
  const caution = entry?.restartDeletes
    ? '. Once it runs it carries out the deletion, so be sure that you want that'
    : '';
  return downFindings(hold, await controllerOf(hold)).map((finding) => ({
    ...finding,
    fixes: finding.fixes?.map((fix) => (fix.logs ? fix : { ...fix, text: fix.text + caution })),
  }));
}

export function downFindings(
  subject: Pick<ObjectContext, 'ref'>,
  { outage, confidence, evidence }: Controller,
): Finding[] {
  if (!outage) return [];
  return [
    cause(subject, {
      rule: 'controller-down',
      ...outage,
      confidence:
        SUREST_FIRST.findLast((each) => each === confidence || each === outage.confidence) ?? confidence,
      evidence: [...outage.evidence, ...evidence],
    }),
  ];
}
