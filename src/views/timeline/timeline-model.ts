// A summary of each row of a timeline, in time order: the stored rows, the inferred past, and the gaps.
import type { Finding } from '../../model/findings.ts';
import { isRevision, type Subject } from '../../model/history.ts';
import { toRef, type ObjectRef } from '../../model/objects.ts';
import type { TimeRange } from '../../model/time-axis.ts';
import { isMuted } from '../../rules/warnings.ts';
import type { History, RowOutline } from '../../store/history.ts';
import type { Source } from '../../watch/source.ts';
import type { RowSummary } from './fold.ts';
import { JournalOrder } from './journal-order.ts';
import { addSteps, mergeRanges, type Step } from './lanes.ts';
import { inferPast, type PastRow } from './past.ts';

export interface TimelineObject {
  id: number;
  object: ObjectRef;
  /** Its first and its newest revision. */
  first?: RowOutline;
  last?: RowSummary & { partial?: boolean };
  /** Its lanes as they were seen, and before that, as inferred. */
  seen: Map<string, Step[]>;
  past?: Map<string, Step[]>;
}

export type Unstored =
  | { type: 'past'; object: ObjectRef; row: PastRow }
  | { type: 'gap'; gap: TimeRange & { reason: string }; kinds: string[] };

/** Inferring an object's past reads one revision, so a large namespace gets it for only this many objects. */
export const MAX_INFERRED_OBJECTS = 300;

export class TimelineModel {
  readonly source: Source;
  readonly subject: Subject;
  readonly history: History;
  /** By UID. */
  readonly objects = new Map<string, TimelineObject>();
  /** By row id, which is negative. */
  readonly unstored = new Map<number, Unstored>();
  readonly journal: JournalOrder;
  summaries: RowSummary[] = [];
  /** The stored rows as they were read. One that has changed since is listed again. */
  readonly arrivals: RowSummary[] = [];
  findings = new Map<number, Finding[]>();
  gaps: TimeRange[] = [];
  /** The newest row id. */
  latest = 0;
  /** Rises with each `update`. */
  version = 0;
  /** How many objects have no inferred past, because of the limit. */
  objectsWithoutPast = 0;
  private readonly byId = new Map<number, TimelineObject>();
  private readonly unstoredIds = new Map<string, number>();
  private inferredCount = 0;
  private gapsSeen = '';
  private ordered = true;

  constructor(source: Source, subject: Subject) {
    this.source = source;
    this.subject = subject;
    this.history = source.history;
    this.journal = new JournalOrder(this.history);
    this.update([]);
  }

  /** Reads what is new. `changed` are the UIDs that the source reported as changed. */
  update(changed: Iterable<string>): void {
    this.version++;
    this.rereadFullObjects(changed);
    const rows = this.history.outline(this.subject, this.latest);
    const joined = rows.some((row) => !this.byId.has(row.object)) ? this.addObjects() : [];
    for (const row of rows) this.addRow(row);
    for (const entry of this.journal.place(rows)) {
      this.arrivals.push(entry);
      this.ordered = false;
    }
    this.latest = rows.at(-1)?.id ?? this.latest;
    this.addPasts(
      joined.concat(rows.flatMap((row) => (row.type === 'listed' ? (this.byId.get(row.object) ?? []) : []))),
    );
    this.readGaps();
    this.readFindings();
    if (!this.ordered) this.summaries.sort(byTime);
    this.ordered = true;
  }

  /** The subject's own object, then what is terminating, then what changed last. */
  ranked(objects: Iterable<TimelineObject> = this.objects.values()): TimelineObject[] {
    const rank = (entry: TimelineObject): number =>
      this.isSubject(entry) ? 0 : isTerminating(entry) ? 1 : entry.last?.type === 'listed' ? 3 : 2;
    return [...objects]
      .filter((entry) => entry.last)
      .map((entry) => ({ entry, rank: rank(entry) }))
      .sort(
        (a, b) =>
          a.rank - b.rank ||
          (a.rank === 1 ? a.entry.id - b.entry.id : (b.entry.last?.id ?? 0) - (a.entry.last?.id ?? 0)),
      )
      .map(({ entry }) => entry);
  }

  isSubject({ object }: TimelineObject): boolean {
    const { subject } = this;
    return subject.scope === 'namespace' ? object.namespace === '' : object.uid === subject.object.uid;
  }

  /** Whether a row came after the row `until`. An inferred row comes with the first revision of its object. */
  isAfter({ id, type, object }: RowSummary, until: number): boolean {
    return (type === 'past' ? (this.byId.get(object)?.first?.id ?? 0) : id) > until;
  }

  isFlagged({ id, alarming }: RowSummary): boolean {
    return alarming || this.findings.has(id);
  }

  private addObjects(): TimelineObject[] {
    const joined = this.history
      .objectsOf(this.subject)
      .filter(({ id }) => !this.byId.has(id))
      .map((object): TimelineObject => ({ id: object.id, object: toRef(object), seen: new Map() }));
    for (const entry of joined) {
      this.byId.set(entry.id, entry);
      this.objects.set(entry.object.uid, entry);
      if (this.subject.scope !== 'family' || this.latest === 0) continue;
      // An object that was adopted has rows from before it had this owner.
      for (const row of this.history.outline({ scope: 'object', object: entry.object }))
        if (row.id <= this.latest) this.addRow(row);
    }
    return joined;
  }

  private addRow(row: RowOutline): void {
    const entry = this.byId.get(row.object);
    if (entry && isRevision(row.type)) {
      // A clock that was set back must not reorder an object's revisions.
      row.time = Math.max(row.time, entry.last?.time ?? row.time);
      entry.first ??= row;
      entry.last = row;
      addSteps(entry.seen, row.id, row.time, row.marks);
    }
    this.arrivals.push(row);
    this.add(row);
  }

  private add(summary: RowSummary): void {
    const last = this.summaries.at(-1);
    if (last && byTime(last, summary) > 0) this.ordered = false;
    this.summaries.push(summary);
  }

  private remove(unwanted: (summary: RowSummary) => boolean): void {
    this.summaries = this.summaries.filter((summary) => !unwanted(summary));
  }

  /** A revision that was read as metadata gains its conditions in place, once the full object is read. */
  private rereadFullObjects(changed: Iterable<string>): void {
    const partial = [...changed].flatMap((uid) => {
      const last = this.objects.get(uid)?.last;
      return last?.partial ? last.id : [];
    });
    if (partial.length === 0) return;
    const renewed = new Set<TimelineObject>();
    for (const row of this.history.rows(partial)) {
      const entry = this.objects.get(row.object.uid);
      if (row.partial || !entry?.last) continue;
      entry.last.partial = false;
      this.arrivals.push(entry.last);
      addSteps(entry.seen, row.id, entry.last.time, row.marks);
      if (entry.past && entry.first === entry.last) renewed.add(entry);
    }
    const ids = new Set([...renewed].map(({ id }) => id));
    if (ids.size > 0) this.remove(({ type, object }) => type === 'past' && ids.has(object));
    for (const entry of renewed) this.addPast(entry);
  }

  private addPasts(candidates: TimelineObject[]): void {
    for (const entry of this.ranked(new Set(candidates))) {
      if (entry.first?.type !== 'listed' || entry.past) continue;
      if (this.inferredCount++ < MAX_INFERRED_OBJECTS) this.addPast(entry);
      else this.objectsWithoutPast++;
    }
  }

  private addPast(entry: TimelineObject): void {
    const { first, object } = entry;
    const revision = first && this.history.revision(first.id);
    if (!revision) return;
    entry.past = new Map();
    for (const row of inferPast(revision.object, first.time)) {
      const id = this.keep(JSON.stringify([entry.id, row.writer, row.phrases]), {
        type: 'past',
        object,
        row,
      });
      this.add({
        id,
        object: entry.id,
        type: 'past',
        time: row.time,
        categories: row.categories,
        shape: 0,
        alarming: false,
      });
      addSteps(entry.past, id, row.time, row.marks);
    }
  }

  /** An outage leaves a gap in every kind; it is shown as one. */
  private readGaps(): void {
    const found = this.history.coverage.gaps(this.subject);
    const seen = JSON.stringify([found.length, found[0], found.at(-1)]);
    if (seen === this.gapsSeen) return;
    this.gapsSeen = seen;
    this.remove(({ type }) => type === 'gap');
    const gaps = (this.gaps = mergeRanges(found));
    for (const gap of gaps) {
      const kinds = new Set(
        found.filter(({ from }) => from >= gap.from && from <= gap.to).map(({ kind }) => kind),
      );
      const id = this.keep(`gap ${gap.from}`, { type: 'gap', gap, kinds: [...kinds] });
      this.add({ id, object: 0, type: 'gap', time: gap.from, categories: 0, shape: 0, alarming: false });
    }
  }

  private readFindings(): void {
    const found = this.history.findings
      .of(this.subject)
      .filter(({ finding }) => !isMuted(finding, this.source.settings));
    this.findings = new Map(
      [...Map.groupBy(found, ({ row }) => row)].map(([row, all]) => [row, all.map(({ finding }) => finding)]),
    );
  }

  /** The same `name` gets the same id, so that the selected row stays selected after an update. */
  private keep(name: string, row: Unstored): number {
    const id = this.unstoredIds.get(name) ?? -1 - this.unstoredIds.size;
    this.unstoredIds.set(name, id);
    this.unstored.set(id, row);
    return id;
  }
}

export function isTerminating({ seen }: TimelineObject): boolean {
  return seen.get('life')?.at(-1)?.value === 'terminating';
}

/** At one instant, the past comes before what was seen, a journal entry follows its write, and a gap starts last. */
function byTime(a: RowSummary, b: RowSummary): number {
  const rank = ({ type }: RowSummary): number =>
    type === 'past' ? 0 : type === 'journal' ? 2 : type === 'gap' ? 3 : 1;
  return a.time - b.time || rank(a) - rank(b);
}
