// What is deleted together with the object of a write, and whether that can destroy data.
import { CONTAINER_KINDS, summarizeCascade } from '../explain/cascade-summary.ts';
import { cascadeOf, type CascadeFacts, type CascadeRoot } from '../explain/cascade.ts';
import { typeOf } from '../kube/discovery.ts';
import type { Cluster } from '../kube/cluster.ts';
import { problemOf } from '../model/errors.ts';
import { kindKey, resourceName, type KubeObject, type OwnerReference } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import type { Dependents, WritePlan } from '../model/writes.ts';
import { listAllKinds, READ_TIMEOUT_MS } from '../watch/list-all-kinds.ts';
import type { ReadonlyObjectIndex } from '../watch/object-index.ts';
import type { Listing, WriteDestination } from './destination.ts';

type Write = Pick<WritePlan, 'request' | 'basis'>;

/** Undefined for a write after which the object is not terminating. */
export async function dependentsOf(
  destination: WriteDestination,
  write: Write,
  signal?: AbortSignal,
): Promise<Dependents | undefined> {
  const { action } = write.request;
  if (action === 'restore-value' || (action !== 'delete' && !write.basis.terminating)) return undefined;
  const root = rootOf(write);
  if (root.finalizers.includes('orphan') && !(root.begins && CONTAINER_KINDS.includes(kindKey(root.object))))
    return { when: 'orphaned', deleted: [], kept: [], skipped: [], storageUnchecked: false };
  const { dependents } = await predict(destination, [root], signal);
  return { ...dependents, when: startsCascade(write) ? 'now' : 'later' };
}

/**
 * What several removals delete together. That can be more than the sum of their plans, since an object goes with the last of its owners.
 * The plans come back with `typeName` set for each that has a part in destroying data.
 */
export async function planTogether(
  destination: WriteDestination,
  plans: WritePlan[],
  signal?: AbortSignal,
): Promise<{ plans: WritePlan[]; dependents?: Dependents }> {
  const roots = plans.filter(startsCascade).map(rootOf);
  if (roots.length === 0) return { plans };
  const { dependents, risky } = await predict(destination, roots, signal);
  return {
    plans: plans.map((plan) => ({ ...plan, typeName: plan.typeName || risky.has(plan.request.object.uid) })),
    dependents: { ...dependents, when: 'now' },
  };
}

/** Whether the write leaves nothing that a person or a controller must still do before the dependents are deleted. */
export function startsCascade(write: Write): boolean {
  const { begins, finalizers } = rootOf(write);
  return begins || (write.basis.terminating && finalizers.length === 0);
}

export function destroysData(dependents: Dependents | undefined): boolean {
  if (dependents?.when !== 'now') return false;
  return dependents.storageUnchecked || dependents.deleted.some(({ holdsData }) => holdsData);
}

/** The object, with the finalizers that it has after the write. */
function rootOf({ request, basis }: Write): CascadeRoot {
  let { finalizers } = basis;
  if (request.action === 'remove-finalizer') {
    const position = finalizers.indexOf(request.finalizer);
    finalizers = finalizers.filter((_name, index) => index !== position);
  } else if (request.action === 'finalize-namespace') {
    const removed = request.finalizer === undefined ? basis.specFinalizers : [request.finalizer];
    finalizers = finalizers.filter((name) => !removed.includes(name));
  }
  return { object: request.object, finalizers, begins: request.action === 'delete' };
}

async function predict(
  destination: WriteDestination,
  roots: CascadeRoot[],
  signal?: AbortSignal,
): Promise<{ dependents: Omit<Dependents, 'when'>; risky: Set<string> }> {
  const { cluster, settings } = destination;
  const [first = '', ...others] = new Set(roots.map(({ object }) => object.namespace));
  const { index, skipped } = await objectsIn(destination, others.length > 0 ? '' : first, signal);
  const { types } = cluster;
  const cascade = await cascadeOf(roots, { index, types, readOwner: ownerReader(cluster, signal) });
  return summarizeCascade(cascade, skipped, types, settings);
}

export async function listObjects(
  { cluster, settings }: WriteDestination,
  namespace: string,
  signal?: AbortSignal,
): Promise<Listing> {
  await cluster.rediscover(signal);
  const types = cluster.listable(settings).filter(({ kind }) => kind !== 'Event');
  return listAllKinds(cluster, { types, namespace, signal });
}

/** Every object in a namespace, or in the cluster. A cluster that is being watched is not listed again. */
async function objectsIn(
  destination: WriteDestination,
  namespace: string,
  signal?: AbortSignal,
): Promise<{ index: ReadonlyObjectIndex; skipped: Skipped[] }> {
  const { cluster, settings, watched, listed } = destination;
  const known =
    watched?.(namespace) ?? (await (listed?.(namespace) ?? listObjects(destination, namespace, signal)));
  const irrelevant = cluster.types
    .filter(
      ({ kind, namespaced, verbs }) =>
        kind === 'Event' || !verbs.includes('delete') || (namespace && !namespaced),
    )
    .map(resourceName);
  const all = [...known.failed, ...cluster.undiscovered, ...cluster.excluded(settings, namespace)];
  const skipped = [...new Map(all.map((entry) => [entry.what, entry])).values()];
  return { index: known.index, skipped: skipped.filter(({ what }) => !irrelevant.includes(what)) };
}

/** Reads each owner once. */
function ownerReader(cluster: Cluster, signal?: AbortSignal): CascadeFacts['readOwner'] {
  const answers = new Map<string, Promise<KubeObject | null | undefined>>();
  async function read(owner: OwnerReference, namespace: string): Promise<KubeObject | null | undefined> {
    const type = typeOf(cluster.types, owner);
    if (!type) return undefined;
    try {
      const options = { metadataOnly: true, signal, timeoutMs: READ_TIMEOUT_MS };
      return (await cluster.client.get(type, type.namespaced ? namespace : '', owner.name, options)) ?? null;
    } catch (error) {
      if (problemOf(error) === 'cancelled') throw error;
      return undefined;
    }
  }
  return (owner, namespace) => {
    const key = `${namespace}/${owner.uid}`;
    const answer = answers.get(key) ?? read(owner, namespace);
    answers.set(key, answer);
    return answer;
  };
}
