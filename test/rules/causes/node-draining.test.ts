import { expect, test } from 'vitest';
import {
  ago,
  allows,
  deleted,
  event,
  heldBy,
  make,
  node,
  operator,
  ownedBy,
  stoppingPod,
  withFields,
} from '../builders.ts';
import { budget, drainedNode, drainers, KARPENTER, runningPod } from '../drain-builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const drain = (object, others, options?) => why(object, [drainers, ...others], options);
const blocked = { rule: 'eviction-blocked' };
const guarded = [runningPod(), budget()];
const nodeClaim = deleted(
  make('karpenter.sh/v1', 'NodeClaim', 'default-x7', {
    ...heldBy([KARPENTER], 'karpenter'),
    status: { nodeName: 'worker', providerID: 'aws:///i-1' },
  }),
);
const machine = (reason = 'DrainingNode') =>
  deleted(
    make('cluster.x-k8s.io/v1beta2', 'Machine', 'fleet/m', {
      ...heldBy(['machine.cluster.x-k8s.io']),
      spec: { providerID: 'aws:///i-1' },
      status: {
        nodeRef: { name: 'worker' },
        conditions: [{ type: 'Deleting', status: 'True', reason, lastTransitionTime: ago(500) }],
      },
    }),
  );
const nodeOn = (providerID) => withFields(node('True'), { spec: { providerID } });
const acme = operator({ rules: [allows(['*'], ['nodes'], '')] }, 'acme');
const daemonPod = runningPod({ metadata: ownedBy(make('apps/v1', 'DaemonSet', 'shop/agent')) });

ruleTable('node-draining', {
  finds: [
    [
      'a normal drain, and does not offer the removal',
      drain(drainedNode(), [runningPod(), stoppingPod(-20)]),
      { message: 'Waiting for its Pods to be evicted', confidence: 'likely', fixes: offersWrites() },
    ],
    [
      'a NodeClaim, and follows it to its Node and the budget',
      drain(nodeClaim, [drainedNode(), guarded]),
      { message: 'Waiting on its Node' },
      { object: { kind: 'Node' } },
      blocked,
    ],
    [
      'a Machine whose Node is in this cluster',
      drain(machine(), [nodeOn('aws:///i-1'), guarded]),
      { message: 'Waiting for the Pods of its Node to be evicted' },
      blocked,
    ],
    [
      'a Machine whose Node only has the name of one here, and blames no budget',
      drain(machine(), [nodeOn('aws:///i-2'), guarded]),
      { evidence: mentions('is not in this cluster') },
    ],
    [
      'a Pod that does not stop, under another controller that drains',
      why(drainedNode(900, 'acme.test/drain', 'acme'), [acme, stoppingPod(600)]),
      {},
      { rule: 'grace-period' },
    ],
    [
      'only a lead, when the budgets cannot be read',
      drain(drainedNode(), guarded, forbidden('PodDisruptionBudget.policy')),
      { confidence: 'possible', evidence: mentions('could not all be read') },
      { rule: 'controller-silent' },
    ],
    [
      'only a lead, when the Pods cannot be read',
      drain(drainedNode(), [guarded, event(drainedNode(), 'Normal', 'Draining', '', 500)], forbidden('Pod')),
      { rule: 'cleanup-pending' },
      { confidence: 'possible', evidence: mentions('The Pods on the Node could not be read') },
    ],
  ],
  ignores: [
    ['a Node with only a DaemonSet Pod', drain(drainedNode(), [daemonPod, budget()]), 'controller-silent'],
    [
      'a Pod that tolerates the taint of Karpenter',
      drain(drainedNode(), [runningPod({ spec: { tolerations: [{ operator: 'Exists' }] } }), budget()]),
      'controller-silent',
    ],
    ['a Pod that Karpenter has given up on', drain(drainedNode(), [stoppingPod(300)]), 'controller-silent'],
    [
      'Pods that nothing protects and nothing evicts',
      drain(drainedNode(), [runningPod()]),
      'controller-silent',
    ],
    [
      'a finalizer that has nothing to do with a drain',
      why(drainedNode(600, 'acme.test/inventory', 'acme'), [acme, guarded]),
      'controller-silent',
    ],
    [
      'a Machine that is past its drain',
      drain(machine('WaitingForInfrastructureDeletion'), [nodeOn('aws:///i-1'), guarded]),
      'cleanup-pending',
    ],
  ],
});

test.each([
  ['Failed to drain node, evicting pod violates a PDB', ['node-draining']],
  ['Failed to drain node, connection refused', ['cleanup-failing', 'node-draining']],
])('during a drain, "%s" gives %s and no offer to remove the finalizer', async (message, rules) => {
  const object = drainedNode(90);
  const findings = await drain(object, [
    runningPod(),
    budget({ healthy: 2, needed: 2, expected: 3, since: 20 }),
    event(object, 'Warning', 'FailedDraining', message, 10, { source: { component: 'karpenter' } }),
  ])();
  expect(findings).toMatchObject(rules.map((rule) => ({ rule, fixes: offersWrites() })));
});
