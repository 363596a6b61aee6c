// One open timeline: answers its page, and tells it when an answer has changed.
import { Throttle } from '../../async/throttle.ts';
import type { CauseTracker, ExplainedSource } from '../../explain/tracker.ts';
import { messageOf } from '../../model/errors.ts';
import type { Subject } from '../../model/history.ts';
import { kindKey } from '../../model/objects.ts';
import type { Chart, ChartQuery, Head, ListPage, ListQuery, Update } from '../../protocol/timeline-page.ts';
import type { Source, SourceChange } from '../../watch/source.ts';
import { chartOf } from './chart.ts';
import { headOf } from './head.ts';
import { Lines } from './lines.ts';
import { TimelineModel } from './timeline-model.ts';

const LIST_PAUSE_MS = 25;
const CHART_PAUSE_MS = 200;
const SEARCH_PROGRESS_MS = 300;

/** A job may take at most a quarter of the engine's time, however often it is requested. */
function throttled(pauseMs: number, job: () => void): Throttle {
  return new Throttle(job, (elapsedMs) => Math.max(pauseMs, 3 * elapsedMs));
}

export class TimelineView {
  private readonly causes: CauseTracker;
  private readonly source: Source;
  private readonly subject: Subject;
  private readonly push: (update: Update) => void;
  private readonly unsubscribe: () => void;
  private readonly unfollow: (() => void) | undefined;
  private readonly throttles = {
    list: throttled(LIST_PAUSE_MS, () =>
      this.send('list', () => this.asked.list && this.list(this.asked.list)),
    ),
    chart: throttled(CHART_PAUSE_MS, () =>
      this.send('chart', () => this.asked.chart && this.chart(this.asked.chart)),
    ),
    search: new Throttle(
      () => this.searchOn(),
      () => 0,
    ),
    head: throttled(CHART_PAUSE_MS, () => this.send('head', () => this.head())),
  };
  private readonly asked: { list?: ListQuery; chart?: ChartQuery } = {};
  /** What the page was last sent, without the current time. */
  private readonly given: Partial<Record<keyof Update, string>> = {};
  private current: Lines | undefined;
  /** The UIDs that changed since the model was updated. Undefined while the model is up to date. */
  private changed: Set<string> | undefined;
  private rebuild = false;

  constructor({ source, causes }: ExplainedSource, subject: Subject, push: (update: Update) => void) {
    this.causes = causes;
    this.source = source;
    this.subject = subject;
    this.push = push;
    this.unsubscribe = source.subscribe((change) => this.onChange(change));
    this.unfollow = subject.scope === 'namespace' ? undefined : causes.follow(subject.object);
  }

  stop(): void {
    this.unsubscribe();
    this.unfollow?.();
    for (const throttle of Object.values(this.throttles)) throttle.dispose();
  }

  /** The list's lines, brought up to date with the history. */
  lines(): Lines {
    const replaced = this.current !== undefined && this.current.model.history !== this.source.history;
    if (replaced) this.push({ reset: true });
    const stale = replaced || this.rebuild ? undefined : this.current;
    // If the update fails half way, the next call builds a new model.
    this.rebuild = true;
    if (this.changed) stale?.model.update(this.changed);
    this.current = stale ?? new Lines(new TimelineModel(this.source, this.subject));
    this.rebuild = false;
    this.changed = undefined;
    return this.current;
  }

  head(): Head {
    const head = headOf(this.lines().model, this.causes);
    this.given.head = JSON.stringify({ ...head, now: head.source.state === 'recorded' ? head.now : 0 });
    return head;
  }

  list(query: ListQuery, reveal?: number): ListPage {
    const page = this.lines().page(query, reveal);
    if (reveal === undefined) this.asked.list = query;
    else if (page.revealed)
      this.asked.list = { ...query, start: page.start, expanded: page.revealed.expanded };
    this.given.list = JSON.stringify(page);
    if (page.searching) this.throttles.search.request();
    return page;
  }

  chart(query: ChartQuery): Chart {
    this.asked.chart = query;
    const chart = chartOf(this.lines().model, query);
    this.given.chart = JSON.stringify(chart);
    // No change reports that a loop has stopped.
    const { loopEndsAt } = chart.overview;
    if (loopEndsAt !== undefined && !query.pause && this.source.status.state !== 'recorded')
      this.throttles.chart.request(loopEndsAt - this.source.now());
    return chart;
  }

  /** One more step of a search that has not finished. */
  private searchOn(): void {
    try {
      const { search } = this.lines();
      search?.step();
      if (search?.finished === false) this.throttles.search.request();
      this.throttles.list.request(search?.finished === false ? SEARCH_PROGRESS_MS : 0);
    } catch (error) {
      this.push({ error: messageOf(error) });
    }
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
    if (change.type === 'findings') return this.throttles.head.request();
    if ('uid' in change && !this.covers(change)) {
      if (change.type === 'object' && this.hasSubjectName(change)) this.throttles.head.request();
      return;
    }
    this.rebuild ||= change.type === 'history-reset' || change.type === 'full-object';
    this.changed ??= new Set();
    if ('uid' in change) this.changed.add(change.uid);
    for (const throttle of [this.throttles.head, this.throttles.list, this.throttles.chart])
      throttle.request();
  }

  private covers(change: Extract<SourceChange, { uid: string }>): boolean {
    const { uid } = change;
    const { subject } = this;
    const objects = this.current?.model.objects;
    if (subject.scope === 'namespace')
      return change.type === 'full-object' || [subject.namespace, ''].includes(change.namespace);
    const belongs = (other: string): boolean => other === subject.object.uid || objects?.has(other) === true;
    if (belongs(uid)) return true;
    return (
      subject.scope === 'family' &&
      (this.source.index.get(uid)?.owners.some((owner) => belongs(owner.uid)) ?? true)
    );
  }

  private hasSubjectName({ uid, kind }: { uid: string; kind: string }): boolean {
    const { subject } = this;
    return (
      subject.scope !== 'namespace' &&
      this.source.index.get(uid)?.name === subject.object.name &&
      kind === kindKey(subject.object)
    );
  }
}
