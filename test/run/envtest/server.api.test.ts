// The test starts a real API server through the wrapper, as envtest does.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { apiOf } from '../../lab/api.ts';
import { linger, spawnLinger } from '../../lab/cli.ts';
import { startControlPlane } from '../../lab/control-plane.ts';
import { run, waitFor } from '../../lab/processes.ts';
import { newRecording, openRecording, OPERATOR } from '../puppet.ts';

const SECRET = Buffer.from('do-not-log-this').toString('base64');
const core = (kind: string, name: string, rest = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  ...rest,
});

test('a suite is followed while it runs, and its recording gives the same answer', async () => {
  const file = newRecording();
  const binary = (await run('sh', ['-c', 'command -v kube-apiserver'])).stdout.trim();
  const command = ['sh', '-c', 'dirname "$TEST_ASSET_KUBE_APISERVER"; cat'];
  const cli = spawnLinger(['run', '--out', file, '--stuck-after', '1', '--', ...command], {
    interactive: true,
    env: { TEST_ASSET_KUBE_APISERVER: binary },
  });
  onTestFinished(async () => void (await cli.stop('SIGTERM')));
  const folder = await waitFor('the wrapper', () => /^(.*)\n/.exec(cli.output.stdout)?.[1]);
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  const plane = await startControlPlane({ audit: false, apiServerFlags: ['--audit-log-maxsize=1'] });
  vi.unstubAllEnvs();
  onTestFinished(() => plane.stop());
  const api = apiOf(plane);
  const logs = join(folder, readdirSync(folder).find((name) => name.startsWith('log.')) ?? '');

  await api.create(core('Secret', 'password', { data: { password: SECRET } }));
  const account = await api.create(core('ServiceAccount', 'robot'));
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
  const { token } = (await api.request('POST', await api.pathOf(account, 'token'), { body })).body.status;
  await api.create({ apiVersion: body.apiVersion, kind: 'TokenReview', spec: { token } });

  const type = await api.installCrd({ kind: 'Widget' });
  const widget = await api.create({ ...type, metadata: { name: 'lost' }, spec: {} });
  const withFinalizer = { metadata: { finalizers: ['example.com/cleanup'] } };
  await api.patch(widget, withFinalizer, { ...OPERATOR, subresource: 'status' });
  await cli.waitForStderr(/warning: Widget default\/lost.*confirmed, finalizer-sent-to-status/);

  const text = readFileSync(join(logs, 'audit.log'), 'utf8');
  expect(text).toContain('"name":"password"');
  for (const hidden of [SECRET, token]) expect(text).not.toContain(hidden);
  for (const path of [logs, dirname(folder)]) expect(statSync(path).mode & 0o77).toBe(0);

  // The log rotates several times, and Linger removes each file that it has read.
  for (let i = 0; i < 8; i++)
    await api.create(core('ConfigMap', `big-${i}`, { data: { a: 'x'.repeat(300_000) } }));
  await expect.poll(() => readdirSync(logs)).toEqual(['audit.log']);

  // The refusal is first noted under a placeholder.
  await expect(api.create(core('ConfigMap', 'second-try', { data: { '/': '' } }))).rejects.toThrow('422');
  await api.create(core('ConfigMap', 'second-try'));
  await api.installCrd({ kind: 'Gadget' });
  const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  await api.delete({ ...crd, name: 'gadgets.example.com' });
  await expect.poll(() => api.find({ ...crd, name: 'gadgets.example.com' })).toBeUndefined();
  const namespace = await api.create(core('Namespace', 'test-1'));
  const metadata = { name: 'held', namespace: 'test-1', ...withFinalizer.metadata };
  await api.delete(await api.create({ ...type, metadata, spec: {} }));
  await api.delete(namespace);
  await api.patch(await api.create({ ...widget, metadata: { name: 'last' } }), withFinalizer, {
    ...OPERATOR,
    subresource: 'status',
  });
  // By then, the deletions are overdue.
  await cli.waitForStderr('warning: Widget default/last');
  await plane.stopApiServer();
  cli.child.stdin.end();

  const { code, stderr } = await cli.exited;
  expect(stderr).toContain('2 warnings and 1 stuck deletion');
  expect(stderr).toContain('not counted as stuck: Namespace test-1. ');
  expect(stderr.match(/envtest has no namespace controller/g)).toHaveLength(1);
  expect(stderr).toMatch(/Not checked\n.*1 write: The audit log has no body for a Secret.*\n\n/);
  expect(code).toBe(1);

  const { json } = await linger(['history', file, '--stuck-after', '1', '-o', 'json']);
  const warnings = json.findings.filter(({ severity }) => severity === 'warning');
  expect(warnings.map(({ object }) => object.name).sort()).toEqual(['last', 'lost']);
  expect(json.terminating).toMatchObject([{ name: 'held', stuck: true }]);
  expect(json.notices.join()).toContain('envtest has no namespace controller');
  const why = await linger(['why', 'namespace/test-1', '--from', file, '--stuck-after', '0']);
  expect(why.stdout).toMatch(/has been terminating for .*, may wait for what envtest lacks/);
  expect(why.code).toBe(0);
  const { source, rows } = await openRecording(file);
  expect(new Set(rows('second-try').map(({ object }) => object.uid)).size).toBe(1);
  expect(rows('second-try')).toHaveLength(2);
  expect(Object.fromEntries(source.index.kinds())).toEqual({
    ConfigMap: 9,
    'CustomResourceDefinition.apiextensions.k8s.io': 1,
    Namespace: 1,
    Secret: 1,
    ServiceAccount: 1,
    'Widget.example.com': 3,
  });
});
