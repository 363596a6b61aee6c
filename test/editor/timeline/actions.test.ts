import { expect, test } from 'vitest';
import { commandFor } from '../../../src/editor/timeline/actions.ts';
import { readMessage, readRestore } from '../../../src/editor/timeline/messages.ts';
import { findingKey, fixKey } from '../../../src/model/timeline-keys.ts';

const object = { apiVersion: 'example.com/v1', kind: 'Widget', namespace: 'shop', name: 'a', uid: '1' };
const fix = { text: 'Remove it.', write: { action: 'remove-finalizer', object, finalizer: 'a.io/x' } };
const root = {
  rule: 'controller-down',
  object,
  fixes: [{ text: 'Scale it up.', command: ['kubectl'] }, fix],
};
const head = {
  subject: { scope: 'object', object },
  object,
  source: { name: 'prod', readOnly: false },
  finalizers: [{ name: 'a.io/x' }],
  explanation: { findings: [{ rule: 'namespace-content', causes: [root] }] },
  warnings: [],
};
const applying = (wanted) => ({
  type: 'finding',
  command: 'linger.applyFix',
  finding: findingKey(root),
  fix: fixKey(wanted),
});

test('a fix is taken from the host’s own findings, at any depth', () => {
  expect(commandFor(applying(fix), 's', head, [])).toEqual([
    'linger.applyFix',
    { source: 's', object, finding: root, fix },
  ]);
  expect(() => commandFor(applying({ write: { action: 'delete', object } }), 's', head, [])).toThrow(
    'no longer applies',
  );
});

test('a read-only source starts no write', () => {
  const locked = { ...head, source: { name: 'prod', readOnly: true } };
  expect(() => commandFor(applying(fix), 's', locked, [])).toThrow('prod is read-only');
  expect(() => commandFor({ type: 'command', command: 'linger.removeFinalizer' }, 's', locked, [])).toThrow(
    'read-only',
  );
});

test.each(['kubernetes', undefined])(
  'removing %s from a Namespace is a removal like any other',
  (finalizer) => {
    const namespace = { apiVersion: 'v1', kind: 'Namespace' };
    const held = { ...head, object: namespace, finalizers: [{ name: 'kubernetes' }] };
    expect(
      commandFor({ type: 'command', command: 'linger.removeFinalizer', finalizer }, 's', held, []),
    ).toEqual(['linger.removeFinalizer', { source: 's', object: namespace, finalizer }]);
  },
);

test.each([
  { type: 'command', command: 'linger.deleteObject' },
  { type: 'chart', query: { width: 1e9 } },
  { type: 'list', query: {} },
  null,
])('the request %j is not passed on, but keeps its id for an error reply', (request) => {
  expect(readMessage({ type: 'request', id: 4, request })).toEqual({
    type: 'request',
    id: 4,
    request: undefined,
  });
});

test('a restored page cannot name a kubeconfig, and stays pinned to its cluster', () => {
  const spec = { kind: 'cluster', context: 'prod', clusterId: 'c1' };
  const restore = (given) => readRestore({ restore: { spec: given, subject: head.subject } });
  expect(restore({ ...spec, kubeconfig: './theirs' }).spec).toEqual(spec);
  expect(restore({ kind: 'cluster', context: 'prod' })).toBeUndefined();
});
