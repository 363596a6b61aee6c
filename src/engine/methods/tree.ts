import type { TreeApi } from '../../protocol/tree.ts';
import { kindsOf, listNamespaces, warningKinds } from '../../views/choices.ts';
import { overview } from '../../views/file-overview.ts';
import { search } from '../../views/tree/search.ts';
import { TreeSnapshot } from '../../views/tree/snapshot.ts';
import { objectsOfRow, treeCounts, treeRows } from '../../views/tree/tree.ts';
import type { Host } from '../host.ts';

export function treeMethods(host: Host): TreeApi {
  const now = (source: string): TreeSnapshot => new TreeSnapshot(host.get(source));
  return {
    tree: async ({ source, ...expansion }) => treeRows(now(source), expansion),
    treeCounts: async ({ source }) => treeCounts(now(source)),
    treeObjects: async ({ source, id }) => objectsOfRow(now(source), id),
    searchObjects: async (query) => search(now(query.source), query),
    overview: async ({ source }) => overview(now(source)),
    listKinds: async ({ source }) =>
      kindsOf(host.get(source).source).map(([kind, count]) => ({ kind, count })),
    listWarningKinds: async ({ source }) => warningKinds(host.get(source).source),
    listNamespaces: async ({ source }, signal) => listNamespaces(host.get(source).source, signal),
  };
}
