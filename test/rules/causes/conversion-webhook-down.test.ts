import { refOf } from '../../../src/model/objects.ts';
import { causesOfReadError } from '../../../src/rules/causes.ts';
import { crd, deleted, heldBy, make, namespace, operator, stuck, widget } from '../builders.ts';
import { memoryFacts, why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const ERROR = 'conversion webhook for acme.test/v1, Kind=Widget failed: connection refused';
const listFails = (reason) => ({ failing: { 'Widget.acme.test': { what: 'widgets.acme.test', reason } } });
const readFails = (error) => () =>
  causesOfReadError({ facts: memoryFacts([crd()]), ref: refOf(widget()) }, error);
const found = { message: 'The conversion webhook of widgets.acme.test fails', confidence: 'confirmed' };

ruleTable('conversion-webhook-down', {
  finds: [
    [
      'a read that fails',
      readFails(ERROR),
      { ...found, evidence: mentions('The webhook is set in CustomResourceDefinition') },
    ],
    ['a dry run that fails', why(stuck(), [operator()], { dryRun: { status: 500, message: ERROR } }), found],
    ['a list that fails in a namespace', why(deleted(namespace()), [], listFails(ERROR)), found],
    [
      'a list that may stop the garbage collector',
      why(deleted(make('v1', 'ConfigMap', 'shop/c', heldBy(['foregroundDeletion']))), [], listFails(ERROR)),
      { confidence: 'likely' },
    ],
  ],
  ignores: [
    ['a read that fails for another reason', readFails('etcdserver: request timed out')],
    [
      'a list that fails for another reason',
      why(deleted(namespace()), [], listFails('Forbidden')),
      'controller-silent',
    ],
  ],
});
