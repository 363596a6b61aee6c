import { ago } from '../builders.ts';
import { budget, drainedNode, drainers, runningPod } from '../drain-builders.ts';
import { why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

/** The drain began two minutes ago. */
const drain = (...others) => why(drainedNode(120), [drainers, ...others]);
const draining = { rule: 'node-draining', fixes: offersWrites() };
const notReady = runningPod({ status: { phase: 'Running' } });
const marked = (value) =>
  runningPod({
    metadata: { annotations: { 'karpenter.sh/do-not-disrupt': value } },
    status: { phase: 'Running', startTime: ago(3600) },
  });

ruleTable('eviction-blocked', {
  finds: [
    [
      'a budget that needs all its Pods',
      drain(runningPod(), budget()),
      draining,
      {
        message: 'PodDisruptionBudget shop/db allows no eviction',
        confidence: 'likely',
        evidence: mentions('Pod shop/db-0 is on the Node'),
        fixes: mentions('Add a replica'),
      },
    ],
    [
      'a budget whose other Pod has long been unhealthy',
      drain(runningPod(), budget({ expected: 2 })),
      draining,
      { evidence: mentions('1 of 2 are healthy'), fixes: mentions('why the other Pods') },
    ],
    [
      'a Pod that is not ready, under a budget that is not met',
      drain(notReady, budget({ healthy: 0 })),
      draining,
      { fixes: mentions('AlwaysAllow') },
    ],
    [
      'two budgets for one Pod, although both allow a disruption',
      drain(runningPod(), budget({ needed: 0 }), budget({ needed: 0, spec: { selector: {} } }, 'shop/all')),
      draining,
      {
        message:
          'More than one budget selects a Pod: PodDisruptionBudget shop/db, PodDisruptionBudget shop/all',
      },
    ],
    [
      'a Pod that Karpenter must not disrupt',
      drain(marked('true')),
      draining,
      { message: 'A Pod with the annotation karpenter.sh/do-not-disrupt is not evicted' },
    ],
  ],
  ignores: (
    [
      ['a budget that allows a disruption', runningPod(), budget({ healthy: 2, expected: 2 })],
      ['a budget whose evicted Pod is being replaced', runningPod(), budget({ expected: 2, since: 20 })],
      ['a budget in another namespace', runningPod(), budget({}, 'other/db')],
      ['a budget with no selector', runningPod(), budget({ spec: { selector: undefined } })],
      [
        'a budget for a Pod on another Node',
        runningPod({ spec: { nodeName: 'other' } }),
        runningPod({ metadata: { labels: {} } }, 'shop/web'),
        budget(),
      ],
      ['a Pending Pod', runningPod({ status: { phase: 'Pending' } }), budget({ healthy: 0 })],
      [
        'a Pod that is not ready, with AlwaysAllow',
        notReady,
        budget({ healthy: 0, spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' } }),
      ],
      ['a Pod that is not ready, under a budget that is met', notReady, budget({ expected: 2 })],
      ['a do-not-disrupt duration that has ended', marked('30m')],
    ] as const
  ).map(([name, ...others]) => [name, drain(...others), 'node-draining']),
});
