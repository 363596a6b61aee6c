import { buildAxis, positionOf } from '../../model/time-axis.ts';
import type { Chart, ChartQuery } from '../../protocol/timeline-page.ts';
import { activityOf, lanesOf, mergeRanges, type Step } from './lanes.ts';
import type { TimelineModel, TimelineObject } from './timeline-model.ts';

const MAX_OBJECTS = 12;
const MAX_LANES = 24;

export function chartOf(model: TimelineModel, { width, zoom }: ChartQuery): Chart {
  const { summaries, source } = model;
  const ranked = model.ranked();
  const live = ranked.length === 0 || ranked.some(({ last }) => last?.type !== 'deleted');
  const times = summaries.map(({ time }) => time);
  if (model.gaps.length > 0) {
    for (const { to } of model.gaps) times.push(to);
    times.sort((a, b) => a - b);
  }
  const now = source.now();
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
  const isTerminating = ({ object }: TimelineObject): boolean =>
    source.index.get(object.uid)?.deletion !== undefined;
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
      model.gaps
        .filter(({ from, to }) => to >= axis.from && from <= axis.to)
        .map(({ from, to }) => ({ from, to })),
      (end, start) => (positionOf(axis, start) - positionOf(axis, end)) * width < 4,
    ),
  };
}

function stepsOf({ past, seen }: TimelineObject): Map<string, Step[]> {
  const lanes = new Map(past);
  for (const [name, steps] of seen) lanes.set(name, lanes.get(name)?.concat(steps) ?? steps);
  return lanes;
}
