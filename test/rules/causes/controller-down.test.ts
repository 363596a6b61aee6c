import { expect } from 'vitest';
import {
  allows,
  crd,
  deployment,
  FINALIZER,
  heldBy,
  lease,
  operator,
  operatorPod,
  stuck,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const scaledDown = (name) => ({ message: `Deployment ops/${name} is scaled to 0` });
const crashing = operatorPod({
  status: { containerStatuses: [{ restartCount: 7, state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
});
const helm = {
  annotations: { 'meta.helm.sh/release-name': 'acme', 'meta.helm.sh/release-namespace': 'ops' },
};
const olm = (name) => ({ labels: { [`operators.coreos.com/${name}.ops`]: '' } });
const commands = (...verbs) => verbs.map((verb) => ({ command: expect.arrayContaining([verb]) }));
const LEADER = 'zebra-5d9c7b-x2x4z_1';
const vault = [allows(['watch', 'patch'], ['widgets']), allows(['*'], ['*'], 'vault.invalid')];

ruleTable('controller-down', {
  finds: [
    [
      'a workload by its role, and not an administrator or a reader',
      why(stuck(), [
        operator({ replicas: 0 }),
        operator({ rules: [allows(['*'], ['*'], '*')] }, 'admin'),
        operator({ rules: [allows(['list', 'watch'], ['*'])] }, 'viewer'),
      ]),
      {
        ...scaledDown('zebra'),
        confidence: 'likely',
        finalizer: FINALIZER,
        fixes: offersWrites('remove-finalizer'),
      },
    ],
    [
      'a Pod that crashes, and offers its log first',
      why(stuck(), [operator({ ready: 0 }), crashing]),
      {
        message: 'Deployment ops/zebra has no ready Pod (CrashLoopBackOff)',
        fixes: [{ logs: { uid: crashing.metadata.uid } }, {}, {}],
      },
    ],
    [
      'a Pod that never started, and so has no log to read first',
      why(stuck(), [operator({ ready: 0 }), operatorPod()]),
      { confidence: 'likely', fixes: commands('describe', 'logs', 'remove-finalizer') },
    ],
    [
      'a ready Pod that no longer renews its Lease',
      why(stuck(), [operator(), operatorPod(), lease(LEADER, 600)]),
      { message: 'Deployment ops/zebra no longer renews its Lease' },
    ],
    [
      'a workload by its Helm release alone, when roles cannot be read',
      why(
        stuck(),
        [crd({ metadata: helm }), deployment('zebra', { replicas: 0, metadata: helm })],
        forbidden('ClusterRole.rbac.authorization.k8s.io'),
      ),
      { ...scaledDown('zebra'), confidence: 'possible' },
    ],
    [
      'a workload by its OLM label alone',
      why(stuck(), [
        crd({ metadata: olm('acme') }),
        deployment('zebra', { replicas: 0, metadata: olm('acme') }),
        deployment('okapi', { metadata: olm('other') }),
      ]),
      scaledDown('zebra'),
    ],
    [
      'a workload by the name that the catalog has for it',
      why(stuck(heldBy(['finalizer.keda.sh'])), [deployment('keda-operator', { replicas: 0 })]),
      { ...scaledDown('keda-operator'), evidence: mentions('has the usual name of this controller') },
    ],
    [
      'the second controller of a kind, for its own finalizer only',
      why(stuck(heldBy([FINALIZER, 'vault.invalid/keep'])), [
        operator(),
        operator({ rules: vault, replicas: 0 }, 'okapi'),
      ]),
      {
        rule: 'controller-silent',
        message: 'Deployment ops/zebra is running, but has not removed acme.test/cleanup',
      },
      { ...scaledDown('okapi'), finalizer: 'vault.invalid/keep' },
    ],
    [
      'a controller on a laptop that was stopped',
      why(stuck(), [lease('laptop_6f1c', 600)]),
      { message: 'Its controller no longer renews Lease ops/1a2b3c4d.acme.test' },
    ],
    [
      'a stopped kube-controller-manager',
      why(stuck(heldBy(['orphan'])), [lease('cp', 600, 'kube-system/kube-controller-manager')]),
      { message: 'kube-controller-manager no longer renews its Lease' },
    ],
  ],
  ignores: [
    ['a running controller', why(stuck(), [operator()]), 'controller-silent'],
    [
      'an old copy of it that is scaled to 0, and a Lease that an old Pod left',
      why(stuck(), [
        operator(),
        operatorPod({}, 'zebra-77777b-nnnnn'),
        lease(LEADER, 3600),
        operator({ replicas: 0 }, 'widget-operator-old'),
      ]),
      'controller-silent',
    ],
    [
      'a Pod that is not ready, but renews its Lease',
      why(stuck(), [operator({ ready: 0 }), operatorPod(), lease(LEADER, 5)]),
      'controller-silent',
    ],
    [
      'a workload that is scaled to 0 while a laptop holds the Lease',
      why(stuck(), [operator({ replicas: 0 }), lease('laptop_6f1c', 5)]),
      'controller-silent',
    ],
  ],
});
