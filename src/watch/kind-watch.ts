import { ApiError, type KubeClient } from '../kube/api.ts';
import { reflect, type Reflector, type ReflectorSink } from '../kube/reflector.ts';
import type { LingerError } from '../model/errors.ts';
import type { Gap, Revision } from '../model/history.ts';
import { same } from '../model/json.ts';
import { isCustomGroup, kindKey, metadataOf, type KubeObject, type ResourceType } from '../model/objects.ts';
import { eventNote } from '../text/event-note.ts';
import type { Source } from './source.ts';

export interface KindHooks {
  /** Whether an object's whole body is to be stored. */
  wants(watch: KindWatch, object: KubeObject): boolean;
  /** Called with each object after it was recorded, or found to be out of scope. */
  saw(watch: KindWatch, revision: Revision): void;
  changedState(watch: KindWatch): void;
}

const EVENTS = { ADDED: 'added', MODIFIED: 'modified', DELETED: 'deleted' } as const;

/** Watches one kind, and turns what it hears into history: revisions, gaps, and deletions that nobody saw. */
export class KindWatch implements ReflectorSink {
  readonly type: ResourceType;
  readonly kind: string;
  readonly custom: boolean;
  /** It came to be served after watching began. */
  readonly isNew: boolean;
  namespace: string;
  phase: 'waiting' | 'listing' | 'live' | 'retrying' | 'stopped' = 'waiting';
  error: LingerError | undefined;
  /** Its objects are in the index, or cannot be. */
  surveyed = false;
  /** Every object is stored whole, not only the wanted ones. */
  whole = false;
  /** For a cluster-scoped kind in a namespace's scope: the one object that is recorded, if any. */
  private only: { name: string | undefined } | undefined;
  private readonly source: Source;
  private readonly hooks: KindHooks;
  private readonly stopping = new AbortController();
  private reflector: Reflector | undefined;
  private list: { began: number; seen: Set<string>; inferred: boolean } | undefined;
  private missed: { since: number; reason: string } | undefined;
  private everListed = false;

  /** `appeared` is given for a kind that came to be while we watched: it may have had writes since then. */
  constructor(source: Source, type: ResourceType, namespace: string, hooks: KindHooks, appeared?: number) {
    this.source = source;
    this.type = type;
    this.kind = kindKey(type);
    this.custom = isCustomGroup(type.group);
    this.namespace = type.namespaced ? namespace : '';
    this.hooks = hooks;
    this.isNew = appeared !== undefined;
    if (appeared !== undefined)
      this.missed = { since: appeared, reason: 'the kind was new, and not yet being watched' };
  }

  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Up to when every write is known to have been heard. Undefined until the first list is complete. */
  get heardAt(): number | undefined {
    return this.everListed && !this.missed && !this.only ? this.reflector?.heardAt : undefined;
  }

  scopeTo(name: string | undefined): void {
    this.only = { name };
  }

  covers({ metadata }: KubeObject): boolean {
    return !this.only || this.only.name === metadata.name;
  }

  start(client: KubeClient): void {
    this.phase = 'listing';
    this.error = undefined;
    this.reflector = reflect(
      client,
      this.type,
      { namespace: this.namespace, metadataOnly: !this.whole && this.kind !== 'Event', signal: this.signal },
      this,
    );
  }

  /** One watch serves a kind, so it brings whole objects as soon as any of them is wanted whole. */
  receiveWhole(whole: boolean): void {
    if (this.kind !== 'Event') this.reflector?.setMetadataOnly(!whole);
  }

  stop(): void {
    this.stopping.abort();
  }

  listing(gap?: { since: number; reason: string }): void {
    this.missed ??= gap;
    const now = Date.now();
    this.list = { began: now, seen: new Set(), inferred: this.gapsUntil(now).length > 0 };
  }

  page(items: KubeObject[], metadataOnly: boolean): void {
    for (const item of items) {
      this.list?.seen.add(item.metadata.uid);
      this.take('listed', item, metadataOnly, this.list?.inferred ?? false);
    }
  }

  listed(): void {
    if (this.list) this.recordDeleted(this.list.seen, this.list.began);
    for (const gap of this.gapsUntil(Date.now())) this.source.record({ type: 'gap', ...gap });
    this.list = this.missed = undefined;
    this.everListed = this.surveyed = true;
    this.hooks.changedState(this);
  }

  event(type: keyof typeof EVENTS, object: KubeObject, metadataOnly: boolean, late: boolean): void {
    this.take(EVENTS[type], object, metadataOnly, late);
  }

  state(state: 'live' | 'retrying' | 'stopped', error?: LingerError): void {
    this.phase = state;
    // A server that is warming up a kind asks for patience, which is no failure.
    this.error = error instanceof ApiError && error.status === 429 && this.surveyed ? undefined : error;
    this.hooks.changedState(this);
  }

  /** Once the rest is live, a kind that has not been listed is missing writes. */
  fallBehind(): void {
    if (!this.everListed && this.phase !== 'stopped')
      this.missed ??= { since: Date.now(), reason: 'the kind could not be listed' };
  }

  /** The gap that would be recorded if watching ended now. With `doubt`, a watch that looks live is not trusted. */
  openGap(doubt: boolean): Gap | undefined {
    const { kind, namespace, missed, heardAt, phase } = this;
    const from =
      missed?.since ?? (phase === 'retrying' || (doubt && phase !== 'stopped') ? heardAt : undefined);
    return from === undefined
      ? undefined
      : {
          kind,
          namespace,
          from,
          to: Date.now(),
          reason: missed?.reason ?? 'the server could not be reached',
        };
  }

  /** Whatever was known to exist before `began`, and is not among `seen`, went unobserved. */
  recordDeleted(seen: ReadonlySet<string>, began: number): void {
    const { history, index } = this.source;
    const stored = history.objects({
      kind: this.kind,
      namespace: this.namespace,
      name: this.only && (this.only.name ?? ''),
      deleted: false,
    });
    // Another window may have stored an object that is newer than our list.
    for (const { uid } of stored.filter(({ uid, seen: at }) => !seen.has(uid) && at <= began)) {
      const last = history.latest(uid);
      if (last)
        this.source.record({
          type: 'revision',
          event: 'deleted',
          time: Date.now(),
          object: last.object,
          partial: last.partial,
          inferred: true,
        });
    }
    for (const { uid, namespace } of index.ofKind(this.kind)) {
      if (seen.has(uid)) continue;
      index.delete(uid);
      this.source.notify({ type: 'object', uid, kind: this.kind, namespace });
    }
  }

  private gapsUntil(to: number): Gap[] {
    const { kind, namespace, missed } = this;
    const away = this.everListed ? [] : this.source.history.coverage.timeAway(kind, namespace, to);
    return missed && away.length === 0
      ? [{ kind, namespace, from: missed.since, to, reason: missed.reason }]
      : away;
  }

  private take(event: Revision['event'], object: KubeObject, metadataOnly: boolean, inferred: boolean): void {
    if (this.kind === 'Event') return this.takeEvent(event, object, inferred);
    if (this.kind === 'Lease.coordination.k8s.io' && event !== 'deleted' && this.isHeartbeat(object))
      return void this.source.index.set(object);
    const partial = metadataOnly || !this.hooks.wants(this, object);
    const revision = {
      type: 'revision',
      event,
      time: Date.now(),
      object: partial ? metadataOf(object) : object,
      partial,
      inferred,
    } as const;
    if (this.covers(object)) this.source.record(revision);
    this.hooks.saw(this, revision);
  }

  private takeEvent(event: Revision['event'], object: KubeObject, late: boolean): void {
    if (event === 'deleted') return;
    const note = eventNote(object, event === 'listed' || late ? undefined : Date.now());
    const { namespace, name } = note.object;
    note.object.uid ||=
      this.source.history.objects({ kind: kindKey(note.object), namespace, name, limit: 1 })[0]?.uid ?? '';
    if (note.object.uid) this.source.record({ type: 'note', ...note });
  }

  private isHeartbeat({ metadata }: KubeObject): boolean {
    const last = this.source.history.latest(metadata.uid)?.object.metadata;
    const ticking = { resourceVersion: '', managedFields: '' };
    return (
      last !== undefined &&
      this.source.index.get(metadata.uid) !== undefined &&
      same({ ...last, ...ticking }, { ...metadata, ...ticking })
    );
  }
}
