import { expect, it } from 'vitest';
import { holdsStoredObjects, isMirror } from '../../src/model/mirrors.ts';

const ALL = ['get', 'list', 'watch', 'delete'];

it.each([
  ['Namespace', '', ALL, true],
  ['Project', 'project.openshift.io', ALL, false],
  ['Project', 'management.cattle.io', ALL, true],
  ['RoleBinding', 'authorization.openshift.io', ['get', 'list', 'delete'], false],
  ['RoleBindingRestriction', 'authorization.openshift.io', ALL, true],
  ['ImageTag', 'image.openshift.io', ['get', 'list', 'delete'], false],
  ['ImageStream', 'image.openshift.io', ALL, true],
  ['Event', 'events.k8s.io', ALL, false],
  ['PodMetrics', 'metrics.k8s.io', ['get', 'list', 'watch'], false],
  ['ComponentStatus', '', ['get', 'list'], false],
  ['Unwatched', 'example.com', ['get', 'list', 'delete'], true],
])('%s in "%s" with %j holds stored objects: %s', (kind, group, verbs, expected) => {
  expect(holdsStoredObjects({ kind, group, verbs })).toBe(expected);
});

it.each([
  ['tenancy.example.com/v1', ['v1', 'v1'], true],
  ['example.com/v1', ['storage.example.com/v1'], true],
  ['example.com/v1', ['v1', 'example.com/v1'], false],
  ['example.com/v2', ['example.com/v1'], false],
  ['example.com/v1', [undefined], false],
  ['example.com/v1', [], false],
  ['apps/v1', ['extensions/v1beta1'], false],
])('an object of %s that was written as %j is a mirror: %s', (apiVersion, written, expected) => {
  const managedFields = written.map((each) => ({ apiVersion: each }));
  expect(isMirror({ apiVersion, metadata: { managedFields } })).toBe(expected);
});
