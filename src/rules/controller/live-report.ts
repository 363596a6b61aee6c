// What the Events and the controller's log say about an object that is not ready.
import { lessSureOf } from '../../model/confidence.ts';
import type { Confidence, Evidence, Finding, Fix } from '../../model/findings.ts';
import { groupOf, isCustomGroup, kindKey, labelOf, refOf } from '../../model/objects.ts';
import { uniqueBy } from '../../model/unique.ts';
import type { LiveContext } from '../cause-context.ts';
import { controllerDown } from '../causes/controller-down.ts';
import { controllerMissing } from '../causes/controller-missing.ts';
import { eventsOf } from '../shared/events.ts';
import { kubectl, timestamp } from '../shared/finding-parts.ts';
import { isInjected } from '../shared/injected.ts';
import { UNKNOWN_CONTROLLER, type Controller } from './controller.ts';
import { controllerOf } from './identify.ts';
import { logOf, quoteLog } from './logs.ts';
import { isPolicyReport } from './reports.ts';
import { logFixes } from './workloads.ts';

export interface LiveReport {
  evidence: Evidence[];
  fixes: Fix[];
  /** The webhooks and permissions that the errors name. */
  causes: Finding[];
  /** The log of the controller has an error about the object, which it has not got past. */
  hasError: boolean;
}

/** A controller that still fails sends its Event again within this time. Its longest wait is usually 1,000 s. */
const CURRENT_EVENT_MS = 20 * 60_000;

/** Whether a finding says that the controller is down or missing, and is more than a lead. */
export function isAbsent({ rule, confidence }: Finding): boolean {
  return [controllerDown.id, controllerMissing.id].includes(rule) && confidence !== 'possible';
}

export async function liveReport(context: LiveContext): Promise<LiveReport> {
  const { facts, ref, object, notReady } = context;
  const [events, controller] = await Promise.all([
    eventsOf(context),
    isCustomGroup(groupOf(ref.apiVersion)) ? controllerOf(context) : UNKNOWN_CONTROLLER,
  ]);
  const workload = controller.state === 'running' ? controller.workload : undefined;
  const match = controller.state === 'running' ? await logOf(context, controller) : undefined;
  const isFromFault = isInjected(await facts.run(ref), notReady.condition?.message ?? '');
  const event = events.find(({ warning, reason }) => warning && !isPolicyReport(reason));
  const isEventCurrent =
    event && event.time >= Math.max(notReady.since - 60_000, facts.now - CURRENT_EVENT_MS);

  const errors: [text: string | undefined, limit: Confidence][] = [
    [notReady.condition?.message, controller.state === 'down' ? 'possible' : 'confirmed'],
    [match?.error?.text, lessSureOf(controller.confidence, 'likely')],
    [isEventCurrent ? event.message : undefined, controller.state === 'down' ? 'possible' : 'likely'],
  ];
  const causes = await Promise.all(
    errors.map(async ([text, limit]) =>
      (text ? await context.explainError(text) : []).map((each) => ({
        ...each,
        confidence: lessSureOf(each.confidence, limit),
      })),
    ),
  );
  const logged = kindKey(ref) === 'Pod' ? object : workload;
  return {
    evidence: [
      ...(isFromFault
        ? [{ text: 'Its condition only reports a fault that Linger injected, and has not changed since' }]
        : []),
      ...(event ? [{ text: `At ${timestamp(event.time)}, ${event.text}` }] : []),
      ...(match ? [quoteLog(match.pod, match.error ?? match.line)] : []),
      ...describeController(controller),
    ],
    fixes: [
      ...(logged ? await logFixes(facts, logged) : []),
      { text: 'Read its whole status and its Events', command: kubectl('describe', ref) },
    ],
    causes: uniqueBy(causes.flat(), ({ message }) => message),
    hasError: match?.error !== undefined,
  };
}

/** A controller that is down or missing has a finding of its own. */
function describeController({ state, confidence, workload, isCommand, evidence }: Controller): Evidence[] {
  if (state === 'unknown' || isCommand) return evidence;
  if (state !== 'running') return [];
  if (!workload)
    return [
      { text: `Its controller ${confidence === 'possible' ? 'may' : 'seems to'} run outside the cluster` },
      ...evidence,
    ];
  const object = refOf(workload);
  const role = confidence === 'possible' ? 'and may be its controller' : 'and is its controller';
  return [{ text: `${labelOf(object)} is running, ${role}`, object }];
}
