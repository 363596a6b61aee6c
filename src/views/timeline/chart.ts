import { buildAxis, positionOf } from '../../model/time-axis.ts';
import type { Chart, ChartQuery } from '../../protocol/timeline-page.ts';
import { lanesOf, mergeRanges, pulsesOf, type Step } from './lanes.ts';
import type { Member, Story } from './timeline-model.ts';

const MOST_OBJECTS = 12;
const MOST_LANES = 24;

export function chartOf(story: Story, { width, zoom }: ChartQuery): Chart {
  const { moments, source } = story;
  const ranked = story.ranked();
  const live = ranked.length === 0 || ranked.some(({ last }) => last?.type !== 'deleted');
  const times = moments.map(({ time }) => time);
  if (story.gaps.length > 0) {
    for (const { to } of story.gaps) times.push(to);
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
  const isTerminating = ({ object }: Member): boolean => source.index.get(object.uid)?.deletion !== undefined;
  const place = (member: Member): number => (story.isTop(member) ? 0 : isTerminating(member) ? 1 : 2);
  const drawn = ranked.slice(0, MOST_OBJECTS).sort((a, b) => place(a) - place(b) || a.id - b.id);
  return {
    axis,
    overview,
    objects: drawn.map((member) => {
      const lanes = lanesOf(stepsOf(member), axis, width);
      return {
        object: member.object,
        terminating: isTerminating(member),
        lanes: lanes.slice(0, MOST_LANES),
        moreLanes: Math.max(0, lanes.length - MOST_LANES),
      };
    }),
    moreObjects: ranked.length - drawn.length,
    pulses: pulsesOf(
      zoom ? moments.filter(({ time }) => inside(time)) : moments,
      (moment) => story.isFlagged(moment),
      axis,
      width,
    ),
    gaps: mergeRanges(
      story.gaps
        .filter(({ from, to }) => to >= axis.from && from <= axis.to)
        .map(({ from, to }) => ({ from, to })),
      (end, start) => (positionOf(axis, start) - positionOf(axis, end)) * width < 4,
    ),
  };
}

function stepsOf({ past, seen }: Member): Map<string, Step[]> {
  const lanes = new Map(past);
  for (const [name, steps] of seen) lanes.set(name, lanes.get(name)?.concat(steps) ?? steps);
  return lanes;
}
