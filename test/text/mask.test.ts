import { expect, test } from 'vitest';
import { isSensitiveField, mask, maskLogText } from '../../src/text/mask.ts';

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

test.each([
  'dial postgres://app:hunter2@db/app: refused',
  'parse "postgres://app:hunter2/9fQ+hunter2@db:5432/x": invalid port ":hunter2" after host',
  'dial postgres://app:p@hunter2@db',
  'Authorization: Token hunter2, Authorization: ApiKey hunter2, authorization: bearer hunter2',
  'bad env {"name":"DB_PASSWORD","value":"hunter2"}',
  'bad env v1.EnvVar{Name:"DB_URL", Value:"hunter2"}',
  "bad body {'data': {'DATABASE_URL': 'hunter2'}}",
  'config {"auth":"hunter2"} pass=hunter2 DB_PASS=hunter2',
  'ran mysql -u root -phunter2 and curl -u admin:hunter2',
  'password=ab,hunter2;hunter2&hunter2',
  'invalid token 0123456789abcdef0123hunter2',
  'dial redis://:hunter2@db: refused',
  'clone https://hunter2hunter2hunter2@git.invalid/a',
  'open app:hunter2@tcp(db:3306)/app',
  'header Authorization: Bearer hunter2',
  'sent Basic hunter2A==',
  'GET https://a.invalid/b?X-Amz-Signature=hunter2&sig=hunter2&access_token=hunter2',
  'body {"password":"two hunter2 words","user":"a"}',
  String.raw`body "{\"clientSecret\": \"hunter2\"}"`,
  "config {'api_key': 'hunter2'} headers map[X-Auth-Token:[hunter2]]",
  'AWS_SECRET_ACCESS_KEY=hunter2 failed, token: hunter2 is old, AccountKey=hunter2;',
  "ALTER ROLE a PASSWORD 'hunter2'",
  'ran tool --password hunter2',
  'bad key -----BEGIN RSA PRIVATE KEY-----\nhunter2',
  'cannot apply {"kind":"Secret","data":{"a":"hunter2"}}',
  'got eyJhbGciOiJub25lIn0.hunter2.c2ln and ghp_hunter2hunter2hunter2',
  'signed with aB3dE5fG7hunter2iJ9kL1mN3oP5qR7sT9uV',
])('masks the log text %s', (text) => {
  expect(maskLogText(text)).not.toContain('hunter2');
  expect(maskLogText(text)).toContain('(masked)');
});

test.each([
  'cannot get credentials: Secret "creds" not found',
  'failed to get secret: secrets "db" is forbidden: User "system:serviceaccount:ops:zebra" cannot get resource "secrets"',
  'failed calling webhook "check.acme.test": Post "https://checker.ops.svc:443/validate?timeout=10s": EOF',
  'DependencyViolation: sg-0a1b2c3d4e5f67890 has a dependent object, request 0b5e7c1e-6f0a-4d0c-9a53-2f6f0c1d7e11',
  'Get "https://checker.ops.svc:443/users/ann@acme.test": EOF',
  'auth: cannot reach mysql-primary, token "build-bot" is old',
  'missing bearer token for /apis/ec2/v1beta1/SecurityGroupIngressRules/default',
])('leaves the log text %s', (text) => {
  expect(maskLogText(text)).toBe(text);
});
