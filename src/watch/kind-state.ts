// The states of the watch of one kind, and the one function that moves between them.
import { ApiError } from '../kube/api.ts';
import type { GapStart } from '../kube/reflector.ts';
import type { LingerError } from '../model/errors.ts';

/** After this many 429s in a row, the kind counts as unread. */
const MAX_THROTTLED = 3;

type Phase =
  /** The watch has not been started. A list of the kind's metadata may be running, or may be done. */
  | { name: 'waiting' }
  /** That list failed. The watch will still be started. */
  | { name: 'index-failed'; error: LingerError }
  /** The watch's own first list is running, or the watch is being opened after it. */
  | { name: 'starting' }
  | { name: 'watching' }
  /** The watch could not resume from its last revision, so the kind is being listed again. */
  | { name: 'relisting' }
  /** The server answered 429, as it does while it fills its cache. That is a failure only if it goes on. */
  | { name: 'throttled'; times: number }
  | { name: 'retrying'; error: LingerError }
  /** The kind is gone, or the user was never allowed to watch it. Nothing is tried again. */
  | { name: 'stopped'; error: LingerError };

export type KindState = Readonly<
  Phase & {
    /** Empty for all namespaces. */
    namespace: string;
    /** Where a complete list of the kind's objects has been stored so far. The history implies the index. */
    listedInto: 'nothing' | 'index' | 'history';
    /** Writes have been missed since then. The next complete list ends the gap. */
    gap: GapStart | undefined;
  }
>;

export type KindEvent =
  | { type: 'index-finished'; namespace: string; error?: LingerError }
  | { type: 'start' }
  | { type: 'list-started'; gap: GapStart | undefined }
  | { type: 'list-finished' }
  | { type: 'watch-opened' }
  /** A request failed, and will be tried again. */
  | { type: 'failed'; error: LingerError }
  /** A request was refused, and will not be tried again in the same namespace. */
  | { type: 'refused'; error: LingerError; fallbackNamespace: string | undefined }
  /** Every other kind is being watched by now. */
  | { type: 'overdue'; now: number };

/** `appearedAt` is given for a kind that was added while Linger was connected, and may have had writes since. */
export function initialState(namespace: string, appearedAt?: number): KindState {
  const reason = 'the kind was new, and not yet being watched';
  const gap = appearedAt === undefined ? undefined : { since: appearedAt, reason };
  return { name: 'waiting', namespace, listedInto: 'nothing', gap };
}

/** Returns `state` itself for an event that does not apply to it. */
export function step(state: KindState, event: KindEvent): KindState {
  if (state.name === 'stopped') return state;
  const { namespace, listedInto, gap } = state;
  const enter = (phase: Phase): KindState => ({ namespace, listedInto, gap, ...phase });
  switch (event.type) {
    case 'index-finished': {
      const { error } = event;
      if (state.name !== 'waiting') return state;
      if (!error) return { ...state, namespace: event.namespace, listedInto: 'index' };
      const name = error.problem === 'forbidden' ? 'stopped' : 'index-failed';
      return { ...enter({ name, error }), namespace: event.namespace };
    }
    case 'start':
      return isUnstarted(state) ? enter({ name: 'starting' }) : state;
    case 'list-started':
      return { ...(state.name === 'watching' ? enter({ name: 'relisting' }) : state), gap: gap ?? event.gap };
    case 'list-finished':
      return { ...state, listedInto: 'history', gap: undefined };
    case 'watch-opened':
      return enter({ name: 'watching' });
    case 'failed': {
      const { error } = event;
      const times = state.name === 'throttled' ? state.times + 1 : 1;
      const goesOn = times > MAX_THROTTLED || isTooManyRequests(errorOf(state));
      const throttled = isTooManyRequests(error) && listedInto !== 'nothing' && !goesOn;
      return enter(throttled ? { name: 'throttled', times } : { name: 'retrying', error });
    }
    case 'refused': {
      const { error, fallbackNamespace } = event;
      return error.problem === 'forbidden' && fallbackNamespace && !namespace && listedInto === 'nothing'
        ? { ...enter({ name: 'starting' }), namespace: fallbackNamespace }
        : enter({ name: 'stopped', error });
    }
    case 'overdue':
      return listedInto === 'history' || gap
        ? state
        : { ...state, gap: { since: event.now, reason: 'the kind could not be listed' } };
  }
}

function isTooManyRequests(error: LingerError | undefined): boolean {
  return error instanceof ApiError && error.status === 429;
}

export function isUnstarted({ name }: KindState): boolean {
  return name === 'waiting' || name === 'index-failed';
}

export function errorOf(state: KindState): LingerError | undefined {
  return 'error' in state ? state.error : undefined;
}

/** The server answered 404, which shows that the kind's CRD or API service is gone. */
export function isGone(state: KindState): boolean {
  return state.name === 'stopped' && state.error.problem === 'not-found';
}
