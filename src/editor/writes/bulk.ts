import * as vscode from 'vscode';
import { runBulk, type BulkOptions } from '../../async/bulk.ts';
import { LingerError, messageOf } from '../../model/errors.ts';
import { labelOf } from '../../model/objects.ts';
import type { Dependents, PendingFinalizer, WritePlan, WriteRequest } from '../../model/writes.ts';
import { catalogLines, causeLines, destinationLine } from '../../rules/confirmation.ts';
import { dependentsLines, dependentsSummary } from '../../text/dependents-text.ts';
import { escapeUiText } from '../../text/escape.ts';
import { count, listNames } from '../../text/format.ts';
import { notDone } from '../../text/write-text.ts';
import type { Argument, Context } from '../context.ts';
import { notify } from '../messages.ts';
import { withCancellableProgress } from '../progress.ts';
import { startingWith } from '../recent-timelines.ts';
import { reportResults, type ObjectResult } from './bulk-report.ts';
import { ask, confirmByTyping, SURVIVES_DOUBLE_CLICK } from './dialogs.ts';
import { perform, requireCluster } from './flow.ts';

const WARNINGS_SHOWN = 4;

export async function removeFromMany(context: Context, source: string, argument?: Argument): Promise<void> {
  requireCluster(context, source);
  if (context.sources.status(source)?.readOnly)
    throw new LingerError(
      'refused',
      'This context is read-only, so Linger changes nothing in it. The setting linger.readOnlyContexts decides that.',
    );
  const group = await pickFinalizer(context, source, argument);
  if (!group) return;
  const { finalizer, held } = group;
  const requests = held.map(({ object }): WriteRequest => ({
    action: 'remove-finalizer',
    object,
    finalizer,
  }));

  const checks = await withBulkProgress<WriteRequest, WritePlan | ObjectResult>(
    'Checking with a dry run',
    requests,
    {
      run: async (request) => {
        const check = await context.engine.checkWrite({ source, request });
        return 'outcome' in check ? { ...check, request } : check;
      },
      failed: (request, error) => undone(request, 'failed', messageOf(error)),
      cancelled: (request) => undone(request, 'cancelled', 'Cancelled.'),
    },
  );
  const refused = checks.filter((check) => 'outcome' in check);
  if (refused.some(({ outcome }) => outcome === 'cancelled')) return;
  const passed = checks.filter((check) => 'basis' in check);
  if (passed.length === 0) return reportResults(context, source, finalizer, refused);

  const chosen = await review(finalizer, passed, held, refused.length);
  if (!chosen) return;
  if (chosen.length === 0) {
    if (refused.length > 0) await reportResults(context, source, finalizer, refused);
    return notify(
      'info',
      `No object was selected, so nothing was changed. Select each object that should lose ${finalizer}.`,
    );
  }
  const { plans, dependents } = await context.withProgress('Checking what else is deleted', (_task, signal) =>
    context.engine.planTogether({ source, plans: chosen }, signal),
  );
  if (!(await confirmAll(finalizer, plans, dependents, refused.length))) return;
  const results = await withBulkProgress<WritePlan, ObjectResult>(`Removing ${finalizer}`, plans, {
    run: async (plan) => ({ ...(await perform(context, source, plan)), request: plan.request }),
    failed: ({ request }, error) => undone(request, 'failed', messageOf(error)),
    cancelled: ({ request }) => undone(request, 'cancelled', 'Cancelled.'),
  });
  await reportResults(context, source, finalizer, [...results, ...refused]);
}

function undone(request: WriteRequest, outcome: ObjectResult['outcome'], why: string): ObjectResult {
  return { ...notDone(request, outcome, why), request };
}

async function pickFinalizer(
  { engine, sources, timelines }: Context,
  source: string,
  argument: Argument | undefined,
): Promise<{ finalizer: string; held: PendingFinalizer[] } | undefined> {
  const named = argument?.finalizer ?? argument?.finding?.finalizer;
  const pending = await engine.pendingFinalizers({ source, uids: argument?.objects?.map(({ uid }) => uid) });
  const groups = pending.filter(({ finalizer }) => finalizer === (named ?? finalizer));
  if (groups.length === 0) {
    const soFar = sources.status(source)?.synced ? '' : ' Linger is still listing the cluster.';
    notify('info', `No terminating object in view has ${named ?? 'a finalizer'}.${soFar}`);
    return undefined;
  }
  if (groups.length === 1 && (named ?? argument?.objects)) return groups[0];
  const isOpen = ({ object }: PendingFinalizer): boolean => object.uid === timelines.object?.uid;
  const items = startingWith(groups, ({ held }) => held.some(isOpen)).map((group) => {
    const early = group.held.filter(({ overdue }) => !overdue).length;
    return {
      label: escapeUiText(group.finalizer),
      description: `${count(group.held.length, 'terminating object')}${early > 0 ? `, ${early} not overdue` : ''}`,
      group,
    };
  });
  return (
    await vscode.window.showQuickPick(items, { title: 'Remove which finalizer?', ...SURVIVES_DOUBLE_CLICK })
  )?.group;
}

function withBulkProgress<Item, Result>(
  title: string,
  items: Item[],
  options: Omit<BulkOptions<Item, Result>, 'signal'>,
): Thenable<Result[]> {
  const total = items.length;
  return withCancellableProgress(title, (report, signal) =>
    runBulk(items, {
      ...options,
      signal,
      progress: (done) => report({ message: `${done} of ${total}`, done, total }),
    }),
  );
}

/** Lets the user uncheck objects. Those that are not overdue, and removals that can destroy data, start unchecked. */
async function review(
  finalizer: string,
  plans: WritePlan[],
  held: PendingFinalizer[],
  refused: number,
): Promise<WritePlan[] | undefined> {
  const early = new Map(
    held.filter(({ overdue }) => !overdue).map(({ object, state }) => [object.uid, state]),
  );
  const items = plans.map((plan) => {
    const state = early.get(plan.request.object.uid);
    const marks = [
      ...(plan.typeName ? ['Can destroy data.'] : []),
      ...(state ? [`Not overdue: ${state}.`] : []),
    ];
    return {
      label: escapeUiText(labelOf(plan.request.object)),
      description: escapeUiText([...marks, plan.vanishes ? 'Will be deleted.' : plan.effect].join(' ')),
      detail: escapeUiText(detailOf(plan)) || undefined,
      picked: marks.length === 0,
      plan,
    };
  });
  const chosen = await vscode.window.showQuickPick(items, {
    title: escapeUiText(`Remove ${finalizer} from these objects`),
    placeHolder:
      refused > 0
        ? `${count(refused, 'more object')} failed the check; the report will say why`
        : 'Only the checked objects lose the finalizer',
    canPickMany: true,
    ignoreFocusOut: true,
    matchOnDescription: true,
  });
  return chosen?.map(({ plan }) => plan);
}

function detailOf({ dependents, request, warnings }: WritePlan): string {
  const summary = dependents ? dependentsSummary(dependents, request.object.namespace) : '';
  return [summary, ...warnings].join(' ').trim();
}

async function confirmAll(
  finalizer: string,
  plans: WritePlan[],
  dependents: Dependents | undefined,
  refused: number,
): Promise<boolean> {
  const risky = plans.filter((plan) => plan.typeName);
  const sample = risky[0] ?? plans[0];
  if (!sample) return false;
  const vanishing = plans.filter((plan) => plan.vanishes).length;
  const warnings = [...new Set(plans.flatMap((plan) => plan.warnings))];
  const hidden = warnings.length - WARNINGS_SHOWN;
  const oneCause = plans.every(({ cause }) => cause?.message === sample.cause?.message);
  const choice = await ask(
    `Remove finalizer ${finalizer} from ${count(plans.length, 'object')}?`,
    [
      [
        destinationLine(sample),
        `${listNames(
          plans.map(({ request }) => labelOf(request.object)),
          6,
        )}.`,
        `${vanishing} of them will then be deleted. This cannot be undone.`,
        ...(refused > 0
          ? [`${count(refused, 'other object')} failed the check, and will not be changed.`]
          : []),
      ],
      dependents ? dependentsLines(dependents, '', 'them') : [],
      [
        ...warnings.slice(0, WARNINGS_SHOWN).map((warning) => `Warning: ${warning}`),
        ...(hidden > 0 ? [`The list that you reviewed has ${count(hidden, 'more warning')}.`] : []),
      ],
      oneCause ? causeLines(sample) : [],
      catalogLines(sample),
    ],
    `Remove from ${count(plans.length, 'Object')}${risky.length > 0 ? '…' : ''}`,
  );
  if (!choice) return false;
  for (const [index, { request, context }] of risky.entries()) {
    const title = `${labelOf(request.object)} in ${context} (${index + 1} of ${risky.length})`;
    if (!(await confirmByTyping(title, request.object.name))) return false;
  }
  return true;
}
