// What happens only because envtest has no kube-controller-manager and no kubelet, and so is not the operator's fault.
import type { Finding } from '../model/findings.ts';
import { groupOf, isCustomGroup, kindKey } from '../model/objects.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import { staleGeneration } from '../rules/warnings/stale-generation.ts';
import { writesRefused } from '../rules/warnings/writes-refused.ts';
import type { IndexedObject } from './object-index.ts';
import type { Source } from './source.ts';

/** An operator starts its cleanup within this time of the delete. */
const CLEANUP_STARTS_MS = 10_000;

export function isCausedByEnvtest(source: Source, { rule, object }: Finding): boolean {
  if (!object || !source.status.run?.envtest) return false;
  // A test writes the status of a Deployment once, and nothing keeps it up to date.
  if (rule === staleGeneration.id) return !isCustomGroup(groupOf(object.apiVersion));
  const refused = rule === writesRefused.id ? source.index.get(object.uid) : undefined;
  return refused !== undefined && (isLeftOver(source, refused) || isInDeletedNamespace(source, refused));
}

/** Whether a terminating object waits for Kubernetes, or its finalizer may wait for another object that does. */
export function waitsForKubernetes(source: Source, object: IndexedObject): boolean {
  if (hasOnlyBuiltInFinalizers(object)) return true;
  const { history, index } = source;
  const requested = object.deletion?.requested ?? 0;
  const isCleanupJob = (dependent: IndexedObject): boolean =>
    ['Job.batch', 'Pod'].includes(kindKey(dependent)) && (dependent.created ?? 0) >= requested;
  const hasBlockedDependent = history
    .objectsOf({ scope: 'family', object })
    .flatMap(({ uid }) => (uid === object.uid ? [] : (index.get(uid) ?? [])))
    .some((dependent) => isLeftOver(source, dependent) || isCleanupJob(dependent));
  // An operator also deletes what it does not own, such as a claim that it finds by label, or a Namespace.
  const mayBeCleanup = (other: IndexedObject): boolean => {
    const delay = (other.deletion?.requested ?? 0) - requested;
    const isNear =
      kindKey(other) === 'Namespace'
        ? other.name !== object.namespace
        : !object.namespace || ['', object.namespace].includes(other.namespace);
    return isNear && delay >= 0 && delay <= CLEANUP_STARTS_MS && other.owners.length === 0;
  };
  return (
    hasBlockedDependent ||
    index.terminating().some((other) => mayBeCleanup(other) && hasOnlyBuiltInFinalizers(other))
  );
}

export function hasOnlyBuiltInFinalizers({ finalizers, kind }: IndexedObject): boolean {
  return finalizers.every((name) => lookupFinalizer(name, kind)?.controller?.builtIn);
}

/** In a cluster, Kubernetes would have finished its deletion, or the garbage collector would have started it. */
function isLeftOver({ history, index }: Source, object: IndexedObject): boolean {
  if (object.deletion) return hasOnlyBuiltInFinalizers(object);
  const isGone = (uid: string): boolean =>
    index.get(uid)?.finalizers.includes('foregroundDeletion') ?? Boolean(history.object(uid)?.deleted);
  return object.owners.length > 0 && object.owners.every(({ uid }) => isGone(uid));
}

/** In a cluster, the namespace controller would have deleted it. */
function isInDeletedNamespace({ index }: Source, { deletion, namespace }: IndexedObject): boolean {
  return !deletion && index.ofKind('Namespace').some((each) => each.name === namespace && each.deletion);
}
