import { expect, onTestFinished, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { LiveSource } from '../../src/watch/live-source.ts';

/** A live source that has every watch open, with the events that it has sent. The caller closes it. */
export async function startWatching(kubeconfig, { settings = {}, state = 'live', clock, ...spec } = {}) {
  const events = [];
  const source = new LiveSource(
    { kind: 'cluster', kubeconfig, ...spec },
    {
      id: 'test',
      clock,
      settings: { ...DEFAULT_SETTINGS, ...settings },
      emit: (name, event) => events.push({ name, ...event }),
    },
  );
  await vi.waitFor(() => expect(source.status).toMatchObject({ state }), { interval: 20, timeout: 90_000 });
  const subject = ({ metadata }) => ({ scope: 'object', object: { uid: metadata.uid } });
  const rows = (object) => [...source.history.allRows(subject(object))];
  return Object.assign(source, {
    events,
    rows,
    words: (object) => rows(object).map(({ phrases }) => phrases.join('; ')),
    gaps: (object) => source.history.coverage.gaps(subject(object)),
    /** Waits until this revision has been stored. */
    reaches: (object) =>
      expect
        .poll(() => rows(object).map((row) => row.resourceVersion))
        .toContain(object.metadata.resourceVersion),
  });
}

/** The same, for the length of one test. */
export async function watching(kubeconfig, options?) {
  const source = await startWatching(kubeconfig, options);
  onTestFinished(() => source.close());
  return source;
}
