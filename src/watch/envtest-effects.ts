// What happens only because envtest has no kube-controller-manager and no kubelet, and so is not the operator's fault.
import type { Finding } from '../model/findings.ts';
import { groupOf, isCustomGroup, kindKey } from '../model/objects.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import { staleGeneration } from '../rules/warnings/stale-generation.ts';
import { writesRefused } from '../rules/warnings/writes-refused.ts';
import type { IndexedObject } from './object-index.ts';
import type { Source } from './source.ts';

type State = 'live' | 'terminating';

/** An operator starts its cleanup within this time of the delete. */
const CLEANUP_STARTS_MS = 10_000;

export function isCausedByEnvtest(source: Source, { rule, object }: Finding): boolean {
  if (!object || !source.status.run?.envtest) return false;
  // A test writes the status of a Deployment once, and nothing keeps it up to date.
  if (rule === staleGeneration.id) return !isCustomGroup(groupOf(object.apiVersion));
  const refused = rule === writesRefused.id ? source.index.get(object.uid) : undefined;
  return refused !== undefined && (isLeftOver(source, refused) || isInDeletedNamespace(source, refused));
}

/** Whether a deletion in envtest waits for Kubernetes, or its finalizer may wait for another object that does. */
export function waitsInEnvtest(source: Source, uid: string): boolean {
  const { history, index, status } = source;
  const object = status.run?.envtest ? index.get(uid) : undefined;
  if (!object?.deletion) return false;
  if (hasOnlyBuiltInFinalizers(object)) return true;
  const { requested } = object.deletion;
  // A test does many things in one second, which is all that a timestamp has. Its one etcd numbers every write.
  const order = (other: IndexedObject, state: State): number =>
    ((state === 'live' ? other.created : other.deletion?.requested) ?? 0) - requested ||
    versionOnBecoming(source, other, state) - versionOnBecoming(source, object, 'terminating') ||
    0;
  const isCleanupJob = (dependent: IndexedObject): boolean =>
    ['Job.batch', 'Pod'].includes(kindKey(dependent)) && order(dependent, 'live') >= 0;
  const hasBlockedDependent = history
    .objectsOf({ scope: 'family', object })
    .flatMap((each) => (each.uid === uid ? [] : (index.get(each.uid) ?? [])))
    .some((dependent) => isLeftOver(source, dependent) || isCleanupJob(dependent));
  // An operator also deletes what it does not own, such as a claim that it finds by label, or a Namespace.
  const mayBeCleanup = (other: IndexedObject): boolean => {
    const delay = (other.deletion?.requested ?? 0) - requested;
    const isNear =
      kindKey(other) === 'Namespace'
        ? other.name !== object.namespace
        : !object.namespace || ['', object.namespace].includes(other.namespace);
    if (!isNear || delay > CLEANUP_STARTS_MS || other.owners.length > 0) return false;
    // The next test makes, and deletes, a namespace of its own.
    return order(other, 'terminating') >= 0 && order(other, 'live') <= 0;
  };
  return (
    hasBlockedDependent ||
    index.terminating().some((other) => mayBeCleanup(other) && hasOnlyBuiltInFinalizers(other))
  );
}

/** NaN if that write is not in the history. */
function versionOnBecoming({ history }: Source, object: IndexedObject, state: State): number {
  const row = history
    .outline({ scope: 'object', object })
    .find(({ marks }) => marks.some(([lane, value]) => lane === 'life' && value === state));
  return Number(row && history.rows([row.id])[0]?.resourceVersion);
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
