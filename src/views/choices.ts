// What the editor's pickers offer.
import { messageOf } from '../model/errors.ts';
import { kindKey, namespaceOf } from '../model/objects.ts';
import type { Source } from '../watch/source.ts';
import { compare } from './tree/nodes.ts';

export function warningKinds(source: Source): { rule: string; kind: string }[] {
  const pairs = source
    .warnings()
    .flatMap(({ rule, object }) => (object ? { rule, kind: kindKey(object) } : []));
  return [...new Map(pairs.map((pair) => [`${pair.rule}:${pair.kind}`, pair])).values()];
}

export function kindsOf(source: Source): [kind: string, count: number][] {
  return source.index.kinds().sort(([a], [b]) => compare(a, b));
}

export async function listNamespaces(
  source: Source,
  signal?: AbortSignal,
): Promise<{ names: string[]; problem?: string }> {
  const { cluster, index, status } = source;
  const names = new Set(cluster ? [cluster.client.namespace] : []);
  for (const object of index.all()) names.add(namespaceOf(object));
  let problem: string | undefined;
  if (cluster && (status.namespace !== '' || !status.synced || index.ofKind('Namespace').length === 0)) {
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
