// The list: a timeline's rows, filtered and folded into lines. The page gets one range of lines at a time.
import type { Finding } from '../../model/findings.ts';
import type { Row } from '../../model/history.ts';
import { findingKey } from '../../model/timeline-keys.ts';
import type { Filter, Item, ListPage, ListQuery } from '../../protocol/timeline-page.ts';
import { duration, shorten } from '../../text/format.ts';
import { foldLoops, type Fold, type RowSummary } from './fold.ts';
import type { TimelineModel } from './timeline-model.ts';

/** A finding, or its fix, on a line of its own under its row. */
interface FindingLine {
  key: string;
  type: 'finding' | 'fix';
  time: number;
  text: string;
}

type Line = RowSummary | Fold | FindingLine;

const MAX_PHRASE_LENGTH = 400;
const MAX_PHRASES = 20;
const MAX_FINDINGS_PER_ROW = 3;

export class Lines {
  readonly model: TimelineModel;
  private builtFor = '';
  private lines: Line[] = [];
  private folds: Fold[] = [];
  /** The lines inside each open fold. */
  private nested: [start: number, end: number][] = [];
  private matching = 0;
  private waiting = 0;
  private found = { text: '', upTo: 0, objects: 0, rows: new Set<number>() };

  constructor(model: TimelineModel) {
    this.model = model;
  }

  page({ start: wanted, count, ...filter }: ListQuery, reveal?: number): ListPage {
    this.build(filter);
    const revealed = reveal === undefined ? undefined : this.reveal(filter, reveal);
    const total = this.lines.length;
    const from = revealed ? revealed.index - Math.floor(count / 2) : wanted === 'end' ? total : wanted;
    const start = Math.max(0, Math.min(from, total - count));
    const items = this.items(this.lines.slice(start, start + count), filter.expanded).map((item, offset) =>
      this.nested.some(([first, end]) => start + offset >= first && start + offset < end)
        ? { ...item, nested: true }
        : item,
    );
    const { matching, waiting, model } = this;
    const rows = model.summaries.length - model.gaps.length - waiting;
    return { start, items, total, matching, rows, waiting, latest: model.latest, revealed };
  }

  /** The row or fold with a key, and its findings. */
  find(key: string): { item: Item; findings: Finding[] } | undefined {
    const line =
      this.folds.find((fold) => foldKey(fold) === key) ??
      this.model.summaries.find(({ id }) => id === Number(key));
    const [item] = line ? this.items([line], []) : [];
    return line && item && { item, findings: this.findingsOf(line) };
  }

  private reveal(filter: Filter, row: number): ListPage['revealed'] {
    const fold = this.folds.find(({ members }) => members.some(({ id }) => id === row));
    const expanded = [...new Set(fold ? [...filter.expanded, foldKey(fold)] : filter.expanded)];
    this.build({ ...filter, expanded });
    const index = this.lines.findIndex((line) => 'id' in line && line.id === row);
    return index < 0 ? undefined : { index, expanded };
  }

  private build(filter: Filter): void {
    const { model } = this;
    const { categories, flagged, search, expanded, until = Infinity } = filter;
    const wanted = JSON.stringify([model.version, categories, flagged, search, expanded, until]);
    if (wanted === this.builtFor) return;
    const matches = this.searcher(search.trim());
    this.matching = this.waiting = 0;
    const shown = model.summaries.filter((summary) => {
      // No filter hides a gap, because what the user looks for may have happened during it.
      if (summary.type === 'gap') return true;
      if (summary.id > until) this.waiting++;
      const passes =
        summary.id <= until &&
        (categories === 0 || (summary.categories & categories) !== 0) &&
        (!flagged || model.isFlagged(summary)) &&
        matches(summary);
      if (passes) this.matching++;
      return passes;
    });
    [this.lines, this.folds, this.nested] = [[], [], []];
    for (const line of foldLoops(shown)) {
      if ('members' in line) this.folds.push(line);
      if ('members' in line && expanded.includes(foldKey(line))) {
        const start = this.lines.push(line);
        for (const member of line.members) this.push(member);
        this.nested.push([start, this.lines.length]);
      } else this.push(line);
    }
    this.builtFor = wanted;
  }

  private push(line: RowSummary | Fold): void {
    this.lines.push(line);
    if ('id' in line && !this.model.findings.has(line.id)) return;
    const [owner, { time }] = 'id' in line ? [String(line.id), line] : [foldKey(line), line.first];
    this.findingsOf(line)
      .slice(0, MAX_FINDINGS_PER_ROW)
      .forEach(({ message, fixes }, index) => {
        this.lines.push({ key: `${owner}/${2 * index}`, type: 'finding', time, text: message });
        if (fixes?.[0])
          this.lines.push({ key: `${owner}/${2 * index + 1}`, type: 'fix', time, text: fixes[0].text });
      });
  }

  /** For a fold, the latest of each finding on its rows. */
  private findingsOf(line: RowSummary | Fold): Finding[] {
    const { findings } = this.model;
    if ('id' in line) return findings.get(line.id) ?? [];
    const all = line.members.filter(({ id }) => findings.has(id)).flatMap(({ id }) => findings.get(id) ?? []);
    return [...new Map(all.map((finding) => [findingKey(finding), finding])).values()];
  }

  private searcher(text: string): (summary: RowSummary) => boolean {
    if (text === '') return () => true;
    const { history, subject, latest, objects, findings, unstored } = this.model;
    const adopted = subject.scope === 'family' && objects.size !== this.found.objects;
    if (text !== this.found.text || adopted)
      this.found = { text, upTo: 0, objects: objects.size, rows: new Set() };
    const { rows } = this.found;
    for (const id of history.search(subject, text, this.found.upTo)) rows.add(id);
    this.found.upTo = latest;
    const has = (...words: (string | undefined)[]): boolean =>
      words.join(' ').toLowerCase().includes(text.toLowerCase());
    return ({ id }) => {
      if (rows.has(id) || findings.get(id)?.some(({ rule, message }) => has(rule, message))) return true;
      const past = unstored.get(id);
      if (past?.type !== 'past') return false;
      const { phrases, writer } = past.row;
      return has(...phrases, writer.manager, writer.subresource, past.object.kind, past.object.name);
    };
  }

  private items(lines: Line[], expanded: string[]): Item[] {
    // A fold shows the text of its latest row.
    const idOf = (line: Line): number =>
      'members' in line ? (line.members.at(-1)?.id ?? 0) : 'id' in line ? line.id : 0;
    const rows = new Map(this.model.history.rows(lines.map(idOf)).map((row) => [row.id, row]));
    return lines.map((line): Item => {
      if ('text' in line)
        return { key: line.key, type: line.type, time: line.time, phrases: brief([line.text]) };
      const row = rows.get(idOf(line));
      if ('id' in line) return row ? itemOf(row) : this.unstoredItem(line);
      const key = foldKey(line);
      return {
        ...(row ? itemOf(row) : this.unstoredItem(line.first)),
        key,
        type: 'fold',
        time: line.first.time,
        until: line.members.at(-1)?.time,
        fold: { size: line.members.length, open: expanded.includes(key), of: line.first.type },
      };
    });
  }

  private unstoredItem({ id, time, type }: RowSummary): Item {
    const key = String(id);
    const row = this.model.unstored.get(id);
    if (!row) return { key, type, time, phrases: ['no longer in the history'] };
    if (row.type === 'past') {
      const { phrases, writer, inferred } = row.row;
      return { key, type, time, object: row.object, writer, inferred, phrases: brief(phrases) };
    }
    const { from, to, reason } = row.gap;
    const kinds =
      this.model.subject.scope === 'object'
        ? ''
        : ` to ${row.kinds.length > 2 ? `${row.kinds.length} kinds` : row.kinds.join(' and ')}`;
    return {
      key,
      type,
      time,
      until: to,
      phrases: brief([`gap of ${duration(to - from)}: writes${kinds} may be missing`, reason]),
    };
  }
}

function foldKey({ first }: Fold): string {
  return `f${first.id}`;
}

function itemOf({ id, type, time, object, writer, phrases, inferred, alarming }: Row): Item {
  return {
    key: String(id),
    type,
    time,
    object,
    // A first sight of an object and a log line are no writes, so they must not say "writer unknown".
    writer:
      type === 'listed' || type === 'log' ? undefined : type === 'fault' ? { manager: 'linger' } : writer,
    phrases: brief(phrases),
    inferred: inferred && type !== 'listed' ? 'before' : undefined,
    alarming,
  };
}

function brief(phrases: string[]): string[] {
  const more = phrases.length > MAX_PHRASES ? [`and ${phrases.length - MAX_PHRASES} more`] : [];
  return [...phrases.slice(0, MAX_PHRASES).map((phrase) => shorten(phrase, MAX_PHRASE_LENGTH)), ...more];
}
