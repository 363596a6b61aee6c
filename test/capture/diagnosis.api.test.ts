// What a recording says beyond the demo's scenes: a missing object, a refused read, a dry run, and credentials.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { refOf } from '../../src/model/objects.ts';
import { open } from '../explain/open-source.ts';
import { breakConversion, evidence, RBAC, roots, rules, stageOn } from '../explain/stage.ts';
import { linger, spawnLinger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { findingsIn } from './findings.ts';

const cluster = useCluster({ audit: false });
const { make, setStatus, scene, webhook } = stageOn(cluster);
const OVERDUE = { stuckAfterSeconds: 0 };
const newFile = () => join(cluster.folder, `${crypto.randomUUID()}.linger`);
const textOf = (path) => gunzipSync(readFileSync(path)).toString();
const watch = (namespace, kubeconfig = cluster.kubeconfig) =>
  open({ kind: 'cluster', kubeconfig, namespace }, OVERDUE);
const why = ({ engine }, object, probe = false) => engine.why({ source: 's', object: refOf(object), probe });

async function exported({ engine }, object, request = {}) {
  const path = newFile();
  const subject = { scope: 'object', object: refOf(object) };
  const result = await engine.exportHistory({ source: 's', path, subject, mask: true, ...request });
  return { ...(await open({ kind: 'file', path }, OVERDUE)), path, result };
}

async function record(kubeconfig, ...flags) {
  const path = newFile();
  const recorder = spawnLinger(['record', path, ...flags], { kubeconfig });
  onTestFinished(async () => void (await recorder.stop('SIGKILL')));
  await recorder.waitForStderr(/^Recording/);
  return { recorder, path };
}

test('a controller that is gone is missing in the export too, and in an export of that', async () => {
  const { grant, stuck } = await scene('gone');
  await grant('zebra');
  const object = await stuck();
  const live = await watch('gone');
  const file = await exported(live, object);
  expect(rules(await why(file, object))).toEqual(['controller-missing']);
  expect(await findingsIn(file, object)).toEqual(await findingsIn(live, object));
  expect(await findingsIn(await exported(file, object), object)).toEqual(await findingsIn(live, object));
});

test('an object that its controller never reconciled is listed in the export', async () => {
  const { operator, widget } = await scene('untouched');
  await operator({ replicas: 0 });
  const object = await widget('w', { metadata: { finalizers: [] }, spec: { size: 1 } }, 'kubectl-create');
  const live = await watch('untouched');
  const file = await exported(live, object);
  expect(rules(await why(live, object))).toContain('never-reconciled');
  expect(await findingsIn(file, object)).toEqual(await findingsIn(live, object));
  await expect.poll(() => file.causes.of(object.metadata.uid)?.notReady?.shownBy).toBe('no status');
});

test('an export keeps the answer to the sender’s dry run', async () => {
  const { operator, stuck, group } = await scene('tried');
  await operator();
  const object = await stuck();
  await webhook(group, { url: 'https://127.0.0.1:1/check' });
  const live = await watch('tried');
  await expect.poll(async () => rules(await why(live, object, true))).toEqual(['admission-blocks']);
  const { findings } = await why(await exported(live, object), object);
  expect(findings).toMatchObject([{ rule: 'admission-blocks', confidence: 'confirmed' }]);
});

test('an object that the sender can no longer read keeps its conversion webhook', async () => {
  const { operator, stuck, definition } = await scene('convert');
  await operator();
  const object = await stuck();
  const live = await watch('convert');
  const { recorder, path } = await record(cluster.kubeconfig, '-n', 'convert');
  await expect.poll(() => live.source.history.latest(object.metadata.uid)?.partial).toBe(false);
  await breakConversion(cluster, definition);
  onTestFinished(() =>
    cluster.patch(definition, { spec: { conversion: { strategy: 'None', webhook: null } } }),
  );
  const cause = ['conversion-webhook-down: The conversion webhook of widgets.convert.test fails'];
  await expect.poll(async () => roots(await why(live, object))).toEqual(cause);
  await recorder.stop();

  const file = await exported(live, object);
  for (const source of [file, await exported(file, object), await open({ kind: 'file', path }, OVERDUE)])
    expect(roots(await why(source, object))).toEqual(cause);
});

test('a sender who may not read webhooks cannot tell, and neither can the recording', async () => {
  const { operator, stuck, group, ops, finalizer } = await scene('refused');
  await operator();
  const object = await stuck();
  await webhook(group, { service: { namespace: ops, name: 'checker' } });
  await make(`${RBAC}/v1`, 'ClusterRole', undefined, 'no-webhooks', {
    rules: [
      {
        apiGroups: ['', group, 'apps', RBAC, 'coordination.k8s.io'],
        resources: ['*'],
        verbs: ['get', 'list', 'watch'],
      },
    ],
  });
  await make(`${RBAC}/v1`, 'ClusterRoleBinding', undefined, 'no-webhooks', {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'no-webhooks' },
    subjects: [{ kind: 'User', name: 'limited' }],
  });
  const list = () =>
    cluster.kubectl(['get', 'deployments', '--as', 'limited']).then(
      () => true,
      () => false,
    );
  await expect.poll(list).toBe(true);
  const live = await watch('refused', cluster.limitedKubeconfig);
  const { recorder, path } = await record(cluster.limitedKubeconfig, '-n', 'refused');
  await recorder.stop();

  for (const source of [live, await exported(live, object), await open({ kind: 'file', path }, OVERDUE)]) {
    const answer = await why(source, object);
    expect(answer.findings).toMatchObject([
      {
        message: `Cannot tell why ${finalizer} stays, though Deployment ${ops}/zebra is running`,
        confidence: 'possible',
      },
    ]);
    expect(JSON.stringify(answer.skipped)).toMatch(/validatingwebhookconfigurations.*Forbidden/i);
  }
});

test('a recording that was killed, or that ends in the past, cannot tell', async () => {
  const { operator, stuck, group, ops, finalizer } = await scene('killed');
  await operator();
  const object = await stuck();
  await webhook(group, { service: { namespace: ops, name: 'checker' } });
  const { recorder, path } = await record(cluster.kubeconfig, '-A');
  await recorder.stop('SIGKILL');
  const live = await watch('killed');
  expect(rules(await why(live, object))).toEqual(['admission-blocks']);
  const to = live.source.now();
  live.source.now = () => to + 3_600_000;

  for (const file of [await open({ kind: 'file', path }, OVERDUE), await exported(live, object, { to })]) {
    const answer = await why(file, object);
    expect(roots(answer)).toEqual([expect.stringContaining(`Cannot tell why ${finalizer} stays`)]);
    expect(evidence(answer)).toContain('The admission webhooks could not be checked');
  }
});

test('a range that ends just before the repair does not blame the controller that runs now', async () => {
  const { operator, stuck, widget } = await scene('mended');
  const deployment = await operator({ replicas: 0 });
  const [object, other] = [await stuck(), await widget('other')];
  const live = await watch('mended');
  await expect.poll(() => live.source.history.latest(object.metadata.uid)?.partial).toBe(false);
  const range = { subject: { scope: 'namespace', namespace: 'mended' }, to: live.source.now() };
  await cluster.patch(other, { spec: { size: 2 } });
  await expect.poll(() => live.source.history.latest(other.metadata.uid)?.object.spec).toEqual({ size: 2 });
  expect(rules(await why(await exported(live, object, range), object))).toEqual(['controller-down']);

  await cluster.patch(deployment, { spec: { replicas: 1 } });
  await setStatus(deployment, { replicas: 1, readyReplicas: 1 });
  await cluster.patch(object, { metadata: { finalizers: [] } });
  await expect.poll(() => live.source.index.get(object.metadata.uid)).toBeUndefined();
  const file = await exported(live, object, range);
  expect(roots(await why(file, object))).toEqual([expect.stringContaining('Cannot tell')]);
  expect(file.result).toMatchObject({ endsInPast: true, hasRelatedObjects: false });
});

test.each([
  ['a second Ctrl-C', 'twice', (recorder) => recorder.stop(), 0],
  ['no other signal', 'once', (recorder) => recorder.exited, 0],
  ['a kill', 'shot', (recorder) => recorder.stop('SIGKILL'), -1],
])(
  'after %s, a recording whose last reads hang is whole, and says what it lacks',
  async (_name, id, end, code) => {
    const { operator, stuck } = await scene(id);
    await operator({ replicas: 0 });
    await stuck();
    const proxy = await startFaultProxy(cluster);
    onTestFinished(() => proxy.stop());
    const { recorder, path } = await record(proxy.kubeconfig, '-n', id);
    proxy.hang('/clusterroles');
    recorder.child.kill('SIGINT');
    await recorder.waitForStderr('Press Ctrl-C again');
    const result = await end(recorder);
    expect([result.code, result.stderr.includes('before the cluster had answered')]).toEqual([
      code,
      code === 0,
    ]);
    const { json } = await linger(['scan', '--from', path, '--stuck-after', '0', '-o', 'json']);
    expect(roots(json)).toEqual([expect.stringContaining('Cannot tell')]);
    expect(json.skipped).toContainEqual(
      expect.objectContaining({ what: 'Some of what explains the objects' }),
    );
    expect(JSON.stringify(json.skipped)).not.toContain('cut short');
  },
);

test('a kind that is excluded stays out of the recording, though a rule reads it', async () => {
  const { operator, stuck } = await scene('left-out');
  await operator({ replicas: 0 });
  await stuck();
  const { recorder, path } = await record(cluster.kubeconfig, '-n', 'left-out', '--exclude', 'deployments');
  expect((await recorder.stop()).stderr).toMatch(/also holds what explains.* Nothing is masked/);
  expect(textOf(path)).not.toContain('registry.invalid');
  const { json } = await linger(['scan', '--from', path, '--stuck-after', '0', '-o', 'json']);
  expect(roots(json)).toEqual([expect.stringContaining('Cannot tell')]);
});

test('what was read for the diagnosis is masked, and has no data of a Secret or a ConfigMap', async () => {
  const { operator, stuck, ops, deployment, ...rest } = await scene('private');
  const namespace = await cluster.get(rest.namespace);
  await operator({ replicas: 0 });
  const env = [{ name: 'MODE', value: 'hunter-env' }];
  const containers = [{ name: 'main', image: 'registry.invalid/main', env, args: ['--password=hunter-arg'] }];
  await cluster.patch(await deployment('neighbour'), { spec: { template: { spec: { containers } } } });
  await make('v1', 'Event', 'private', 'failed', {
    involvedObject: refOf(await stuck()),
    type: 'Warning',
    reason: 'DeleteFailed',
    message: 'cannot connect to redis://:hunter-event@cache',
  });
  const metadata = { finalizers: ['private.test/hold'] };
  await cluster.delete(
    await make('v1', 'Secret', 'private', 's', { metadata, stringData: { a: 'hunter-secret' } }),
  );
  await cluster.delete(
    await make('v1', 'ConfigMap', 'private', 'c', { metadata, data: { a: 'hunter-map' } }),
  );
  await cluster.delete(namespace);
  const live = await watch('');
  const hunted = (path) => [...new Set(textOf(path).match(/hunter-\w+|aHVudGVy/g))].sort();

  const [plain, masked] = [await exported(live, namespace, { mask: false }), await exported(live, namespace)];
  expect(hunted(plain.path)).toEqual(['hunter-arg', 'hunter-env', 'hunter-event']);
  expect(hunted(masked.path)).toEqual([]);
  expect(roots(await why(masked, namespace))).toContain(
    `controller-down: Deployment ${ops}/zebra is scaled to 0`,
  );

  const { recorder, path } = await record(cluster.kubeconfig, '-n', 'private', '--mask');
  expect((await recorder.stop()).stderr).toContain('such as roles and workloads of any namespace.\n');
  expect(textOf(path)).toContain('"neighbour"');
  // The ConfigMap is in the namespace that was recorded, and its value does not look like a credential.
  expect(hunted(path)).toEqual(['hunter-map']);
});
