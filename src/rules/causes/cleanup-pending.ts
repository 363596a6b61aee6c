import type { Finding } from '../../model/findings.ts';
import { shorten } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isIdentified } from '../controller/controller.ts';
import { controllerOf } from '../controller/identify.ts';
import { ongoingSignals, recentStep } from '../controller/progress.ts';
import { quoteSignals, signalsOf } from '../controller/signals.ts';
import { logFixes } from '../controller/workloads.ts';
import type { Rule } from '../rule.ts';
import { finalizerHints } from '../shared/finalizer-hints.ts';
import { cause } from '../shared/finding-parts.ts';

const ID = 'cleanup-pending';

export const cleanupPending: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller reports that its cleanup has not finished.',
  explanation: [
    'The controller of this finalizer says that it is deleting or waiting, for example with the reason `Terminating`. It reports no failure, and Linger sees no recent progress. That may be a normal wait or a hang, so Linger does not offer to remove the finalizer.',
  ],
  fix: 'Find out what the controller waits for, from its message or its log.',
  causes: { progress: check, isGuess: () => true, keepsFinalizer: true },
};

async function check(context: FinalizerContext): Promise<Finding[]> {
  const { facts, finalizer, catalogEntry } = context;
  const ongoing = await ongoingSignals(context);
  const [first] = ongoing;
  if (!first || (await recentStep(context))) return [];
  const controller = await controllerOf(context);
  const { workload, evidence } = controller;
  const rest = (await signalsOf(context)).filter(
    (signal) => !ongoing.includes(signal) && signal.meaning !== 'other',
  );
  // `FailedDraining` in a verdict would read as a failure.
  const reason =
    /^\w+ing$/.test(first.reason) && !/^(Failed|Logging)/.test(first.reason)
      ? ` (${shorten(first.reason, 60)})`
      : '';
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'cleanup not finished' },
      message: `Cleanup for ${finalizer} has not finished${reason}`,
      confidence: isIdentified(controller) ? 'likely' : 'possible',
      evidence: [
        ...quoteSignals(ongoing),
        { text: 'Linger cannot tell whether the cleanup moves on: it saw no recent step' },
        ...(catalogEntry ? [{ text: `This finalizer usually waits for: ${catalogEntry.waitsFor}` }] : []),
        ...quoteSignals(rest),
        ...(await finalizerHints(context)),
        ...evidence,
      ],
      fixes: [
        {
          text:
            catalogEntry?.saferWay ?? 'Find out what the controller waits for, from its message or its log',
        },
        ...(workload ? await logFixes(facts, workload) : []),
      ],
    }),
  ];
}
