import { LingerError, messageOf } from '../../model/errors.ts';
import type { Finding } from '../../model/findings.ts';
import { kindKey } from '../../model/objects.ts';
import type { Host } from '../../engine/host.ts';
import type { Source } from '../../watch/source.ts';
import type { TreeApi, TreeCounts } from '../../protocol/tree.ts';
import { stuckNode, terminatingNode } from './deletion-nodes.ts';
import { skippedNode } from './finding-nodes.ts';
import { compare, each, findNode, firstByName, orElse, toRows, type Children, type Node } from './nodes.ts';
import { objectNode, resourceNode } from './object-nodes.ts';
import { Scene } from './scene.ts';
import { search } from './search.ts';
import { warningsNode } from './warning-nodes.ts';

export function createTreeApi(host: Host): TreeApi {
  /** A method over the present moment of a source, which rejects where it would throw. */
  const over =
    <Params extends { source: string }, Result>(answer: (scene: Scene, params: Params) => Result) =>
    (params: Params): Promise<Result> =>
      new Promise((resolve) => resolve(answer(new Scene(host.source(params.source)), params)));
  return {
    tree: over((scene, unfolded) => {
      const warnings = scene.source.warnings();
      const rows = toRows(roots(scene, warnings), unfolded);
      return { rows, counts: counts(scene, warnings) };
    }),
    treeCounts: over((scene) => counts(scene, scene.source.warnings())),
    treeObjects: over((scene, { id }) => {
      const objects = findNode([stuckNode(scene)], id)?.objects;
      if (objects) return objects;
      throw new LingerError(
        'not-found',
        'These objects no longer share that cause. Look at the Linger view again.',
      );
    }),
    searchObjects: over(search),
    listKinds: over(({ source }) => kindsOf(source).map(([kind, count]) => ({ kind, count }))),
    listWarningKinds: over(({ source }) => {
      const pairs = source
        .warnings()
        .flatMap(({ rule, object }) => (object ? { rule, kind: kindKey(object) } : []));
      return [...new Map(pairs.map((pair) => [`${pair.rule}:${pair.kind}`, pair])).values()];
    }),
    listNamespaces: async ({ source }, signal) => listNamespaces(host.source(source), signal),
  };
}

function counts(scene: Scene, findings: Finding[]): TreeCounts {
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

function kindsOf(source: Source): [kind: string, count: number][] {
  return source.index.kinds().sort(([a], [b]) => compare(a, b));
}

async function listNamespaces(
  source: Source,
  signal?: AbortSignal,
): Promise<{ names: string[]; problem?: string }> {
  const { cluster, index, status } = source;
  const names = new Set(cluster ? [cluster.client.namespace] : []);
  for (const object of index.all())
    names.add(kindKey(object) === 'Namespace' ? object.name : object.namespace);
  let problem: string | undefined;
  if (cluster && (status.namespace !== '' || !status.surveyed || index.ofKind('Namespace').length === 0)) {
    try {
      for await (const page of cluster.client.list(cluster.resolve('namespaces'), {
        metadataOnly: true,
        signal,
      }))
        for (const { metadata } of page.items) names.add(metadata.name);
    } catch (error) {
      problem = messageOf(error);
    }
  }
  names.delete('');
  return { names: [...names].sort(), problem };
}
