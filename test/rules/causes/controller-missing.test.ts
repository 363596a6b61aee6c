import { expect } from 'vitest';
import {
  ago,
  conditions,
  deleted,
  deployment,
  entry,
  FINALIZER,
  grant,
  heldBy,
  lease,
  make,
  operator,
  ownsFinalizers,
  role,
  statusEntry,
  stuck,
  widget,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const ofVendor = deleted(make('db.vendor.test/v1', 'Widget', 'shop/w', heldBy(['vendor.test/cleanup'])));
const barePod = make('v1', 'Pod', 'ops/zebra', {
  spec: { serviceAccountName: 'zebra-account' },
  ...conditions(['Ready', 'True']),
});
const laterWrite = widget(
  { metadata: { managedFields: [entry('manager', ownsFinalizers(FINALIZER), { time: ago(30) })] } },
  'other',
);

ruleTable('controller-missing', {
  finds: [
    [
      'no trace of a controller',
      why(stuck()),
      {
        confidence: 'possible',
        message: `No controller found for ${FINALIZER}; it may run outside the cluster`,
      },
    ],
    [
      'a binding that an uninstall left',
      why(stuck(), [grant('zebra')]),
      { confidence: 'likely', evidence: mentions('no workload runs as it') },
    ],
    [
      'a role with no binding, and does not name the role for users',
      why(stuck(), [deployment('zebra'), role('lost'), role('widget-editor-role')]),
      {
        evidence: expect.toSatisfy(
          (all) =>
            all
              .filter(({ text }) => text.includes('has no binding'))
              .map(({ object }) => object.name)
              .join() === 'lost',
        ),
      },
    ],
    [
      'the controller of another product, although the operator of the kind runs',
      why(stuck(heldBy(['archive.invalid/keep'], 'archiver', statusEntry('manager', 3600))), [operator()]),
      {},
    ],
    [
      'no controller, although another operator of the vendor runs',
      why(ofVendor, [lease('laptop_6f1c', 5, 'ops/1a2b.queue.vendor.test')]),
      {},
    ],
  ],
  ignores: [
    [
      'a controller with a Lease in the vendor’s domain',
      why(ofVendor, [lease('laptop_6f1c', 5, 'ops/1a2b.vendor.test')]),
      'controller-silent',
    ],
    ['a controller on a laptop', why(stuck(), [lease('laptop_6f1c', 5)]), 'controller-silent'],
    [
      'a controller in a standalone Pod',
      why(stuck(), [grant('zebra'), make('v1', 'ServiceAccount', 'ops/zebra-account'), barePod]),
      'controller-silent',
    ],
    [
      'a controller that wrote another object after the deletion',
      why(stuck(), [laterWrite]),
      'controller-silent',
    ],
    ['workloads that cannot be read', why(stuck(), [], forbidden('Deployment.apps')), 'controller-silent'],
  ],
});
