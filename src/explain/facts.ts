// The rules' facts, from what is already known where that is enough, and from the server otherwise.
import type { Finding } from '../model/findings.ts';
import {
  groupOf,
  isCustomGroup,
  kindKey,
  resourceName,
  type KubeObject,
  type ObjectRef,
  type ResourceType,
} from '../model/objects.ts';
import type { Settings } from '../model/settings.ts';
import type { Skipped } from '../model/skipped.ts';
import type { Account, Facts, Found, Member, Refusal } from '../rules/causes/facts.ts';
import { eventNote } from '../text/event-note.ts';
import { ObjectIndex } from '../watch/object-index.ts';
import type { Round } from './pass.ts';
import { UNWATCHED_MS, type Answer, type Want } from './reads.ts';
import { mayAccountWrite } from './reviews.ts';
import { survey } from './survey.ts';
import { needKey, type Trace } from './trace.ts';

const FILE: Skipped = {
  what: 'Whatever the file does not hold',
  reason: 'A file may hold only part of a cluster, so nothing follows from what is not in it.',
};
const LISTING: Skipped = { what: 'Kinds that have not answered yet', reason: 'They are still being listed.' };

export class RoundFacts implements Facts {
  readonly now: number;
  readonly settings: Settings;
  readonly background: boolean;
  private readonly round: Round;
  private readonly trace: Trace;

  constructor(round: Round, trace: Trace) {
    ({ now: this.now, settings: this.settings, background: this.background } = round.setting);
    this.round = round;
    this.trace = trace;
  }

  typeOf(kind: string): ResourceType | undefined {
    return this.round.types.get(kind);
  }

  async get(
    kind: string,
    namespace: string,
    name: string,
    metadataOnly = false,
  ): Promise<KubeObject | null | undefined> {
    const { items, failure } = await this.read(kind, { namespace, name, metadataOnly });
    return items[0] ?? (failure ? undefined : null);
  }

  getMetadata(kind: string, namespace: string, name: string): Promise<KubeObject | null | undefined> {
    return this.get(kind, namespace, name, true);
  }

  async objectOf(ref: ObjectRef): Promise<KubeObject | undefined> {
    const { known, reads } = this.round.setting;
    const { apiVersion, kind, namespace, name, uid } = ref;
    this.trace.need(uid);
    const indexed = known?.index.get(uid);
    const stored = indexed && known?.latest?.(uid);
    if (stored && (!reads || !stored.partial)) return stored.object;
    const metadata = indexed?.metadata && { apiVersion, kind, metadata: indexed.metadata };
    // Of a Secret there is only metadata, and a Pod's grace period needs no more.
    const inGrace = this.background && (indexed?.deletion?.deadline ?? 0) > this.now;
    if (metadata && (inGrace || kindKey(ref) === 'Secret')) return metadata;
    const object = await this.get(kindKey(ref), namespace, name);
    if (object === undefined) return metadata;
    return object?.metadata.uid === uid ? object : undefined;
  }

  async list(kind: string, namespace: string, fieldSelector?: string): Promise<Found<KubeObject>> {
    return found(await this.read(kind, { namespace, fieldSelector }));
  }

  async members(kind: string, namespace: string): Promise<Found<Member>> {
    const { index, ...rest } = await this.indexOf(kind, namespace);
    return {
      ...rest,
      items: index.ofKind(kind).filter((each) => !namespace || each.namespace === namespace),
    };
  }

  peers(object: ObjectRef): ReturnType<Facts['peers']> {
    const kind = kindKey(object);
    const { known } = this.round.setting;
    const everywhere = isCustomGroup(groupOf(object.apiVersion)) && !known;
    const namespace = everywhere || this.round.covering(kind, '') ? '' : object.namespace;
    return this.within(`peers ${kind} ${namespace}`, async (facts) => {
      const { index } = await facts.indexOf(kind, namespace);
      return { items: index.ofKind(kind), lastWrites: (manager) => index.lastWrites(manager) };
    });
  }

  async hasNamespace(name: string): Promise<boolean | undefined> {
    const listed = await this.within('namespaces', (facts) => {
      facts.trace.need('any Namespace');
      return Promise.resolve(
        new Map(this.round.setting.known?.index.ofKind('Namespace').map((each) => [each.name, each.uid])),
      );
    });
    const uid = listed.get(name);
    if (uid) this.trace.need(uid);
    // The index can lag behind a new Namespace, so only the server can say that there is none.
    const namespace = uid ?? (await this.getMetadata('Namespace', '', name));
    return namespace === undefined ? undefined : namespace !== null;
  }

  async contents(namespace: string): Promise<Found<Member>> {
    this.trace.need(needKey('', namespace));
    const { index, ...rest } = await this.census(namespace);
    const key = index === this.round.setting.known?.index ? '' : namespace;
    const grouped = await this.within(`contents ${key}`, () =>
      Promise.resolve(Map.groupBy(index.all(), (each) => each.namespace)),
    );
    return { ...rest, items: grouped.get(namespace) ?? [] };
  }

  async dependents({ namespace, uid }: ObjectRef): Promise<Found<Member>> {
    this.trace.need(`owner ${uid}`);
    const { index, ...rest } = await this.census(namespace);
    const items = index.dependentsOf(uid);
    for (const dependent of items) this.trace.need(dependent.uid);
    return { ...rest, items };
  }

  async events({ kind, namespace, name, uid }: ObjectRef): ReturnType<Facts['events']> {
    const { reads, known } = this.round.setting;
    if (!reads) return known?.events?.(uid) ?? [];
    // The server reads all of a namespace's Events for each selector, so many kinds share one list with none.
    const many = await this.within(
      'many kinds',
      async () => new Set(known?.index.terminating().map(kindKey)).size > 3,
    );
    const selector = many ? undefined : `involvedObject.kind=${kind}`;
    const byObject = await this.within(`events ${selector ?? ''} ${namespace}`, async (facts) => {
      const { items } = await facts.list('Event', namespace, selector);
      return Map.groupBy(
        items.map((event) => eventNote(event)),
        ({ object }) => object.uid || `${object.kind} ${object.name}`,
      );
    });
    return [...(byObject.get(uid) ?? []), ...(byObject.get(`${kind} ${name}`) ?? [])];
  }

  async mayWrite(account: Account, type: ResourceType, namespace: string): Promise<boolean | undefined> {
    const { reads, readOnly } = this.round.setting;
    if (!reads || readOnly) return undefined;
    const key = ['may', account.namespace, account.name, kindKey(type), namespace].join(' ');
    const needs = ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) =>
      needKey(`${kind}.rbac.authorization.k8s.io`),
    );
    return reads.remember(key, needs, this.trace, () => mayAccountWrite(reads, account, type, namespace));
  }

  async probe(object: KubeObject, finalizer: string): Promise<Refusal | null | undefined> {
    const { refusal, skipped } = await this.round.setting.probe(object, finalizer);
    if (!skipped) return refusal ?? null;
    this.trace.skip(skipped);
    return undefined;
  }

  warnings(uid: string): Finding[] {
    return this.round.setting.warnings?.(uid) ?? [];
  }

  recheckAt(time: number): void {
    this.trace.recheckAt(time);
  }

  shared<Value>(key: string, compute: (facts: Facts) => Promise<Value>): Promise<Value> {
    return this.within(`rule ${key}`, compute);
  }

  private async within<Value>(key: string, compute: (facts: RoundFacts) => Promise<Value>): Promise<Value> {
    let result = this.round.results.get(key);
    if (!result) {
      const trace = this.trace.branch();
      this.round.results.set(key, (result = { trace, value: compute(new RoundFacts(this.round, trace)) }));
    }
    const value = await result.value;
    this.trace.merge(result.trace);
    return value as Value;
  }

  private async read(kind: string, want: Omit<Want, 'type'>): Promise<Answer> {
    const { reads, known } = this.round.setting;
    if (!reads) return this.recorded(kind, want);
    const type = this.typeOf(kind);
    if (!type) {
      const group = kind.replace(/^\w+\.?/, '');
      const failure = reads.cluster.undiscovered.find(({ what }) => group !== '' && what.includes(group));
      if (failure) this.trace.skip(failure);
      return { items: [], failure };
    }
    return reads.read({ ...want, type, namespace: type.namespaced ? want.namespace : '' }, this.trace, known);
  }

  private async recorded(
    kind: string,
    { namespace, name, metadataOnly }: Omit<Want, 'type'>,
  ): Promise<Answer> {
    const { known } = this.round.setting;
    this.trace.skip(FILE);
    const items = await this.within(`file ${kind} ${namespace} ${name ?? ''} ${metadataOnly ?? false}`, () =>
      Promise.resolve(
        (known?.index.ofKind(kind) ?? [])
          .filter((each) => (!namespace || each.namespace === namespace) && (!name || each.name === name))
          .flatMap(({ uid }) => known?.latest?.(uid) ?? [])
          .flatMap(({ object, partial }) => (partial && !metadataOnly ? [] : [object])),
      ),
    );
    return { items, failure: FILE };
  }

  private indexOf(
    kind: string,
    namespace: string,
  ): Promise<Omit<Found<never>, 'items'> & { index: ObjectIndex }> {
    return this.within(`index ${kind} ${namespace}`, async (facts) => {
      facts.trace.need(needKey(kind, namespace), `any ${kind}`);
      const { known, reads } = this.round.setting;
      if (known && !reads) return { index: known.index, complete: false, failed: [FILE] };
      const covering = this.round.covering(kind, namespace);
      if (covering) return { index: covering, complete: true, failed: [] };
      const { items, ...rest } = found(await facts.read(kind, { namespace, metadataOnly: true }));
      const index = new ObjectIndex();
      for (const object of items) index.set(object);
      return { ...rest, index };
    });
  }

  /** Every object in a namespace, or in the cluster. */
  private census(namespace: string): Promise<Omit<Found<never>, 'items'> & { index: ObjectIndex }> {
    const { known, reads, settings } = this.round.setting;
    const covered = known && (!reads || [namespace, ''].includes(known.namespace));
    return this.within(`census ${covered ? Boolean(namespace) : namespace}`, async ({ trace }) => {
      const taken =
        covered || !reads
          ? known
          : await reads.remember(`census ${namespace}`, [], trace, async (entry) => {
              const { cluster, signal } = reads;
              const onSilence = reads.giveUpOn.bind(reads);
              entry.expires = Date.now() + 3 * UNWATCHED_MS;
              return survey(cluster, { types: cluster.listable(settings), namespace, signal, onSilence });
            });
      const outside = new Set(
        [...this.round.types.values()].filter((type) => namespace && !type.namespaced).map(resourceName),
      );
      const failed = [
        ...(taken?.failed ?? []).filter(({ what }) => !outside.has(what)),
        ...(taken?.settled ? [] : [reads ? LISTING : FILE]),
      ];
      for (const entry of failed) trace.skip(entry);
      return { index: taken?.index ?? new ObjectIndex(), complete: failed.length === 0, failed };
    });
  }
}

function found({ items, failure }: Answer): Found<KubeObject> {
  return { items, complete: !failure, failed: failure ? [failure] : [] };
}
