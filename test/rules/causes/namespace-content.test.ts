import { describe, expect, test } from 'vitest';
import { VERDICT } from '../../../src/model/findings.ts';
import { skippedAsExcluded } from '../../../src/model/skipped.ts';
import {
  conditions,
  deleted,
  event,
  lease,
  namespace,
  node,
  operator,
  stoppingPod,
  stuck,
  widget,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const shop = deleted(namespace());
const remaining = deleted(
  namespace(conditions(['NamespaceContentRemaining', 'True', 'SomeResourcesRemain'])),
);
const eight = Array.from({ length: 8 }, (_, n) => stuck({}, `w${n}`));
const hungPod = [stoppingPod(290), node('Unknown')];
const unreachable = { rule: 'node-unreachable' };
const counting = (message) =>
  deleted(namespace(conditions(['NamespaceContentRemaining', 'True', 'SomeResourcesRemain', message])));
const failing = (name, error) =>
  stuck(conditions(['Ready', 'False', 'DeleteFailed', `deleting ${name}: ${error}`]), name);
const down = { rule: 'controller-down' };

ruleTable('namespace-content', {
  finds: [
    [
      'an object, and follows it to its controller',
      why(shop, [stuck(), operator({ replicas: 0 })]),
      { message: 'Waiting on 1 object', confidence: 'confirmed', fixes: offersWrites('finalize-namespace') },
      down,
    ],
    [
      'many similar objects, of which it explains three',
      why(shop, [eight, operator({ replicas: 0 })]),
      { message: 'Waiting on 8 objects', evidence: mentions('5 more Widget objects') },
      down,
      down,
      down,
    ],
    [
      'the one object of many that has another error',
      why(shop, [
        operator(),
        ['a', 'b', 'c', 'd'].map((name) => failing(name, 'access denied')),
        failing('z', 'bucket not empty'),
      ]),
      { evidence: mentions('2 more Widget objects, not checked') },
      { rule: 'cleanup-failing', evidence: mentions('access denied') },
      { rule: 'cleanup-failing', evidence: mentions('bucket not empty') },
      { rule: 'cleanup-failing' },
    ],
    [
      'a Pod that goes first, and does not blame what is untouched',
      why(shop, [hungPod, widget(), operator({ replicas: 0 })]),
      {
        message: 'Waiting on 1 Pod before it deletes anything else',
        evidence: mentions('Since Kubernetes 1.33'),
      },
      unreachable,
    ],
    [
      'a Pod that does not go first, since the controller has tried other kinds',
      why(counting('pods. has 1 resource instances, widgets.acme.test has 1 resource instances'), [
        hungPod,
        widget(),
      ]),
      { message: 'Waiting on 2 objects' },
      unreachable,
    ],
    [
      'content that only the condition shows',
      why(remaining, [stuck()], forbidden('Widget.acme.test')),
      { message: 'Waiting on objects that could not be read' },
    ],
    [
      'content just after the deletion, and does not offer to finalize yet',
      why(deleted(namespace(), 5), [widget()]),
      { fixes: offersWrites() },
    ],
    [
      'content that a stopped control plane has not deleted',
      why(shop, [widget(), lease('cp', 600, 'kube-system/kube-controller-manager')]),
      { evidence: mentions('is not terminating') },
      down,
    ],
  ],
  ignores: [
    ['an empty namespace', why(shop), 'controller-silent'],
    [
      'Events, which expire by themselves',
      why(shop, [event(widget(), 'Normal', 'Created', '')]),
      'controller-silent',
    ],
    ['a condition that is out of date', why(remaining), 'controller-silent'],
    [
      'a namespace that waits only for another finalizer',
      why(deleted(namespace({ spec: { finalizers: ['other'] } })), [widget()]),
      'controller-silent',
    ],
  ],
});

describe('a namespace with an excluded kind', () => {
  const excluded = { failing: { 'Widget.acme.test': skippedAsExcluded('widgets.acme.test') } };

  test.each([
    ['before its conditions are set', shop, 'this was not read: widgets.acme.test'],
    ['whose condition says that content remains', remaining, 'NamespaceContentRemaining'],
  ])('is not called empty, and is not offered for finalizing, %s', async (_name, object, evidence) => {
    const findings = await why(object, [stuck()], excluded)();
    expect(findings).toMatchObject([{ evidence: mentions(evidence), fixes: offersWrites() }]);
    expect(JSON.stringify(findings)).not.toContain('No content was found');
  });

  test('differs from one that was read in full and is empty', async () => {
    expect(await why(shop)()).toMatchObject([
      { evidence: mentions('No content was found'), fixes: offersWrites('finalize-namespace') },
    ]);
  });
});

test('the verdict gives no exact number where only some of the objects could be read', async () => {
  const counted = counting('widgets.acme.test has 1 resource instances, secrets. has 4 resource instances');
  const [{ message, [VERDICT]: verdict }] = await why(counted, [stuck()], forbidden('Secret'))();
  expect([message, verdict.words]).toEqual(['Waiting on at least 1 object', 'waiting on 1+ objects']);
});
