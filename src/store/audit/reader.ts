import { LRUCache } from 'lru-cache';
import type { HistoryEntry } from '../../model/history.ts';
import { at, listAt, textAt } from '../../model/json.ts';
import type { KindSchema } from '../../model/schema.ts';
import { count } from '../../text/format.ts';
import type { EntryReader, FileFacts } from '../entry-reader.ts';
import type { History } from '../history.ts';
import { checkDepth, parseEvent, type AuditEvent } from './event.ts';
import { Kinds, type Resource } from './kinds.ts';
import { writesOf } from './parse-write.ts';
import { Replay } from './replay.ts';
import { ReorderWindow } from './window.ts';

/** What AKS logs in place of a large body. */
const SKIPPED_BODY = 'skipped-too-big-size-object';
const BODIES = ['requestObject', 'responseObject'] as const;

type IsExcluded = (resource: Resource, kind: string) => boolean;

/** Reads a Kubernetes audit log, of any level or a mix of them. */
export class AuditReader implements EntryReader {
  private readonly kinds = new Kinds();
  private readonly window = new ReorderWindow();
  private readonly replay: Replay;
  private readonly isExcluded: IsExcluded;
  /** Two backends may have logged the same request. */
  private readonly recent = new LRUCache<string, true>({ max: 10_000 });
  private readonly levels = new Set<string>();
  private readonly defined = new Set<string>();
  private writes = 0;
  private truncated = 0;
  private skipped = 0;

  constructor(history: History, isExcluded: IsExcluded = () => false) {
    this.replay = new Replay(history, this.kinds);
    this.isExcluded = isExcluded;
  }

  get counts(): Replay['counts'] {
    return this.replay.counts;
  }

  *read(line: unknown, size = 0): Generator<HistoryEntry> {
    for (const schema of this.queueWrites(parseEvent(line), size)) {
      // The queued writes are checked against the schema that was in force when they were made.
      const kind = `${schema.apiVersion} ${schema.kind}`;
      if (this.defined.has(kind)) yield* this.finish();
      this.defined.add(kind);
      yield { type: 'schema', ...schema };
    }
    yield* this.release(-Infinity);
  }

  /** Stops holding back the writes that were logged by `time`. A log that is still growing needs this. */
  *release(time: number): Generator<HistoryEntry> {
    for (const write of this.window.release(time)) yield* this.replay.entries(write);
  }

  finish(): Generator<HistoryEntry> {
    return this.release(Infinity);
  }

  notices({ isManaged, hasBadLines }: FileFacts): string[] {
    const { unseen, late, nameless } = this.replay.counts;
    const levels = ['Metadata', 'Request'].filter((level) => this.levels.has(level)).join(' or ');
    const advice = isManaged
      ? 'EKS and AKS do not let you change the audit policy, so run "linger record" for those.'
      : 'Log at level RequestResponse for those.';
    const notices: [boolean, string][] = [
      [
        // The events that could not be read may be the writes.
        this.writes === 0 && !hasBadLines,
        'This audit log has no finished writes. Its policy must log create, update, patch and delete at the ResponseComplete stage.',
      ],
      [
        unseen > 0,
        `The result of ${count(unseen, 'write')} is not in the log${levels && ` (level ${levels})`}: who wrote and when is shown, but not the fields, finalizers or warnings, and an object that seems to exist may be gone. ${advice}`,
      ],
      [
        this.truncated > 0,
        `The API server cut the bodies out of ${count(this.truncated, 'event')}. Raise its --audit-log-truncate-max-event-size.`,
      ],
      [this.skipped > 0, `AKS left a body out of ${count(this.skipped, 'event')}, because it was too large.`],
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
    const skipped = BODIES.filter((body) => event[body] === SKIPPED_BODY);
    for (const body of skipped) event[body] = undefined;
    const writes = writesOf(event, this.kinds);
    const schemas = definitionsIn(event).flatMap((crd) => this.kinds.define(crd));
    const [first] = writes;
    if (first && this.isExcluded(first.resource, this.kinds.of(first.resource))) return schemas;
    if (first && (event.auditID === '' || !this.recent.has(first.key))) {
      this.recent.set(first.key, true);
      this.writes++;
      if (skipped.length > 0) this.skipped++;
      if (event.level === 'Metadata' || event.level === 'Request') this.levels.add(event.level);
      if (at(event.annotations, 'audit.k8s.io/truncated') !== undefined) this.truncated++;
      for (const write of writes) this.window.add(write, size / writes.length);
    }
    return schemas;
  }
}

/** A read matters only if it returns CRDs. Most of a log is reads, which need not be sorted. */
export function isPlainRead(event: unknown): boolean {
  return (
    /^(get|list|watch)$/.test(textAt(event, 'verb') ?? '') &&
    textAt(event, 'objectRef', 'resource') !== 'customresourcedefinitions'
  );
}

/** The CRDs in a response, including the response to a read. */
function definitionsIn({ objectRef: ref, responseObject: response, requestURI }: AuditEvent): unknown[] {
  if (ref?.resource !== 'customresourcedefinitions' || requestURI.includes('dryRun=')) return [];
  if (textAt(response, 'apiVersion') !== 'apiextensions.k8s.io/v1') return [];
  checkDepth(response);
  return textAt(response, 'kind') === 'CustomResourceDefinition' ? [response] : listAt(response, 'items');
}
