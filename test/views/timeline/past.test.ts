import { expect, test } from 'vitest';
import { inferPast } from '../../../src/views/timeline/past.ts';

const at = (seconds) => new Date(seconds * 1000).toISOString();
const past = (metadata, rest = {}, firstSeen = 1000) =>
  inferPast(
    { apiVersion: 'v1', kind: 'Pod', metadata: { creationTimestamp: at(10), ...metadata }, ...rest },
    firstSeen * 1000,
  ).map(
    ({ time, inferred, writer, phrases }) =>
      `${inferred === 'before' ? '≤' : ''}${time / 1000} ${writer.manager ?? '?'}: ${phrases}`,
  );
const claim = (name) => ({ 'f:metadata': { 'f:finalizers': { [`v:"${name}"`]: {} } } });

test('a Pod was deleted a grace period before its deletionTimestamp', () => {
  expect(past({ deletionTimestamp: at(4500), deletionGracePeriodSeconds: 3600 })).toEqual([
    '10 ?: created',
    '900 ?: deletion requested, grace period 1 h',
  ]);
});

test('managedFields give upper bounds, and no finalizer comes after the deletion request', () => {
  const managedFields = [
    { manager: 'operator', time: at(500), fieldsV1: claim('a.io/x') },
    { manager: 'kubectl', time: at(10), fieldsV1: { 'f:spec': { '.': {}, 'f:size': {} } } },
  ];
  expect(past({ finalizers: ['a.io/x', 'orphan'], deletionTimestamp: at(100), managedFields })).toEqual([
    '10 ?: created',
    '≤10 kubectl: set spec.size',
    '≤100 operator: + finalizer a.io/x',
    '≤100 ?: + finalizer orphan',
    '100 ?: deletion requested',
  ]);
});

test('a finalizer that was sent to /status and never stored is not drawn', () => {
  const managedFields = [
    { manager: 'operator', subresource: 'status', time: at(20), fieldsV1: claim('a.io/x') },
  ];
  expect(past({ managedFields })).toEqual(['10 ?: created']);
});

test('conditions are placed by their transition, and left out without one', () => {
  const conditions = [
    { type: 'Ready', status: 'False', reason: 'Draining', lastTransitionTime: at(70) },
    { type: 'Synced', status: 'True', lastTransitionTime: 'soon' },
  ];
  const managedFields = [{ manager: 'kubelet', fieldsV1: { 'f:status': { 'f:conditions': {} } } }];
  expect(past({ managedFields }, { status: { conditions } })).toEqual([
    '10 ?: created',
    '70 kubelet: Ready became False (Draining)',
  ]);
});

test('a cluster clock that runs ahead puts nothing after first sight', () => {
  expect(past({}, {}, 5)).toEqual(['5 ?: created']);
});
