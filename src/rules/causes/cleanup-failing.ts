import { conditionsOf, isErrorWhenTrue, type Condition } from '../../model/conditions.ts';
import type { Evidence, Finding, Fix } from '../../model/findings.ts';
import { at, textAt } from '../../model/json.ts';
import { labelOf, refOf, timeOf } from '../../model/objects.ts';
import { shorten } from '../../text/format.ts';
import type { FinalizerContext, RefContext } from '../cause-context.ts';
import { lastWriteToObject } from '../controller/activity.ts';
import { controllerOf, isBuiltInFinalizer } from '../controller/identify.ts';
import { quoteLog, searchLogs } from '../controller/logs.ts';
import { logFixes } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { eventsOf } from '../shared/events.ts';
import { cause, quote, quoteCondition } from '../shared/finding-parts.ts';

const ID = 'cleanup-failing';

export const cleanupFailing: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller reports that its cleanup fails.',
  explanation: [
    'A condition, an error field in the status, or a Warning Event since the deletion reports a failure. The finding quotes the error. If the error names a webhook or a missing permission, Linger shows that cause below the finding.',
  ],
  fix: 'Fix the problem that the error describes. The controller retries by itself.',
  causes: { controllerFault: check },
};

interface Failure {
  reason: string;
  message: string;
  evidence: Evidence;
  /** The failure is about the deletion, or was reported after it. */
  current: boolean;
}

const FAILING =
  /(?<!no|without )(err(or)?\b|error|fail(?!over))|denied|forbidden|unable|cannot|can't|could ?n[o']t|refus|timed? ?out|not ?found|blocked|unauthori|invalid|violation/i;
const DELETING = /delet|finaliz|clean|terminat|destroy|uninstall|teardown|detach|deprovision/i;
const ERROR_FIELDS = ['detachError', 'deletionError', 'error', 'lastError', 'errorMessage', 'failureMessage'];
/** These Events of the kubelet and the scheduler have nothing to do with a Pod's finalizers. */
const UNRELATED_POD_EVENTS =
  /^(Unhealthy|BackOff|Failed(Scheduling|Mount|KillPod|PreStopHook)?|NodeNotReady|Evicted)$/;

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, finalizer } = context;
  const controller = await controllerOf(context);
  const logged = (await searchLogs(context, controller.workload ? [controller.workload] : [])).flatMap(
    ({ pod, error }): Failure[] =>
      error
        ? [{ reason: 'error in its log', message: error.text, evidence: quoteLog(pod, error), current: true }]
        : [],
  );
  // What a controller said before it went down is no longer the cause.
  const failures = [...(await eventFailures(context)), ...statusFailures(context), ...logged]
    .filter(({ current }) => current || (controller.state !== 'down' && !isBuiltInFinalizer(context)))
    .sort((a, b) => Number(b.current) - Number(a.current));
  const [first] = failures;
  if (!first) return [];

  const saferWay = context.catalogEntry?.saferWay;
  const causes = await context.explainError(first.message);
  const missing = await missingReference(context, first.message);
  const fixes: Fix[] = [
    {
      text: missing
        ? `Restore ${missing}, which the cleanup needs`
        : 'Fix the problem that the error describes. The controller retries by itself',
    },
    ...(controller.workload ? await logFixes(facts, controller.workload) : []),
    ...(saferWay ? [{ text: saferWay }] : []),
  ];
  return [
    cause(context, {
      rule: ID,
      message: `Cleanup for ${finalizer} fails (${shorten(first.reason, 60)})`,
      confidence: !first.current
        ? 'possible'
        : controller.state === 'down' || logged.includes(first)
          ? 'likely'
          : 'confirmed',
      evidence: [
        ...failures.slice(0, 4).map(({ evidence }) => evidence),
        ...(first.current ? [] : [{ text: 'That was reported before the deletion, and may be out of date' }]),
        ...(missing ? [{ text: `${missing} does not exist` }] : []),
        ...(controller.workload && controller.state === 'running'
          ? [
              {
                text: `${labelOf(refOf(controller.workload))} is running`,
                object: refOf(controller.workload),
              },
            ]
          : []),
      ],
      fixes,
      ...(causes.length > 0 && { causes }),
    }),
  ];
}

/** For a Namespace that has no objects left, but whose condition reports a failure. */
export function namespaceCleanupFailing(context: RefContext, condition: Condition): Finding {
  const message = 'The namespace controller cannot delete its content';
  return cause(context, {
    rule: ID,
    message,
    confidence: 'confirmed',
    evidence: [quoteCondition(condition)],
  });
}

async function eventFailures(context: FinalizerContext): Promise<Failure[]> {
  const events = (await eventsOf(context)).filter(
    ({ warning, reason, message }) =>
      warning &&
      !(context.ref.kind === 'Pod' && UNRELATED_POD_EVENTS.test(reason)) &&
      (!isBuiltInFinalizer(context) || DELETING.test(reason + message)),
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

function statusFailures(context: FinalizerContext): Failure[] {
  const { object, deletion, ref } = context;
  // The control plane writes the conditions of these kinds, and other rules read them.
  if (/^(Pod|Node|Namespace|CustomResourceDefinition)$/.test(ref.kind)) return [];
  const rewritten = lastWriteToObject(context) !== undefined;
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
    const detail = at(object, 'status', 'message') ?? at(object, 'status', 'reason');
    const message = typeof detail === 'string' ? detail : '';
    const evidence = { text: `Its status is ${phase}${message && `: ${quote(message)}`}` };
    failures.push({ reason: phase, message, evidence, current: true });
  }
  return failures;
}

/** Checks an error such as `Secret "creds" not found` against the cluster. */
async function missingReference(
  { facts, ref }: FinalizerContext,
  message: string,
): Promise<string | undefined> {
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
