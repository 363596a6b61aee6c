// One open timeline: answers its page, and tells it when an answer has changed.
import { messageOf } from '../../model/errors.ts';
import type { Subject } from '../../model/history.ts';
import { kindKey } from '../../model/objects.ts';
import type { Chart, ChartQuery, Head, ListPage, ListQuery, Update } from '../../protocol/timeline-page.ts';
import type { Source, SourceChange } from '../../watch/source.ts';
import { chartOf } from './chart.ts';
import { headOf } from './head.ts';
import { Lines } from './lines.ts';
import { Pacer } from './pacer.ts';
import { Story } from './timeline-model.ts';

const LIST_PAUSE_MS = 25;
const CHART_PAUSE_MS = 200;

export class View {
  private readonly source: Source;
  private readonly subject: Subject;
  private readonly push: (update: Update) => void;
  private readonly unsubscribe: () => void;
  private readonly pacers = {
    list: new Pacer(LIST_PAUSE_MS, () =>
      this.send('list', () => this.asked.list && this.list(this.asked.list)),
    ),
    chart: new Pacer(CHART_PAUSE_MS, () =>
      this.send('chart', () => this.asked.chart && this.chart(this.asked.chart)),
    ),
    head: new Pacer(CHART_PAUSE_MS, () => this.send('head', () => this.head())),
  };
  private readonly asked: { list?: ListQuery; chart?: ChartQuery } = {};
  /** What the page was last given, less the clock. */
  private readonly given: Partial<Record<keyof Update, string>> = {};
  private current: Lines | undefined;
  /** UIDs announced since the story was read; undefined while it is up to date. */
  private changed: Set<string> | undefined;
  private rebuild = false;

  constructor(source: Source, subject: Subject, push: (update: Update) => void) {
    this.source = source;
    this.subject = subject;
    this.push = push;
    this.unsubscribe = source.subscribe((change) => this.onChange(change));
  }

  stop(): void {
    this.unsubscribe();
    for (const pacer of Object.values(this.pacers)) pacer.stop();
  }

  /** Up to date with the history. */
  lines(): Lines {
    const replaced = this.current !== undefined && this.current.story.history !== this.source.history;
    if (replaced) this.push({ reset: true });
    const stale = replaced || this.rebuild ? undefined : this.current;
    // If the update fails half way, the next call starts afresh.
    this.rebuild = true;
    if (this.changed) stale?.story.update(this.changed);
    this.current = stale ?? new Lines(new Story(this.source, this.subject));
    this.rebuild = false;
    this.changed = undefined;
    return this.current;
  }

  head(): Head {
    const head = headOf(this.lines().story);
    this.given.head = JSON.stringify({ ...head, now: head.source.state === 'recorded' ? head.now : 0 });
    return head;
  }

  list(query: ListQuery, reveal?: number): ListPage {
    const page = this.lines().page(query, reveal);
    if (reveal === undefined) this.asked.list = query;
    else if (page.revealed)
      this.asked.list = { ...query, start: page.start, expanded: page.revealed.expanded };
    this.given.list = JSON.stringify(page);
    return page;
  }

  chart(query: ChartQuery): Chart {
    this.asked.chart = query;
    const chart = chartOf(this.lines().story, query);
    this.given.chart = JSON.stringify(chart);
    return chart;
  }

  private send<Part extends 'head' | 'list' | 'chart'>(part: Part, make: () => Update[Part]): void {
    try {
      const before = this.given[part];
      const value = make();
      if (value && this.given[part] !== before) this.push({ [part]: value });
    } catch (error) {
      this.push({ error: messageOf(error) });
    }
  }

  private onChange(change: SourceChange): void {
    const { uid, causes, reset } = change;
    const covered = uid === undefined || this.covers(uid, change);
    if (covered || causes || this.mayBeNamesake(change)) this.pacers.head.ask();
    if (!covered || causes) return;
    this.rebuild ||= reset === true;
    this.changed ??= new Set();
    if (uid !== undefined) this.changed.add(uid);
    this.pacers.list.ask();
    this.pacers.chart.ask();
  }

  private covers(uid: string, { kind, namespace }: SourceChange): boolean {
    const { subject } = this;
    const members = this.current?.story.members;
    if (subject.scope === 'namespace')
      return namespace === undefined || namespace === subject.namespace || kind === 'Namespace';
    const belongs = (other: string): boolean => other === subject.object.uid || members?.has(other) === true;
    if (belongs(uid)) return true;
    return (
      subject.scope === 'family' &&
      (this.source.index.get(uid)?.owners.some((owner) => belongs(owner.uid)) ?? true)
    );
  }

  private mayBeNamesake({ uid = '', kind }: SourceChange): boolean {
    const { subject } = this;
    return (
      subject.scope !== 'namespace' &&
      this.source.index.get(uid)?.name === subject.object.name &&
      kind === kindKey(subject.object)
    );
  }
}
