import { conditionsOf } from '../../model/conditions.ts';
import type { Evidence, Finding, Fix } from '../../model/findings.ts';
import { kindKey, labelOf, refOf, toRef } from '../../model/objects.ts';
import { finalizerOwners } from '../../model/ownership.ts';
import { count, listNames } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { ownWrite } from '../controller/activity.ts';
import { controllerOf, isControlPlaneHold } from '../controller/identify.ts';
import { logFixes } from '../controller/workloads.ts';
import { cause, quoteCondition, when } from '../shared/finding-parts.ts';

/** The last resort: nothing is seen to be wrong, and the finalizer stays. The evidence lists what narrows it down. */
export async function controllerSilent(hold: FinalizerContext): Promise<Finding[]> {
  const { facts, finalizer, entry, object } = hold;
  const { state, workload, evidence } = await controllerOf(hold);

  const builtIn = isControlPlaneHold(hold);
  const write = ownWrite(hold);
  const fixes: Fix[] = [
    ...(workload ? await logFixes(facts, workload) : []),
    {
      text: entry?.saferWay ?? 'Look in the controller’s log for this object, and for a filter that skips it',
    },
  ];
  const running = `${workload ? labelOf(refOf(workload)) : 'Its controller'} runs, but has not released ${finalizer}`;
  return [
    cause(hold, {
      rule: 'controller-silent',
      message: builtIn
        ? `The control plane has not released ${finalizer}`
        : state === 'running'
          ? running
          : `Nothing has released ${finalizer}`,
      confidence: state === 'running' ? 'likely' : 'possible',
      evidence: [
        builtIn
          ? {
              text: `What could be read shows none of what it waits for${entry ? `: ${entry.waitsFor}` : ''}`,
            }
          : {
              text: write
                ? `Field manager "${write.manager}" last wrote it at ${when(write.time)}, and not since`
                : `No write by its controller shows since the deletion at ${when(hold.deletion.requested)}`,
            },
        ...(builtIn ? [] : [...ownHints(hold), ...(await surroundings(hold))]),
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

function ownHints({ object: { metadata }, finalizer }: FinalizerContext): Evidence[] {
  const hints: string[] = [];
  if ((metadata.finalizers ?? []).filter((name) => name === finalizer).length > 1)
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
      `"${applier.manager ?? ''}" now uses server-side apply, which cannot drop a finalizer that an Update added`,
    );
  else if (owners.length > 1)
    hints.push(
      `${listNames(owners.map(({ manager = '' }) => `"${manager}"`))} all own the finalizer, so no server-side apply drops it`,
    );
  return hints.map((text) => ({ text }));
}

async function surroundings({ facts, ref, object, finalizer }: FinalizerContext): Promise<Evidence[]> {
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
