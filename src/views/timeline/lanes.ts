// Turns marks into what is drawn. However many rows there are, the result is bounded by the width in pixels.
import type { Mark } from '../../model/history.ts';
import { positionOf, timeAt, type Axis, type TimeRange } from '../../model/time-axis.ts';
import type { ActivityBar, Lane, Segment } from '../../protocol/timeline-page.ts';
import type { RowSummary } from './fold.ts';

/** A lane takes a value at a row; null ends it. */
export interface Step {
  time: number;
  value: string | null;
  row: number;
  inferred: boolean;
}

const MIN_SEGMENT_PIXELS = 6;
const BAR_PIXELS = 5;
const LANE_ORDER = ['life', 'finalizer', 'phase', 'condition'];

export function addSteps(
  lanes: Map<string, Step[]>,
  row: number,
  time: number,
  marks: readonly Mark[],
): void {
  for (const mark of marks) {
    const steps = lanes.get(mark[0]) ?? [];
    if (steps.push({ time, value: mark[1], row, inferred: row < 0 }) === 1) lanes.set(mark[0], steps);
  }
}

/** `steps` are in time order. Lanes come as life, finalizers, phase, conditions, each in order of appearance. */
export function lanesOf(steps: ReadonlyMap<string, readonly Step[]>, axis: Axis, width: number): Lane[] {
  const rank = ({ name }: Lane): number => LANE_ORDER.indexOf(name.replace(/:.*/s, ''));
  return [...steps]
    .map(([name, ofLane]) => ({ name, segments: segmentsOf(ofLane, axis, width) }))
    .sort((a, b) => rank(a) - rank(b));
}

function segmentsOf(steps: readonly Step[], axis: Axis, width: number): Segment[] {
  const segments: Segment[] = [];
  let last: Segment | undefined;
  // In pixels: where the last segment starts and ends.
  let [left, right] = [0, 0];
  steps.forEach(({ time: from, value, row, inferred }, index) => {
    const next = steps[index + 1];
    if (value === null || from > axis.to || (next && next.time < axis.from)) return;
    const open = !next || next.time > axis.to;
    const to = open ? axis.to : next.time;
    const start = last?.to === from ? right : positionOf(axis, from) * width;
    const end = positionOf(axis, to) * width;
    const continues =
      last?.changes === 1 && last.to === from && last.value === value && last.inferred === inferred;
    // A long run of narrow segments is merged into several pieces, so that a click still lands near its time.
    const crowded =
      right - left < (last?.changes === 1 ? MIN_SEGMENT_PIXELS : MIN_SEGMENT_PIXELS * 8) &&
      start - right < MIN_SEGMENT_PIXELS;
    if (!last || !(continues || (crowded && end - start < MIN_SEGMENT_PIXELS && !open))) {
      segments.push((last = { from, to, value, row, inferred, changes: 1, endRow: undefined, open }));
      left = start;
    } else if (last.value !== value || last.to !== from) last.changes++;
    last.to = to;
    last.value = value;
    last.open = open;
    last.endRow = !open && next.value === null ? next.row : undefined;
    right = end;
  });
  return segments;
}

/** `summaries` are in time order and inside the axis. */
export function activityOf(
  summaries: readonly RowSummary[],
  isFlagged: (summary: RowSummary) => boolean,
  axis: Axis,
  width: number,
): ActivityBar[] {
  const activity: ActivityBar[] = [];
  let bar: ActivityBar | undefined;
  let until = 0;
  summaries.forEach((summary) => {
    if (summary.type === 'gap') return;
    if (!bar || summary.time > until) {
      activity.push(
        (bar = { time: summary.time, row: summary.id, rows: 0, flagged: false, injected: false }),
      );
      until = timeAt(axis, positionOf(axis, summary.time) + BAR_PIXELS / width);
    }
    bar.rows++;
    if (summary.type === 'fault' && !bar.flagged) Object.assign(bar, { injected: true, row: summary.id });
    if (!bar.flagged && isFlagged(summary)) Object.assign(bar, { flagged: true, row: summary.id });
  });
  return activity;
}

/** Joins ranges that overlap, or that `touch` says are too near to tell apart. Each keeps the fields of its first part. */
export function mergeRanges<Range extends TimeRange>(
  ranges: readonly Range[],
  touch = (end: number, start: number): boolean => start <= end,
): Range[] {
  const merged: Range[] = [];
  for (const range of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && touch(last.to, range.from)) last.to = Math.max(last.to, range.to);
    else merged.push({ ...range });
  }
  return merged;
}
