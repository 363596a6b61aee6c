import { ANY_REVISION, SilenceError } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { messageOf, problemOf } from '../model/errors.ts';
import type { Note } from '../model/history.ts';
import { resourceName, type KubeObject, type ResourceType } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { ObjectIndex } from './object-index.ts';

/** The longest wait for one object or one page, so that a hanging API is skipped in good time. */
export const READ_TIMEOUT_MS = 8000;

/** Objects that are known without asking the server. */
export interface KnownObjects {
  index: ObjectIndex;
  /** What the index covers; empty for the whole cluster. */
  namespace: string;
  /** Kinds that it should cover and does not. */
  failed: Skipped[];
  /** False while lists are under way, and for a file. */
  settled: boolean;
  /** The last revision of an object, where a history is kept. */
  latest?(uid: string): { object: KubeObject; partial: boolean } | undefined;
  events?(uid: string): Pick<Note, 'time' | 'detail'>[];
}

export interface SurveyOptions {
  types: ResourceType[];
  namespace: string;
  /** Where to look instead for a kind that may not be listed in all namespaces. */
  fallback?: string;
  whole?: boolean;
  signal?: AbortSignal;
  onSilence?(resource: string, error: unknown): void;
  onPage?(items: KubeObject[], type: ResourceType): Promise<void> | void;
}

/** Lists kinds a page at a time and keeps only the index. `listed` are the kinds that answered. */
export async function survey(
  cluster: Cluster,
  options: SurveyOptions,
): Promise<KnownObjects & { listed: ResourceType[] }> {
  const { types, namespace, fallback, whole, signal } = options;
  const index = new ObjectIndex();
  const failed: Skipped[] = [];
  const listed: ResourceType[] = [];

  async function list(type: ResourceType, within: string): Promise<void> {
    try {
      const pages = cluster.client.list(type, {
        namespace: within,
        metadataOnly: !whole,
        notOlderThan: ANY_REVISION,
        signal,
        timeoutMs: READ_TIMEOUT_MS,
      });
      for await (const { items } of pages) {
        // Some aggregated APIs make objects up on each read, with no identity.
        const stored = items.filter(({ metadata }) => metadata.uid);
        for (const object of stored) index.set(object);
        await options.onPage?.(stored, type);
      }
      listed.push(type);
    } catch (error) {
      const problem = problemOf(error);
      if (problem === undefined || problem === 'cancelled' || problem === 'unauthorized') throw error;
      if (error instanceof SilenceError) options.onSilence?.(resourceName(type), error);
      if (within !== namespace) return;
      // A CRD can go between discovery and the list.
      if (problem !== 'not-found') failed.push({ what: resourceName(type), reason: messageOf(error) });
      if (problem === 'forbidden' && fallback && !namespace && type.namespaced) await list(type, fallback);
    }
  }

  await Promise.all(
    types.filter((type) => type.namespaced || !namespace).map((type) => list(type, namespace)),
  );
  failed.sort((a, b) => a.what.localeCompare(b.what));
  return { index, namespace, failed: [...cluster.undiscovered, ...failed], settled: true, listed };
}
