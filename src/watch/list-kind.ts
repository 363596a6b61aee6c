import { ANY_REVISION, type KubeClient, type ReadOptions } from '../kube/api.ts';
import { LingerError } from '../model/errors.ts';
import type { KubeObject, ResourceType } from '../model/objects.ts';

export interface ListKindOptions extends ReadOptions {
  /** Empty for all namespaces. */
  namespace: string;
  /** Where to look instead if the user may not list the kind in all namespaces. */
  fallbackNamespace?: string;
  onPage(items: KubeObject[]): Promise<void> | void;
}

export interface ListKindResult {
  /** The namespace of the last attempt. */
  namespace: string;
  /** Why the last attempt failed, if it did. */
  error?: LingerError;
  /** The 403 for all namespaces, if the fallback namespace was tried. */
  refusal?: LingerError;
}

/** Lists one kind from the server's cache, a page at a time. A failed request is a result, not an exception. */
export async function listKind(
  client: KubeClient,
  type: ResourceType,
  options: ListKindOptions,
): Promise<ListKindResult> {
  const { namespace, fallbackNamespace } = options;
  try {
    for await (const { items } of client.list(type, { ...options, notOlderThan: ANY_REVISION })) {
      // Some aggregated APIs compute their objects on each read, and give them no UID.
      await options.onPage(items.filter(({ metadata }) => metadata.uid));
    }
    return { namespace };
  } catch (error) {
    if (!(error instanceof LingerError)) throw error;
    if (error.problem !== 'forbidden' || namespace || !fallbackNamespace || !type.namespaced)
      return { namespace, error };
    return {
      ...(await listKind(client, type, { ...options, namespace: fallbackNamespace })),
      refusal: error,
    };
  }
}
