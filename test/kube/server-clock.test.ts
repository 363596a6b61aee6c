import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { ServerClock } from '../../src/kube/server-clock.ts';

const START = Date.parse('2026-01-01T12:00:00Z');
beforeEach(() => void vi.useFakeTimers({ now: START }));
afterEach(() => void vi.useRealTimers());

/** One request that takes `takesMs`, to a server that is `aheadMs` ahead. */
function ask(clock, aheadMs, takesMs = 20) {
  const sentAt = Date.now();
  vi.advanceTimersByTime(takesMs);
  clock.observe(new Date(sentAt + takesMs / 2 + aheadMs).toUTCString(), sentAt, Date.now());
}

it.each([0, 600_000, -600_000, 1700, -1700])(
  'closes in on a server that is %i ms ahead, and never goes back',
  (aheadMs) => {
    const clock = new ServerClock();
    let last = -Infinity;
    for (let request = 0; request < 100; request++) {
      ask(clock, aheadMs, 30);
      expect(Math.abs(clock.now() - Date.now() - aheadMs)).toBeLessThan(1030);
      expect(clock.now()).toBeGreaterThanOrEqual(last);
      last = clock.now();
    }
    expect(Math.abs(clock.now() - Date.now() - aheadMs)).toBeLessThanOrEqual(aheadMs === 0 ? 0 : 30);
  },
);

it('learns nothing from a slow answer, or one without a date', () => {
  const clock = new ServerClock();
  ask(clock, 0, 20_000);
  for (const header of [undefined, '', 'soon']) clock.observe(header, Date.now(), Date.now());
  expect(clock.now()).toBe(Date.now());
});

it("follows the server again after this machine's clock was set", () => {
  const clock = new ServerClock();
  ask(clock, 600_000);
  vi.setSystemTime(Date.now() + 600_000);
  expect(clock.now() - Date.now()).toBeGreaterThan(599_000);
  ask(clock, 0);
  expect(Math.abs(clock.now() - Date.now())).toBeLessThanOrEqual(1000);
});
