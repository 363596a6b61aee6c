import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { createHide } from '../../src/explain/create-hide.ts';
import { maskText } from '../../src/text/mask-text.ts';
import { isSensitiveField, mask } from '../../src/text/mask.ts';

const masked = (value) => JSON.stringify(mask(value, () => '***'));

/** The forms in which one value reaches a cluster. */
const EMBEDDINGS = {
  'an object': (value) => ({ spec: { values: value } }),
  'last-applied': (value) => ({ annotations: { applied: `${JSON.stringify({ spec: value })}\n` } }),
  YAML: (value) => ({ values: stringify({ app: value }) }),
  'YAML in JSON': (value) => ({ applied: JSON.stringify({ values: stringify({ app: value }) }) }),
};

const SECRETS = [
  { env: [{ name: 'MODE', value: 'hunter2' }] },
  { extraEnv: { MODE: 'hunter2', CONFIG_PATH: 'hunter2', PORT: 4815162342 } },
  { extraEnvVars: [{ name: 'MODE', value: 'hunter2' }] },
  { environment: { MODE: 'hunter2' } },
  { environment: ['MODE=two hunter2 words'] },
  { environmentVariables: [{ key: 'MODE', value: 'hunter2' }] },
  {
    adminPassword: 'hunter2',
    DB_PASS: 'hunter2',
    PGPASSWORD: 'hunter2',
    dbPwd: 'hunter2',
    password2: 'hunter2',
  },
  { GITHUB_TOKEN_PROD: 'hunter2', SECRET_KEY_BASE: 'hunter2', clientSecret: 'hunter2', htpasswd: 'hunter2' },
  { password: 4815162342, pin: 4815162342 },
  { data: { 'tls.key': 'hunter2', API_KEY: 'hunter2', apikey: 'hunter2', key: 'hunter2' } },
  { 'client-key-data': 'hunter2', '.dockerconfigjson': 'hunter2', 'store.p12': 'hunter2', auth: 'hunter2' },
  { tokens: ['hunter2'], headers: { Authorization: 'hunter2', 'X-Api-Key': ['hunter2'], Cookie: 'hunter2' } },
  { credentials: { user: 'hunter2' }, secrets: { 'db-name': 'hunter2', url: 'hunter2' } },
  { secretRef: { name: 'db', password: 'hunter2' }, users: [{ name: 'ann', key: 'hunter2' }] },
  { existingPassword: 'hunter2', TOKEN_GITHUB_COM: 'hunter2', DB_PASSWORD_USER: 'hunter2' },
  { parameters: [{ name: 'db.password', value: 'hunter2' }] },
  { tags: [{ Key: 'api-token', Value: 'hunter2' }], vars: [{ key: 'db_password', value: 'hunter2' }] },
  { httpHeaders: [{ name: 'Authorization', value: 'hunter2' }] },
  [{ op: 'add', path: '/spec/containers/0/env/0/value', value: 'hunter2' }],
  [{ op: 'add', path: '/spec/containers/0/args/1', value: 'hunter2' }],
  { manifest: { apiVersion: 'v1', data: { name: 'hunter2', url: 'hunter2' }, kind: 'Secret' } },
  { secret: { data: { name: 'hunter2' } }, secretGenerator: [{ name: 'db', literals: ['A=hunter2'] }] },
  { file: '[OUTPUT]\n    HTTP_Passwd hunter2\nproxy_set_header X-Api-Key hunter2;\npassword: the hunter2\n' },
  { file: 'kubectl create secret generic a --from-literal=a=hunter2 --token \\\n  hunter2\n' },
  { template: { stringData: { config: 'hunter2' } } },
  { args: ['--password', 'hunter2', '--db-password=two hunter2 words', '-token', '-hunter2'] },
  { args: ['--requirepass', 4815162342, '--set=auth.password=a hunter2', '-Dapp.secret=hunter2'] },
  { command: ['/usr/bin/mysql'], args: ['-uroot', '-phunter2'] },
  { command: ['redis-cli', '-a'], args: ['hunter2'] },
  { command: ['curl', '-u', 'admin:hunter2', '-H', 'Authorization: Bearer hunter2'] },
  { command: ['sh', '-c', 'export PGPASSWORD="two hunter2 words"\nredis-cli -h db -a hunter2 ping'] },
  { url: 'postgres://app:hunter2@db/app', cache: 'redis://:hunter2@db', header: 'Bearer hunter2' },
  { 'https://app:hunter2@git.invalid/a': true },
  { tls: '-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----\n' },
  { file: 'user: a\npassword: two hunter2 words\n' },
  { file: '# password: hunter2\nuser: a\n' },
  { file: 'first: &shared hunter2\npassword: *shared\n' },
  { file: 'password: hunter2\npassword: other\n' },
  { file: 'password: |\n  two\n  hunter2\nuser: a\n' },
  { file: 'kind: ConfigMap\n---\ndata:\n  a: hunter2\nkind: Secret\n' },
  { file: '{{- if .on }}\ndata:\n  a: hunter2\n{{- end }}\n  b: hunter2\nkind: Secret\n' },
  { file: '{{- if .on }}\nenv:\n- value: hunter2\n  name: A\nargs:\n- --token\n- hunter2\n' },
  { file: '[db]\npassword = two hunter2 words\nurl=a\n' },
  { file: 'db.password=two hunter2 words\nurl=a\n' },
  { file: 'port 6379\nrequirepass hunter2\n<Password>hunter2</Password>' },
  { DB_PASS_PROD: 'hunter2', GITHUB_PAT: 'hunter2', authString: 'hunter2' },
  { template: { type: 'Opaque', data: { a: 'hunter2' } } },
  { template: { type: 'kubernetes.io/basic-auth', data: { a: 'hunter2' } } },
  { file: '<property name="db.password" value="two hunter2"/><add key="ApiKey" value="hunter2"/>' },
  { file: '<property>\n  <name>fs.s3a.secret.key</name>\n  <value>two hunter2</value>\n</property>' },
  { file: "define('DB_PASSWORD', 'two hunter2');" },
  { file: 'ann:$2y$10$hunter2abcdefghijklmnop\nbob:$apr1$salt$hunter2abcdefghijklmnop\n' },
  { file: 'global\n  stats auth admin:hunter2\n  user ann insecure-password hunter2\n' },
];

const LOOK_ALIKES = [
  { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }] },
  {
    env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
    envFrom: [{ secretRef: { name: 'a' } }],
  },
  { tolerations: [{ key: 'node.kubernetes.io/unreachable', effect: 'NoExecute' }] },
  {
    taints: [{ key: 'secret', value: 'only', effect: 'NoSchedule' }],
    topologyKey: 'zone',
    matchLabelKeys: ['app'],
  },
  { secretName: 'db', automountServiceAccountToken: false, password: '', tokenExpirationSeconds: 3600 },
  {
    volumes: [
      { secret: { secretName: 'db', defaultMode: 420, items: [{ key: 'tls.key', path: 'key.pem' }] } },
    ],
  },
  { serviceAccountToken: { audience: 'vault', expirationSeconds: 3607, path: 'token' } },
  {
    imagePullSecrets: [{ name: 'registry' }],
    auth: { database: 'shop', existingSecret: 'db', passwordKey: 'pw' },
  },
  {
    privateKey: { algorithm: 'RSA', size: 2048, rotationPolicy: 'Always' },
    tokenUrl: 'https://a.invalid/token',
  },
  {
    termination: 'passthrough',
    passthrough: 'on',
    bypass: 'cache',
    compass: 'north',
    monkey: 'a',
    tokenizer: 'bpe',
  },
  { sslPassThrough: 'on', proxy_pass_header: 'Server', passHostHeader: 'yes', type: 'chart', data: 'a' },
  { file: '<property name="port" value="80"/><name>secretName</name><value>db</value>' },
  { summary: { pass: 12, fail: 1 }, maxTokens: 4096, lastTokenRefresh: '2030-01-01T00:00:00Z' },
  {
    finalizers: ['external-secrets.io/cleanup', 'a.io/token:v1'],
    uid: '0b5e7c1e-6f0a-4d0c-9a53-2f6f0c1d7e11',
  },
  { labels: { env: 'prod', environment: 'prod', 'external-secrets.io/component': 'webhook' } },
  { roleRef: { name: 'token:reader' }, user: 'system:serviceaccount:external-secrets:external-secrets' },
  { image: `ghcr.io/external-secrets/external-secrets:v0.9.1@sha256:${'0123456789abcdef'.repeat(4)}` },
  { imageID: `docker-pullable://registry:5000/app@sha256:${'0123456789abcdef'.repeat(4)}` },
  { arn: 'arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbCdEf', repo: 'ssh://git@host:22/a.git' },
  { args: ['--token-file', '/run/token', '--use-token', '--v=2', '-p', '8080', '--password=$(DB_PASSWORD)'] },
  { data: [{ secretKey: 'user', remoteRef: { key: 'db', property: 'user' } }] },
  {
    kind: 'ConfigMap',
    data: { mode: 'fast', 'app.yaml': '# Settings\nsecretName: db # its name\nport:   80\n' },
  },
  { ca: `-----BEGIN CERTIFICATE-----\n${'aB3dE5fG7'.repeat(7)}\n-----END CERTIFICATE-----\n` },
  {
    openAPIV3Schema: { properties: { password: { type: 'string', description: 'The password: any text' } } },
  },
  {
    managedFields: [{ manager: 'm', fieldsV1: { 'f:password': {}, 'k:{"key":"a"}': {} } }],
    note: '{ "a": 1 }',
  },
];

test.each(SECRETS.map((value) => [value]))('masks %j', (value) => {
  for (const [form, embed] of Object.entries(EMBEDDINGS)) {
    expect(masked(embed(value)), form).not.toMatch(/hunter2|4815162342/);
    expect(masked(embed(value)), form).toContain('***');
  }
});

test.each(LOOK_ALIKES.map((value) => [value]))('leaves %j', (value) => {
  for (const [form, embed] of Object.entries(EMBEDDINGS))
    expect(masked(embed(value)), form).toBe(JSON.stringify(embed(value)));
});

test('only the secret goes: names, layout and the rest of a sentence stay', () => {
  const value = {
    env: [{ name: 'A', value: 'a' }, 'B=b'],
    args: ['--password', 'a', '--port', '80'],
    values: '# Helm\nauth:\n  password: |\n    a\n  user:   app # who\n',
    message: 'dial redis://:a@db: refused; {"data":{"a":"}"}} is invalid; password="a b" was wrong',
    openAPIV3Schema: { properties: { password: { type: 'string', default: 'a' } } },
  };
  expect(mask(value, () => 'X')).toEqual({
    env: [{ name: 'A', value: 'X' }, 'B=X'],
    args: ['--password', 'X', '--port', '80'],
    values: '# Helm\nauth:\n  password: "X"\n  user:   app # who\n',
    message: 'dial redis://:X@db: refused; {"data":X} is invalid; password="X" was wrong',
    openAPIV3Schema: { properties: { password: { type: 'string', default: 'X' } } },
  });
});

test('equal values get equal masks wherever they are, and a mask is not masked again', () => {
  const hide = createHide();
  const spec = { password: 'a', pin: 1, token: '1', key: 0, url: 'redis://:a@db' };
  const once = mask({ spec, applied: JSON.stringify({ spec }) }, hide);
  expect(JSON.parse(once.applied).spec).toEqual(once.spec);
  expect(once.spec).toMatchObject({ key: 0, url: `redis://:${once.spec.password}@db` });
  expect(once.spec.pin).not.toBe(once.spec.token);
  expect(mask(once, hide)).toEqual(once);
});

test('no part of a password survives, whatever characters it has', async () => {
  const junk = fc.string({ unit: fc.constantFrom(...' "\'\\,;&:=@/{}[]#|-\nx1'), maxLength: 6 });
  await fc.assert(
    fc.property(junk, junk, (left, right) => {
      const password = `x${left}hunter2${right}`;
      const values = mask({ values: stringify({ password, user: 'app' }) }, () => 'X').values;
      expect(parse(values)).toEqual({ password: 'X', user: 'app' });
      expect(masked({ args: ['--password', password, `--password=${password}`] })).not.toContain('hunter2');
      const body = JSON.stringify({ password });
      expect(maskText(`sent ${body} and ${JSON.stringify(body)}`)).not.toContain('hunter2');
    }),
    { seed: 1, numRuns: 500 },
  );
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
  "login failed with password=\"two hunter2 words\" and secret='it''s hunter2'",
  'ran tool --password "two hunter2 words" and ["tool","--token","hunter2"]',
  'sent Bearer hunter2 and Cookie: a=1; session=hunter2',
  'spec.password: Invalid value: "hunter2": too short, data[a]: Invalid value: "hunter2"',
  'bad spec {"env":{"A":"hunter2"},"credentials":{"a":{"b":"}"},"c":"hunter2"}}',
  'bad body v1.Secret{Data:map[string][]uint8{"a":[]uint8{0x1}, "hunter2":nil}}',
  'dial postgres://app:hunter2…',
  'dial postgres://app@server:hunter2@db',
  `clone https://oauth2:${'a'.repeat(900)}hunter2@git.invalid/a`,
  'Server=db;User Id=app;Pwd=hunter2;',
  'Post "https://hooks.slack.com/services/T0/B0/hunter2": EOF',
  'ran sshpass -p hunter2 ssh a, then docker login -u a -p hunter2',
  String.raw`cannot apply "data:\n  a: hunter2\nkind: Secret\n", "auth:\n  password: two hunter2\n"`,
  'Authorization: SharedKey a:hunter2 and dial app:hunter2@db:5432',
  'ran [--password, hunter2] with PASSWORD=[a]hunter2',
  'wrong password: hunter2 for app',
  'Did not restore spec.password of Widget shop/a to "". The field is now hunter2, not changeme.',
  'signed with aB3dE5fG7hunter2iJ9kL1mN3oP5qR7sT9uV',
])('masks the log text %s', (text) => {
  expect(maskText(text)).not.toContain('hunter2');
  expect(maskText(text)).toContain('(masked)');
});

test.each([
  'cannot get credentials: Secret "creds" not found',
  'failed to get secret: secrets "db" is forbidden: User "system:serviceaccount:ops:zebra" cannot get resource "secrets"',
  'failed calling webhook "check.acme.test": Post "https://checker.ops.svc:443/validate?timeout=10s": EOF',
  'DependencyViolation: sg-0a1b2c3d4e5f67890 has a dependent object, request 0b5e7c1e-6f0a-4d0c-9a53-2f6f0c1d7e11',
  'Get "https://checker.ops.svc:443/users/ann@acme.test": EOF',
  'auth: cannot reach mysql-primary, token "build-bot" is old',
  'failed to refresh token: oauth2: cannot fetch token: 401 Unauthorized',
  'cannot get credentials: NoCredentialProviders: no valid providers in chain',
  'ExpiredToken: The security token included in the request is expired',
  'invalid password: too short; spec.password: Required value',
  'spec.replicas: Invalid value: "three": must be a number',
  'Basic authentication failed, and the Bearer token is missing',
  'dial tcp external-secrets-webhook.ops.svc:443: connection refused',
  'sync of key=shop/cart waits for Secret: shop/db, and secret: db-creds not found',
  "Error 1045: Access denied for user 'app'@'10.0.0.1' (using password: YES)",
  'cannot get API key: AccessDenied',
  'cannot refresh token: failed',
  'Restored spec.replicas of Widget shop/a to 0. It holds that value now.',
  'cannot get API key: context deadline exceeded',
  'Ready set to False (SecretSyncedError): secret "db-credentials" not found',
  'cannot delete /subscriptions/0b5e7c1e6f0a4d0c9a532f6f0c1d7e11/resourceGroups/a: locked',
  'missing bearer token for /apis/ec2/v1beta1/SecurityGroupIngressRules/default',
])('leaves the log text %s', (text) => {
  expect(maskText(text)).toBe(text);
});
