import { isPaused } from '../../model/deadlines.ts';
import type { Finding } from '../../model/findings.ts';
import type { FinalizerContext } from '../cause-context.ts';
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
  summary: 'The operator that you are debugging is stopped at a breakpoint.',
  explanation: [
    'The object waits for a finalizer while the debugger holds the program of a launch configuration with `"linger": true`. That time counts towards no deadline.',
    'The finding is `possible`, since the finalizer may belong to another controller. A deletion that was stuck before the program stopped keeps its own causes.',
  ],
  fix: 'Continue the program.',
  causes: { finalizerBlocker: check, keepsFinalizer: true },
};

function check(context: FinalizerContext): Finding[] {
  const { facts, deletion, finalizer, foreseen } = context;
  if (!isPaused(facts.settings.pauses) || foreseen || isBuiltInFinalizer(context)) return [];
  if (hasWaited(facts, deletion.deadline)) return [];
  return [
    cause(context, {
      rule: ID,
      message: 'Stopped at a breakpoint',
      confidence: 'possible',
      evidence: [
        { text: `The debugger holds the program. If ${finalizer} is its finalizer, it cannot remove it now` },
        { text: 'Time at a breakpoint does not count as stuck' },
      ],
      fixes: [{ text: 'Continue the program' }],
    }),
  ];
}
