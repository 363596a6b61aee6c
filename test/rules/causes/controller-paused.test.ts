import { conditions, deleted, deployment, make, operator, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { ruleTable } from '../table.ts';

const paused = (fields) => why(stuck(fields), [operator()]);
const annotated = (key, value) => paused({ metadata: { annotations: { [key]: value } } });
const CAPI = 'cluster.x-k8s.io/v1';
const machine = deleted(
  make(CAPI, 'Machine', 'shop/m', {
    metadata: {
      finalizers: ['machine.cluster.x-k8s.io'],
      labels: { 'cluster.x-k8s.io/cluster-name': 'prod' },
    },
  }),
);
const inCluster = (paused) =>
  why(
    machine,
    [make(CAPI, 'Cluster', 'shop/prod', { spec: { paused } }), deployment('capi-controller-manager')],
    { mayWrite: true },
  );

ruleTable('controller-paused', {
  finds: [
    [
      'the annotation of Crossplane',
      annotated('crossplane.io/paused', 'true'),
      { message: 'Paused by crossplane.io/paused', confidence: 'confirmed' },
    ],
    [
      'the annotation of Cluster API, with any value',
      annotated('cluster.x-k8s.io/paused', ''),
      { message: 'Paused by cluster.x-k8s.io/paused', confidence: 'confirmed' },
    ],
    [
      'an unknown annotation that turns reconciling off',
      annotated('acme.test/reconcile', 'disabled'),
      { confidence: 'likely' },
    ],
    [
      'spec.paused',
      paused({ spec: { paused: true } }),
      { message: 'Paused by spec.paused', confidence: 'likely' },
    ],
    [
      'spec.suspend, which may not stop a deletion',
      paused({ spec: { suspend: true } }),
      { confidence: 'possible' },
    ],
    [
      'a condition',
      paused(conditions(['Paused', 'True'])),
      { message: 'Its controller reports that it is paused' },
    ],
    ['the Cluster API cluster of a Machine', inCluster(true), { message: 'Cluster shop/prod is paused' }],
  ],
  ignores: [
    ['an annotation that is false', annotated('crossplane.io/paused', 'false'), 'controller-silent'],
    [
      'the pause of KEDA, which stops only scaling',
      annotated('autoscaling.keda.sh/paused', 'true'),
      'controller-silent',
    ],
    ['spec.paused that is false', paused({ spec: { paused: false } }), 'controller-silent'],
    ['a cluster that is not paused', inCluster(false), 'controller-silent'],
  ],
});
