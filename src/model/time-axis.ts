// A time axis that compresses idle time, so that a burst of writes stays readable between hours with none.

export interface TimeRange {
  from: number;
  to: number;
}

/** A part of the axis that is linear in time. `left` and `right` run from 0 to 1. */
export interface Span extends TimeRange {
  left: number;
  right: number;
  idle: boolean;
}

export interface Axis extends TimeRange {
  spans: Span[];
  /** Its last span leads up to the present, however long ago the axis was made. */
  live: boolean;
  /** While a loop runs up to the present: the time at which it counts as stopped, unless it writes again. */
  loopEndsAt?: number;
}

const FOLD_PIXELS = 68;
const MIN_IDLE_MS = 1000;
const MIN_ZOOM_MS = 5;
/** A loop's pace is judged by this many of the last pauses. */
const LOOP_PAUSES = 9;
const MAX_LOOP_PAUSE_MS = 10 * 60_000;

/** `times` are in order and inside the range. */
export function buildAxis(times: readonly number[], range: TimeRange, width: number, live = false): Axis {
  const loopEndsAt = live ? endOfLoop(times, range.to) : undefined;
  // The time since a running loop's last write is part of the loop, and no wait.
  const waits = live && loopEndsAt === undefined;
  const end = waits ? (times.at(-1) ?? range.from) : range.to;
  const folds = idleRanges(
    live && !waits ? [range.from, ...times] : [range.from, ...times, end],
    Math.floor(width / FOLD_PIXELS / 1.6) - (waits ? 1 : 0),
  );
  if (waits) folds.push({ from: end, to: Math.max(end + 1, range.to) });

  const parts: (TimeRange & { idle: boolean })[] = [];
  let reached = range.from;
  for (const fold of folds) {
    if (fold.from > reached) parts.push({ from: reached, to: fold.from, idle: false });
    parts.push({ ...fold, idle: true });
    reached = fold.to;
  }
  if (end > reached || parts.length === 0)
    parts.push({ from: reached, to: Math.max(end, reached + 1), idle: false });

  // The cube root makes sure that a burst of milliseconds keeps some room beside a loop of minutes.
  const weigh = (part: TimeRange): number => Math.cbrt(part.to - part.from);
  const weight = parts.reduce((sum, part) => sum + (part.idle ? 0 : weigh(part)), 0);
  // The wait up to the present is what a stuck object's timeline is about, so it gets the room of two folds.
  const slotsOf = (part: TimeRange): number => (waits && part === parts.at(-1) ? 2 : 1);
  const slots = folds.length + (waits ? 1 : 0);
  const slot =
    weight === 0 ? 1 / slots : Math.min(0.8 / slots, Math.max(FOLD_PIXELS / width, 0.7 / (parts.length + 1)));
  let right = 0;
  const spans = parts.map((part): Span => {
    const left = right;
    right += part.idle ? slot * slotsOf(part) : ((1 - slot * slots) * weigh(part)) / weight;
    return { ...part, left, right };
  });
  return { from: range.from, to: spans.at(-1)?.to ?? range.to, spans, live, loopEndsAt };
}

/** Undefined if no loop runs at `now`. */
function endOfLoop(times: readonly number[], now: number): number | undefined {
  const recent = times.slice(-LOOP_PAUSES - 1);
  const pauses = recent.slice(1).map((time, index) => time - (recent[index] ?? time));
  // The third longest, so that a loop may write in bursts, and two long pauses make no loop.
  const pace = pauses.sort((a, b) => b - a)[2] ?? 0;
  if (pauses.length < LOOP_PAUSES || pace > MAX_LOOP_PAUSE_MS) return undefined;
  const end = (recent.at(-1) ?? 0) + 2 * Math.max(pace, MIN_IDLE_MS);
  return now < end ? end : undefined;
}

/** The pauses that are clearly longer than the rest, in time order. */
function idleRanges(times: readonly number[], maxFolds: number): TimeRange[] {
  const pauses: TimeRange[] = [];
  let previous = times[0] ?? 0;
  let busy = (times.at(-1) ?? 0) - previous;
  for (const time of times) {
    if (time - previous >= MIN_IDLE_MS) pauses.push({ from: previous, to: time });
    previous = time;
  }
  const length = (pause: TimeRange | undefined): number => (pause ? pause.to - pause.from : 0);
  pauses.sort((a, b) => length(b) - length(a));
  let folded = 0;
  pauses.slice(0, Math.max(0, maxFolds)).forEach((pause, index) => {
    busy -= length(pause);
    if (length(pause) > busy / 4 && length(pause) >= 1.5 * length(pauses[index + 1])) folded = index + 1;
  });
  return pauses.slice(0, folded).sort((a, b) => a.from - b.from);
}

/** From 0 to 1; a time outside the axis lands on its edge. */
export function positionOf(axis: Axis, time: number): number {
  for (const { from, to, left, right } of axis.spans)
    if (time <= to) return left + (Math.max(0, time - from) / (to - from)) * (right - left);
  return 1;
}

export function timeAt(axis: Axis, position: number): number {
  const span = axis.spans.find((candidate) => position <= candidate.right);
  if (!span) return axis.to;
  return span.from + (Math.max(0, position - span.left) / (span.right - span.left)) * (span.to - span.from);
}

/** The times between two positions, or undefined (no zoom) when that is the whole overview. */
export function rangeBetween(axis: Axis, overview: Axis, left: number, right: number): TimeRange | undefined {
  const from = Math.floor(timeAt(axis, left));
  const to = Math.max(Math.ceil(timeAt(axis, right)), from + MIN_ZOOM_MS);
  return from <= overview.from && to >= overview.to ? undefined : { from, to };
}

/** Scales what `axis` shows around a position (a factor under 1 zooms in), then moves it by `shift` of its own width. */
export function moveZoom(
  axis: Axis,
  overview: Axis,
  { factor = 1, around = 0.5, shift = 0 }: { factor?: number; around?: number; shift?: number },
): TimeRange | undefined {
  if (factor < 1) return rangeBetween(axis, overview, around * (1 - factor), around + (1 - around) * factor);
  const start = positionOf(overview, axis.from);
  const size = positionOf(overview, axis.to) - start;
  const grown = Math.min(1, size * factor);
  if (grown > 0.98) return undefined;
  const left = Math.min(1 - grown, Math.max(0, start - (grown - size) * around + shift * size));
  return rangeBetween(overview, overview, left, left + grown);
}

export interface Tick {
  time: number;
  position: number;
  /** Whether its label needs milliseconds. */
  fine: boolean;
}

const STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 43_200, 86_400, 604_800].map(
    (seconds) => seconds * 1000,
  ),
);

/** The times to label, at least `spacing` (a share of the width) apart: where activity resumes, then round times. */
export function ticksOf(axis: Axis, spacing: number): Tick[] {
  const ticks: Tick[] = [];
  const add = (time: number, fine: boolean): void => {
    const position = positionOf(axis, time);
    if (position + spacing * 0.8 > (axis.live ? 1 - spacing * 0.3 : 1)) return;
    if (ticks.every((tick) => Math.abs(tick.position - position) >= spacing))
      ticks.push({ time, position, fine });
  };
  add(axis.from, axis.to - axis.from < 1000);
  for (const span of axis.spans) if (span.idle && span.to < axis.to) add(span.to, false);
  for (const { from, to, left, right, idle } of axis.spans) {
    const step = STEPS.find((candidate) => (candidate / (to - from)) * (right - left) >= spacing);
    if (idle || step === undefined) continue;
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) add(time, step < 1000);
  }
  return ticks.sort((a, b) => a.time - b.time);
}
