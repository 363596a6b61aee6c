import { LRUCache } from 'lru-cache';
import type { HistoryEntry } from '../../model/history.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import type { KindSchema } from '../../model/schema.ts';
import { count } from '../../text/format.ts';
import type { EntryReader } from '../entry-reader.ts';
import type { History } from '../history.ts';
import { checkDepth, parseEvent, type AuditEvent } from './event.ts';
import { Kinds } from './kinds.ts';
import { writesOf } from './parse-write.ts';
import { Replay } from './replay.ts';
import { ReorderWindow } from './window.ts';

/** An Event, or the EventList that the webhook backend sends. The events in such a list have no `apiVersion`. */
export function isAuditEvent(line: unknown): boolean {
  if (textAt(line, 'auditID') !== undefined && textAt(line, 'stage') !== undefined) return true;
  return /^audit\.k8s\.io\/\w+ Event(List)?$/.test(
    `${textAt(line, 'apiVersion') ?? ''} ${textAt(line, 'kind') ?? ''}`,
  );
}

/** Reads a Kubernetes audit log, of any level or a mix of them. */
export class AuditReader implements EntryReader {
  private readonly kinds = new Kinds();
  private readonly window = new ReorderWindow();
  private readonly replay: Replay;
  /** Two backends may have logged the same request. */
  private readonly recent = new LRUCache<string, true>({ max: 10_000 });
  private readonly levels = new Set<string>();
  private readonly defined = new Set<string>();
  private writes = 0;
  private truncated = 0;
  private hasBadEvents = false;

  /** `onRenamed` gets a UID under which the history no longer holds a revision. */
  constructor(history: History, onRenamed: (uid: string) => void = () => undefined) {
    this.replay = new Replay(history, this.kinds, onRenamed);
  }

  *read(line: unknown, size = 0): Generator<HistoryEntry> {
    if (!isAuditEvent(line)) throw new Error('not an audit event');
    const events = textAt(line, 'kind') === 'EventList' ? listAt(line, 'items') : [line];
    const failures: unknown[] = [];
    const schemas: KindSchema[] = [];
    for (const event of events) {
      try {
        schemas.push(...this.queueWrites(parseEvent(event), size / events.length));
      } catch (error) {
        failures.push(error);
        this.hasBadEvents = true;
      }
    }
    for (const schema of schemas) {
      // The queued writes are checked against the schema that was in force when they were made.
      const kind = `${schema.apiVersion} ${schema.kind}`;
      if (this.defined.has(kind)) yield* this.finish();
      this.defined.add(kind);
      yield { type: 'schema', ...schema };
    }
    for (const write of this.window.release()) yield* this.replay.entries(write);
    if (failures.length > 0) throw failures[0];
  }

  *finish(): Generator<HistoryEntry> {
    for (const write of this.window.release(true)) yield* this.replay.entries(write);
  }

  notices(): string[] {
    const { unseen, late, nameless } = this.replay.counts;
    const levels = ['Metadata', 'Request'].filter((level) => this.levels.has(level)).join(' or ');
    const notices: [boolean, string][] = [
      [
        // The events that could not be read may be the writes.
        this.writes === 0 && !this.hasBadEvents,
        'This audit log has no finished writes. Its policy must log create, update, patch and delete at the ResponseComplete stage.',
      ],
      [
        unseen > 0,
        `The result of ${count(unseen, 'write')} is not in the log${levels && ` (level ${levels})`}: who wrote and when is shown, but not the fields, finalizers or warnings, and an object that seems to exist may be gone. Log at level RequestResponse for those.`,
      ],
      [
        this.truncated > 0,
        `The API server cut the bodies out of ${count(this.truncated, 'event')}. Raise its --audit-log-truncate-max-event-size.`,
      ],
      [
        nameless > 0,
        `The log does not name the objects of ${count(nameless, 'write')} (generateName, or a delete by selector). They are listed under the name *.`,
      ],
      [
        late > 0,
        `The log has ${count(late, 'write')} too far out of order to place, shown without changes. If it was joined from several files, sort it by stageTimestamp.`,
      ],
    ];
    return notices.filter(([applies]) => applies).map(([, text]) => text);
  }

  /** Queues the event's writes, and returns the schemas that are new. */
  private queueWrites(event: AuditEvent, size: number): KindSchema[] {
    const writes = writesOf(event, this.kinds);
    const schemas = definitionsIn(event).flatMap((crd) => this.kinds.define(crd));
    const [first] = writes;
    if (first && (event.auditID === '' || !this.recent.has(first.key))) {
      this.recent.set(first.key, true);
      this.writes++;
      if (event.level === 'Metadata' || event.level === 'Request') this.levels.add(event.level);
      if (at(event.annotations, 'audit.k8s.io/truncated') !== undefined) this.truncated++;
      for (const write of writes) this.window.add(write, size / writes.length);
    }
    return schemas;
  }
}

/** The CRDs in a response, including the response to a read. */
function definitionsIn({ objectRef: ref, responseObject: response, requestURI }: AuditEvent): unknown[] {
  if (ref?.resource !== 'customresourcedefinitions' || requestURI.includes('dryRun=')) return [];
  if (textAt(response, 'apiVersion') !== 'apiextensions.k8s.io/v1') return [];
  checkDepth(response);
  return textAt(response, 'kind') === 'CustomResourceDefinition' ? [response] : listAt(response, 'items');
}
