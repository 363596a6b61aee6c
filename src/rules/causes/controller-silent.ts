import { CANNOT_TELL, lessSureOf } from '../../model/confidence.ts';
import { specFinalizers } from '../../model/finalizers.ts';
import { NO_CAUSE, type Evidence, type Finding, type Fix } from '../../model/findings.ts';
import { isStuck, labelOf, qualifiedName, refOf } from '../../model/objects.ts';
import { mayBeController } from '../../model/ownership.ts';
import { awaitsKubelet } from '../../model/pods.ts';
import { listNames } from '../../text/format.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';
import { lastWriteToObject, writesToObject } from '../controller/activity.ts';
import { controllerOf, controlPlane, isBuiltInFinalizer } from '../controller/identify.ts';
import { quoteSignals, signalsOf } from '../controller/signals.ts';
import { logFixes } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { finalizerHints } from '../shared/finalizer-hints.ts';
import { cause, timestamp } from '../shared/finding-parts.ts';
import { dryRunOf, hasUnreadWebhooks } from '../shared/webhooks.ts';
import { controllerDownFindings } from './controller-down.ts';

const ID = 'controller-silent';

export const controllerSilent: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The finalizer stays, and Linger found no reason.',
  explanation: [
    'Linger found no fault, but the finalizer has not been removed. If it could not read the workloads, the roles or the admission webhooks, or a file lacks them, the finding says "Cannot tell" and is only `possible`.',
    'The evidence lists what may help. For example, newer objects have a different finalizer, the terminating namespace refuses a cleanup Job, or server-side apply cannot remove the finalizer.',
    'In envtest it is only `possible`, since a suite may not run the controller after a test has deleted its object.',
  ],
  fix: "Search the controller's log for the object, and check whether the controller has a filter that skips it.",
  causes: { finalizerFallback: checkFinalizer, objectFallback: checkObject, isGuess: () => true },
};

/** No other rule has a cause for this finalizer. The evidence lists what may help to find one. */
async function checkFinalizer(context: FinalizerContext): Promise<Finding[]> {
  const { facts, finalizer, catalogEntry, object } = context;
  // A controller may keep its finalizer on a Pod until the kubelet has stopped the Pod.
  if (awaitsKubelet(object)) return [];
  const { state, confidence, workload, isCommand, isUnread, evidence } = await controllerOf(context);

  const builtIn = isBuiltInFinalizer(context);
  if (!builtIn && (await facts.run(context.ref))?.isEnvtest) return [await leftBySuite(context)];
  const fixes: Fix[] = [
    ...(workload ? await logFixes(facts, workload) : []),
    {
      text:
        catalogEntry?.saferWay ??
        'Search the controller’s log for this object, and check whether the controller has a filter that skips it',
    },
  ];
  const name = workload ? labelOf(refOf(workload)) : 'Its controller';
  const running =
    workload && confidence === 'possible'
      ? `${name} is running, and may be the controller of ${finalizer}`
      : `${name} is running, but has not removed ${finalizer}`;
  const silent = builtIn
    ? `The control plane has not removed ${finalizer}`
    : isCommand && confidence !== 'possible'
      ? `The operator under linger run has not removed ${finalizer}`
      : state === 'running' && !isCommand
        ? running
        : `No controller has removed ${finalizer}`;
  // A run shows each refusal that its command gets.
  const mayBeRefused = !isCommand && (await mayBeRefusedUnseen(context));
  const cannotTell = mayBeRefused || isUnread;
  const though =
    workload && state === 'running' && confidence !== 'possible' ? `, though ${name} is running` : '';
  return [
    cause(context, {
      rule: ID,
      verdict: cannotTell
        ? { words: CANNOT_TELL.toLowerCase() }
        : !builtIn && state === 'running'
          ? { words: 'running but silent', subject: workload && qualifiedName(refOf(workload)) }
          : { words: NO_CAUSE },
      message: cannotTell ? `${CANNOT_TELL} ${finalizer} stays${though}` : silent,
      confidence: state === 'running' && !cannotTell ? lessSureOf(confidence, 'likely') : 'possible',
      evidence: [
        ...(mayBeRefused
          ? [{ text: 'The admission webhooks could not be checked, and one may block the removal' }]
          : []),
        builtIn
          ? {
              text: `Linger found nothing that blocks it, in what it could read${catalogEntry ? `. The finalizer waits for: ${catalogEntry.waitsFor}` : ''}`,
            }
          : describeWrites(context),
        ...quoteSignals(await signalsOf(context)),
        ...(builtIn ? [] : await finalizerHints(context)),
        ...evidence,
      ],
      fixes,
    }),
  ];
}

/** Webhooks are checked by a dry run, or else by reads once the deletion is overdue. */
async function mayBeRefusedUnseen(context: FinalizerContext): Promise<boolean> {
  const { facts, deletion } = context;
  if (!isStuck(deletion, facts.now, facts.settings)) return false;
  return (await dryRunOf(context)) === undefined && hasUnreadWebhooks(context);
}

/** A suite may run no manager, as in the kubebuilder scaffold, and a test may add a finalizer to hold an object. */
async function leftBySuite(context: FinalizerContext): Promise<Finding> {
  return cause(context, {
    rule: ID,
    verdict: { words: 'left by the suite' },
    message: `The suite has not removed ${context.finalizer}`,
    confidence: 'possible',
    evidence: [
      describeWrites(context),
      ...quoteSignals(await signalsOf(context)),
      ...(await finalizerHints(context)),
    ],
    fixes: [
      {
        text: 'If the test calls Reconcile itself, call it again after the delete. If a manager runs, check whether a filter skips the object',
      },
    ],
  });
}

function describeWrites(context: FinalizerContext): Evidence {
  const since = `since the deletion at ${timestamp(context.deletion.requested)}`;
  const own = lastWriteToObject(context);
  const write = own ?? writesToObject(context).find(({ manager }) => mayBeController(manager));
  if (write) return { text: `Field manager "${write.manager}" last wrote to it at ${timestamp(write.time)}` };
  if (!context.object.metadata.managedFields?.length)
    return { text: `It has no managedFields, so Linger cannot tell who wrote to it ${since}` };
  return { text: `Its managedFields show no write by a controller ${since}` };
}

/** No rule has a cause for the object or for any finalizer in its metadata. */
async function checkObject(context: ObjectContext): Promise<Finding[]> {
  const { object, ref, facts, deletion } = context;
  const finding = (message: string, reason: string, fixes: Fix[] = []): Finding[] => [
    cause(context, {
      rule: ID,
      verdict: { words: NO_CAUSE },
      message,
      confidence: 'possible',
      evidence: [{ text: `It was deleted at ${timestamp(deletion.requested)}` }, { text: reason }],
      fixes,
    }),
  ];
  if (ref.kind !== 'Namespace')
    return finding('No finalizer blocks it, but it still exists', 'It has no metadata.finalizers', [
      { text: 'Delete it again', write: { action: 'delete', object: ref } },
    ]);
  const others = specFinalizers(object).filter((name) => name !== 'kubernetes');
  if (others.length > 0)
    return finding(
      `No controller has removed ${listNames(others)} from spec.finalizers`,
      'It has no metadata.finalizers',
    );

  const down = controllerDownFindings(context, await controlPlane(facts));
  if (down.length > 0) return down;
  const unread = (await facts.contents(ref.name)).failed.map(({ what }) => what);
  return finding(
    'The namespace controller has not finished',
    unread.length > 0
      ? `It may still have content, since this was not read: ${listNames(unread)}`
      : 'No content was found in it; the controller starts about 5 s after a deletion',
  );
}
