import { isPaused, pausedMs } from '../../model/deadlines.ts';
import type { Finding } from '../../model/findings.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { commandAsController } from '../controller/command.ts';
import { isBuiltInFinalizer } from '../controller/identify.ts';
import type { Rule } from '../rule.ts';
import { hasWaited } from '../shared/deadlines.ts';
import { cause } from '../shared/finding-parts.ts';

const ID = 'controller-at-breakpoint';

export const controllerAtBreakpoint: Rule = {
  id: ID,
  group: 'controller',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The operator that you are debugging is stopped at a breakpoint, or was.',
  explanation: [
    'The object has waited for a finalizer while the debugger held the program of a launch configuration with `"linger": true`. That time counts towards no deadline.',
    'The finding is only `possible` until the program has shown that the finalizer is its own. A deletion that is stuck even without that time gets its usual causes.',
  ],
  fix: 'Let the program run.',
  causes: {
    // While the program is stopped, what looks like its fault is none, such as a Lease that has expired.
    finalizerBlocker: (context) =>
      isPaused(context.facts.settings.pauses) ? report(context, 'Stopped at a breakpoint') : [],
    progress: (context) => {
      const { facts, deletion } = context;
      const wasPaused = pausedMs(deletion.requested, facts.now, facts.settings.pauses) > 0;
      return wasPaused ? report(context, 'Delayed by a breakpoint') : [];
    },
    keepsFinalizer: true,
  },
};

async function report(context: FinalizerContext, message: string): Promise<Finding[]> {
  const { facts, ref, deletion, finalizer, foreseen } = context;
  if (foreseen || isBuiltInFinalizer(context) || hasWaited(facts, deletion.deadline)) return [];
  const { controller } = (await commandAsController(context)) ?? {};
  // The program has finalizers of its own, and this is not one of them.
  if (!controller && (await facts.run(ref))?.finalizers.length) return [];
  return [
    cause(context, {
      rule: ID,
      verdict: { words: isPaused(facts.settings.pauses) ? 'at a breakpoint' : 'delayed by debugging' },
      message,
      confidence: controller?.confidence ?? 'possible',
      evidence: [
        { text: 'Time in which the debugger holds the program does not count as stuck' },
        ...(controller?.evidence ?? [{ text: `The program may be the controller of ${finalizer}` }]),
      ],
      fixes: [{ text: 'Let the program run' }],
    }),
  ];
}
