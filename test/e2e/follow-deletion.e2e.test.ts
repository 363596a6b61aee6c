import { expect, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';

const cluster = useCluster({ controllerManager: true, audit: false });
const editor = useEditor(() => ({ kubeconfig: cluster.kubeconfig }));

const create = (name: string, namespace: string) =>
  cluster.create({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace, finalizers: ['example.com/hold'] },
  });
const release = (object) => cluster.patch(object, { metadata: { finalizers: [] } });

test('a notification counts what is left of a Namespace, and another says when it is gone', async () => {
  const namespace = await cluster.namespace('shop');
  const [a, b] = await Promise.all(['a', 'b'].map((name) => create(name, 'shop')));
  await cluster.delete(namespace);
  await editor.openView();
  await editor.contextAction(/^shop ?Namespace/, /Follow Deletion/);
  await editor.notification(/Following Namespace shop: 2 objects left \(2 configmaps\)/);
  await editor.screenshot('follow-deletion');
  await release(a);
  await editor.notification(/1 object left/);
  await release(b);
  await editor.notification('Namespace shop is gone.');
  await editor.screenshot('follow-deletion-gone');
  await editor.clearNotifications();
});

test('Cancel ends the watch', async () => {
  // The scope "resource" is that of a watch on one name. The control plane has one of its own.
  const gauge = /^apiserver_longrunning_requests\{.*resource="configmaps",scope="resource".*\} (\d+)/m;
  const watches = async () => Number(gauge.exec((await cluster.request('GET', '/metrics')).body)?.[1] ?? 0);
  const before = await watches();
  await cluster.delete(await create('kept', 'default'));
  await editor.command('Linger: Follow Deletion…');
  await editor.pick('ConfigMap default/kept', 'kept');
  const progress = await editor.notification('finalizers: example.com/hold');
  await expect.poll(watches).toBe(before + 1);
  await progress.getByRole('button', { name: 'Cancel' }).click();
  await expect.poll(watches).toBe(before);
  await expect.poll(() => progress.count()).toBe(0);
});
