// The journal dates a write when it is sent, and the watch dates its revision when that arrives.
// So an entry would be listed before the write that it reports.
import { at } from '../../model/json.ts';
import type { History, RowOutline } from '../../store/history.ts';

/** A revision that arrives later than this after the entry is taken for another write. */
const MAX_DELAY_MS = 10_000;
/** After these outcomes, there is no revision of Linger's. */
const NOT_WRITTEN: unknown[] = ['failed', 'not-needed', 'changed', 'cancelled'];

export class JournalOrder {
  private readonly history: History;
  private readonly times = new Map<number, number>();
  /** By object: the last revision that got its entry. */
  private readonly reported = new Map<number, number>();
  /** The entries whose write may still arrive. */
  private waiting: RowOutline[] = [];

  constructor(history: History) {
    this.history = history;
  }

  /** For an entry that was moved, the time of its write. */
  timeOf(row: number): number | undefined {
    return this.times.get(row);
  }

  /** Gives each entry the time of its write, once that is among the new `rows`. Returns the entries that moved. */
  place(rows: readonly RowOutline[]): RowOutline[] {
    const { history } = this;
    const entries = rows.filter(
      ({ id, type }) => type === 'journal' && !NOT_WRITTEN.includes(at(history.detail(id), 'outcome')),
    );
    if (entries.length + this.waiting.length === 0) return [];
    const moved: RowOutline[] = [];
    const newest = new Map(rows.map(({ object, time }) => [object, time]));
    this.waiting = [...this.waiting, ...entries].filter((entry) => {
      const latest = newest.get(entry.object);
      if (latest === undefined) return true;
      const range = { from: entry.time, to: entry.time + MAX_DELAY_MS };
      const write = history.possibleOwnWrite(entry.object, range, this.reported.get(entry.object) ?? 0);
      if (!write) return latest <= range.to;
      entry.time = write.time;
      this.times.set(entry.id, write.time);
      this.reported.set(entry.object, write.id);
      moved.push(entry);
      return false;
    });
    return moved;
  }
}
