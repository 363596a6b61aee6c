// How a write is named, and the kubectl command that makes it.
import { fieldName } from '../model/json.ts';
import { labelOf } from '../model/objects.ts';
import type { KubectlCommand, WriteRequest, WriteResult } from '../model/writes.ts';
import { shellCommand, type Shell } from './escape.ts';
import { showValue } from './format.ts';

const VERBS: Record<WriteRequest['action'], [toDo: string, done: string]> = {
  'remove-finalizer': ['Remove', 'Removed'],
  'finalize-namespace': ['Finalize', 'Finalized'],
  'force-delete-pod': ['Force-delete', 'Force-deleted'],
  delete: ['Delete', 'Deleted'],
  'restore-value': ['Restore', 'Restored'],
};

/** The one finalizer that a write removes. `finalize-namespace` without one removes all of `spec.finalizers`. */
export function namedFinalizer(request: WriteRequest): string | undefined {
  return 'finalizer' in request ? request.finalizer : undefined;
}

/** `Remove finalizer example.com/cleanup from Widget shop/checkout` */
export function actionText(request: WriteRequest, done = false): string {
  const finalizer = namedFinalizer(request);
  const verb = VERBS[finalizer === undefined ? request.action : 'remove-finalizer'][done ? 1 : 0];
  const label = labelOf(request.object);
  if (finalizer !== undefined) return `${verb} finalizer ${finalizer} from ${label}`;
  if (request.action !== 'restore-value') return `${verb} ${label}`;
  return `${verb} ${fieldName(request.path)} of ${label} to ${showValue(request.value)}`;
}

function infinitive(request: WriteRequest): string {
  return actionText(request).replace(/^./, (letter) => letter.toLowerCase());
}

/** For a write that is about to be sent. It stays true whatever the outcome is. */
export function startedText(request: WriteRequest): string {
  return `Started to ${infinitive(request)}.`;
}

/** For a write that was not made, or may not have been. */
export function notDone(request: WriteRequest, outcome: WriteResult['outcome'], why: string): WriteResult {
  return {
    outcome,
    text: `${outcome === 'unknown' ? 'Tried to' : 'Did not'} ${infinitive(request)}. ${why}`,
  };
}

/** A result's first sentence, which names the write, and the rest. Names and values can hold full stops too. */
export function splitResult(request: WriteRequest, text: string): { heading: string; reason: string } {
  const subject = `${actionText(request).replace(/^\S+/, '')}. `;
  const start = text.indexOf(subject);
  const end = start < 0 ? text.length : start + subject.length;
  return { heading: text.slice(0, end).trim(), reason: text.slice(end) };
}

/** One line to paste. */
export function kubectlText({ argv, input }: KubectlCommand, shell: Shell = 'posix'): string {
  const command = shellCommand(argv, shell);
  if (input === undefined) return command;
  return `${shellCommand(shell === 'posix' ? ['printf', '%s', input] : [input], shell)} | ${command}`;
}
