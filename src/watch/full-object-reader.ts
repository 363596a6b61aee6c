import { Timer, type Clock } from '../async/clock.ts';
import type { KubeClient } from '../kube/api.ts';
import { kindKey, type KubeObject } from '../model/objects.ts';
import type { KindWatch } from './kind-watch.ts';
import type { IndexedObject } from './object-index.ts';
import type { WritableSource } from './source.ts';

/** Up to this many objects or namespaces get a request each. More are read with one list. */
const MAX_SEPARATE_READS = 5;
const BATCH_MS = 100;

/** Reads the full object for revisions that were stored as metadata. Requests that come together are batched. */
export class FullObjectReader {
  private readonly source: WritableSource;
  private readonly client: KubeClient;
  private readonly watches: ReadonlyMap<string, KindWatch>;
  private readonly onError: (error: unknown) => void;
  private readonly timer: Timer;
  private readonly requested = new Set<string>();
  private reading = false;

  constructor(
    source: WritableSource,
    client: KubeClient,
    watches: ReadonlyMap<string, KindWatch>,
    { clock, onError }: { clock: Clock; onError: (error: unknown) => void },
  ) {
    this.source = source;
    this.client = client;
    this.watches = watches;
    this.onError = onError;
    this.timer = new Timer(clock, () => void this.readRequested().catch(onError));
  }

  request(uid: string): void {
    this.requested.add(uid);
    if (!this.reading) this.timer.start(BATCH_MS);
  }

  dispose(): void {
    this.timer.cancel();
  }

  private async readRequested(): Promise<void> {
    this.reading = true;
    try {
      while (this.requested.size > 0) {
        const objects = [...this.requested].flatMap((uid) => this.source.index.get(uid) ?? []);
        this.requested.clear();
        for (const [kind, group] of Map.groupBy(objects, kindKey)) {
          const watch = this.watches.get(kind);
          const partial = group.filter(({ uid }) => this.source.history.latest(uid)?.partial);
          if (watch) await this.read(watch, partial).catch(this.onError);
        }
      }
    } finally {
      this.reading = false;
    }
  }

  private async read({ type, signal, state }: KindWatch, objects: IndexedObject[]): Promise<void> {
    if (objects.length <= MAX_SEPARATE_READS) {
      for (const { namespace, name } of objects) {
        const object = await this.client.get(type, namespace, name, { signal });
        if (object) this.store(object);
      }
      return;
    }
    const uids = new Set(objects.map(({ uid }) => uid));
    const namespaces = new Set(objects.map(({ namespace }) => namespace));
    for (const namespace of namespaces.size > MAX_SEPARATE_READS ? [state.namespace] : namespaces) {
      for await (const { items } of this.client.list(type, { namespace, signal }))
        for (const item of items) if (uids.has(item.metadata.uid)) this.store(item);
    }
  }

  private store(object: KubeObject): void {
    const { uid, resourceVersion } = object.metadata;
    // Newer revisions are left to the watch, so that none is stored out of order.
    if (this.source.index.get(uid)?.resourceVersion !== resourceVersion) return;
    const time = this.source.now();
    this.source.record({ type: 'revision', event: 'listed', time, object, partial: false, inferred: false });
    this.source.notify({ type: 'full-object', uid });
  }
}
