import { lessSureOf } from '../../model/confidence.ts';
import type { Finding } from '../../model/findings.ts';
import type { ControllerContext, ObjectContext } from '../cause-context.ts';
import type { Controller } from '../controller/controller.ts';
import { controllerOf } from '../controller/identify.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';
import { withPossibleRestart } from '../shared/terminating-namespace.ts';

const ID = 'controller-down';

export const controllerDown: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller is installed, but is not running.',
  explanation: [
    "The controller's workload is scaled to 0 or has no ready Pod, or its leader Lease has not been renewed for 90 s (or for twice the duration of the Lease, if that is longer). Linger offers to show the last lines of the Pod's log.",
    'Under `linger run`, a workload is not blamed for a finalizer that the command writes, or for an object that it reconciles.',
  ],
  fix: 'Get the controller running again. It then continues any deletion, so first make sure that you want a terminating object deleted.',
  causes: { controllerFault: check, liveControllerFault: check },
};

async function check(context: ControllerContext): Promise<Finding[]> {
  const { catalogEntry, deletion } = context;
  const caution =
    deletion && catalogEntry?.restartDeletes
      ? '. When it runs, it continues the deletion, so make sure that you want that'
      : '';
  const controller = await controllerOf(context);
  const findings = await withPossibleRestart(
    context.facts,
    controllerDownFindings(context, controller),
    'the operator',
    controller.workload?.metadata.namespace,
  );
  return findings.map((finding) => ({
    ...finding,
    fixes: finding.fixes?.map((fix) => (fix.logs ? fix : { ...fix, text: fix.text + caution })),
  }));
}

/** One finding if the controller has an outage. It is as certain as the less certain of the outage and the identification. */
export function controllerDownFindings(
  context: Pick<ObjectContext, 'ref'>,
  { outage, confidence, evidence }: Controller,
): Finding[] {
  if (!outage) return [];
  return [
    cause(context, {
      rule: ID,
      ...outage,
      confidence: lessSureOf(confidence, outage.confidence),
      evidence: [...outage.evidence, ...evidence],
    }),
  ];
}
