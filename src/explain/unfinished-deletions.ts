// The deletions that had not finished when a recording or an audit log ended.
import { conditionsOf } from '../model/conditions.ts';
import { at } from '../model/json.ts';
import { isStuck, kindKey, labelOf, type ObjectRef } from '../model/objects.ts';
import { lookupFinalizer } from '../rules/catalog.ts';
import { listNames } from '../text/format.ts';
import type { Source } from '../watch/source.ts';
import { DryRunResults } from './dry-run-results.ts';
import { LogResults } from './log-results.ts';
import { ExplainPass } from './pass.ts';
import { explainDeletions, type TerminatingObject } from './scan.ts';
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
  const { terminating } = await explainDeletions(new ExplainPass(scope), deleted);

  const gaps = source.history.coverage.gaps(undefined).filter(({ to }) => to >= scope.now - OPEN_GAP_MS);
  const mayBeGone = ({ object, deletion }: TerminatingObject): boolean =>
    endsWithUnknownWrite(source, object) ||
    gaps.some(
      ({ kind, namespace, from }) =>
        kind === kindKey(object) &&
        ['', object.namespace].includes(namespace) &&
        !isStuck(deletion, from, scope.settings.stuckAfterSeconds),
    );
  const hasControlPlane = showsControllerManager(source);
  const {
    counted = [],
    unseen = [],
    unattended = [],
  } = Object.groupBy(terminating, (each) =>
    !hasControlPlane && waitsForControlPlane(source, each)
      ? 'unattended'
      : each.stuck && mayBeGone(each)
        ? 'unseen'
        : 'counted',
  );
  const notice = (objects: TerminatingObject[], reason: string): string[] =>
    objects.length > 0
      ? [
          `Terminating at the end, but not counted as stuck: ${listNames(objects.map(({ object }) => labelOf(object)))}. ${reason}`,
        ]
      : [];
  return {
    terminating: counted,
    unseen: unseen.length,
    unattended: unattended.length,
    notices: [
      ...notice(
        unseen,
        'The deletion may have finished: the file ends with a gap, or with a write whose result it lacks.',
      ),
      ...notice(
        unattended,
        'Only Kubernetes itself can finish such a deletion, and the file shows no kube-controller-manager. envtest has none, and no kubelet.',
      ),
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
function showsControllerManager({ index, history }: Source): boolean {
  return (
    index.lastWrites('kube-controller-manager').length > 0 ||
    history.objects({ kind: 'ConfigMap', name: 'kube-root-ca.crt', limit: 1 }).length > 0
  );
}

function waitsForControlPlane({ history }: Source, { object, finalizers }: TerminatingObject): boolean {
  // The namespace controller sets the conditions of a Namespace when it starts on it.
  if (kindKey(object) === 'Namespace' && conditionsOf(history.latest(object.uid)?.object).length > 0)
    return false;
  return finalizers.every((name) => lookupFinalizer(name, object.kind)?.controller?.builtIn);
}
