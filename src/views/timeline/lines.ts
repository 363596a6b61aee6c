// The list: a timeline's rows, filtered and folded into lines. The page gets one range of lines at a time.
import type { Finding } from '../../model/findings.ts';
import { findingKey } from '../../model/timeline-keys.ts';
import type { Filter, Item, ListPage, ListQuery } from '../../protocol/timeline-page.ts';
import { shorten } from '../../text/format.ts';
import { foldLabel } from '../../text/row-text.ts';
import { foldLoops, type Fold, type RowSummary } from './fold.ts';
import { storedItem, unstoredItem } from './items.ts';
import { Search } from './search.ts';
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
  /** Each open fold, and the end of the lines inside it. */
  private opened: { key: string; index: number; end: number }[] = [];
  private matching = 0;
  private waiting = 0;
  private hasMatchingGap = false;
  /** Made for the first text that is looked for. */
  search: Search | undefined;

  constructor(model: TimelineModel) {
    this.model = model;
  }

  page({ start: wanted, count, timeZone, ...filter }: ListQuery, reveal?: number): ListPage {
    if (filter.search !== '') this.search ??= new Search(this.model, timeZone);
    this.search?.lookFor(filter.search);
    this.build(filter);
    const revealed = reveal === undefined ? undefined : this.reveal(filter, reveal);
    const total = this.lines.length;
    const from = revealed ? revealed.index - Math.floor(count / 2) : wanted === 'end' ? total : wanted;
    const start = Math.max(0, Math.min(from, total - count));
    const items = this.items(this.lines.slice(start, start + count), filter.expanded).map((item, offset) => {
      const fold = this.opened.find(({ index, end }) => start + offset > index && start + offset < end);
      return fold ? { ...item, parent: { key: fold.key, index: fold.index } } : item;
    });
    const { matching, waiting, model } = this;
    const rows = model.summaries.length - model.gaps.length - waiting;
    const searching = this.search?.finished === false;
    const noMatch = matching === 0 && !searching && !this.hasMatchingGap;
    return {
      start,
      items,
      total,
      matching,
      rows,
      waiting,
      latest: model.latest,
      searching,
      noMatch,
      revealed,
    };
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
    const versions = [model.version, this.search?.version];
    const wanted = JSON.stringify([versions, categories, flagged, search, expanded, until]);
    if (wanted === this.builtFor) return;
    this.waiting = 0;
    const filtered = model.summaries.filter((summary) => {
      // No filter hides a gap, because what the user looks for may have happened during it.
      if (summary.type === 'gap') return true;
      if (model.isAfter(summary, until)) {
        this.waiting++;
        return false;
      }
      return (
        (categories === 0 || (summary.categories & categories) !== 0) &&
        (!flagged || model.isFlagged(summary))
      );
    });
    const active = search.trim() === '' ? undefined : this.search;
    const shown = active ? matchesOf(filtered, active) : filtered;
    this.matching = shown.length - model.gaps.length;
    this.hasMatchingGap = shown.some((summary) => summary.type === 'gap' && active?.matches(summary));
    [this.lines, this.folds, this.opened] = [[], [], []];
    for (const line of foldLoops(shown)) {
      if ('members' in line) this.folds.push(line);
      if ('members' in line && expanded.includes(foldKey(line))) {
        const index = this.lines.push(line) - 1;
        for (const member of line.members) this.push(member);
        this.opened.push({ key: foldKey(line), index, end: this.lines.length });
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

  private items(lines: Line[], expanded: string[]): Item[] {
    // A fold shows the text of its latest row.
    const idOf = (line: Line): number =>
      'members' in line ? (line.members.at(-1)?.id ?? 0) : 'id' in line ? line.id : 0;
    const rows = new Map(this.model.history.rows(lines.map(idOf)).map((row) => [row.id, row]));
    return lines.map((line): Item => {
      if ('text' in line)
        return { key: line.key, type: line.type, time: line.time, phrases: brief([line.text]) };
      const row = rows.get(idOf(line));
      const whole = row
        ? storedItem(this.model, row)
        : unstoredItem(this.model, 'id' in line ? line : line.first);
      const item = { ...whole, phrases: brief(whole.phrases) };
      if ('id' in line) return item;
      const key = foldKey(line);
      return {
        ...item,
        key,
        type: 'fold',
        time: line.first.time,
        until: line.members.at(-1)?.time,
        fold: { size: line.members.length, open: expanded.includes(key), of: line.first.type },
      };
    });
  }
}

/** The rows that have the text, those of each fold whose label has it, and the gaps. */
function matchesOf(summaries: RowSummary[], search: Search): RowSummary[] {
  const labelled = new Set<RowSummary>();
  for (const line of foldLoops(summaries)) {
    if (!('members' in line)) continue;
    const { first, members } = line;
    if (search.isIn(foldLabel(members.length, (members.at(-1) ?? first).time - first.time)))
      for (const member of members) labelled.add(member);
  }
  return summaries.filter(
    (summary) => summary.type === 'gap' || labelled.has(summary) || search.matches(summary),
  );
}

function foldKey({ first }: Fold): string {
  return `f${first.id}`;
}

function brief(phrases: string[]): string[] {
  const more = phrases.length > MAX_PHRASES ? [`and ${phrases.length - MAX_PHRASES} more`] : [];
  return [...phrases.slice(0, MAX_PHRASES).map((phrase) => shorten(phrase, MAX_PHRASE_LENGTH)), ...more];
}
