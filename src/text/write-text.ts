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

/** For a write that was not made, or may not have been. */
export function notDone(request: WriteRequest, outcome: WriteResult['outcome'], why: string): WriteResult {
  const action = actionText(request).replace(/^./, (letter) => letter.toLowerCase());
  return { outcome, text: `${outcome === 'unknown' ? 'Tried to' : 'Did not'} ${action}. ${why}` };
}

/** One line to paste. */
export function kubectlText({ argv, input }: KubectlCommand, shell: Shell = 'posix'): string {
  const command = shellCommand(argv, shell);
  if (input === undefined) return command;
  return `${shellCommand(shell === 'posix' ? ['printf', '%s', input] : [input], shell)} | ${command}`;
}
