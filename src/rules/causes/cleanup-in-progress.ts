import type { Finding } from '../../model/findings.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isIdentified } from '../controller/controller.ts';
import { controllerOf } from '../controller/identify.ts';
import { ongoingSignals, recentStep } from '../controller/progress.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';

const ID = 'cleanup-in-progress';

export const cleanupInProgress: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The controller is still working on its cleanup.',
  explanation: [
    'The controller of this finalizer says that its cleanup is under way, and in the last 5 minutes it changed the status or sent a new Event. Linger does not offer to remove the finalizer.',
    'These are not progress: a timestamp, a count of attempts, a value that returns, a repeated Event, and anything from another component. If Linger finds no workload for the controller, the step must be from the last minute, and the finding is only `possible`.',
  ],
  fix: 'Wait.',
  causes: { progress: check, isGuess: () => true, keepsFinalizer: true },
};

async function check(context: FinalizerContext): Promise<Finding[]> {
  const step = await recentStep(context);
  if (!step) return [];
  const controller = await controllerOf(context);
  const { evidence } = controller;
  const statements = (await ongoingSignals(context)).map((signal) => signal.evidence);
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'cleanup in progress' },
      message: `Cleanup for ${context.finalizer} is making progress`,
      confidence: isIdentified(controller) ? 'likely' : 'possible',
      evidence: [...new Set([step, ...statements.slice(0, 3)]), ...evidence.filter((each) => each.object)],
      fixes: [{ text: 'Wait. If you remove the finalizer now, the cleanup stays unfinished' }],
    }),
  ];
}
