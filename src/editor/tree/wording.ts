// What the view and the status bar say about a source.
import type { Problem } from '../../model/errors.ts';
import { failedReads, isMissingNamespace } from '../../model/skipped.ts';
import type { SourceStatus } from '../../protocol/sources.ts';
import type { TreeCounts } from '../../protocol/tree.ts';
import { escapeUiText } from '../../text/escape.ts';
import { count } from '../../text/format.ts';
import { unreadText } from '../../text/scope-text.ts';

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
  'runWaiting',
  'runFailed',
  'tree',
] as const;
export type ViewState = (typeof VIEW_STATES)[number];

const MAX_NAME_LENGTH = 40;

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
  const { state, progress, staleSince, error, notices, skipped } = status;
  const sentences = [...notices];
  if (skipped.some(isMissingNamespace))
    sentences.unshift(
      `There is no namespace "${status.namespace}" in ${status.name}. Check the name, or pick another.`,
    );
  else if (failedReads(skipped).length > 0)
    sentences.unshift(`This view is incomplete: ${unreadText(skipped)}. See Skipped.`);
  if (staleSince !== undefined || state === 'reconnecting') {
    const since = staleSince === undefined ? '' : ` since ${new Date(staleSince).toLocaleTimeString()}`;
    sentences.unshift(`Reconnecting. What you see may be out of date${since}.`, error?.message ?? '');
  } else if (state === 'loading' && !status.synced) {
    const part = progress && !isFile ? ` ${progress.done} of ${count(progress.total, 'kind')}` : '';
    sentences.unshift(`Reading${part}…`);
  } else if (status.isDump) sentences.unshift('This is a dump. It is read-only.');
  else if (isFile) sentences.unshift('This is the state at the end of the recording. It is read-only.');
  return sentences.filter(Boolean).join(' ');
}

/** The view's title is often cut off, and a welcome view has fixed text, so the scope is always named here. */
export function statusBarText(status: SourceStatus, counts: TreeCounts | undefined, isFile = false): string {
  return [statusBarNews(status, counts), statusBarScope(status, isFile)].filter(Boolean).join(' · ');
}

export function statusBarScope(status: SourceStatus, isFile: boolean): string {
  const { name, readOnly } = status;
  // The contexts of a cloud provider differ at their ends.
  const short = name.length > MAX_NAME_LENGTH ? `…${name.slice(1 - MAX_NAME_LENGTH).toWellFormed()}` : name;
  const scope = escapeUiText(titleOf({ ...status, name: short, readOnly: false }, isFile));
  return readOnly ? `${scope} · $(lock) read-only` : scope;
}

function statusBarNews(status: SourceStatus, counts: TreeCounts | undefined): string {
  if (status.state === 'failed') return '$(debug-disconnect) Linger: not connected';
  if (status.state === 'reconnecting' || status.staleSince !== undefined)
    return '$(sync~spin) Linger: reconnecting';
  if (counts?.stuck) return `$(error) ${counts.stuck.toLocaleString('en-US')} stuck`;
  if (!status.synced || !counts) return '$(sync~spin) Linger';
  if (status.skipped.some(isMissingNamespace)) return '$(warning) Linger: no such namespace';
  const failed = failedReads(status.skipped).length;
  if (failed > 0) return `$(warning) Linger: ${count(failed, 'read')} failed`;
  const found =
    counts.terminating > 0 ? `0 stuck, ${counts.terminating.toLocaleString('en-US')} terminating` : '0 stuck';
  if (status.skipped.length > 0) return `$(eye-closed) ${found}, ${status.skipped.length} skipped`;
  return `${counts.terminating > 0 ? '$(watch)' : '$(pass)'} ${found}`;
}
