// The deletions that had not finished when a recording or an audit log ended.
import { conditionsOf } from '../model/conditions.ts';
import { at } from '../model/json.ts';
import { isStuck, kindKey, labelOf, type Deletion, type ObjectRef } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { listNames } from '../text/format.ts';
import { hasOnlyBuiltInFinalizers, waitsInEnvtest } from '../watch/envtest-effects.ts';
import type { IndexedObject } from '../watch/object-index.ts';
import type { Source } from '../watch/source.ts';
import { DryRunResults } from './dry-run-results.ts';
import { LogResults } from './log-results.ts';
import { ExplainPass } from './pass.ts';
import { byDeletion, explainDeletions, type TerminatingObject } from './scan.ts';
import { scopeOfSource } from './scope.ts';

/** A gap that ends this close to the end of the file was still open. */
const OPEN_GAP_MS = 5000;

export interface UnfinishedDeletions {
  terminating: TerminatingObject[];
  /** Objects that are overdue as far as the file shows, but may have gone. */
  unseen: number;
  /** Objects that wait for a part of Kubernetes that the cluster seems to lack. */
  unattended: number;
  /** These name the objects of those two counts. */
  notices: string[];
}

export async function unfinishedDeletions(
  source: Source,
  isSelected: (object: ObjectRef) => boolean,
): Promise<UnfinishedDeletions> {
  const scope = scopeOfSource(source, undefined, new DryRunResults(), new LogResults());
  const deleted = source.index.terminating().filter(isSelected);
  const { uids, unseen, unattended, skipped } = uncountedDeletions(source, deleted);
  const counted = deleted.filter(({ uid }) => !uids.has(uid));
  const { terminating } = await explainDeletions(new ExplainPass(scope), counted);
  return { terminating, unseen, unattended, notices: skipped.map(({ reason }) => reason) };
}

/** Those of the terminating objects that the file does not show to be stuck, however late they are. */
export function uncountedDeletions(
  source: Source,
  deleted: IndexedObject[],
): Pick<UnfinishedDeletions, 'unseen' | 'unattended'> & { uids: Set<string>; skipped: Skipped[] } {
  const [now, settings] = [source.now(), source.settings];
  const gaps = source.history.coverage.gaps(undefined).filter(({ to }) => to >= now - OPEN_GAP_MS);
  const mayBeGone = (object: ObjectRef, deletion: Deletion): boolean =>
    endsWithUnknownWrite(source, object) ||
    gaps.some(
      ({ kind, namespace, from }) =>
        kind === kindKey(object) &&
        ['', object.namespace].includes(namespace) &&
        !isStuck(deletion, from, settings),
    );
  // A dump often has too few objects to show its control plane.
  const hasControlPlane = source.dump !== undefined || showsControllerManager(source);
  const isEnvtest = source.status.run?.envtest === true;
  const { unseen = [], unattended = [] } = Object.groupBy(deleted, (each) =>
    (isEnvtest ? waitsInEnvtest(source, each.uid) : !hasControlPlane && waitsForControlPlane(source, each))
      ? 'unattended'
      : each.deletion && isStuck(each.deletion, now, settings) && mayBeGone(each, each.deletion)
        ? 'unseen'
        : 'counted',
  );
  const skipped = (objects: IndexedObject[], { reason, ...rest }: Skipped): Skipped[] => {
    const names = listNames(objects.toSorted(byDeletion).map(labelOf));
    return objects.length > 0
      ? [{ ...rest, reason: `Terminating at the end, but not counted as stuck: ${names}. ${reason}` }]
      : [];
  };
  return {
    uids: new Set([...unseen, ...unattended].map(({ uid }) => uid)),
    unseen: unseen.length,
    unattended: unattended.length,
    skipped: [
      ...skipped(unseen, {
        what: 'The end of a deletion',
        reason:
          'The deletion may have finished: the file ends with a gap, or with a write whose result it lacks.',
        failed: true,
      }),
      ...skipped(unattended, {
        what: 'Deletions that wait for Kubernetes',
        reason: isEnvtest
          ? 'Such a deletion waits, or may wait, for a part of Kubernetes that envtest lacks.'
          : 'Only Kubernetes itself can finish such a deletion, and the file shows no kube-controller-manager. envtest has none, and no kubelet.',
      }),
    ],
  };
}

/** Below the level RequestResponse, an audit log does not show whether a write removed the last finalizer. */
function endsWithUnknownWrite({ history }: Source, object: ObjectRef): boolean {
  const rows = history.outline({ scope: 'object', object }, history.latest(object.uid)?.row);
  return rows.some(({ id, type }) => {
    const detail = type === 'request' ? history.detail(id) : undefined;
    return at(detail, 'unseen') === true && at(detail, 'writer', 'subresource') !== 'status';
  });
}

/** It puts `kube-root-ca.crt` into each namespace, whatever a distribution calls its field manager. */
export function showsControllerManager({ index, history, saved }: Source): boolean {
  return (
    saved?.cluster?.hasControllerManager === true ||
    index.lastWrites('kube-controller-manager').length > 0 ||
    history.objects({ kind: 'ConfigMap', name: 'kube-root-ca.crt', limit: 1 }).length > 0
  );
}

function waitsForControlPlane({ history }: Source, object: IndexedObject): boolean {
  // The namespace controller sets the conditions of a Namespace when it starts on it.
  if (kindKey(object) === 'Namespace' && conditionsOf(history.latest(object.uid)?.object).length > 0)
    return false;
  return hasOnlyBuiltInFinalizers(object);
}
