// Answers the rules' questions: from the index and the history where that is enough, and from the server otherwise.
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
import type { ServiceAccount } from '../model/rbac.ts';
import { hasReadiness } from '../model/readiness.ts';
import type { KindSchema } from '../model/schema.ts';
import type { Settings } from '../model/settings.ts';
import type { Skipped } from '../model/skipped.ts';
import {
  KIND,
  type ClusterFacts,
  type ListResult,
  type ObjectSummary,
  type Refusal,
} from '../rules/cause-context.ts';
import { isRenewed } from '../rules/controller/leases.ts';
import { eventNote } from '../text/event-note.ts';
import { listAllKinds } from '../watch/list-all-kinds.ts';
import { ObjectIndex, type ReadonlyObjectIndex } from '../watch/object-index.ts';
import { lackedContent, lackedKind, wantedKind } from './collect-commands.ts';
import { ADMISSION } from './dry-run-results.ts';
import { LOGS } from './log-results.ts';
import type { ExplainPass } from './pass.ts';
import { expireIn, UNWATCHED_READ_MS, type ReadRequest, type ReadResult } from './reads.ts';
import { mayAccountWrite } from './reviews.ts';
import { readSchema } from './scope.ts';
import { dependencyKey, SKIPPED_KINDS, Trace } from './trace.ts';

const NOT_IN_FILE: Skipped = {
  what: 'Objects that are not in the file',
  reason: 'A file may hold only part of a cluster, so an object that is not in it may still exist.',
};
const LOGS_NOT_IN_FILE: Skipped = {
  what: LOGS,
  reason:
    'A recording has their lines only if its sender asked why an object is stuck, and then exported it.',
};
const STILL_LISTING: Skipped = {
  what: 'Kinds that have not answered yet',
  reason: 'They are still being listed.',
};

export class PassFacts implements ClusterFacts {
  readonly now: number;
  readonly settings: Settings;
  readonly background: boolean;
  protected readonly pass: ExplainPass;
  readonly trace: Trace;

  constructor(pass: ExplainPass, trace: Trace, now = pass.scope.now) {
    this.now = now;
    this.settings = pass.scope.settings;
    this.background = pass.options.background ?? false;
    this.pass = pass;
    this.trace = trace;
  }

  typeOf(kind: string): ResourceType | undefined {
    return this.pass.types.get(kind);
  }

  kinds(): string[] {
    const { types, scope } = this.pass;
    return types.size > 0 ? [...types.keys()] : (scope.known?.index.kinds().map(([kind]) => kind) ?? []);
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

  async getMetadata(kind: string, namespace: string, name: string): Promise<KubeObject | null | undefined> {
    if (kind !== KIND.crd || (await this.waitingKinds()) < 10) return this.get(kind, namespace, name, true);
    // Each kind to explain needs its CRD, so many kinds share one list.
    const byName = await this.once('all CRDs', async (facts) => {
      const { items, failure } = await facts.read(kind, { namespace, metadataOnly: true });
      return failure ? undefined : new Map(items.map((crd) => [crd.metadata.name, crd]));
    });
    return byName ? (byName.get(name) ?? null) : this.get(kind, namespace, name, true);
  }

  async objectOf(ref: ObjectRef): Promise<KubeObject | undefined> {
    const { known, reads } = this.pass.scope;
    const { apiVersion, kind, namespace, name, uid } = ref;
    this.trace.dependOn(uid);
    const indexed = known?.index.get(uid);
    const stored = indexed && known?.latest?.(uid);
    if (stored && (!reads || !stored.partial)) return stored.object;
    const metadata = indexed?.metadata && { apiVersion, kind, metadata: indexed.metadata };
    // Only the metadata of a Secret is ever read, and the metadata of a Pod is enough to explain its grace period.
    const inGrace = this.background && (indexed?.deletion?.deadline ?? 0) > this.now;
    if (metadata && (inGrace || kindKey(ref) === 'Secret')) return metadata;
    const object = await this.get(kindKey(ref), namespace, name);
    if (object === undefined) return metadata;
    return object?.metadata.uid === uid ? object : undefined;
  }

  async list(kind: string, namespace: string, fieldSelector?: string): Promise<ListResult<KubeObject>> {
    const result = found(await this.read(kind, { namespace, fieldSelector }));
    // After a failed list a rule tries one namespace, which in a dump would only lose the objects of the others.
    return this.pass.scope.known?.dump ? { ...result, failed: [] } : result;
  }

  async listSummaries(kind: string, namespace: string): Promise<ListResult<ObjectSummary>> {
    const { index, ...rest } = await this.indexOf(kind, namespace);
    return {
      ...rest,
      items: index.ofKind(kind).filter((each) => !namespace || each.namespace === namespace),
    };
  }

  peers(object: ObjectRef): ReturnType<ClusterFacts['peers']> {
    const kind = kindKey(object);
    const { known } = this.pass.scope;
    const everywhere = isCustomGroup(groupOf(object.apiVersion)) && !known;
    const namespace = everywhere || this.pass.completeIndex(kind, '') ? '' : object.namespace;
    return this.once(`peers ${kind} ${namespace}`, async (facts) => {
      const { index } = await facts.indexOf(kind, namespace);

      return {
        items: index.ofKind(kind),
        reporting: index.countReporting(kind),
        lastWrites: (manager) => index.lastWrites(manager),
      };
    });
  }

  schemaOf(object: ObjectRef): Promise<KindSchema | undefined> {
    const type = this.typeOf(kindKey(object));
    return this.once(
      `schema ${kindKey(object)}`,
      async ({ trace }) =>
        type && readSchema(this.pass.scope, type, `The schema of ${resourceName(type)}`, trace),
    );
  }

  async hasNamespace(name: string): Promise<boolean | undefined> {
    const listed = await this.once('namespaces', (facts) => {
      facts.trace.dependOn('any Namespace');
      return Promise.resolve(
        new Map(this.pass.scope.known?.index.ofKind('Namespace').map((each) => [each.name, each.uid])),
      );
    });
    const uid = listed.get(name);
    if (uid) this.trace.dependOn(uid);
    // The index can lag behind a new Namespace, so only the server can say that there is none.
    const namespace = uid ?? (await this.getMetadata('Namespace', '', name));
    return namespace === undefined ? undefined : namespace !== null;
  }

  async contents(namespace: string): Promise<ListResult<ObjectSummary>> {
    this.trace.dependOn(dependencyKey('', namespace));
    const { index, ...rest } = await this.allObjects(namespace);
    const key = index === this.pass.scope.known?.index ? '' : namespace;
    const grouped = await this.once(`contents ${key}`, () =>
      Promise.resolve(Map.groupBy(index.all(), (each) => each.namespace)),
    );
    return { ...rest, items: grouped.get(namespace) ?? [] };
  }

  async dependents(
    { namespace, uid }: ObjectRef,
    only?: 'with readiness',
  ): Promise<ListResult<ObjectSummary>> {
    this.trace.dependOn(`owner ${uid}`);
    const { index, ...rest } = await this.allObjects(namespace, only);
    const items = index.dependentsOf(uid);
    for (const dependent of items) this.trace.dependOn(dependent.uid);
    return { ...rest, items };
  }

  async events({ kind, namespace, name, uid }: ObjectRef): ReturnType<ClusterFacts['events']> {
    const { reads, known } = this.pass.scope;
    if (!reads) {
      // The Events of a cluster-scoped object are in the namespace `default`.
      if (known?.dump) this.lackedInFile('Event', namespace || 'default');
      return known?.events?.(uid) ?? [];
    }
    // The server reads all of a namespace's Events for each selector, so with many kinds one list without a selector is cheaper.
    const selector = (await this.waitingKinds()) > 3 ? undefined : `involvedObject.kind=${kind}`;
    const byObject = await this.once(`events ${selector ?? ''} ${namespace}`, async (facts) => {
      const { items } = await facts.list('Event', namespace, selector);
      return Map.groupBy(
        items.map((event) => eventNote(event)),
        ({ object }) => object.uid || `${object.kind} ${object.name}`,
      );
    });
    return [...(byObject.get(uid) ?? []), ...(byObject.get(`${kind} ${name}`) ?? [])];
  }

  revisions({ uid }: ObjectRef): ReturnType<ClusterFacts['revisions']> {
    return this.pass.scope.known?.revisions?.(uid) ?? [];
  }

  async logLines(pod: KubeObject, object: KubeObject): ReturnType<ClusterFacts['logLines']> {
    const { scope, options } = this.pass;
    if (scope.known?.saved && !scope.known.run) this.trace.skip(LOGS_NOT_IN_FILE);
    if (!scope.reads) return undefined;
    const result = (await options.searchLog?.(pod, object)) ?? scope.logs.recall(pod, object);
    for (const entry of result.skipped) this.trace.skip(entry);
    this.trace.recheckAt(result.validUntil);
    return result.lines;
  }

  async run(object: ObjectRef): ReturnType<ClusterFacts['run']> {
    const rows = this.pass.scope.known?.run;
    if (!rows) return undefined;
    const kind = kindKey(object);
    this.trace.dependOn(object.uid, dependencyKey(kind));
    return {
      ...(await this.once(`run writes ${kind}`, () => Promise.resolve(rows.writesTo(kind)))),
      ...(await this.once(`run record ${object.uid}`, () => Promise.resolve(rows.recordOf(object.uid)))),
      isEnvtest: rows.isEnvtest,
      lostReplies: await this.once('lost replies', () => Promise.resolve(rows.lostReplies())),
    };
  }

  async mayWrite(
    account: ServiceAccount,
    type: ResourceType,
    namespace: string,
    subresource?: 'status',
  ): Promise<boolean | undefined> {
    const { reads, readOnly } = this.pass.scope;
    if (!reads || readOnly) return undefined;
    const key = ['may', account.namespace, account.name, kindKey(type), subresource, namespace].join(' ');
    const dependencies = ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) =>
      dependencyKey(`${kind}.rbac.authorization.k8s.io`),
    );
    return reads.cached(key, dependencies, this.trace, async (entry) => {
      const allowed = await mayAccountWrite(reads, account, type, namespace, subresource);
      if (allowed === undefined) expireIn(entry, 4 * UNWATCHED_READ_MS);
      return allowed;
    });
  }

  async dryRunRemoval(object: KubeObject, finalizer: string): Promise<Refusal | null | undefined> {
    const { scope, options } = this.pass;
    const result = (await options.dryRun?.(object, finalizer)) ?? scope.dryRuns.recall(object, finalizer);
    if (result?.type === 'refused') return result.refusal;
    if (result?.type === 'passed') {
      this.trace.recheckAt(result.validUntil);
      return null;
    }
    const when = !scope.reads
      ? 'needs the cluster'
      : scope.readOnly
        ? 'is never made in a read-only context'
        : 'is made only when you ask why an object is stuck';
    const reason = result?.reason ?? `They are checked by a dry run of the removal, which ${when}.`;
    this.trace.skip({ what: ADMISSION, reason });
    return undefined;
  }

  warnings(uid: string): Finding[] {
    return this.pass.scope.warnings(uid);
  }

  recheckPeriodically(): void {
    this.trace.needsPolling = true;
  }

  recheckAt(time: number): void {
    this.trace.recheckAt(time - this.pass.aheadMs);
  }

  cached<Value>(key: string, compute: (facts: ClusterFacts) => Promise<Value>): Promise<Value> {
    return this.once(`rule ${key}`, compute);
  }

  /** Works a value out once for the whole pass. Each user of it gets its dependencies and its skipped reads. */
  protected async once<Value>(key: string, compute: (facts: PassFacts) => Promise<Value>): Promise<Value> {
    let result = this.pass.results.get(key);
    if (!result) {
      const trace = this.trace.branch();
      this.pass.results.set(key, (result = { trace, value: compute(new PassFacts(this.pass, trace)) }));
    }
    const value = await result.value;
    this.trace.merge(result.trace);
    return value as Value;
  }

  /** How many kinds have objects that are terminating or not ready. */
  private waitingKinds(): Promise<number> {
    const { index } = this.pass.scope.known ?? {};
    const waiting = (): ObjectRef[] =>
      index ? [...index.terminating(), ...index.notReady(this.pass.types.values(), () => 1)] : [];
    return this.once('waiting kinds', async () => new Set(waiting().map(kindKey)).size);
  }

  private async read(kind: string, request: Omit<ReadRequest, 'type'>): Promise<ReadResult> {
    const { reads, known } = this.pass.scope;
    if (!reads) return this.readFromFile(kind, request);
    const type = this.typeOf(kind);
    if (!type) {
      const failure = reads.cluster.discoveryFailureOf(kind);
      if (failure) this.trace.skip(failure);
      return { items: [], failure };
    }
    return reads.read(
      { ...request, type, namespace: type.namespaced ? request.namespace : '' },
      this.trace,
      known,
    );
  }

  private async readFromFile(
    kind: string,
    { namespace, name, metadataOnly }: Omit<ReadRequest, 'type'>,
  ): Promise<ReadResult> {
    const { known } = this.pass.scope;
    const scope = this.typeOf(kind)?.namespaced === false ? '' : namespace;
    const byNamespace = await this.once(`file ${kind}`, () =>
      Promise.resolve(Map.groupBy(known?.index.ofKind(kind) ?? [], (each) => each.namespace)),
    );
    const stored = await this.once(`file ${kind} ${scope} ${name ?? ''} ${metadataOnly ?? false}`, () =>
      Promise.resolve(
        (scope ? (byNamespace.get(scope) ?? []) : [...byNamespace.values()].flat())
          .filter((each) => !name || each.name === name)
          .flatMap(({ uid }) => known?.latest?.(uid) ?? [])
          .flatMap(({ object, partial }) => (partial && !metadataOnly ? [] : [object])),
      ),
    );
    const items = kind === KIND.lease ? stored.filter((lease) => this.showsRenewal(lease)) : stored;
    if (known?.dump && items.length < stored.length) {
      const failure = wantedKind(known.dump, kind);
      this.trace.skip(failure);
      return { items, failure };
    }
    return {
      items,
      failure: name && items.length > 0 && known?.dump ? undefined : this.lackedInFile(kind, scope),
    };
  }

  /** Why the file may lack objects of a kind, which is then listed as not checked. Undefined if it has them all. */
  private lackedInFile(kind: string, namespace: string): Skipped | undefined {
    const dump = this.pass.scope.known?.dump;
    const lacked = dump ? lackedKind(dump, kind, namespace) : NOT_IN_FILE;
    if (lacked) this.trace.skip(lacked);
    return lacked;
  }

  /** False for a Lease of a dump that is current or expired depending on when exactly it was saved. */
  private showsRenewal(lease: KubeObject): boolean {
    const saved = this.pass.scope.known?.dump?.timeOf(lease.metadata.uid);
    if (!saved) return true;
    const isRenewedAt = (time: number): unknown =>
      isRenewed(new PassFacts(this.pass, new Trace(), time), lease);
    return new Set([saved.earliest, saved.latest, this.now].map(isRenewedAt)).size === 1;
  }

  private indexOf(
    kind: string,
    namespace: string,
  ): Promise<Omit<ListResult<never>, 'items'> & { index: ReadonlyObjectIndex }> {
    return this.once(`index ${kind} ${namespace}`, async (facts) => {
      facts.trace.dependOn(dependencyKey(kind, namespace), `any ${kind}`);
      const { known, reads } = this.pass.scope;
      if (known && !reads) {
        const lacked = known.dump ? facts.lackedInFile(kind, namespace) : NOT_IN_FILE;
        return { index: known.index, complete: !lacked, failed: lacked ? [lacked] : [] };
      }
      const complete = this.pass.completeIndex(kind, namespace);
      if (complete) return { index: complete, complete: true, failed: [] };
      const { items, ...rest } = found(await facts.read(kind, { namespace, metadataOnly: true }));
      return { ...rest, index: ObjectIndex.of(items) };
    });
  }

  /** Every object in a namespace, or in the cluster. */
  private allObjects(
    namespace: string,
    only?: 'with readiness',
  ): Promise<Omit<ListResult<never>, 'items'> & { index: ReadonlyObjectIndex }> {
    const { known, reads, settings } = this.pass.scope;
    const covered = known && (!reads || [namespace, ''].includes(known.namespace));
    return this.once(
      `all objects ${covered && !known.dump ? Boolean(namespace) : namespace} ${only ?? ''}`,
      async ({ trace }) => {
        const listed =
          covered || !reads
            ? known
            : await reads.cached(`all objects ${namespace} ${only ?? ''}`, [], trace, async (entry) => {
                const { cluster, signal } = reads;
                const onTimeout = reads.markTimedOut.bind(reads);
                expireIn(entry, 3 * UNWATCHED_READ_MS);
                return listAllKinds(cluster, {
                  types: cluster.listable(settings).filter((type) => !only || hasReadiness(type)),
                  namespace,
                  signal,
                  onTimeout,
                });
              });
        const outside = new Set(
          [...this.pass.types.values()]
            .filter((type) => (namespace !== '' && !type.namespaced) || (only && !hasReadiness(type)))
            .map(resourceName),
        );
        const failed = [
          ...(listed?.failed ?? []).filter(({ what }) => !outside.has(what)),
          ...(reads?.cluster.excluded(settings, namespace) ?? []),
          ...(listed?.synced
            ? []
            : reads
              ? [STILL_LISTING]
              : known?.dump
                ? lackedContent(known.dump, namespace)
                : [NOT_IN_FILE]),
        ];
        for (const entry of failed) trace.skip(entry);
        if (failed.length > 0) trace.dependOn(SKIPPED_KINDS);
        return { index: listed?.index ?? ObjectIndex.of([]), complete: failed.length === 0, failed };
      },
    );
  }
}

function found({ items, failure }: ReadResult): ListResult<KubeObject> {
  return { items, complete: !failure, failed: failure ? [failure] : [] };
}
