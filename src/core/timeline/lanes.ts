// Turns marks into what is drawn. However many rows there are, the result is bounded by the width in pixels.
import { positionOf, type Axis, type TimeRange } from './axis.ts';
import type { Moment } from './fold.ts';
import type { Lane, Pulse, Segment } from './protocol.ts';

/** A lane takes a value at a row; null ends it. */
export interface Step {
  time: number;
  value: string | null;
  row: number;
  inferred: boolean;
}

const NARROWEST = 6;
const PULSE_PIXELS = 5;
const LANE_ORDER = ['life', 'finalizer', 'phase', 'condition'];

/** `steps` are in time order. Lanes come as life, finalizers, phase, conditions, each in order of appearance. */
export function lanesOf(steps: ReadonlyMap<string, readonly Step[]>, axis: Axis, width: number): Lane[] {
  const rank = ({ name }: Lane): number => LANE_ORDER.indexOf(name.replace(/:.*/s, ''));
  return [...steps]
    .map(([name, ofLane]) => ({ name, segments: segmentsOf(ofLane, axis, width) }))
    .sort((a, b) => rank(a) - rank(b));
}

export function segmentsOf(steps: readonly Step[], axis: Axis, width: number): Segment[] {
  const segments: Segment[] = [];
  const pixels = (from: number, to: number): number =>
    (positionOf(axis, to) - positionOf(axis, from)) * width;
  let crowded = false;
  steps.forEach(({ time, value, row, inferred }, index) => {
    const next = steps[index + 1];
    if (value === null || time > axis.to || (next && next.time < axis.from)) return;
    const open = !next || next.time > axis.to;
    const from = Math.max(time, axis.from);
    const to = open ? axis.to : next.time;
    const endRow = !open && next.value === null ? next.row : undefined;
    const last = segments.at(-1);
    const narrow = pixels(from, to) < NARROWEST;
    if (
      last &&
      !last.inferred &&
      last.to === from &&
      last.value === value &&
      last.changes === 1 &&
      !inferred
    ) {
      Object.assign(last, { to, open, endRow });
      crowded = pixels(last.from, to) < NARROWEST;
    } else if (last && crowded && narrow && !open && pixels(last.to, from) < NARROWEST) {
      Object.assign(last, { to, value, endRow, changes: last.changes + 1 });
      // Cut into pieces, so that a click still lands near its time.
      crowded = pixels(last.from, to) < NARROWEST * 8;
    } else {
      segments.push({ from, to, value, row, inferred, changes: 1, endRow, open });
      crowded = narrow;
    }
  });
  return segments;
}

/** `moments` are in time order and inside the axis. */
export function pulsesOf(
  moments: readonly Moment[],
  isFlagged: (moment: Moment) => boolean,
  axis: Axis,
  width: number,
): Pulse[] {
  const pulses = new Map<number, Pulse>();
  for (const moment of moments) {
    if (moment.type === 'gap') continue;
    const slot = Math.floor((positionOf(axis, moment.time) * width) / PULSE_PIXELS);
    let pulse = pulses.get(slot);
    if (!pulse) pulses.set(slot, (pulse = { time: moment.time, row: moment.id, rows: 0, flagged: false }));
    pulse.rows++;
    if (!pulse.flagged && isFlagged(moment)) Object.assign(pulse, { flagged: true, row: moment.id });
  }
  return [...pulses.values()];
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
