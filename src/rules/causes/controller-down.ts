import type { Confidence, Finding } from '../../model/findings.ts';
import { controllerOf, type Controller } from './controller/identify.ts';
import type { Case, Hold } from './facts.ts';
import { cause } from './phrases.ts';

const SUREST_FIRST: Confidence[] = ['confirmed', 'likely', 'possible'];

export async function controllerDown(hold: Hold): Promise<Finding[]> {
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
  subject: Pick<Case, 'ref'>,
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
