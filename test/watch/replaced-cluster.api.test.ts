// A proxy such as `kubectl proxy` keeps its address and its connections while the cluster behind it is rebuilt.
import { beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../src/kube/cluster.ts';
import { refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { performWrite } from '../../src/writes/perform.ts';
import { planWrite } from '../../src/writes/plan.ts';
import { useCluster } from '../lab/cluster.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { watching } from './watching.ts';

const [before, after] = [useCluster({ audit: false }), useCluster({ audit: false })];
const home = process.env.LINGER_HOME;
const configMap = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const isWatch = ({ kind }) => kind === 'watch';
let turn = 0;

beforeAll(async () => {
  await before.create(configMap('old'));
  // With a higher revision, the new cluster accepts a watch that resumes from the old cluster's revision.
  for (let index = 0; index < 100; index++) await after.create(configMap(`new-${index}`));
});
beforeEach(() => void (process.env.LINGER_HOME = `${home}/${++turn}`));

async function startProxy() {
  const proxy = await startFaultProxy(before);
  onTestFinished(() => proxy.stop());
  return proxy;
}

test.each([
  ['a watch that resumes', () => {}],
  ['a new list', (proxy) => proxy.fail(isWatch, { status: 410 })],
  [
    'a cluster that has no kube-system yet',
    (proxy) => proxy.fail('/namespaces/kube-system', { status: 404, times: 2 }),
  ],
])('nothing reaches the old history through %s', async (_name, prepare) => {
  const proxy = await startProxy();
  const source = await watching(proxy.kubeconfig);
  const configMaps = () =>
    source.history
      .objects({ kind: 'ConfigMap', namespace: 'default' })
      .map(({ name, deleted }) => [name, deleted]);
  expect(configMaps()).toEqual([['old', null]]);
  proxy.replaceCluster(after);
  prepare(proxy);
  proxy.endWatches('/configmaps');

  await expect.poll(() => source.status.state === 'failed' || configMaps().length > 1).toBe(true);
  expect(configMaps()).toEqual([['old', null]]);
  expect(source.status.error.message).toContain('now leads to another cluster');
  expect(source.cluster).toBeUndefined();
});

test('a confirmed write leaves the new cluster alone, and does not say that the object is gone', async () => {
  const proxy = await startProxy();
  const cluster = await Cluster.open({ kubeconfig: proxy.kubeconfig });
  onTestFinished(() => cluster.close());
  const destination = { cluster, settings: DEFAULT_SETTINGS };
  const plans = [];
  for (const name of ['only-before', 'in-both']) {
    const object = refOf(
      await before.create({ ...configMap(name), metadata: { name, namespace: 'kube-public' } }),
    );
    plans.push(await planWrite(destination, { action: 'delete', object }));
  }
  const twin = await after.create({
    ...configMap(),
    metadata: { name: 'in-both', namespace: 'kube-public' },
  });
  proxy.replaceCluster(after);
  for (const plan of plans)
    expect(await performWrite(destination, plan)).toMatchObject({
      outcome: 'failed',
      text: expect.stringContaining('now leads to another cluster'),
    });
  expect(await after.get(twin)).toEqual(twin);
});
