import { isRevision } from '../../model/history.ts';
import { buildAxis, positionOf, type TimeRange } from '../../model/time-axis.ts';
import type { Chart, ChartQuery } from '../../protocol/timeline-page.ts';
import type { RowSummary } from './fold.ts';
import { activityOf, lanesOf, mergeRanges, type Step } from './lanes.ts';
import { isTerminating, type TimelineModel, type TimelineObject } from './timeline-model.ts';

const MAX_OBJECTS = 12;
const MAX_LANES = 24;

/** What is drawn. */
interface Contents {
  summaries: RowSummary[];
  objects: Iterable<TimelineObject>;
  gaps: TimeRange[];
  now: number;
}

export function chartOf(model: TimelineModel, { width, zoom, pause }: ChartQuery): Chart {
  const { summaries, objects, gaps, now }: Contents = pause
    ? contentsAt(model, pause)
    : {
        summaries: model.summaries,
        objects: model.objects.values(),
        gaps: model.gaps,
        now: model.source.now(),
      };
  const ranked = model.ranked(objects);
  const live = ranked.length === 0 || ranked.some(({ last }) => last?.type !== 'deleted');
  const times = summaries.map(({ time }) => time);
  if (gaps.length > 0) {
    for (const { to } of gaps) times.push(to);
    times.sort((a, b) => a - b);
  }
  const last = times.at(-1) ?? now;
  const overview = buildAxis(
    times,
    { from: times[0] ?? now, to: live ? Math.max(now, last) : last },
    width,
    live,
  );
  const inside = (time: number): boolean => !zoom || (time >= zoom.from && time <= zoom.to);
  const axis = zoom ? buildAxis(times.filter(inside), zoom, width) : overview;

  // Objects are chosen by rank but drawn in a fixed order, so that lanes do not move as writes arrive.
  const place = (entry: TimelineObject): number =>
    model.isSubject(entry) ? 0 : isTerminating(entry) ? 1 : 2;
  const drawn = ranked.slice(0, MAX_OBJECTS).sort((a, b) => place(a) - place(b) || a.id - b.id);
  return {
    axis,
    overview,
    objects: drawn.map((entry) => {
      const lanes = lanesOf(stepsOf(entry), axis, width);
      return {
        object: entry.object,
        terminating: isTerminating(entry),
        lanes: lanes.slice(0, MAX_LANES),
        moreLanes: Math.max(0, lanes.length - MAX_LANES),
      };
    }),
    moreObjects: ranked.length - drawn.length,
    activity: activityOf(
      zoom ? summaries.filter(({ time }) => inside(time)) : summaries,
      (summary) => model.isFlagged(summary),
      axis,
      width,
    ),
    gaps: mergeRanges(
      gaps.filter(({ from, to }) => to >= axis.from && from <= axis.to).map(({ from, to }) => ({ from, to })),
      (end, start) => (positionOf(axis, start) - positionOf(axis, end)) * width < 4,
    ),
  };
}

/** The timeline as it was when it was paused. */
function contentsAt(model: TimelineModel, { until, time }: NonNullable<ChartQuery['pause']>): Contents {
  const summaries = model.summaries.filter((summary) =>
    summary.type === 'gap' ? summary.time < time : !model.isAfter(summary, until),
  );
  const newest = new Map<number, RowSummary>();
  for (const summary of summaries) if (isRevision(summary.type)) newest.set(summary.object, summary);
  const objects = [...model.objects.values()].map((entry): TimelineObject => {
    const last = newest.get(entry.id);
    if (last === entry.last) return entry;
    const lanes = [...entry.seen].map(
      ([name, steps]) => [name, steps.filter(({ row }) => row <= until)] as const,
    );
    return { ...entry, last, seen: new Map(lanes.filter(([, steps]) => steps.length > 0)) };
  });
  const gaps = model.gaps.flatMap(({ from, to }) => (from < time ? { from, to: Math.min(to, time) } : []));
  return { summaries, objects, gaps, now: time };
}

function stepsOf({ past, seen }: TimelineObject): Map<string, Step[]> {
  const lanes = new Map(past);
  for (const [name, steps] of seen) lanes.set(name, lanes.get(name)?.concat(steps) ?? steps);
  return lanes;
}
