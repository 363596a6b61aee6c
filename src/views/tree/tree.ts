import { LingerError } from '../../model/errors.ts';
import type { Finding } from '../../model/findings.ts';
import type { ObjectRef } from '../../model/objects.ts';
import type { TreeCounts, TreeRow, Unfolded } from '../../protocol/tree.ts';
import { kindsOf } from '../choices.ts';
import { stuckNode, terminatingNode } from './deletion-nodes.ts';
import { skippedNode } from './finding-nodes.ts';
import { each, findNode, firstByName, orElse, toRows, type Children, type Node } from './nodes.ts';
import { objectNode, resourceNode } from './object-nodes.ts';
import { Scene } from './scene.ts';
import { warningsNode } from './warning-nodes.ts';

export function treeRows(scene: Scene, unfolded: Unfolded): { rows: TreeRow[]; counts: TreeCounts } {
  const warnings = scene.source.warnings();
  const rows = toRows(roots(scene, warnings), unfolded);
  return { rows, counts: treeCounts(scene, warnings) };
}

/** The objects of a row that groups them by their cause. */
export function objectsOfRow(scene: Scene, id: string): ObjectRef[] {
  const objects = findNode([stuckNode(scene)], id)?.objects;
  if (objects) return objects;
  throw new LingerError(
    'not-found',
    'These objects no longer share that cause. Look at the Linger view again.',
  );
}

export function treeCounts(scene: Scene, findings = scene.source.warnings()): TreeCounts {
  return {
    stuck: scene.stuck.length,
    terminating: scene.terminating.length,
    warnings: findings.filter(({ severity }) => severity !== 'hint').length,
    changesIn: scene.changesIn,
  };
}

function roots(scene: Scene, warnings: Finding[]): Node[] {
  const { skipped } = scene.source.status;
  const none = { label: 'None', icon: 'dash', tone: 'quiet' } as const;
  return [
    stuckNode(scene),
    terminatingNode(scene),
    warningsNode(scene, warnings),
    { key: 'deleted', label: 'Recently deleted', children: orElse(deleted(scene), none) },
    { key: 'resources', label: 'Resources', children: orElse(resources(scene), none) },
    ...(skipped.length > 0 ? [{ ...skippedNode('Skipped', skipped), icon: undefined }] : []),
  ];
}

function deleted(scene: Scene): Children {
  return (limit) => {
    const objects = scene.source.history.objects({ deleted: true, limit: limit + 1 });
    const nodes = objects.slice(0, limit).map((object) => ({
      ...objectNode(scene, object),
      description: `${scene.since(object.deleted ?? scene.now)} ago`,
      icon: 'trash',
    }));
    return { nodes, rest: objects.length > limit || 0 };
  };
}

function resources(scene: Scene): Children {
  const { source } = scene;
  const kinds = each(
    () => kindsOf(source),
    ([kind, count]): Node => {
      const [name = kind, ...group] = kind.split('.');
      return {
        key: kind,
        label: name,
        description: [count.toLocaleString('en-US'), group.join('.')].filter(Boolean).join(' · '),
        icon: 'symbol-class',
        flags: source.cluster && kind !== 'Secret' ? ['kind'] : [],
        kind,
        children: (limit) => ({
          nodes: firstByName(source.index.ofKind(kind), limit).map((object) => resourceNode(scene, object)),
          rest: Math.max(0, count - limit),
        }),
      };
    },
  );
  // Kinds are few enough for larger pages, and the tree's own find only sees what is loaded.
  return (limit) => kinds(limit * 10);
}
