import { timelineMethods } from '../../../src/engine/methods/timeline.ts';
import { kindKey, refOf } from '../../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../../src/model/settings.ts';
import { History } from '../../../src/store/history.ts';
import { ObjectIndex } from '../../../src/watch/object-index.ts';

export const T0 = Date.parse('2026-03-01T10:00:00Z');
const ALL = { categories: 0, flagged: false, search: '', expanded: [], start: 0, count: 100 };

export const iso = (time) => new Date(time).toISOString();

export function widget(name, { metadata, ...rest } = {}) {
  return {
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name, namespace: 'shop', uid: `uid-${name}`, creationTimestamp: iso(T0), ...metadata },
    ...rest,
  };
}

/** The timeline API on a real in-memory history, fed by hand. */
export function stage() {
  const listeners = new Set();
  const updates = [];
  let version = 0;
  const source = {
    settings: DEFAULT_SETTINGS,
    status: { state: 'live', name: 'lab', readOnly: false, notices: [] },
    index: new ObjectIndex(),
    history: new History('memory'),
    clock: T0,
    followers: 0,
    now: () => source.clock,
    warnings: () => [],
    subscribe: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
    notify: (change) => listeners.forEach((listener) => listener(change)),
    follow: () => (source.followers++, () => source.followers--),
  };
  const api = timelineMethods({
    get: () => ({ source, causes: { of: () => undefined, follow: () => () => undefined } }),
    emit: (_name, update) => updates.push(update),
  });
  const view = 'view';

  return {
    api,
    source,
    updates,
    /** Stores a revision `after` milliseconds after the last, and returns its row. */
    write(object, { event = 'modified', after = 10, ...rest } = {}) {
      object = { ...object, metadata: { resourceVersion: String(++version), ...object.metadata } };
      const time = (source.clock += after);
      if (event === 'deleted') source.index.delete(object.metadata.uid);
      else source.index.set(object);
      const stored = source.history.revisions.append({
        event,
        time,
        object,
        partial: false,
        inferred: false,
        ...rest,
      });
      source.notify({
        type: 'object',
        uid: object.metadata.uid,
        kind: kindKey(object),
        namespace: object.metadata.namespace ?? '',
      });
      return stored?.row;
    },
    note(object, text, rest = {}) {
      const note = {
        kind: 'event',
        key: text,
        time: source.clock,
        text,
        writer: {},
        alarming: false,
        ...rest,
      };
      source.history.revisions.note({ ...note, object: refOf(object) });
      source.notify({ ...refOf(object), type: 'note', note: note.kind });
    },
    flag(object, row, finding) {
      const whole = {
        severity: 'warning',
        confidence: 'likely',
        evidence: [],
        object: refOf(object),
        ...finding,
      };
      source.history.findings.save(object.metadata.uid, {
        key: finding.rule,
        row,
        time: source.clock,
        finding: whole,
      });
      source.notify({ ...refOf(object), type: 'object' });
    },
    gap(kind, from, to) {
      source.history.coverage.addGap({ kind, namespace: '', from, to, reason: 'the watch expired' });
      source.notify({ type: 'kind', kind });
    },
    open: (object, scope = 'object') =>
      api.timelineOpen({
        view,
        source: 'lab',
        subject: scope === 'namespace' ? { scope, namespace: object } : { scope, object: refOf(object) },
      }),
    list: (query, reveal) => api.timelineList({ view, query: { ...ALL, ...query }, reveal }),
    chart: (query) => api.timelineChart({ view, query: { width: 800, ...query } }),
    detail: (key) => api.timelineDetail({ view, key: String(key) }),
    compare: (row, base) => api.timelineCompare({ view, row, base }),
  };
}
