import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildAxis, moveZoom, positionOf, ticksOf, timeAt } from '../../src/model/time-axis.ts';

const HOUR = 3_600_000;
const axisOf = (times, live = false, width = 800) =>
  buildAxis(times, { from: times[0], to: times.at(-1) + (live ? HOUR : 0) }, width, live);
const idle = (axis) => axis.spans.filter((span) => span.idle).map(({ from, to }) => [from, to]);

test('hours of quiet fold, and leave milliseconds far apart', () => {
  const axis = axisOf([0, 5, 200, 2 * HOUR, 2 * HOUR + 40]);
  expect(idle(axis)).toEqual([[200, 2 * HOUR]]);
  expect((positionOf(axis, 200) - positionOf(axis, 5)) * 800).toBeGreaterThan(200);
});

test('many equal pauses all fold when there is room, and none when there is not', () => {
  const bursts = (count) =>
    Array.from({ length: count }, (_, index) => [index * HOUR, index * HOUR + 9]).flat();
  expect(idle(axisOf(bursts(6)))).toHaveLength(5);
  expect(idle(axisOf(bursts(60)))).toHaveLength(0);
});

test('the wait up to now folds', () => {
  expect(idle(axisOf([0, 50], true))).toEqual([[50, HOUR + 50]]);
});

const every = (pause, length = 60) => Array.from({ length }, (_, index) => index * pause);
test.for([
  ['a fast loop', every(20), 900, true],
  ['a slow loop', every(30_000), 29_000, true],
  ['a loop in bursts', every(5000).flatMap((time) => [time, time + 5, time + 9]), 4000, true],
  ['a fast loop that has stopped', every(20), 3000, false],
  ['a slow loop that has stopped', every(30_000), 90_000, false],
  ['a few writes', every(20, 4), 100, false],
  ['an edit each day', every(24 * HOUR), HOUR, false],
] as const)('the time since the last write of %s', ([, times, wait, runs]) => {
  const last = times.at(-1);
  const axis = buildAxis(times, { from: 0, to: last + wait }, 800, true);
  expect(idle(axis).some(([from]) => from === last)).toBe(!runs);
  expect(axis.loopEndsAt > last + wait).toBe(runs);
  expect(positionOf(axis, last) > 0.55).toBe(runs);
});

test('any times give an axis that fills the width, keeps their order and can be read back', async () => {
  const pauses = fc.array(fc.oneof(fc.nat(20), fc.nat(5000), fc.nat(1000 * HOUR)), {
    minLength: 1,
    maxLength: 40,
  });
  await fc.assert(
    fc.property(pauses, fc.boolean(), fc.integer({ min: 100, max: 3000 }), (steps, live, width) => {
      let time = 1e12;
      const times = steps.map((step) => (time += step));
      const axis = axisOf(times, live, width);
      expect(axis.spans.at(-1).right).toBeCloseTo(1);
      const positions = times.map((each) => positionOf(axis, each));
      expect(positions).toEqual(positions.toSorted((a, b) => a - b));
      positions.forEach((position, index) => expect(timeAt(axis, position)).toBeCloseTo(times[index], 0));
      const ticks = ticksOf(axis, 100 / width).map(({ position }) => position * width);
      ticks.slice(1).forEach((tick, index) => expect(tick - ticks[index]).toBeGreaterThan(99));
    }),
  );
});

test('zooming out undoes zooming in, and panning stops at the edge', () => {
  const overview = axisOf([0, 100, 200, 300, 400]);
  const zoom = moveZoom(overview, overview, { factor: 0.5 });
  expect(zoom).toEqual({ from: 100, to: 300 });
  const zoomed = buildAxis([100, 200, 300], zoom, 800);
  expect(moveZoom(zoomed, overview, { shift: 5 })).toEqual({ from: 200, to: 400 });
  expect(moveZoom(zoomed, overview, { factor: 2 })).toBeUndefined();
});
