import { problemOf } from '../model/errors.ts';
import { resourceName } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import type { KindWatch } from './kind-watch.ts';

type WatchStatus = Pick<
  SourceStatus,
  'state' | 'synced' | 'progress' | 'staleSince' | 'error' | 'skipped' | 'namespace'
>;

/** Events are only listed once the survey of the rest is over. */
function isSilent({ surveyed, isNew, kind }: KindWatch): boolean {
  return !surveyed && !isNew && kind !== 'Event';
}

/** What the state of all watches adds up to. A kind that fails alone is skipped; the cluster failing is an error. */
export function watchStatus(watches: KindWatch[], settled: boolean, scope: string | undefined): WatchStatus {
  const active = watches.filter(({ phase }) => phase !== 'stopped');
  const failing = active.filter(({ phase }) => phase === 'retrying');
  const cutOff = failing.filter(({ error }) =>
    ['unauthorized', 'bad-kubeconfig'].includes(problemOf(error) ?? ''),
  );
  const down = cutOff.length > 0 || failing.length > active.length / 2;
  const namespaced = active.filter(({ type }) => type.namespaced);
  const namespace =
    scope ?? (namespaced.every((watch) => watch.namespace !== '') ? (namespaced[0]?.namespace ?? '') : '');

  const skipped = watches.flatMap((watch): Skipped | [] => {
    const what = resourceName(watch.type);
    // A kind whose CRD was just deleted is about to leave the list.
    if (watch.error)
      return (down && watch.phase === 'retrying') ||
        (problemOf(watch.error) === 'not-found' && watch.surveyed)
        ? []
        : { what, reason: watch.error.message };
    if (settled && isSilent(watch)) return { what, reason: 'The server has not answered yet.' };
    return watch.type.namespaced && watch.namespace !== namespace
      ? { what, reason: `Outside the namespace ${watch.namespace}, you may not list them.` }
      : [];
  });
  const base = {
    namespace,
    skipped,
    synced: settled,
    progress: undefined,
    staleSince: undefined,
    error: undefined,
  };

  if (settled && watches.every((watch) => watch.phase === 'stopped' && !watch.surveyed)) {
    const where = scope ? `the namespace ${scope}` : 'any namespace that was tried';
    const message = `You may not list and watch any kind in ${where}. Choose a namespace in which you have rights, or ask for "list" and "watch".`;
    return { ...base, state: 'failed', synced: false, error: { problem: 'forbidden', message } };
  }
  const { error } = cutOff[0] ?? failing[0] ?? {};
  if (down && error) {
    const heard = failing.flatMap(({ heardAt }) => heardAt ?? []);
    const staleSince = heard.length > 0 ? Math.max(...heard) : undefined;
    return {
      ...base,
      state: 'reconnecting',
      staleSince,
      error: { problem: error.problem, message: error.message },
    };
  }
  const pending = active.filter(
    (watch) =>
      !watch.error &&
      !watch.isNew &&
      (settled ? !isSilent(watch) && watch.phase !== 'live' : !watch.surveyed),
  );
  if (settled && pending.length === 0) return { ...base, state: 'live' };
  return {
    ...base,
    state: 'loading',
    progress: { done: watches.length - pending.length, total: watches.length },
  };
}
