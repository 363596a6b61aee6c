import { conditionsOf } from '../../model/conditions.ts';
import { copiesOf, specFinalizers } from '../../model/finalizers.ts';
import type { Evidence, Finding, Fix } from '../../model/findings.ts';
import { kindKey, labelOf, refOf, toRef } from '../../model/objects.ts';
import { finalizerOwners } from '../../model/ownership.ts';
import { awaitsKubelet } from '../../model/pods.ts';
import { count, listNames } from '../../text/format.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';
import { lastWriteToObject } from '../controller/activity.ts';
import { lessSureOf } from '../controller/controller.ts';
import { controllerOf, controlPlane, isBuiltInFinalizer } from '../controller/identify.ts';
import { logFixes } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { cause, quoteCondition, timestamp } from '../shared/finding-parts.ts';
import { controllerDownFindings } from './controller-down.ts';

const ID = 'controller-silent';

export const controllerSilent: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The finalizer stays, and Linger found no reason.',
  explanation: [
    'Linger found no fault, but the finalizer has not been removed. You also get this finding when you are not allowed to read workloads or roles.',
    'The evidence lists what may help. For example, newer objects have a different finalizer, the terminating namespace refuses a cleanup Job, or server-side apply cannot remove the finalizer.',
  ],
  fix: "Search the controller's log for the object, and check whether the controller has a filter that skips it.",
  causes: { finalizerFallback: checkFinalizer, objectFallback: checkObject, isGuess: () => true },
};

/** No other rule has a cause for this finalizer. The evidence lists what may help to find one. */
async function checkFinalizer(context: FinalizerContext): Promise<Finding[]> {
  const { facts, finalizer, catalogEntry, object } = context;
  // A controller may keep its finalizer on a Pod until the kubelet has stopped the Pod.
  if (awaitsKubelet(object)) return [];
  const { state, confidence, workload, evidence } = await controllerOf(context);

  const builtIn = isBuiltInFinalizer(context);
  const write = lastWriteToObject(context);
  const fixes: Fix[] = [
    ...(workload ? await logFixes(facts, workload) : []),
    {
      text:
        catalogEntry?.saferWay ??
        'Search the controller’s log for this object, and check whether the controller has a filter that skips it',
    },
  ];
  const running = `${workload ? labelOf(refOf(workload)) : 'Its controller'} is running, but has not removed ${finalizer}`;
  return [
    cause(context, {
      rule: ID,
      message: builtIn
        ? `The control plane has not removed ${finalizer}`
        : state === 'running'
          ? running
          : `No controller has removed ${finalizer}`,
      confidence: state === 'running' ? lessSureOf(confidence, 'likely') : 'possible',
      evidence: [
        builtIn
          ? {
              text: `Linger found nothing that blocks it, in what it could read${catalogEntry ? `. The finalizer waits for: ${catalogEntry.waitsFor}` : ''}`,
            }
          : {
              text: write
                ? `Field manager "${write.manager}" last wrote to it at ${timestamp(write.time)}`
                : `There is no sign of a write by its controller since the deletion at ${timestamp(context.deletion.requested)}`,
            },
        ...(builtIn ? [] : [...finalizerHints(context), ...(await clusterHints(context))]),
        ...conditionsOf(object)
          .filter(({ type, reason = '' }) => /delet|terminat|finaliz/i.test(type + reason))
          .slice(0, 2)
          .map((condition) => quoteCondition(condition)),
        ...evidence,
      ],
      fixes,
    }),
  ];
}

function finalizerHints({ object: { metadata }, finalizer }: FinalizerContext): Evidence[] {
  const hints: string[] = [];
  if (copiesOf(finalizer, metadata.finalizers) > 1)
    hints.push('The finalizer is listed more than once, and a controller may remove only one copy');
  const owners = finalizerOwners(metadata, finalizer);
  const applier = metadata.managedFields?.find(
    (entry) =>
      entry.operation === 'Apply' &&
      !entry.subresource &&
      owners.some((owner) => owner !== entry && owner.manager === entry.manager),
  );
  if (applier)
    hints.push(
      `"${applier.manager ?? ''}" now uses server-side apply, which cannot remove a finalizer that an Update added`,
    );
  else if (owners.length > 1)
    hints.push(
      `${listNames(owners.map(({ manager = '' }) => `"${manager}"`))} all own the finalizer, so a server-side apply by one of them does not remove it`,
    );
  return hints.map((text) => ({ text }));
}

async function clusterHints({ facts, ref, object, finalizer }: FinalizerContext): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  const namespace = ref.namespace ? await facts.getMetadata('Namespace', '', ref.namespace) : undefined;
  if (namespace?.metadata.deletionTimestamp) {
    const text =
      'Its namespace is terminating and refuses new objects, so cleanup that needs a Job or a Pod cannot start';
    evidence.push({ text, object: refOf(namespace) });
  }
  const renamed = await facts.cached(
    `renamed ${kindKey(ref)} ${ref.namespace} ${finalizer}`,
    async (facts) => {
      const { items } = await facts.peers(ref);
      const last = items.reduce(
        (time, peer) => Math.max(time, peer.finalizers.includes(finalizer) ? (peer.created ?? 0) : 0),
        0,
      );
      const newer = items.filter(
        (peer) => (peer.created ?? 0) >= last && !peer.deletion && !peer.finalizers.includes(finalizer),
      );
      const example = newer.find((peer) => peer.finalizers.length > 0);
      return example && { example, amount: newer.length };
    },
  );
  if (renamed && !renamed.example.finalizers.some((name) => object.metadata.finalizers?.includes(name))) {
    const { example, amount } = renamed;
    evidence.push({
      text: `No newer ${ref.kind} has this finalizer (${count(amount, 'object')}), and ${labelOf(example)} has ${listNames(example.finalizers)}: an upgrade may have renamed it`,
      object: toRef(example),
    });
  }
  return evidence;
}

/** No rule has a cause for the object or for any finalizer in its metadata. */
async function checkObject(context: ObjectContext): Promise<Finding[]> {
  const { object, ref, facts, deletion } = context;
  const finding = (message: string, reason: string, fixes: Fix[] = []): Finding[] => [
    cause(context, {
      rule: ID,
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
