import { LRUCache } from 'lru-cache';
import { compareVersions } from '../../model/change.ts';
import type { Entry } from '../../model/history.ts';
import { isRecord, numberAt, textAt } from '../../model/json.ts';
import { isCustomGroup, refOf, type ObjectRef } from '../../model/objects.ts';
import { eventNote } from '../../text/event-note.ts';
import type { History } from '../history.ts';
import { afterDeletion } from './deletion.ts';
import { action, deduced, note, outline, revision, withSpec } from './entries.ts';
import { hasRealUid, Identities, outlineOf, type Life, type Name } from './identities.ts';
import type { Kinds } from './kinds.ts';
import { isEventResource } from './parse-write.ts';
import type { Refusal, State, Write } from './write.ts';

type Entries = Generator<Entry, void, undefined>;

/** Turns writes, in order, into revisions and notes. Each entry must be recorded before the next is asked for. */
export class Replay {
  /** Writes whose result is not in the log, that came too late for their place, and that name no object. */
  readonly counts = { unseen: 0, late: 0, nameless: 0 };
  private readonly history: History;
  private readonly kinds: Kinds;
  private readonly lives: Identities;
  /** Objects written to since their last revision, whose next one therefore stands for several writes. */
  private readonly behind = new LRUCache<string, true>({ max: 50_000 });

  constructor(history: History, kinds: Kinds, onRenamed: (uid: string) => void) {
    this.history = history;
    this.kinds = kinds;
    this.lives = new Identities(history, onRenamed);
  }

  *entries(write: Write): Entries {
    const { apiVersion, namespace, request, refusal, state } = write;
    const name = { apiVersion, kind: this.kinds.of(write.resource), namespace, name: write.name };
    if (isEventResource(write.resource)) yield* this.event(write);
    else if (state) yield* this.shown(write, { ...state, object: { ...state.object, kind: name.kind } });
    else if (name.name === '') yield* this.nameless(write, name);
    else if (refusal) yield* this.refused(write, name, refusal);
    else if (request.verb === 'create' && !request.writer.subresource) yield* this.created(write, name);
    else yield* this.unshown(write, yield* this.existing(write, name));
  }

  private *shown(write: Write, state: State): Entries {
    const { verb } = write.request;
    const ref = refOf(state.object);
    const life = yield* this.recognise(write, ref);
    const order = life ? (compareVersions(write.version ?? '', life.version.replace(/\++$/, '')) ?? 1) : 1;
    if (verb === 'deletecollection') {
      if (order > 0 && !life?.deleted)
        yield revision(write, 'listed', state, { request: undefined, inferred: life !== undefined });
      if (order < 0 || life?.deleted) yield note(write, ref, 'deletion requested with its collection');
      else yield* this.deduceDeletion(write, ref, 'deletion requested with its collection');
    } else if (write.gone) {
      yield life?.deleted
        ? note(write, ref, verb === 'delete' ? 'deleted' : `${action(write)} released it`)
        : revision(write, 'deleted', state);
    } else if (order > 0) {
      // What seemed deleted and is written to again was deleted only in a dry run.
      const event = life?.deleted ? 'listed' : verb === 'create' ? 'added' : 'modified';
      yield revision(write, event, state, { inferred: this.behind.delete(ref.uid) && verb !== 'delete' });
      if (!life && verb === 'delete') yield note(write, ref, 'deletion requested');
    } else if (order < 0 || life?.version !== write.version || life?.deleted) {
      this.counts.late++;
      yield note(
        write,
        ref,
        `${action(write)} gave resourceVersion ${write.version ?? ''}, and was logged after later writes`,
      );
    } else if (verb === 'delete') {
      yield note(write, ref, 'deletion requested again');
    } else {
      // This makes a revision whole if only its metadata was known.
      yield revision(write, 'listed', state, { request: undefined });
      yield note(write, ref, `${action(write)} changed nothing`, { unchanged: true });
    }
  }

  /** The life of an object whose UID is now known, if it has a real revision. Settles what else went by its name. */
  private *recognise(write: Write, ref: ObjectRef): Generator<Entry, Life | undefined> {
    const life = this.lives.byUid(ref.uid);
    if (life?.known === 'seen' || life?.deleted) return life;
    if (life?.known === 'outlined') this.lives.identify(life, ref.uid);
    const namesake = this.lives.byName(ref);
    if (!namesake || namesake.deleted || namesake.ref.uid === ref.uid) return undefined;
    const isNew = write.request.verb === 'create' && namesake.known === 'outlined';
    if (!life && !isNew && !hasRealUid(namesake)) this.lives.identify(namesake, ref.uid);
    else if ((compareVersions(namesake.version, write.version ?? '') ?? -1) < 0)
      yield* this.vanished(write, namesake);
    return undefined;
  }

  /** The life that a request found, outlined if this is the first that the log says of it. */
  private *existing(write: Write, name: Name): Generator<Entry, Life> {
    let life = this.lives.byUid(write.uid);
    if (!life) {
      life = this.lives.byName(name);
      const other = life && write.uid !== '' && hasRealUid(life) && !write.refusal;
      if (life && other) yield* this.vanished(write, life);
      if (!life || other || life.deleted) life = this.lives.begin(name, write.uid);
    }
    if (life.known === 'mentioned' && !write.gone)
      yield revision(write, 'listed', outline(life), { request: undefined });
    return life;
  }

  private *created(write: Write, name: Name): Entries {
    const last = this.lives.byName(name);
    if (last) yield* this.vanished(write, last);
    this.counts.unseen++;
    yield revision(
      write,
      'added',
      outline(last?.known === 'mentioned' && !hasRealUid(last) ? last : this.lives.begin(name, '')),
    );
  }

  /** A write that succeeded, and whose response is not the object. */
  private *unshown(write: Write, life: Life): Entries {
    const { ref } = life;
    const { verb, sent, writer } = write.request;
    const last = life.known === 'seen' && !life.deleted ? this.history.latest(ref.uid) : undefined;
    const node = writer.subresource === 'binding' ? textAt(sent, 'target', 'name') : undefined;
    if (write.gone) {
      yield life.deleted ? note(write, ref, 'deleted') : revision(write, 'deleted', last ?? outline(life));
    } else if (writer.subresource === 'eviction') {
      yield* this.deduceDeletion(write, ref, 'evicted');
    } else if (write.replicas !== undefined) {
      const { replicas, version = '' } = write;
      const order = compareVersions(version, life.version) ?? 1;
      // A custom resource may keep its replicas anywhere.
      if (
        last &&
        order > 0 &&
        !isCustomGroup(write.resource.group) &&
        numberAt(last.object, 'spec', 'replicas') !== undefined
      )
        return yield deduced(write, last, withSpec(last.object, { replicas }), version);
      if (order > 0) this.behind.set(ref.uid, true);
      yield note(write, ref, `scaled to ${replicas}`);
    } else if (node !== undefined && last && !last.partial && !textAt(last.object, 'spec', 'nodeName')) {
      yield deduced(write, last, withSpec(last.object, { nodeName: node }));
    } else {
      if (node === undefined) this.counts.unseen++;
      if (last) this.behind.set(ref.uid, true);
      const deletion = 'deletion requested; the log does not say whether it finished';
      yield note(
        write,
        ref,
        node === undefined
          ? verb.startsWith('delete')
            ? deletion
            : `${action(write)} accepted`
          : `bound to ${node}`,
      );
    }
  }

  private *deduceDeletion(write: Write, ref: ObjectRef, text: string): Entries {
    const current = write.state !== undefined || !this.behind.has(ref.uid);
    const last =
      current && this.lives.byUid(ref.uid)?.deleted === false ? this.history.latest(ref.uid) : undefined;
    const after = last && afterDeletion(last, write);
    if (last && after)
      return yield after === 'gone' ? revision(write, 'deleted', last) : deduced(write, last, after);
    this.behind.set(ref.uid, true);
    yield note(write, ref, text);
  }

  private *refused(write: Write, name: Name, { code, text, missingAt = -1 }: Refusal): Entries {
    const creates = write.request.verb === 'create' && !write.request.writer.subresource;
    let life = this.lives.byUid(write.uid) ?? this.lives.byName(name);
    if (life && missingAt > (this.history.object(life.ref.uid)?.seen ?? Infinity))
      yield* this.vanished(write, life);
    // A refused create, or a 404, is no sign that the object exists.
    if (creates ? code === 409 : code !== 404 && !life?.deleted) life = yield* this.existing(write, name);
    else if (!life || (creates && life.deleted)) life = this.lives.begin(name, '');
    yield note(write, life.ref, `${action(write)} ${code >= 500 ? 'failed' : 'refused'} ${text}`);
  }

  /** A deletecollection without its list, or a create whose name the server chose or never read. */
  private *nameless(write: Write, name: Name): Entries {
    const { request, refusal, query } = write;
    const all = request.verb === 'deletecollection';
    if (all && !refusal && !query.get('labelSelector') && !query.get('fieldSelector')) {
      for (const life of this.lives.within(name)) yield* this.unshown(write, life);
      return;
    }
    if (!refusal) this.counts.nameless++;
    const label = { ...name, name: `${textAt(request.sent, 'metadata', 'generateName') ?? ''}*` };
    const { ref } = this.lives.byName(label) ?? this.lives.begin(label, '');
    yield note(write, ref, `${action(write)} ${refusal ? `refused ${refusal.text}` : 'accepted'}`);
  }

  /** An object that must have gone, though the log does not show how. */
  private *vanished(write: Write, life: Life): Entries {
    const last = life.deleted ? undefined : this.history.latest(life.ref.uid);
    if (last) yield revision(write, 'deleted', last, { inferred: true, request: undefined });
  }

  private *event(write: Write): Entries {
    const { verb, sent } = write.request;
    if (write.refusal || verb.startsWith('delete')) return;
    const asSent =
      verb === 'create' && isRecord(sent)
        ? { ...sent, ...outlineOf({ ...write, kind: 'Event', uid: write.key }) }
        : undefined;
    const event = write.state?.partial === false ? write.state.object : asSent;
    if (!event) return;
    const { object, ...rest } = eventNote(event, write.time);
    if (object.name === '') return;
    let life = this.lives.byUid(object.uid);
    if (!life) {
      life = this.lives.byName(object);
      if (!life || (object.uid !== '' && hasRealUid(life))) life = this.lives.begin(object, object.uid);
    }
    yield { type: 'note', ...rest, object: life.ref };
  }
}
