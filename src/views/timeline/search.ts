// Finds the rows that have a text. A row's diff is not stored, so a long history is searched in steps, newest rows first.
import type { Item } from '../../protocol/timeline-page.ts';
import type { RowSummary } from './fold.ts';
import { storedItem, unstoredItem } from './items.ts';
import { clockIn, detailText, lineText, searchable } from './search-text.ts';
import type { TimelineModel } from './timeline-model.ts';

const BATCH_ROWS = 250;
/** How long one step may keep the engine from its other work. */
const STEP_MS = 40;
/** The text of rows is kept for the next search, up to this many characters. The rest is read again each time. */
const MAX_KEPT_LENGTH = 40_000_000;

export class Search {
  /** Rises with each step. */
  version = 0;
  private readonly model: TimelineModel;
  private readonly clock: (item: Item) => string;
  private readonly texts = new Map<number, string>();
  private keptLength = 0;
  private wanted = '';
  private found = new Set<number>();
  /** The stored rows that are still to be read, by object and then by id. */
  private unread: RowSummary[] = [];
  /** How much of the model's `arrivals` has been taken in. */
  private taken = 0;

  constructor(model: TimelineModel, timeZone: string | undefined) {
    this.model = model;
    this.clock = clockIn(timeZone);
  }

  get finished(): boolean {
    return this.unread.length === 0;
  }

  /** Starts again for another text. For the same text, it takes in the model's new rows. */
  lookFor(text: string): void {
    const { arrivals } = this.model;
    const wanted = searchable(text).trim();
    const restart = wanted !== this.wanted;
    if (restart) [this.wanted, this.found, this.unread] = [wanted, new Set(), []];
    const news = arrivals.slice(this.taken);
    this.taken = arrivals.length;
    for (const { id } of news) {
      this.texts.delete(id);
      this.found.delete(id);
    }
    const rows = restart ? arrivals : news;
    if (wanted === '' || rows.length === 0) return;
    for (const summary of rows) {
      const kept = this.texts.get(summary.id);
      if (kept === undefined) this.unread.push(summary);
      else if (kept.includes(wanted)) this.found.add(summary.id);
    }
    this.unread.sort((a, b) => a.object - b.object || a.id - b.id);
    this.step();
    if (!restart || this.finished) return;
    // The store finds a row's own words at once. Those rows are listed while the rest is read.
    const early = new Set(this.model.history.search(this.model.subject, text.trim()));
    for (const { id } of this.unread) if (early.has(id)) this.found.add(id);
  }

  step(): void {
    const deadline = performance.now() + STEP_MS;
    while (!this.finished && performance.now() < deadline) this.readBatch();
    this.version++;
  }

  isIn(text: string): boolean {
    return searchable(text).includes(this.wanted);
  }

  /** May be false for a row that has not been read yet. */
  matches(summary: RowSummary): boolean {
    const { model } = this;
    if (summary.id < 0) return this.isIn(this.textOf(unstoredItem(model, summary)));
    return (
      this.found.has(summary.id) ||
      (model.findings.get(summary.id) ?? []).some(({ rule, message, fixes }) =>
        this.isIn([rule, message, fixes?.[0]?.text].join('\n')),
      )
    );
  }

  private readBatch(): void {
    const { model, unread } = this;
    const batch = unread.slice(-BATCH_ROWS);
    for (const content of model.history.contents(batch.map(({ id }) => id))) {
      const { row } = content;
      const text = searchable(`${this.textOf(storedItem(model, row))}\n${detailText(content)}`);
      if (text.includes(this.wanted)) this.found.add(row.id);
      else this.found.delete(row.id);
      if (this.keptLength > MAX_KEPT_LENGTH) continue;
      this.texts.set(row.id, text);
      this.keptLength += text.length;
    }
    unread.length -= batch.length;
  }

  private textOf(item: Item): string {
    return `${this.clock(item)} ${lineText(item, this.model.subject.scope !== 'object')}`;
  }
}
