import { expect, test } from 'vitest';
import { isBadWhenTrue, isErrorWhenTrue } from '../../src/model/conditions.ts';

test.each([
  ['Blocked', true, true],
  ['Stalled', true, true],
  ['Degraded', true, true],
  ['ReplicaFailure', true, true],
  ['ACK.Terminal', true, true],
  ['NamespaceDeletionContentFailure', true, true],
  ['DiskPressure', true, false],
  ['NetworkUnavailable', true, false],
  ['NamespaceContentRemaining', true, false],
  ['DisruptionTarget', true, false],
  ['Ready', false, false],
  ['FailoverReady', false, false],
  ['NoErrors', false, false],
  ['NotDegraded', false, false],
  ['DisruptionAllowed', false, false],
])('%s=True is bad: %s, and an error: %s', (type, bad, error) => {
  expect([isBadWhenTrue(type), isErrorWhenTrue(type)]).toEqual([bad, error]);
});
