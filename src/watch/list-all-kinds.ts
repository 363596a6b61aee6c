import { NoAnswerError } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { discover, type Discovery } from '../kube/discovery.ts';
import type { Note } from '../model/history.ts';
import { isMirror } from '../model/mirrors.ts';
import { kindKey, resourceName, type KubeObject, type ResourceType } from '../model/objects.ts';
import type { RunRows } from '../model/run.ts';
import { skippedForError, type Skipped } from '../model/skipped.ts';
import type { SavedAnswers } from '../store/saved-answers.ts';
import type { Dump } from './dump.ts';
import { listKind } from './list-kind.ts';
import { ObjectIndex, type ReadonlyObjectIndex } from './object-index.ts';

/** The maximum wait for one object or one page, so that an API that hangs is soon skipped. */
export const READ_TIMEOUT_MS = 8000;

/** Objects that are known without asking the server. */
export interface KnownObjects {
  index: ReadonlyObjectIndex;
  /** What the index covers; empty for the whole cluster. */
  namespace: string;
  /** The kinds that the index should cover, but that could not be listed. */
  failed: Skipped[];
  /** False while lists are under way, and for a file. */
  synced: boolean;
  /** Set if the objects come from a dump. */
  dump?: Dump;
  /** Set if they come from a recording. */
  saved?: SavedAnswers;
  /** The last revision of an object, where a history is kept. */
  latest?(uid: string): { object: KubeObject; partial: boolean } | undefined;
  events?(uid: string): Pick<Note, 'time' | 'detail' | 'writer'>[];
  revisions?(uid: string): { object: KubeObject; time: number }[];
  /** Set under `linger run`, and for a recording of it. */
  run?: RunRows;
}

export interface ListAllOptions {
  types: ResourceType[];
  namespace: string;
  /** Where to look instead for a kind that may not be listed in all namespaces. */
  fallbackNamespace?: string;
  fullObjects?: boolean;
  /** Objects that the caller reads itself, and that belong in the index too. */
  extraObjects?: Promise<KubeObject[]>;
  signal?: AbortSignal;
  onTimeout?(resource: string, error: unknown): void;
  onPage?(items: KubeObject[], type: ResourceType): Promise<void> | void;
}

/** Lists kinds a page at a time and keeps only the index. `listed` are the kinds that answered. */
export async function listAllKinds(
  cluster: Cluster,
  options: ListAllOptions,
): Promise<KnownObjects & { listed: ResourceType[] }> {
  const { types, namespace, fallbackNamespace, fullObjects, signal } = options;
  const index = new ObjectIndex();
  const failed: Skipped[] = [];
  const listed: ResourceType[] = [];
  const add = (objects: KubeObject[] = []): void => objects.forEach((object) => index.set(object));

  let rediscovered: Promise<Discovery> | undefined;

  /** A CRD can be deleted between discovery and the list. An API server that is starting answers 404 too. */
  function isRemoved(type: ResourceType): Promise<boolean> {
    return (rediscovered ??= discover(cluster.client, signal)).then(
      (found) => !found.types.some((each) => kindKey(each) === kindKey(type)),
      () => false,
    );
  }

  async function list(type: ResourceType): Promise<void> {
    const { error, refusal } = await listKind(cluster.client, type, {
      namespace,
      fallbackNamespace,
      metadataOnly: !fullObjects,
      signal,
      timeoutMs: READ_TIMEOUT_MS,
      onPage: (page) => {
        const items = page.filter((item) => !isMirror(item) && !index.isTaken(item));
        add(items);
        return options.onPage?.(items, type);
      },
    });
    if (error?.problem === 'cancelled' || error?.problem === 'unauthorized') throw error;
    if (error instanceof NoAnswerError) options.onTimeout?.(resourceName(type), error);
    if (!error) listed.push(type);
    if (error?.problem === 'not-found' && (await isRemoved(type))) return;
    const problems = [error, refusal].filter((each) => each !== undefined);
    const failure = problems.find((each) => each.problem !== 'forbidden') ?? problems.at(-1);
    if (failure) failed.push(skippedForError(resourceName(type), failure));
  }

  await Promise.all([
    options.extraObjects?.then(add),
    ...types.filter((type) => type.namespaced || !namespace).map(list),
  ]);
  failed.sort((a, b) => a.what.localeCompare(b.what));
  return { index, namespace, failed: [...cluster.undiscovered, ...failed], synced: true, listed };
}
