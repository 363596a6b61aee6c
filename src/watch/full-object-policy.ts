import type { KubeClient } from '../kube/api.ts';
import type { Revision } from '../model/history.ts';
import { kindKey, type KubeObject } from '../model/objects.ts';
import type { KindWatch } from './kind-watch.ts';
import type { IndexedObject } from './object-index.ts';
import type { Source } from './source.ts';

type Followed = Parameters<Source['follow']>[0];

/** Secrets are never read whole, and the others are large or tick all day. */
const NEVER_WHOLE = new Set(['Secret', 'Event', 'Lease.coordination.k8s.io']);
const WHOLE_ONLY_ON_REQUEST = 'CustomResourceDefinition.apiextensions.k8s.io';
/** Up to this many objects are read one by one, and more by a list. */
const FEW = 5;
const GATHER_MS = 100;

/** Decides which objects are stored whole and which as metadata, and reads the bodies that come to be wanted. */
export class FullObjectPolicy {
  /** Kinds that would be whole but for the budget. */
  overBudget: string[] = [];
  private readonly source: Source;
  private readonly client: KubeClient;
  private readonly watches: ReadonlyMap<string, KindWatch>;
  private readonly options: DepthOptions;
  private readonly followed = new Set<Followed>();
  private readonly missing = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    source: Source,
    client: KubeClient,
    watches: ReadonlyMap<string, KindWatch>,
    options: DepthOptions,
  ) {
    this.source = source;
    this.client = client;
    this.watches = watches;
    this.options = options;
  }

  /** Whether the kind is whole unless the budget forbids it. */
  isCandidate({ kind, custom }: KindWatch): boolean {
    return !NEVER_WHOLE.has(kind) && (custom || (this.options.everything && kind !== WHOLE_ONLY_ON_REQUEST));
  }

  /** Spends the budget on the smallest kinds first. */
  allot(): void {
    const counts = new Map(this.source.index.kinds());
    const size = ({ kind }: KindWatch): number => counts.get(kind) ?? 0;
    let left = this.source.settings.wholeObjectBudget;
    this.overBudget = [];
    for (const watch of [...this.watches.values()]
      .filter((candidate) => this.isCandidate(candidate))
      .sort((a, b) => size(a) - size(b))) {
      const whole = (left -= size(watch)) >= 0 || size(watch) === 0;
      if (!whole) this.overBudget.push(watch.kind);
      if (whole !== watch.whole) watch.receiveWhole((watch.whole = whole));
    }
  }

  wants(watch: KindWatch, { metadata }: KubeObject): boolean {
    if (watch.whole) return true;
    if (NEVER_WHOLE.has(watch.kind)) return false;
    const { uid, name, namespace = '', ownerReferences: owners = [] } = metadata;
    return (
      metadata.deletionTimestamp !== undefined ||
      this.options.isBusy(uid) ||
      this.isFollowed(watch.kind, { uid, name, namespace, owners })
    );
  }

  /** After a revision was recorded: if it was wanted whole and was not, gets its body. */
  saw(watch: KindWatch, { event, object, partial }: Revision): void {
    if (partial && event !== 'deleted' && this.wants(watch, object)) this.fetch(object.metadata.uid);
  }

  follow(target: Followed): () => void {
    this.followed.add(target);
    for (const object of this.source.index.all()) {
      const kind = kindKey(object);
      if (
        this.watches.get(kind)?.whole === false &&
        !NEVER_WHOLE.has(kind) &&
        this.matches(target, kind, object)
      )
        this.fetch(object.uid);
    }
    return () => this.followed.delete(target);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private isFollowed(
    kind: string,
    object: Pick<IndexedObject, 'uid' | 'name' | 'namespace' | 'owners'>,
  ): boolean {
    return [...this.followed].some((target) => this.matches(target, kind, object));
  }

  private matches(
    target: Followed,
    kind: string,
    object: Pick<IndexedObject, 'uid' | 'name' | 'namespace' | 'owners'>,
  ): boolean {
    if (target.scope === 'kind') return target.kind === kind;
    if (target.scope === 'namespace')
      return target.namespace === (kind === 'Namespace' ? object.name : object.namespace);
    if (target.object.uid === object.uid) return true;
    if (target.scope === 'object') return false;
    const ancestors = new Set(object.owners.map(({ uid }) => uid));
    for (const uid of ancestors)
      for (const owner of this.source.index.get(uid)?.owners ?? []) ancestors.add(owner.uid);
    return ancestors.has(target.object.uid);
  }

  private fetch(uid: string): void {
    const object = this.source.index.get(uid);
    if (!object) return;
    // First the watch, so that any revision newer than the one read below arrives whole.
    this.watches.get(kindKey(object))?.receiveWhole(true);
    this.missing.add(uid);
    this.timer ??= setTimeout(() => {
      this.fetchMissing().catch(this.options.onError);
    }, GATHER_MS);
  }

  private async fetchMissing(): Promise<void> {
    try {
      while (this.missing.size > 0) {
        const objects = [...this.missing].flatMap((uid) => this.source.index.get(uid) ?? []);
        this.missing.clear();
        for (const [kind, group] of Map.groupBy(objects, kindKey)) {
          const watch = this.watches.get(kind);
          if (watch)
            await this.read(
              watch,
              group.filter(({ uid }) => this.source.history.latest(uid)?.partial),
            ).catch(this.options.onError);
        }
      }
    } finally {
      this.timer = undefined;
    }
  }

  private async read({ type, signal, namespace: scope }: KindWatch, objects: IndexedObject[]): Promise<void> {
    const uids = new Set(objects.map(({ uid }) => uid));
    const store = (object: KubeObject | undefined): void => {
      // Only the watch moves an object on, so that no revision is stored out of order.
      if (
        !object ||
        !uids.has(object.metadata.uid) ||
        this.source.index.get(object.metadata.uid)?.resourceVersion !== object.metadata.resourceVersion
      )
        return;
      this.source.record({
        type: 'revision',
        event: 'listed',
        time: Date.now(),
        object,
        partial: false,
        inferred: false,
      });
      this.source.notify({ type: 'full-object', uid: object.metadata.uid });
    };
    if (objects.length <= FEW) {
      for (const { namespace, name } of objects)
        store(await this.client.get(type, namespace, name, { signal }));
      return;
    }
    const namespaces = new Set(objects.map(({ namespace }) => namespace));
    for (const namespace of namespaces.size > FEW ? [scope] : namespaces) {
      for await (const { items } of this.client.list(type, { namespace, signal })) items.forEach(store);
    }
  }
}

export interface DepthOptions {
  /** Built-in kinds too are whole, as far as the budget goes. */
  everything: boolean;
  /** An object that is written often is read whole, so that a loop or a fight can be seen. */
  isBusy: (uid: string) => boolean;
  onError: (error: unknown) => void;
}
