// Facts that may explain why a finalizer stays, although its controller reports no failure.
import { copiesOf } from '../../model/finalizers.ts';
import type { Evidence } from '../../model/findings.ts';
import { groupOf, isCustomGroup, kindKey, labelOf, refOf, toRef } from '../../model/objects.ts';
import { finalizerOwners } from '../../model/ownership.ts';
import { count, listNames } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';

export async function finalizerHints(context: FinalizerContext): Promise<Evidence[]> {
  return [...metadataHints(context), ...(await clusterHints(context))];
}

function metadataHints({ object: { apiVersion, metadata }, finalizer }: FinalizerContext): Evidence[] {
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
  if (owners.length === 0 && metadata.managedFields?.length && isCustomGroup(groupOf(apiVersion)))
    hints.push(
      'The finalizer has no owner in managedFields. That happens when a webhook adds it, when the object is restored from a backup, or when its removal is sent to /status',
    );
  else if (applier)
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
