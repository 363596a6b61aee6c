import { conditions, deleted, deployment, heldBy, make, operator, stuck } from '../builders.ts';
import { why } from '../memory-facts.ts';
import { ruleTable } from '../table.ts';

const paused = (fields) => why(stuck(fields), [operator()]);
const annotated = (key, value) => paused({ metadata: { annotations: { [key]: value } } });
const ofProduct = (finalizer, key, value) =>
  why(stuck({ metadata: { ...heldBy([finalizer]).metadata, annotations: { [key]: value } } }));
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
      ofProduct('finalizer.managedresource.crossplane.io', 'crossplane.io/paused', 'true'),
      { message: 'Paused by crossplane.io/paused', confidence: 'confirmed' },
    ],
    [
      'the annotation of Cluster API, with any value',
      ofProduct('machine.cluster.x-k8s.io', 'cluster.x-k8s.io/paused', ''),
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
      { message: 'Paused by spec.paused', confidence: 'possible' },
    ],
    [
      'only a lead, for the annotation of another product',
      annotated('backup.test/paused', 'true'),
      { confidence: 'possible' },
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
    [
      'the finalizer of another party',
      ofProduct('other.io/hold', 'crossplane.io/paused', 'true'),
      'controller-missing',
    ],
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
