import { oncePerName } from '../../model/causes.ts';
import { LingerError } from '../../model/errors.ts';
import type { Finding } from '../../model/findings.ts';
import type { ObjectRef } from '../../model/objects.ts';
import type { Expansion, TreeCounts, TreeRow } from '../../protocol/tree.ts';
import { count } from '../../text/format.ts';
import { kindsOf } from '../choices.ts';
import { stuckNode, terminatingNode } from './deletion-nodes.ts';
import { abandonedNodes, finalizersNode } from './finalizer-nodes.ts';
import { skippedNode } from './finding-nodes.ts';
import { each, findNode, joinParts, orElse, toRows, type Children, type Node } from './nodes.ts';
import { notReadyNode } from './not-ready-nodes.ts';
import { kindAndNamespace, kindNode, objectNode } from './object-nodes.ts';
import { TreeSnapshot } from './snapshot.ts';
import { warningsNode } from './warning-nodes.ts';

export function treeRows(
  snapshot: TreeSnapshot,
  expansion: Expansion,
): { rows: TreeRow[]; counts: TreeCounts } {
  const warnings = warningsOf(snapshot);
  const abandoned = expansion.expanded['/finalizers'] ? abandonedNodes(snapshot) : [];
  const rows = toRows(roots(snapshot, warnings, abandoned), expansion);
  return { rows, counts: treeCounts(snapshot, warnings) };
}

/** The objects of a row that groups them by their cause. */
export function objectsOfRow(snapshot: TreeSnapshot, id: string): ObjectRef[] {
  const objects = findNode([stuckNode(snapshot)], id)?.objects;
  if (objects) return objects;
  throw new LingerError(
    'not-found',
    'These objects no longer share that cause. Look at the Linger view again.',
  );
}

export function treeCounts(snapshot: TreeSnapshot, findings = warningsOf(snapshot)): TreeCounts {
  return {
    stuck: snapshot.stuck.length,
    terminating: snapshot.terminating.length,
    notReady: snapshot.notReady.length,
    warnings: findings.filter(({ severity }) => severity !== 'hint').length,
    changesIn: snapshot.changesIn,
  };
}

function warningsOf({ source }: TreeSnapshot): Finding[] {
  return oncePerName(source.warnings());
}

function roots(snapshot: TreeSnapshot, warnings: Finding[], abandoned: Node[]): Node[] {
  const { skipped } = snapshot.source.status;
  const none = { label: 'None', icon: 'dash', tone: 'quiet' } as const;
  return [
    stuckNode(snapshot),
    terminatingNode(snapshot),
    notReadyNode(snapshot),
    warningsNode(snapshot, warnings, abandoned),
    finalizersNode(snapshot),
    { key: 'deleted', label: 'Recently deleted', children: orElse(deleted(snapshot), none) },
    { key: 'resources', label: 'Resources', children: orElse(resources(snapshot), none) },
    ...(skipped.length > 0 ? [{ ...skippedNode('Skipped', skipped), icon: undefined }] : []),
  ];
}

function deleted(snapshot: TreeSnapshot): Children {
  return (limit) => {
    const { history, scope } = snapshot.source;
    const objects = history.lastDeletions({ ...scope, limit: limit + 1 });
    const nodes = objects.slice(0, limit).map((object) => ({
      ...objectNode(snapshot, object),
      description: joinParts(
        object.times > 1 && count(object.times, 'time'),
        kindAndNamespace(snapshot, object),
        `${snapshot.since(object.deleted ?? snapshot.now)} ago`,
      ),
      icon: 'trash',
    }));
    return { nodes, rest: objects.length > limit || 0 };
  };
}

function resources(snapshot: TreeSnapshot): Children {
  const { source } = snapshot;
  const kinds = each(
    () => kindsOf(source),
    ([kind, objects]): Node => ({
      ...kindNode(snapshot, kind, objects, () => source.index.ofKind(kind)),
      flags: source.cluster && kind !== 'Secret' ? ['kind'] : [],
      kind,
    }),
  );
  // Kinds are few enough for larger pages, and the tree's own find only sees what is loaded.
  return (limit) => kinds(limit * 10);
}
