// The deletions that had not finished when a recording or an audit log ended.
import { conditionsOf } from '../model/conditions.ts';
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

/** `notices` name the objects that are left out, or that may have gone unseen. */
export async function unfinishedDeletions(
  source: Source,
  isSelected: (object: ObjectRef) => boolean,
): Promise<{ terminating: TerminatingObject[]; notices: string[] }> {
  const scope = scopeOfSource(source, undefined, new DryRunResults(), new LogResults());
  const deleted = source.index.terminating().filter(isSelected);
  const { terminating } = await explainDeletions(new ExplainPass(scope), deleted);

  const gaps = source.history.coverage.gaps(undefined).filter(({ to }) => to >= scope.now - OPEN_GAP_MS);
  const mayBeGone = ({ object, deletion }: TerminatingObject): boolean =>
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
    notices: [
      ...notice(unseen, 'The file ends with a gap, in which the deletion may have finished.'),
      ...notice(
        unattended,
        'Only Kubernetes itself can finish such a deletion, and the file shows no kube-controller-manager. envtest has none, and no kubelet.',
      ),
    ],
  };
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
