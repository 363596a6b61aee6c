import { expect } from 'vitest';
import { ago, event, FINALIZER, heldBy, NOW, operator, statusEntry, stuck, withFields } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const written = (secondsAgo, status = {}, manager = 'manager') =>
  stuck({
    ...heldBy([FINALIZER], 'manager', statusEntry(manager, secondsAgo)),
    status: { phase: 'Deleting', ...status },
  });
const step = (component, fields = {}) =>
  event(stuck(), 'Normal', 'Draining', 'Evicted Pod 3 of 5', 30, { source: { component }, ...fields });

/** Linger saw the controller write each of these statuses, 10 s apart. */
function watched(...statuses) {
  const revisions = statuses.map((status, position) => {
    const secondsAgo = 10 * (statuses.length - position);
    return { object: written(secondsAgo, status), time: NOW - secondsAgo * 1000 };
  });
  return why(revisions.at(-1).object, [operator()], { revisions });
}

ruleTable('cleanup-in-progress', {
  finds: [
    [
      'a recent status write, and does not offer the removal',
      why(written(30), [operator()]),
      { confidence: 'likely', fixes: [{ text: expect.stringMatching(/^Wait/) }] },
    ],
    [
      'a new Event of the controller',
      why(stuck(), [operator(), step('widget-controller')]),
      { evidence: mentions('3 of 5') },
    ],
    [
      'a count that falls',
      watched({ remaining: 5, checked: ago(20) }, { remaining: 4, checked: ago(10) }),
      { evidence: mentions('status.remaining changed to 4') },
    ],
    ['only a lead, if the controller has no workload', why(written(30)), { confidence: 'possible' }],
  ],
  ignores: [
    [
      'the first report of a wait',
      why(stuck(), [operator(), step('widget-controller', { message: 'Waiting for 3 Pods' })]),
      'cleanup-pending',
    ],
    ['a write more than 5 minutes ago', why(written(400), [operator()]), 'cleanup-pending'],
    ['a write by kubectl', why(written(30, {}, 'kubectl-patch'), [operator()]), 'controller-silent'],
    [
      'a write by another controller',
      why(written(30, {}, 'cost-reporter'), [operator()]),
      'controller-silent',
    ],
    [
      'a write that says nothing about a cleanup',
      why(withFields(written(30), { status: { phase: 'Ready' } }), [operator()]),
      'controller-silent',
    ],
    [
      'a timestamp that may only tick',
      why(written(30, { lastSync: ago(30) }), [operator()]),
      'cleanup-pending',
    ],
    [
      'a timestamp that is seen to tick',
      watched({ lastSync: ago(20) }, { lastSync: ago(10) }),
      'cleanup-pending',
    ],
    ['a count of attempts', watched({ attempts: 228 }, { attempts: 229 }), 'cleanup-pending'],
    [
      'an Event that is sent again',
      why(stuck(), [operator(), step('widget-controller', { count: 40 })]),
      'cleanup-pending',
    ],
    ['an Event of another component', why(stuck(), [operator(), step('autoscaler')]), 'controller-silent'],
    ['the last write of a controller that is uninstalled', why(written(200)), 'cleanup-pending'],
    [
      'a controller that writes, but is refused',
      why(written(30), [operator()], { dryRun: { status: 400, message: 'no' } }),
      'admission-blocks',
    ],
  ],
});
