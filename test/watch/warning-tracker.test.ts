import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { History } from '../../src/store/history.ts';
import { WarningTracker } from '../../src/watch/warning-tracker.ts';
import { ago, entry, FINALIZER, NOW, ownsFinalizers, withFields } from '../rules/builders.ts';
import { bare, SCHEMA, timeAt } from '../rules/writes.ts';

const MINUTE = 60_000;

/** A tracker that knows no schema yet. Times are in milliseconds after `NOW`. */
function tracking() {
  const history = new History('memory');
  onTestFinished(() => history.close());
  const overwrites = [];
  const start = () =>
    new WarningTracker(
      history,
      () => DEFAULT_SETTINGS,
      ({ field }) => overwrites.push(field),
    );
  let version = 0;
  return {
    overwrites,
    tracker: start(),
    restart() {
      this.tracker = start();
    },
    write(fields, time = 0, event = version === 0 ? 'added' : 'modified') {
      const object = withFields(bare(fields), { metadata: { resourceVersion: String(++version) } });
      const { change, row } = history.revisions.append(
        { event, object, time: NOW + time, partial: false, inferred: false },
        () => {},
      );
      this.tracker.observe(change, row);
    },
    /** Without a time, as in a recording. */
    rules(time?) {
      return this.tracker
        .list(undefined, time === undefined ? undefined : NOW + time)
        .map(({ rule }) => rule);
    },
  };
}

const twice = { metadata: { finalizers: [FINALIZER, FINALIZER] } };

test('a finding about an object ends when the object no longer shows it, and a recording keeps it', () => {
  const watched = tracking();
  watched.write(twice);
  watched.restart();
  expect(watched.rules(0)).toEqual(['finalizer-duplicate']);
  watched.write({});
  expect([watched.rules(0), watched.rules()]).toEqual([[], ['finalizer-duplicate']]);
});

test('a write is checked when its schema arrives, and its finding lasts until the field changes again', () => {
  const watched = tracking();
  const managedFields = [entry('manager', { ...ownsFinalizers(FINALIZER), 'f:spec': { 'f:preload': {} } })];
  const metadata = { finalizers: [FINALIZER], managedFields };
  watched.write({ spec: { preload: false } });
  watched.write({ metadata, spec: { preload: true } });
  expect(watched.rules(0)).toEqual([]);
  watched.tracker.setSchema(SCHEMA, [], NOW);
  watched.restart();
  watched.tracker.setSchema(SCHEMA, [], NOW);
  watched.write({ metadata, spec: { preload: true, size: 2 } });
  expect([watched.rules(0), watched.overwrites]).toEqual([['default-overwrite'], ['spec.preload']]);
  watched.write({ metadata: { finalizers: [FINALIZER] }, spec: { preload: false } });
  expect(watched.tracker.list(undefined, NOW)).toMatchObject([
    { rule: 'default-at-risk', severity: 'warning' },
  ]);
});

test.each([false, true])(
  'a finding about repeated writes ends 5 minutes after the last (restarted: %s)',
  (restart) => {
    const watched = tracking();
    for (let turn = 0; turn <= 20; turn++) watched.write({ status: { checkedAt: timeAt(turn) } });
    if (restart) watched.restart();
    expect([watched.rules(5 * MINUTE), watched.rules(5 * MINUTE + 1)]).toEqual([['status-hot-loop'], []]);
  },
);

test.each([false, true])('the warning of a deleted object stays for an hour (restarted: %s)', (restart) => {
  const watched = tracking();
  watched.write(twice);
  watched.write(twice, 0, 'deleted');
  if (restart) watched.restart();
  expect([watched.rules(60 * MINUTE), watched.rules(60 * MINUTE + 1)]).toEqual([['finalizer-duplicate'], []]);
});

test.each([false, true])('the warning of a deleted object offers no write (restarted: %s)', (restart) => {
  const watched = tracking();
  const writes = () =>
    watched.tracker
      .list(undefined, NOW)
      .map(({ fixes }) => fixes.flatMap(({ write }) => write?.action ?? []));
  watched.write(twice);
  expect(writes()).toEqual([['remove-finalizer']]);
  watched.write(twice, 0, 'deleted');
  if (restart) watched.restart();
  expect(writes()).toEqual([[]]);
});

test('a status that stays behind is found with no further write, and leaves no trace once it has caught up', () => {
  const watched = tracking();
  const revision = (generation, observedGeneration) => ({
    metadata: { generation, creationTimestamp: ago(0) },
    status: { observedGeneration },
  });
  watched.write(revision(1, 1));
  watched.write(revision(2, 1));
  expect(watched.tracker.checkLags(NOW)).toEqual({ checked: false, next: NOW + MINUTE });
  expect(watched.tracker.checkLags(NOW + MINUTE)).toEqual({ checked: true, next: undefined });
  expect(watched.rules(MINUTE)).toEqual(['stale-generation']);
  watched.write(revision(2, 2), MINUTE);
  expect(watched.rules()).toEqual([]);
});
