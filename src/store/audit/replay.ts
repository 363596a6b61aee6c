import { LRUCache } from 'lru-cache';
import { compareVersions } from '../../model/change.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { isRecord, numberAt, textAt } from '../../model/json.ts';
import { isCustomGroup, refOf, type ObjectRef } from '../../model/objects.ts';
import { eventNote } from '../../text/event-note.ts';
import type { History } from '../history.ts';
import { afterDeletion } from './deletion.ts';
import {
  deduced,
  describeRefusal,
  describeRequest,
  identified,
  note,
  placeholderState,
  revision,
  withSpec,
} from './entries.ts';
import { hasRealUid, Identities, placeholderOf, type Identity, type ObjectName } from './identities.ts';
import type { Kinds } from './kinds.ts';
import { isEventResource } from './parse-write.ts';
import type { AuditedWrite, ObjectState, Refusal } from './write.ts';

type Entries = Generator<HistoryEntry, void, undefined>;

/** Turns writes, in order, into revisions and notes. Each entry must be recorded before the next is asked for. */
export class Replay {
  /** Counts the writes whose result is not in the log, those logged too late to be put in order, and those with no name. */
  readonly counts = { unseen: 0, late: 0, nameless: 0 };
  private readonly history: History;
  private readonly kinds: Kinds;
  private readonly identities: Identities;
  /** Objects with a write whose result is not in the log. Their next revision covers several writes. */
  private readonly hasUnloggedWrites = new LRUCache<string, true>({ max: 50_000 });

  constructor(history: History, kinds: Kinds) {
    this.history = history;
    this.kinds = kinds;
    this.identities = new Identities(history);
  }

  *entries(write: AuditedWrite): Entries {
    const { apiVersion, namespace, request, refusal, state } = write;
    const name = { apiVersion, kind: this.kinds.of(write.resource), namespace, name: write.name };
    if (isEventResource(write.resource)) yield* this.event(write);
    else if (state)
      yield* this.withResponse(write, { ...state, object: { ...state.object, kind: name.kind } });
    else if (name.name === '') yield* this.nameless(write, name);
    else if (refusal) yield* this.refused(write, name, refusal);
    else if (request.verb === 'create' && !request.writer.subresource) yield* this.created(write, name);
    else yield* this.withoutResponse(write, yield* this.findOrCreate(write, name));
  }

  private *withResponse(write: AuditedWrite, state: ObjectState): Entries {
    const { verb } = write.request;
    const ref = refOf(state.object);
    const identity = yield* this.recognise(write, ref);
    const order = identity
      ? (compareVersions(write.version ?? '', identity.version.replace(/\++$/, '')) ?? 1)
      : 1;
    if (verb === 'deletecollection') {
      if (order > 0 && !identity?.deleted)
        yield revision(write, 'listed', state, { request: undefined, inferred: identity !== undefined });
      if (order < 0 || identity?.deleted) yield note(write, ref, 'deletion requested with its collection');
      else yield* this.deduceDeletion(write, ref, 'deletion requested with its collection');
    } else if (write.gone) {
      yield identity?.deleted
        ? note(write, ref, verb === 'delete' ? 'deleted' : `${describeRequest(write)} released it`)
        : revision(write, 'deleted', state);
    } else if (order > 0) {
      // What seemed deleted and is written to again was deleted only in a dry run.
      const event = identity?.deleted ? 'listed' : verb === 'create' ? 'added' : 'modified';
      yield revision(write, event, state, {
        inferred: this.hasUnloggedWrites.delete(ref.uid) && verb !== 'delete',
      });
      if (!identity && verb === 'delete') yield note(write, ref, 'deletion requested');
    } else if (order < 0 || identity?.version !== write.version || identity?.deleted) {
      this.counts.late++;
      yield note(
        write,
        ref,
        `${describeRequest(write)} gave resourceVersion ${write.version ?? ''}, and was logged after later writes`,
      );
    } else if (verb === 'delete') {
      yield note(write, ref, 'deletion requested again');
    } else {
      // This adds the full object to the revision if only its metadata was known.
      yield revision(write, 'listed', state, { request: undefined });
      yield note(write, ref, `${describeRequest(write)} changed nothing`, { unchanged: true });
    }
  }

  /** Returns the identity with this UID if it has a real revision. An earlier identity with the same name is merged or ended. */
  private *recognise(write: AuditedWrite, ref: ObjectRef): Generator<HistoryEntry, Identity | undefined> {
    const identity = this.identities.byUid(ref.uid);
    if (identity?.known === 'seen' || identity?.deleted) return identity;
    if (identity?.known === 'placeholder') yield identified(identity, ref.uid);
    const sameName = this.identities.byName(ref);
    if (!sameName || sameName.deleted || sameName.ref.uid === ref.uid) return undefined;
    const isNew = write.request.verb === 'create' && sameName.known === 'placeholder';
    if (!identity && !isNew && !hasRealUid(sameName)) yield identified(sameName, ref.uid);
    else if ((compareVersions(sameName.version, write.version ?? '') ?? -1) < 0)
      yield* this.inferDeletion(write, sameName);
    return undefined;
  }

  /** The object that a request addressed. It gets a placeholder revision if the log has not shown it before. */
  private *findOrCreate(write: AuditedWrite, name: ObjectName): Generator<HistoryEntry, Identity> {
    let identity = this.identities.byUid(write.uid);
    if (!identity) {
      identity = this.identities.byName(name);
      const other = identity && write.uid !== '' && hasRealUid(identity) && !write.refusal;
      if (identity && other) yield* this.inferDeletion(write, identity);
      if (!identity || other || identity.deleted) identity = this.identities.create(name, write.uid);
    }
    if (identity.known === 'mentioned' && !write.gone)
      yield revision(write, 'listed', placeholderState(identity), { request: undefined });
    return identity;
  }

  private *created(write: AuditedWrite, name: ObjectName): Entries {
    const last = this.identities.byName(name);
    if (last) yield* this.inferDeletion(write, last);
    this.counts.unseen++;
    yield revision(
      write,
      'added',
      placeholderState(
        last?.known === 'mentioned' && !hasRealUid(last) ? last : this.identities.create(name, ''),
      ),
    );
  }

  /** A write that succeeded, and whose response is not the object. */
  private *withoutResponse(write: AuditedWrite, identity: Identity): Entries {
    const { ref } = identity;
    const { verb, sent, writer } = write.request;
    const last = identity.known === 'seen' && !identity.deleted ? this.history.latest(ref.uid) : undefined;
    const node = writer.subresource === 'binding' ? textAt(sent, 'target', 'name') : undefined;
    if (write.gone) {
      yield identity.deleted
        ? note(write, ref, 'deleted')
        : revision(write, 'deleted', last ?? placeholderState(identity));
    } else if (writer.subresource === 'eviction') {
      yield* this.deduceDeletion(write, ref, 'evicted');
    } else if (write.replicas !== undefined) {
      const { replicas, version = '' } = write;
      const order = compareVersions(version, identity.version) ?? 1;
      // A custom resource may keep its replicas anywhere.
      if (
        last &&
        order > 0 &&
        !isCustomGroup(write.resource.group) &&
        numberAt(last.object, 'spec', 'replicas') !== undefined
      )
        return yield deduced(write, last, withSpec(last.object, { replicas }), version);
      if (order > 0) this.hasUnloggedWrites.set(ref.uid, true);
      yield note(write, ref, `scaled to ${replicas}`);
    } else if (node !== undefined && last && !last.partial && !textAt(last.object, 'spec', 'nodeName')) {
      yield deduced(write, last, withSpec(last.object, { nodeName: node }));
    } else {
      if (node === undefined) this.counts.unseen++;
      if (last) this.hasUnloggedWrites.set(ref.uid, true);
      const deletion = 'deletion requested; the log does not say whether it finished';
      yield note(
        write,
        ref,
        node === undefined
          ? verb.startsWith('delete')
            ? deletion
            : `${describeRequest(write)} accepted`
          : `bound to ${node}`,
        { unseen: node === undefined },
      );
    }
  }

  private *deduceDeletion(write: AuditedWrite, ref: ObjectRef, text: string): Entries {
    const current = write.state !== undefined || !this.hasUnloggedWrites.has(ref.uid);
    const last =
      current && this.identities.byUid(ref.uid)?.deleted === false ? this.history.latest(ref.uid) : undefined;
    const after = last && afterDeletion(last, write);
    if (last && after)
      return yield after === 'gone' ? revision(write, 'deleted', last) : deduced(write, last, after);
    this.hasUnloggedWrites.set(ref.uid, true);
    yield note(write, ref, text);
  }

  private *refused(write: AuditedWrite, name: ObjectName, refusal: Refusal): Entries {
    const { code, missingAt = -1 } = refusal;
    const creates = write.request.verb === 'create' && !write.request.writer.subresource;
    let identity = this.identities.byUid(write.uid) ?? this.identities.byName(name);
    if (identity && missingAt > (this.history.object(identity.ref.uid)?.seen ?? Infinity))
      yield* this.inferDeletion(write, identity);
    // A refused create, or a 404, does not show that the object exists.
    if (creates ? code === 409 : code !== 404 && !identity?.deleted)
      identity = yield* this.findOrCreate(write, name);
    else if (!identity || (creates && identity.deleted)) identity = this.identities.create(name, '');
    yield note(
      write,
      identity.ref,
      `${describeRequest(write)} ${code >= 500 ? 'failed' : 'refused'} ${describeRefusal(refusal)}`,
    );
  }

  /** A deletecollection without its list, or a create whose name the server chose or never read. */
  private *nameless(write: AuditedWrite, name: ObjectName): Entries {
    const { request, refusal, query } = write;
    const all = request.verb === 'deletecollection';
    if (all && !refusal && !query.get('labelSelector') && !query.get('fieldSelector')) {
      for (const identity of this.identities.inNamespace(name)) yield* this.withoutResponse(write, identity);
      return;
    }
    if (!refusal) this.counts.nameless++;
    const label = { ...name, name: `${textAt(request.sent, 'metadata', 'generateName') ?? ''}*` };
    const { ref } = this.identities.byName(label) ?? this.identities.create(label, '');
    yield note(
      write,
      ref,
      `${describeRequest(write)} ${refusal ? `refused ${describeRefusal(refusal)}` : 'accepted'}`,
    );
  }

  /** Ends an object that must have been deleted, although the log does not show the deletion. */
  private *inferDeletion(write: AuditedWrite, identity: Identity): Entries {
    const last = identity.deleted ? undefined : this.history.latest(identity.ref.uid);
    if (last) yield revision(write, 'deleted', last, { inferred: true, request: undefined });
  }

  private *event(write: AuditedWrite): Entries {
    const { verb, sent } = write.request;
    if (write.refusal || verb.startsWith('delete')) return;
    const asSent =
      verb === 'create' && isRecord(sent)
        ? { ...sent, ...placeholderOf({ ...write, kind: 'Event', uid: write.key }) }
        : undefined;
    const event = write.state?.partial === false ? write.state.object : asSent;
    if (!event) return;
    const { object, ...rest } = eventNote(event, write.time);
    if (object.name === '') return;
    let identity = this.identities.byUid(object.uid);
    if (!identity) {
      identity = this.identities.byName(object);
      if (!identity || (object.uid !== '' && hasRealUid(identity)))
        identity = this.identities.create(object, object.uid);
    }
    yield { type: 'note', ...rest, object: identity.ref };
  }
}
