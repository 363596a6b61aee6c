// Reading controllers' logs through the real API server. A stand-in on loopback answers for the kubelet.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { refOf } from '../../src/model/objects.ts';
import { useCluster } from '../lab/cluster.ts';
import { startKubeletLogs } from '../lab/kubelet-logs.ts';
import { open } from './open-source.ts';
import { evidence, POD_SPEC, RBAC, roots, rules, stageOn } from './stage.ts';

const cluster = useCluster();
const { make, setStatus, explain, scene } = stageOn(cluster);
let kubelet;

beforeAll(async () => {
  kubelet = await startKubeletLogs();
  await setStatus(await make('v1', 'Node', undefined, 'worker'), kubelet.nodeStatus);
});
afterAll(() => kubelet.stop());

async function operatorWithPod(id, nodeName = 'worker') {
  const parts = await scene(id);
  await parts.operator();
  const fields = { metadata: { labels: { app: 'zebra' } }, spec: { ...POD_SPEC, nodeName } };
  const pod = await make('v1', 'Pod', parts.ops, 'zebra-5d9c7b-x2x4z', fields);
  const reads = () => kubelet.requests.filter((path) => path.includes(`/${parts.ops}/`));
  return { ...parts, pod, reads };
}

const errorLine = ({ kind, metadata: { name, namespace } }, error) =>
  JSON.stringify({ level: 'error', msg: 'Reconciler error', controllerKind: kind, namespace, name, error });
const unreadLogs = ({ skipped }) => skipped.filter(({ what }) => /^The logs? of/.test(what));

test('quotes the error masked, and finds the permission that it names', async () => {
  const { stuck, pod } = await operatorWithPod('denied');
  const [object, other] = [await stuck(), await stuck('w2')];
  const error = 'delete with token=hunter2: User "system:serviceaccount:a:b" cannot delete resource "jobs"';
  kubelet.write(pod, errorLine(object, error));

  const answer = await explain(object);
  expect(rules(answer)).toEqual(['cleanup-failing', 'controller-forbidden']);
  expect(roots(answer)).toEqual(['controller-forbidden: ServiceAccount a/b is not allowed to delete jobs']);
  expect(evidence(answer)).toMatch(/Pod denied-ops\/zebra-5d9c7b-x2x4z logged at .*token=\(masked\)/);
  expect(JSON.stringify(answer)).not.toContain('hunter2');
  expect(unreadLogs(answer)).toEqual([]);
  expect(rules(await explain(other))).toEqual(['controller-silent']);
});

test('reads a log once for all the objects of an answer', async () => {
  const { stuck, pod, namespace, reads } = await operatorWithPod('shared');
  for (const name of ['a', 'b'])
    kubelet.write(pod, errorLine(await stuck(name), `cannot delete ${name}-data`));
  await cluster.delete(namespace);
  expect(evidence(await explain(namespace))).toMatch(/cannot delete a-data[^]*cannot delete b-data/);
  expect(reads()).toHaveLength(1);
});

test('finds the newest error in a log that is over the byte limit', async () => {
  const { stuck, pod, reads } = await operatorWithPod('chatty');
  const object = await stuck();
  kubelet.write(
    pod,
    Array(6000)
      .fill(`INFO ${'noise '.repeat(150)}`)
      .join('\n'),
  );
  kubelet.write(pod, errorLine(object, 'cannot delete the newest'));
  expect(evidence(await explain(object))).toContain('cannot delete the newest');
  expect(reads()).toHaveLength(2);
});

test('reads the run before a restart', async () => {
  const { stuck, pod } = await operatorWithPod('restarted');
  const object = await stuck();
  const lastState = { terminated: { exitCode: 2, finishedAt: new Date().toISOString() } };
  const container = { name: 'main', image: 'main', imageID: '', ready: true, restartCount: 1 };
  await setStatus(pod, { containerStatuses: [{ ...container, state: { running: {} }, lastState }] });
  kubelet.write(pod, errorLine(object, 'panic: nil map in cleanup'), { previous: true });
  expect(evidence(await explain(object))).toContain('panic: nil map in cleanup');
});

test('lists the log as not checked for a user who may not read it', async () => {
  const { stuck, pod, reads, group } = await operatorWithPod('private');
  const object = await stuck();
  kubelet.write(pod, errorLine(object, 'cannot delete the bucket'));
  const verbs = ['get', 'list'];
  await make(`${RBAC}/v1`, 'ClusterRole', undefined, 'no-logs', {
    rules: [
      { apiGroups: [group, 'apps', RBAC, 'coordination.k8s.io'], resources: ['*'], verbs },
      { apiGroups: [''], resources: ['pods', 'events', 'serviceaccounts', 'namespaces'], verbs },
    ],
  });
  await make(`${RBAC}/v1`, 'ClusterRoleBinding', undefined, 'no-logs', {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'no-logs' },
    subjects: [{ kind: 'User', name: 'limited' }],
  });
  const ask = () => explain(object, { kubeconfig: cluster.limitedKubeconfig, probe: false });
  await expect.poll(async () => JSON.stringify((await ask()).skipped)).toContain('pods/log');
  expect(rules(await ask())).toEqual(['controller-silent']);
  expect(reads()).toEqual([]);
});

test('lists the log as not checked when its Node is gone', async () => {
  const { stuck } = await operatorWithPod('lost', 'gone');
  expect(unreadLogs(await explain(await stuck()))).toEqual([
    { what: 'The log of Pod lost-ops/zebra-5d9c7b-x2x4z', reason: expect.stringContaining('not found') },
  ]);
});

test('in the editor, reads logs only when asked, and keeps the answer through later passes', async () => {
  const { stuck, pod, reads } = await operatorWithPod('kept');
  const object = await stuck();
  kubelet.write(pod, errorLine(object, 'cannot delete with password=hunter2'));
  const { engine, causes } = await open({
    kind: 'cluster',
    kubeconfig: cluster.kubeconfig,
    namespace: 'kept',
  });
  const tracked = () => causes.of(object.metadata.uid) ?? { findings: [], skipped: [] };
  await expect.poll(() => rules(tracked())).toEqual(['controller-silent']);
  expect(unreadLogs(tracked())).toMatchObject([{ reason: expect.stringContaining('only when you ask') }]);
  await engine.scanSummary({ source: 's' });
  expect(reads()).toEqual([]);

  await engine.why({ source: 's', object: refOf(object), probe: false });
  await expect.poll(() => rules(tracked())).toEqual(['cleanup-failing']);
  expect(evidence(tracked())).toContain('password=(masked)');
  expect(reads()).toHaveLength(1);

  const path = join(cluster.folder, 'kept.linger');
  await engine.exportHistory({ source: 's', path, mask: false });
  const exported = gunzipSync(readFileSync(path)).toString();
  expect(exported).not.toContain('hunter2');
  const file = await open({ kind: 'file', path });
  await expect.poll(() => file.rootsOf(object)).toEqual(roots(tracked()));
  expect(reads()).toHaveLength(1);

  kubelet.write(pod, 'INFO Deleted the bucket of Widget kept/w successfully');
  await engine.why({ source: 's', object: refOf(object), probe: false });
  await expect.poll(() => rules(tracked())).not.toContain('cleanup-failing');
});
