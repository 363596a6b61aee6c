import { expect, test } from 'vitest';
import { isSensitiveField, mask } from '../../src/text/mask.ts';

const masked = (value) => JSON.stringify(mask(value, () => '***'));

test.each([
  [{ env: [{ name: 'MODE', value: 'hunter2' }] }],
  [{ extraEnv: { MODE: 'hunter2' } }],
  [{ adminPassword: 'hunter2' }],
  [{ data: { 'tls.key': 'hunter2', API_KEY: 'hunter2', apikey: 'hunter2', key: 'hunter2' } }],
  [{ tokens: ['hunter2'] }],
  [{ credentials: { user: 'hunter2' } }],
  [{ parameters: [{ name: 'db.password', value: 'hunter2' }] }],
  [[{ op: 'add', path: '/spec/containers/0/env/0/value', value: 'hunter2' }]],
  [{ annotations: { applied: '{"spec":{"env":[{"name":"A","value":"hunter2"}]}}' } }],
  [{ url: 'postgres://app:hunter2@db/app', args: ['--token=hunter2'], file: 'user: a\npassword: hunter2\n' }],
])('masks %j', (value) => {
  expect(masked(value)).not.toContain('hunter2');
  expect(masked(value)).toContain('***');
});

test.each([
  [{ env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }] }],
  [{ tolerations: [{ key: 'node.kubernetes.io/unreachable', effect: 'NoExecute' }] }],
  [{ secretName: 'db', automountServiceAccountToken: false, password: '' }],
  [{ managedFields: [{ manager: 'm', fieldsV1: { 'f:password': {} } }], note: '{ "a": 1 }' }],
])('leaves %j', (value) => {
  expect(masked(value)).toBe(JSON.stringify(value));
});

test('tells a sensitive field by its readable name', () => {
  expect(['spec.env[DB].value', 'data["tls.key"]', 'spec.replicas'].map(isSensitiveField)).toEqual([
    true,
    true,
    false,
  ]);
});
