// What the view and the status bar say about a run of this window.
import { isPaused } from '../../model/deadlines.ts';
import { isWaitingForProgram } from '../../model/run.ts';
import { isComplete } from '../../model/skipped.ts';
import type { SourceStatus } from '../../protocol/sources.ts';
import type { TreeCounts } from '../../protocol/tree.ts';
import { escapeUiText } from '../../text/escape.ts';
import { count, shorten } from '../../text/format.ts';
import { IN_TERMINAL } from '../../text/scope-text.ts';
import { messageFor, statusBarScope, type ViewState } from './wording.ts';

const MAX_COMMAND_LENGTH = 30;

export function runViewState(status: SourceStatus): ViewState {
  return status.state === 'failed' ? 'runFailed' : isWaitingForProgram(status) ? 'runWaiting' : 'tree';
}

export function runTitle({ run }: SourceStatus): string {
  return `Run: ${run?.command ?? ''}`;
}

export function runMessage(status: SourceStatus): string {
  const { run, state, name, synced } = status;
  const what = `"${shorten(run?.command ?? '', MAX_COMMAND_LENGTH)}" on ${name}`;
  const news =
    state === 'recorded'
      ? `Ended: ${what}. ${synced ? 'This is the state at its end.' : 'Linger had not listed the cluster yet.'}`
      : isPaused(run?.pauses)
        ? `At a breakpoint: ${what}. This time does not count as stuck.`
        : `Running ${what}.`;
  return [news, messageFor(status, false), run?.inTerminal && IN_TERMINAL].filter(Boolean).join(' ');
}

export function runStatusBarText(status: SourceStatus, counts: TreeCounts | undefined): string {
  const { run, state } = status;
  const name = `Run ${escapeUiText(shorten(run?.command ?? '', MAX_COMMAND_LENGTH))}`;
  if (state === 'failed') return `$(debug-disconnect) ${name}: not recording`;
  if (isWaitingForProgram(status)) return `$(sync~spin) ${name}: waiting`;
  const [icon, phase] =
    state === 'recorded'
      ? ['debug-stop', 'ended']
      : isPaused(run?.pauses)
        ? ['debug-pause', 'at a breakpoint']
        : ['record', ''];
  const parts = [
    phase,
    counts && `${counts.stuck.toLocaleString('en-US')} stuck, ${count(counts.warnings, 'warning')}`,
    (!counts || !isComplete(status)) && 'incomplete',
  ];
  return `$(${icon}) ${name}: ${parts.filter(Boolean).join(', ')} · ${statusBarScope(status, false)}`;
}
