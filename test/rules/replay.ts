// Runs the warning rules on a whole history, with the times that a test gives. Each function gives the `run` of a table row.
import { refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { History } from '../../src/store/history.ts';
import { eventNote } from '../../src/text/event-note.ts';
import { WarningTracker } from '../../src/watch/warning-tracker.ts';
import { open } from '../store/audit/log.ts';
import { event, NOW, withFields } from './builders.ts';
import { PROXIED } from './writes.ts';

/** A revision, `seconds` after `NOW`. With `manager`, it is from an audit log. */
export const seen = (seconds, object, event = 'modified', manager = undefined) => ({
  event,
  object,
  time: NOW + seconds * 1000,
  request: manager && { verb: 'patch', writer: { manager } },
});

/** A Kubernetes Event. */
export const reported = (seconds, object, [type, reason, message], fields = {}) => ({
  ...eventNote(event(object, type, reason, message, 0, fields), NOW + seconds * 1000),
  key: `${seconds} ${reason}`,
  object: refOf(object),
});

/** A refusal that the proxy of `linger run` passed on. */
export const refusedThroughProxy = (seconds, object, writer, [code, reason, message]) => ({
  kind: 'request',
  key: String(seconds),
  object: refOf(object),
  time: NOW + seconds * 1000,
  text: message,
  writer,
  alarming: true,
  detail: { verb: 'update', writer, refusal: { code, reason, message }, proxied: { ...PROXIED, code } },
});

/** The findings of a recording, or with `liveAt` those that a live view has that many seconds after `NOW`. */
export const onHistory = (entries, liveAt?) => () => {
  const history = new History('memory');
  const tracker = new WarningTracker(
    history,
    () => DEFAULT_SETTINGS,
    () => {},
  );
  entries.flat().forEach((entry, index) => {
    if (entry.kind) return tracker.observeNote(entry, history.revisions.note(entry));
    const object = withFields(entry.object, { metadata: { resourceVersion: String(index + 1) } });
    const { change, row } = history.revisions.append({ ...entry, object, partial: false, inferred: false });
    tracker.observe(change, row);
  });
  const findings = tracker.list(undefined, liveAt && NOW + liveAt * 1000);
  history.close();
  return findings;
};

/** The findings of an audit log. Each event is a pair of its time in seconds and the event. */
export const onAuditLog =
  (...events) =>
  async () => {
    const stamped = events.map(([seconds, each]) => {
      const time = new Date(NOW + seconds * 1000).toISOString();
      return { ...each, auditID: '', requestReceivedTimestamp: time, stageTimestamp: time };
    });
    const source = await open(stamped);
    const findings = source.warnings();
    await source.close();
    return findings;
  };

export const times = (count, make) => Array.from({ length: count }, (_, turn) => make(turn));
