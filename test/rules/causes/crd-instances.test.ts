import { crd, deleted, heldBy, stuck, widget } from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { ruleTable } from '../table.ts';

const definition = deleted(crd({ metadata: { finalizers: ['customresourcecleanup.apiextensions.k8s.io'] } }));

ruleTable('crd-instances', {
  finds: [
    [
      'an instance, and follows it',
      why(definition, [stuck()]),
      { message: 'Waiting on 1 Widget object', confidence: 'confirmed' },
      { rule: 'controller-missing' },
    ],
    [
      'instances that cannot be read',
      why(definition, [], forbidden('Widget.acme.test')),
      { message: 'Waiting on Widget objects that could not be read', confidence: 'likely' },
    ],
  ],
  ignores: [
    ['a CRD with no instances left', why(definition), 'controller-silent'],
    [
      'another finalizer on the CRD',
      why(deleted(crd(heldBy(['other.test/keep']))), [widget()]),
      'controller-missing',
    ],
  ],
});
