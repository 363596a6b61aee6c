import { conditionsOf } from '../../model/conditions.ts';
import type { Evidence, Finding } from '../../model/findings.ts';
import { laggingGeneration } from '../../model/generations.ts';
import { at, textAt } from '../../model/json.ts';
import { kindKey } from '../../model/objects.ts';
import { isFailing } from '../../model/readiness.ts';
import { shorten, showValue } from '../../text/format.ts';
import type { LiveContext } from '../cause-context.ts';
import { isAbsent, liveReport } from '../controller/live-report.ts';
import { problemOf } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { cause, quote, quoteCondition } from '../shared/finding-parts.ts';
import { ownedCauses } from '../shared/owned-objects.ts';

const ID = 'not-ready';
const MAX_CONDITIONS = 5;

export const notReady: Rule = {
  id: ID,
  group: 'live',
  severity: 'cause',
  otherSeverities: ['hint', 'warning'],
  lasts: 'while-true',
  summary: 'The status says that the object is not ready.',
  explanation: [
    'As in kstatus, an object is not ready if `Ready` is not True, if `Stalled` is True, or if its controller has not yet written a status for the latest spec. Beside `Ready=True`, Linger also reports `Synced` or `Reconciled` that is False with an error, `InvalidSpec=True`, and a rollout that has passed its deadline.',
    'Without `Ready`, a condition such as `Available`, `Healthy` or `Programmed` decides. Without those, Linger looks for any condition with its bad value (`Degraded=True`, `PodsHealthy=False`), for the conditions of each parent of a Gateway API route, for a phase such as `Failed` or `Pending`, and for a workload with too few ready Pods. A kind that reports its health in another way gets no finding. Nor does a Pod that has succeeded, an object that says that it is stopped, or an internal object of Knative.',
    'The evidence has the failing conditions, the last Warning Event, and the last error in the log of the controller. Below the finding, Linger shows a controller that is down, missing, paused or forbidden, a webhook or permission that an error names, and owned objects that are not ready or are stuck. An owned object is `likely` the cause if the status names it, or if it is a workload or a claim and the status reports no failure. Otherwise it is `possible`.',
  ],
  fix: 'Fix the causes below the finding. If there are none, fix what the condition, the Event or the log describes.',
  causes: { notReady: check },
};

async function check(context: LiveContext): Promise<Finding[]> {
  const { object, notReady } = context;
  if (notReady.shownBy === 'no status') return [];
  const { condition, state, shownBy } = notReady;
  const [faults, report] = await Promise.all([context.controllerFaults(), liveReport(context)]);
  // Nobody keeps such a status up to date, so what it says about owned objects may have changed.
  const isOutOfDate = shownBy === 'generation' || faults.some(isAbsent);
  const owned = isOutOfDate ? [] : await ownedCauses(context);
  const podProblem = kindKey(object) === 'Pod' ? problemOf(object) : undefined;
  const reason = podProblem?.reason ?? condition?.reason;
  return [
    cause(context, {
      rule: ID,
      verdict:
        shownBy === 'generation'
          ? { words: 'spec not reconciled' }
          : { words: reason === undefined || reason === '' ? 'not ready' : reason, subject: state },
      message:
        shownBy === 'generation'
          ? 'Its controller has not reconciled the latest spec'
          : reason
            ? `${shorten(reason, 60)} (${state})`
            : `Its status shows ${state}`,
      confidence: shownBy === 'generation' ? 'likely' : 'confirmed',
      evidence: [
        ...(podProblem?.reason ? [{ text: `It ${podProblem.text}` }] : []),
        ...statusEvidence(context),
        ...report.evidence,
      ],
      fixes: report.fixes,
      causes: [...report.causes, ...owned, ...faults],
    }),
  ];
}

function statusEvidence({ object, notReady }: LiveContext): Evidence[] {
  const { condition, path, shownBy } = notReady;
  const others = conditionsOf(object).filter((each) => each.type !== condition?.type && isFailing(each));
  const message = ['message', 'reason', 'error', 'errorMessage']
    .map((key) => textAt(object.status, ...path.slice(0, -1), key))
    .find(Boolean);
  const observed = laggingGeneration(object);
  return [
    ...(shownBy === 'field'
      ? [
          {
            text: `status.${path.join('.')} is ${showValue(at(object.status, ...path))}${message ? `: ${quote(message)}` : ''}`,
          },
        ]
      : []),
    ...[...(condition ? [condition] : []), ...others]
      .slice(0, MAX_CONDITIONS)
      .map((each) => quoteCondition(each)),
    ...(observed === undefined
      ? []
      : [
          {
            text: `The status is for generation ${observed}, and the spec is at ${object.metadata.generation ?? 0}`,
          },
        ]),
  ];
}
