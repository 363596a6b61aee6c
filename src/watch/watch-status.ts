import type { LingerError } from '../model/errors.ts';
import { resourceName } from '../model/objects.ts';
import { skippedForError, type Skipped } from '../model/skipped.ts';
import type { SourceStatus } from '../protocol/sources.ts';
import { errorOf } from './kind-state.ts';
import type { KindWatch } from './kind-watch.ts';

export type WatchStatus = Pick<
  SourceStatus,
  'state' | 'synced' | 'progress' | 'staleSince' | 'error' | 'skipped' | 'namespace'
>;

type Watch = Pick<KindWatch, 'type' | 'kind' | 'isNew' | 'state' | 'staleSince'>;

/**
 * Sums up the states of all watches. A kind that fails alone is skipped. If the login or most kinds fail, the
 * whole source is reconnecting. `scope` is the namespace that the user asked for.
 */
export function watchStatus(watches: Watch[], synced: boolean, scope: string | undefined): WatchStatus {
  const active = watches.filter(({ state }) => state.name !== 'stopped');
  const failing = active.filter(({ state }) => state.name === 'retrying');
  const errors = failing.flatMap(({ state }) => errorOf(state) ?? []);
  const outage =
    errors.find(({ problem }) => problem === 'unauthorized' || problem === 'bad-kubeconfig') ??
    (failing.length > active.length / 2 ? errors[0] : undefined);
  const namespaces = active.filter(({ type }) => type.namespaced).map(({ state }) => state.namespace);
  const namespace = scope ?? (namespaces.includes('') ? '' : (namespaces[0] ?? ''));

  const skipped = watches.flatMap((watch): Skipped | [] => {
    if (outage && watch.state.name === 'retrying') return [];
    return skippedFor(watch, synced, namespace) ?? [];
  });
  const base = { namespace, skipped, synced, progress: undefined, staleSince: undefined, error: undefined };

  if (synced && active.length === 0 && watches.every(({ state }) => state.listedInto === 'nothing')) {
    const where = scope ? `the namespace ${scope}` : 'any namespace that was tried';
    const message = `You may not list and watch any kind in ${where}. Choose a namespace in which you have rights, or ask for "list" and "watch".`;
    return { ...base, state: 'failed', synced: false, error: { problem: 'forbidden', message } };
  }
  if (outage) {
    const times = failing.flatMap((watch) => watch.staleSince ?? []);
    const staleSince = times.length > 0 ? Math.max(...times) : undefined;
    const error = { problem: outage.problem, message: outageMessage(outage) };
    return { ...base, state: 'reconnecting', staleSince, error };
  }
  const pending = active.filter((watch) => isPending(watch, synced));
  if (synced && pending.length === 0) return { ...base, state: 'live' };
  return {
    ...base,
    state: 'loading',
    progress: { done: watches.length - pending.length, total: watches.length },
  };
}

function outageMessage({ problem, message }: LingerError): string {
  return problem === 'forbidden'
    ? `The server now refuses most requests (403), so your rights may have expired. Renew them, and watching resumes by itself. ${message}`
    : message;
}

function skippedFor(watch: Watch, synced: boolean, namespace: string): Skipped | undefined {
  const { state, type } = watch;
  const what = resourceName(type);
  const error = errorOf(state);
  // A kind whose CRD was just deleted is about to leave the list.
  if (error)
    return error.problem === 'not-found' && state.listedInto !== 'nothing'
      ? undefined
      : skippedForError(what, error);
  if (synced && hasNotAnswered(watch))
    return { what, reason: 'The server has not answered yet.', failed: true };
  return type.namespaced && state.namespace !== namespace
    ? { what, reason: `Outside the namespace ${state.namespace}, you may not list them.` }
    : undefined;
}

/** Whether the status should say `loading` because of this kind. */
function isPending(watch: Watch, synced: boolean): boolean {
  const { state, isNew } = watch;
  if (errorOf(state) || isNew) return false;
  if (!synced) return state.listedInto === 'nothing';
  return !hasNotAnswered(watch) && state.name !== 'watching' && state.name !== 'relisting';
}

/** Events are left out, because their list starts only after the others have finished. */
function hasNotAnswered({ state, isNew, kind }: Watch): boolean {
  return state.listedInto === 'nothing' && !isNew && kind !== 'Event';
}
