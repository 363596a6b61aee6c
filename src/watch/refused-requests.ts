import { LRUCache } from 'lru-cache';
import type { AuditedRequest, Note, RefusedAnswer } from '../model/history.ts';
import { at, numberAt, textAt } from '../model/json.ts';
import { kindKey, type ObjectRef } from '../model/objects.ts';
import type { KindSchema } from '../model/schema.ts';
import { refusalWarnings } from '../rules/warnings.ts';
import type { History } from '../store/history.ts';
import { requestIn } from '../store/recording.ts';
import { shapeOf, withoutQuotedNumbers } from '../text/change-summary.ts';
import type { ActiveFinding, ActiveFindings } from './active-findings.ts';

type Request = Pick<AuditedRequest, 'verb' | 'writer' | 'proxied'>;

/** The same refusal of the same request, again and again. */
interface Streak {
  ref: ObjectRef;
  request: Request;
  refusal: RefusedAnswer;
  /** A hash of the body, where only the same body counts as a retry. */
  body: number;
  count: number;
  first: number;
  last: number;
  /** The row of the last refusal. */
  row: number;
  /** The row of the object's latest revision at that time. */
  head: number | null | undefined;
  reported: ActiveFinding[];
}

/** controller-runtime waits up to 17 minutes before a retry. */
const MAX_PAUSE_MS = 20 * 60_000;
/** A conflict that comes this long after the last one, and after another change of the object, is a new race. */
const NEW_RACE_MS = 5000;
/** Two requests that overlap can be logged in either order. */
const OVERLAP_MS = 1000;
const MAX_NAMES = 2000;
const MAX_STREAKS_PER_NAME = 8;

/** Counts the refusals of each client's requests, and starts and ends the findings about them. */
export class RefusedRequests {
  private readonly history: History;
  private readonly active: ActiveFindings;
  private readonly schemaOf: (ref: ObjectRef) => KindSchema | undefined;
  /** By name, because an object whose create is refused has no UID. */
  private readonly byName = new LRUCache<string, Streak[]>({ max: MAX_NAMES });

  constructor(
    history: History,
    active: ActiveFindings,
    schemaOf: (ref: ObjectRef) => KindSchema | undefined,
  ) {
    this.history = history;
    this.active = active;
    this.schemaOf = schemaOf;
  }

  refused({ object: ref, detail, writer, time }: Note, row: number): void {
    // A recording can hold anything here.
    const answer = at(detail, 'refusal');
    const [reason = '', message = ''] = [textAt(answer, 'reason'), textAt(answer, 'message')];
    const refusal = { code: numberAt(answer, 'code') ?? 0, reason, message };
    const request = { verb: textAt(detail, 'verb') ?? '', writer, proxied: requestIn(detail)?.proxied };
    // Under `go test`, a test of validation has the controller's name, and can get one message for many bad objects.
    const mayBeTest = writer.manager?.endsWith('.test') && refusal.code !== 409;
    const body = mayBeTest ? shapeOf([JSON.stringify(at(detail, 'sent') ?? null)]) : 0;
    const streaks = this.byName.get(nameOf(ref)) ?? [];
    const head = this.history.object(ref.uid)?.head;
    const maxPause = (each: Streak): number =>
      refusal.code === 409 && each.head !== head && each.reported.length === 0 ? NEW_RACE_MS : MAX_PAUSE_MS;
    const streak = streaks.find(
      (each) =>
        each.ref.uid === ref.uid &&
        each.body === body &&
        time - each.last <= maxPause(each) &&
        isSameRequest(each.request, request) &&
        isSameRefusal(each.refusal, refusal),
    ) ?? { ref, request, refusal, body, count: 0, first: time, last: time, row, head, reported: [] };
    Object.assign(streak, { refusal, count: streak.count + 1, last: time, row, head });
    const others = streaks.filter((each) => each !== streak);
    this.byName.set(nameOf(ref), [...others, streak].slice(-MAX_STREAKS_PER_NAME));
    this.check(streak, false);
  }

  /** Ends the streaks of this request. `generateName` is that of the object, if it has one. */
  succeeded(ref: ObjectRef, request: Request, time: number, generateName?: string): void {
    if (this.byName.size === 0) return;
    for (const name of [ref.name, `${generateName ?? ''}*`].map((name) => nameOf({ ...ref, name }))) {
      const { ended = [], open = [] } = Object.groupBy(this.byName.get(name) ?? [], (streak) =>
        isSameRequest(streak.request, request) ? 'ended' : 'open',
      );
      for (const finding of ended.flatMap(({ reported }) => reported)) this.active.resolve(finding, time);
      this.byName.set(name, open.length > 0 ? open : undefined);
      for (const streak of open) {
        const outlived = streak.ref.uid === ref.uid && time - streak.first > OVERLAP_MS;
        if (outlived && streak.refusal.code === 404 && streak.reported.length === 0) this.check(streak, true);
      }
    }
  }

  private check(streak: Streak, outlived: boolean): void {
    const { ref, request, refusal, count, first, last, row } = streak;
    const exists = outlived || this.history.object(ref.uid)?.deleted === null;
    const object = exists ? this.history.latest(ref.uid)?.object : undefined;
    const schema = this.schemaOf(ref);
    const found = refusalWarnings({
      ref,
      request,
      refusal,
      count,
      spanMs: last - first,
      object,
      outlived,
      schema,
    });
    // With a resourceVersion, a reader can tell whether the refusal was about the object as it is now.
    const resourceVersion = object?.metadata.resourceVersion ?? '';
    if (found.length > 0)
      streak.reported = found.flatMap(
        (finding) => this.active.renew(ref.uid, { ...finding, resourceVersion }, row, last) ?? [],
      );
  }
}

function nameOf(ref: ObjectRef): string {
  return `${kindKey(ref)} ${ref.namespace}/${ref.name}`;
}

function isSameRequest({ verb, writer: a }: Request, { verb: otherVerb, writer: b }: Request): boolean {
  return (
    verb === otherVerb && a.manager === b.manager && a.user === b.user && a.subresource === b.subresource
  );
}

/** A test of validation sends many different bad objects under one name. A server error can quote a new port each time. */
function isSameRefusal(a: RefusedAnswer, b: RefusedAnswer): boolean {
  return (
    a.code === b.code &&
    (a.code >= 500 || withoutQuotedNumbers(a.message) === withoutQuotedNumbers(b.message))
  );
}
