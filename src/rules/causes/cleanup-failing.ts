import { conditionsOf, isErrorWhenTrue, type Condition } from '../../model/conditions.ts';
import type { Evidence, Finding, Fix } from '../../model/findings.ts';
import { at, textAt } from '../../model/json.ts';
import { labelOf, refOf, timeOf } from '../../model/objects.ts';
import { shorten } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { ownWrite } from '../controller/activity.ts';
import { controllerOf, isControlPlaneHold } from '../controller/identify.ts';
import { logFixes } from '../controller/workloads.ts';
import { eventsOf } from '../shared/events.ts';
import { cause, quote, quoteCondition } from '../shared/finding-parts.ts';
import { quotedCauses } from './refusals.ts';

interface Failure {
  reason: string;
  message: string;
  evidence: Evidence;
  /** It is about the deletion, or was reported after it. */
  current: boolean;
}

const FAILING =
  /(?<!no|without )(err(or)?\b|error|fail(?!over))|denied|forbidden|unable|cannot|can't|could ?n[o']t|refus|timed? ?out|not ?found|blocked|unauthori|invalid|violation/i;
const DELETING = /delet|finaliz|clean|terminat|destroy|uninstall|teardown|detach|deprovision/i;
const ERROR_FIELDS = ['detachError', 'deletionError', 'error', 'lastError', 'errorMessage', 'failureMessage'];
/** What the kubelet and the scheduler say about a Pod has no bearing on its finalizers. */
const POD_NOISE = /^(Unhealthy|BackOff|Failed(Scheduling|Mount|KillPod|PreStopHook)?|NodeNotReady|Evicted)$/;

export async function cleanupFailing(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, finalizer } = hold;
  const controller = await controllerOf(hold);
  // What a controller said before it went down is no longer the cause.
  const failures = [...(await eventFailures(hold)), ...statusFailures(hold)]
    .filter(({ current }) => current || (controller.state !== 'down' && !isControlPlaneHold(hold)))
    .sort((a, b) => Number(b.current) - Number(a.current));
  const [first] = failures;
  if (!first) return [];

  const saferWay = hold.entry?.saferWay;
  const causes = await quotedCauses(hold, first.message);
  const lost = await lostReference(hold, first.message);
  const fixes: Fix[] = [
    {
      text: lost
        ? `Restore ${lost}, which the cleanup needs`
        : 'Fix what the error names; the controller tries again by itself',
    },
    ...(controller.workload ? await logFixes(facts, controller.workload) : []),
    ...(saferWay ? [{ text: saferWay }] : []),
  ];
  return [
    cause(hold, {
      rule: 'cleanup-failing',
      message: `Cleanup for ${finalizer} fails (${shorten(first.reason, 60)})`,
      confidence: !first.current ? 'possible' : controller.state === 'down' ? 'likely' : 'confirmed',
      evidence: [
        ...failures.slice(0, 4).map(({ evidence }) => evidence),
        ...(first.current ? [] : [{ text: 'That was reported before the deletion, and may be out of date' }]),
        ...(lost ? [{ text: `${lost} does not exist` }] : []),
        ...(controller.workload && controller.state === 'running'
          ? [{ text: `${labelOf(refOf(controller.workload))} runs`, object: refOf(controller.workload) }]
          : []),
      ],
      fixes,
      ...(causes.length > 0 && { causes }),
    }),
  ];
}

async function eventFailures(hold: FinalizerContext): Promise<Failure[]> {
  const events = (await eventsOf(hold)).filter(
    ({ warning, reason, message }) =>
      warning &&
      !(hold.ref.kind === 'Pod' && POD_NOISE.test(reason)) &&
      (!isControlPlaneHold(hold) || DELETING.test(reason + message)),
  );
  return [...Map.groupBy(events, ({ reason }) => reason).values()].flatMap(([latest]) =>
    latest
      ? { reason: latest.reason, message: latest.message, evidence: { text: latest.text }, current: true }
      : [],
  );
}

function isFailure({ type, status, reason = '', message = '' }: Condition): boolean {
  if (isErrorWhenTrue(type)) return status.toLowerCase() === 'true';
  return (status.toLowerCase() !== 'true' || DELETING.test(type)) && FAILING.test(`${reason} ${message}`);
}

function statusFailures(hold: FinalizerContext): Failure[] {
  const { object, deletion, ref } = hold;
  // The conditions of these are the control plane's, and have rules of their own.
  if (/^(Pod|Node|Namespace|CustomResourceDefinition)$/.test(ref.kind)) return [];
  const rewritten = ownWrite(hold) !== undefined;
  const failures = conditionsOf(object)
    .filter(isFailure)
    .map((condition): Failure => {
      const { type, reason, message = '', lastTransitionTime } = condition;
      const since = (timeOf(lastTransitionTime) ?? 0) >= deletion.requested;
      const current = since || rewritten || DELETING.test(`${type} ${reason ?? ''} ${message}`);
      return { reason: reason || type, message, evidence: quoteCondition(condition), current };
    });
  for (const field of ERROR_FIELDS) {
    const message = textAt(object, 'status', field) ?? textAt(object, 'status', field, 'message');
    if (!message) continue;
    const evidence = { text: `status.${field}: ${quote(message)}` };
    failures.push({ reason: field, message, evidence, current: rewritten || DELETING.test(field + message) });
  }
  const phase = textAt(object, 'status', 'phase') ?? textAt(object, 'status', 'state') ?? '';
  if (/error|fail(?!over)/i.test(phase) && (rewritten || DELETING.test(phase))) {
    const said = at(object, 'status', 'message') ?? at(object, 'status', 'reason');
    const message = typeof said === 'string' ? said : '';
    const evidence = { text: `Its status is ${phase}${message && `: ${quote(message)}`}` };
    failures.push({ reason: phase, message, evidence, current: true });
  }
  return failures;
}

/** Checks an error such as `Secret "creds" not found` against the cluster. */
async function lostReference({ facts, ref }: FinalizerContext, message: string): Promise<string | undefined> {
  const [, word = '', path = ''] = /(\w+) \\?"([\w./-]+)\\?" not found/.exec(message) ?? [];
  const kind = ['Secret', 'ConfigMap', 'ServiceAccount', 'PersistentVolume'].find(
    (each) => each.toLowerCase() === word.toLowerCase().replace(/s$/, ''),
  );
  if (!kind) return undefined;
  const [name = '', home = ref.namespace] = path.split('/').reverse();
  const namespace = kind === 'PersistentVolume' ? '' : home;
  if (kind !== 'PersistentVolume' && !namespace) return undefined;
  return (await facts.getMetadata(kind, namespace, name)) === null
    ? labelOf({ kind, namespace, name })
    : undefined;
}
