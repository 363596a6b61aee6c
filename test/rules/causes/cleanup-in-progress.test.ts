import { expect } from 'vitest';
import {
  conditions,
  event,
  FINALIZER,
  heldBy,
  operator,
  statusEntry,
  stuck,
  withFields,
} from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const written = (secondsAgo, manager = 'manager') =>
  stuck(heldBy([FINALIZER], 'manager', statusEntry(manager, secondsAgo)));

ruleTable('cleanup-in-progress', {
  finds: [
    [
      'a recent status write, and does not offer the removal',
      why(
        withFields(
          written(30),
          conditions(
            ['Ready', 'False', 'Deleting'],
            ['Installed', 'True'],
            ['FailoverReady', 'True'],
            ['Degraded', 'False', 'NoErrors'],
          ),
        ),
      ),
      { confidence: 'likely', fixes: [{ text: expect.stringMatching(/^Wait/) }] },
    ],
    [
      'a recent Normal Event',
      why(stuck(), [operator(), event(stuck(), 'Normal', 'Draining', '3 left')]),
      { evidence: mentions('3 left') },
    ],
  ],
  ignores: [
    ['a write more than 5 minutes ago', why(written(400), [operator()]), 'controller-silent'],
    ['a write by kubectl', why(written(30, 'kubectl-patch'), [operator()]), 'controller-silent'],
    [
      'a controller that writes, but is refused',
      why(written(30), [operator()], { dryRun: { status: 400, message: 'no' } }),
      'admission-blocks',
    ],
  ],
});
