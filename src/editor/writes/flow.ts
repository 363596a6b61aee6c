// One write to one object: plan it, confirm it, make it and report the result.
import * as vscode from 'vscode';
import { LingerError, messageOf, problemOf } from '../../model/errors.ts';
import { copiesOf } from '../../model/finalizers.ts';
import { labelOf } from '../../model/objects.ts';
import {
  OUTCOMES,
  type KubectlCommand,
  type WritePlan,
  type WriteRequest,
  type WriteResult,
} from '../../model/writes.ts';
import { confirmationOf } from '../../rules/confirmation.ts';
import { escapeUiText, printable } from '../../text/escape.ts';
import { actionText, namedFinalizer, notDone, kubectlText, splitResult } from '../../text/write-text.ts';
import type { Context } from '../context.ts';
import { notify } from '../messages.ts';
import { userShell } from '../user-shell.ts';
import { requireTrust } from '../source-pool.ts';
import { ask, confirmByTyping, showFixes } from './dialogs.ts';
import { findRefusals, showFailedWrite } from './failure.ts';

const COPY = 'Copy as kubectl Command';
const SAFER = 'Safer Fixes…';
const BUTTONS: Record<WriteRequest['action'], string> = {
  'remove-finalizer': 'Remove Finalizer',
  'finalize-namespace': 'Finalize Namespace',
  'force-delete-pod': 'Force-Delete Pod',
  delete: 'Delete',
  'restore-value': 'Restore Value',
};

/** Hidden commands can still be called, so each one checks. */
export function requireCluster({ sources }: Context, source: string): void {
  const spec = sources.spec(source);
  if (spec.kind === 'file')
    throw new LingerError(
      'refused',
      'A recording or an audit log cannot be changed. Connect to the cluster, and act on the object there.',
    );
  requireTrust();
}

/** `purpose` is repeated in full, since a picker may have cut off a warning at its end. */
export async function copyCommand(command: KubectlCommand, purpose = ''): Promise<void> {
  const shell = userShell();
  await vscode.env.clipboard.writeText(kubectlText(command, shell));
  notify(
    'info',
    `Copied the command${shell === 'posix' ? '' : ', quoted for PowerShell 7.3 or newer'}. Nothing has been run. ${purpose}`.trim(),
  );
}

export async function copyWrite(context: Context, source: string, request: WriteRequest): Promise<void> {
  requireCluster(context, source);
  await copyCommand(await context.engine.planKubectl({ source, request }));
}

export function overrideLive({ object }: WriteRequest): Thenable<boolean> {
  const why =
    'Its finalizer blocks nothing now. Without it, a later deletion skips the controller’s cleanup, unless the controller adds it again.';
  return ask(`${labelOf(object)} is not being deleted.`, [[why]], 'Continue Anyway').then(Boolean);
}

export async function runWrite(context: Context, source: string, request: WriteRequest): Promise<void> {
  const plan = await planOrOfferCommand(context, source, request);
  if (!plan || !(await confirmed(plan, source))) return;
  const options = {
    // A progress toast could make VS Code drop the toast with the result.
    location: vscode.ProgressLocation.Window,
    title: escapeUiText(`${actionText(plan.request)}…`),
  };
  const result = await vscode.window.withProgress(options, () => perform(context, source, plan));
  const { backup, outcome, text } = result;
  if (!OUTCOMES[outcome]) {
    const [finding] = await findRefusals(context, source, [{ object: request.object, reason: text }]);
    return showFailedWrite(source, { ...splitResult(plan.request, text), finding, backup });
  }
  const actions = {
    ...(backup && { 'Open Backup': ['vscode.open', vscode.Uri.file(backup)] as [string, unknown] }),
  };
  notify('info', text, actions);
}

/** The engine reports every failure as a result, so a rejection means that it died with the write under way. */
export async function perform(
  { engine, log }: Context,
  source: string,
  plan: WritePlan,
): Promise<WriteResult> {
  const result = await engine.performWrite({ source, plan }).catch((error: unknown) => {
    if (problemOf(error) === 'refused' || problemOf(error) === 'not-found') throw error;
    return notDone(plan.request, 'unknown', `${messageOf(error)} Look at the object before you try again.`);
  });
  log.info(escapeUiText(`${plan.context}: ${result.text}`));
  return result;
}

/** A user who may not write here is offered the kubectl command, to give to someone who may. */
async function planOrOfferCommand(
  context: Context,
  source: string,
  request: WriteRequest,
): Promise<WritePlan | undefined> {
  requireCluster(context, source);
  try {
    return await context.withProgress(`Checking ${labelOf(request.object)} with a dry run`, (_task, signal) =>
      context.engine.planWrite({ source, request }, signal),
    );
  } catch (error) {
    if (!(error instanceof LingerError) || error.problem === 'cancelled') throw error;
    const { problem, message: reason } = error;
    const { text } = notDone(request, 'failed', reason);
    context.log.warn(printable(text));
    const [finding] = await findRefusals(context, source, [{ object: request.object, reason }]);
    const readOnly = problem === 'refused' && context.sources.status(source)?.readOnly;
    // A webhook can answer 403 too, and would refuse the command as well.
    if (readOnly || (problem === 'forbidden' && !finding))
      notify('warning', reason, {
        [COPY]: ['linger.copyKubectl', { source, fix: { text: '', write: request } }],
      });
    else await showFailedWrite(source, { ...splitResult(request, text), finding });
    return undefined;
  }
}

async function confirmed(plan: WritePlan, source: string): Promise<boolean> {
  const { request, basis } = plan;
  // If the finalizer is listed twice, the other copy still protects the object.
  const unprotects =
    request.action === 'remove-finalizer' &&
    !basis.terminating &&
    copiesOf(request.finalizer, basis.finalizers) === 1;
  if (unprotects && !(await overrideLive(request))) return false;
  const action = namedFinalizer(request) === undefined ? request.action : 'remove-finalizer';
  const proceed = BUTTONS[action] + (plan.typeName ? '…' : '');
  const safer = plan.cause?.saferFix ? [SAFER] : [];
  const choice = await ask(`${actionText(request)}?`, confirmationOf(plan), proceed, ...safer, COPY);
  if (choice === COPY) await copyCommand(plan.kubectl);
  if (choice === SAFER) await showFixes({ source, object: request.object });
  if (choice !== proceed) return false;
  return !plan.typeName || confirmByTyping(`${actionText(request)} in ${plan.context}`, request.object.name);
}
