// What the view and the status bar say about a source.
import type { Problem } from '../../model/errors.ts';
import type { SourceStatus } from '../../protocol/sources.ts';
import type { TreeCounts } from '../../protocol/tree.ts';
import { count } from '../../text/format.ts';

/** The values of the context key `linger.state`. Each but `tree` has a welcome view in the manifest. */
export const VIEW_STATES = [
  'untrusted',
  'disconnected',
  'connecting',
  'noKubeconfig',
  'badKubeconfig',
  'unreachable',
  'unauthorized',
  'forbidden',
  'failed',
  'looking',
  'clear',
  'tree',
] as const;
export type ViewState = (typeof VIEW_STATES)[number];

const FAILURES: Partial<Record<Problem, ViewState>> = {
  'no-kubeconfig': 'noKubeconfig',
  'bad-kubeconfig': 'badKubeconfig',
  unreachable: 'unreachable',
  unauthorized: 'unauthorized',
  forbidden: 'forbidden',
};

/**
 * A welcome view replaces the whole tree, so "nothing is stuck" gets one only while there is nothing else to show
 * and the user has not opened the tree. After that it is a row.
 */
export function viewState(
  status: SourceStatus,
  counts: TreeCounts | undefined,
  browsing: boolean,
): ViewState {
  if (status.state === 'failed') return FAILURES[status.error?.problem ?? 'api'] ?? 'failed';
  if (browsing) return 'tree';
  if (status.state === 'connecting') return 'connecting';
  if (!counts) return 'looking';
  const news =
    counts.stuck +
    counts.terminating +
    counts.notReady +
    counts.warnings +
    status.skipped.length +
    status.notices.length;
  if (news > 0 || status.state === 'reconnecting') return 'tree';
  return status.synced ? 'clear' : 'looking';
}

export function titleOf({ name, namespace, state, readOnly }: SourceStatus, isFile: boolean): string {
  if (isFile || state === 'connecting' || state === 'failed') return name;
  return [name, namespace || 'all namespaces', ...(readOnly ? ['read-only'] : [])].join(' · ');
}

/** Shown above the rows. */
export function messageFor(status: SourceStatus, isFile: boolean): string {
  const { state, progress, staleSince, error, notices } = status;
  const sentences = [...notices];
  if (staleSince !== undefined || state === 'reconnecting') {
    const since = staleSince === undefined ? '' : ` since ${new Date(staleSince).toLocaleTimeString()}`;
    sentences.unshift(`Reconnecting. What you see may be out of date${since}.`, error?.message ?? '');
  } else if (state === 'loading' && !status.synced) {
    const part = progress && !isFile ? ` ${progress.done} of ${count(progress.total, 'kind')}` : '';
    sentences.unshift(`Reading${part}…`);
  } else if (isFile) sentences.unshift('This is the state at the end of the recording. It is read-only.');
  return sentences.filter(Boolean).join(' ');
}

export function statusBarText(status: SourceStatus, counts: TreeCounts | undefined): string {
  if (status.state === 'failed') return '$(debug-disconnect) Linger: not connected';
  if (status.state === 'reconnecting' || status.staleSince !== undefined)
    return '$(sync~spin) Linger: reconnecting';
  if (counts?.stuck) return `$(error) ${counts.stuck.toLocaleString('en-US')} stuck`;
  if (!status.synced || !counts) return '$(sync~spin) Linger';
  return status.skipped.length > 0
    ? `$(eye-closed) 0 stuck, ${status.skipped.length} skipped`
    : '$(pass) 0 stuck';
}
