import { beforeAll, expect, test } from 'vitest';
import { QUIET_CONTROLLERS, stageOn } from '../explain/stage.ts';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';

const cluster = useCluster({ controllerManager: true, controllerManagerFlags: QUIET_CONTROLLERS });
const { scene, make, setStatus } = stageOn(cluster);
let shop, operator;
beforeAll(async () => {
  shop = await scene('shop');
  operator = await shop.operator({}, 'shop-operator');
  const metadata = { finalizers: [shop.finalizer] };
  for (const name of ['cart', 'checkout', 'search'])
    await make(shop.apiVersion, shop.kind, shop.ops, name, { metadata }, { manager: 'manager' });
  const left = await scene('left');
  await left.grant('left-operator');
  await left.widget('old');
});
const editor = useEditor(() => ({
  kubeconfig: cluster.kubeconfig,
  settings: { 'linger.stuckAfterSeconds': 1 },
}));

const tree = async () => (await editor.rowTexts()).join('\n');
const shows = (text) => editor.webview().getByText(text).first().waitFor();

test('"What If I Delete This?" gives the verdict and an order to copy', async () => {
  await editor.openView();
  await editor.command('Linger: Browse Resources');
  await expect.poll(tree).toMatch(/Finalizers/);
  await editor.command('Linger: What If I Delete This?');
  await editor.pick('Namespace shop-ops', 'namespace shop-ops');
  await shows(/^Deleting Namespace shop-ops in context \S+ would hang\.$/);
  await shows('The controller, Deployment shop-ops/shop-operator, would be deleted too (likely)');
  await editor.screenshot('what-if-deleted');

  await editor.webview().getByRole('link', { name: 'Copy' }).first().click();
  await expect
    .poll(editor.clipboard)
    .toMatch(/^kubectl delete widgets\.shop\.test --all -n shop-ops --context/);
});

test('the group Finalizers follows the state of each controller', async () => {
  await editor.expand(/^Finalizers/);
  await expect
    .poll(tree)
    .toMatch(
      /Warnings \(1\)\nAbandoned \(likely\): left[^]*Abandoned \(likely\): left\.test\/cleanup.*1 object[^]*shop\.test\/cleanup.*running · 3 objects · Widget/,
    );
  await editor.expand(/^Abandoned/);
  await expect.poll(tree).toMatch(/No controller ?left\.test\/cleanup/);

  await setStatus(operator, { readyReplicas: 0 });
  await expect.poll(tree).toMatch(/May be down: shop\.test\/cleanup/);
  await editor.command('Linger: What If I Delete This?');
  await editor.pick('Widget shop-ops/cart', 'cart');
  await shows(/^Deleting Widget shop-ops\/cart in context \S+ may hang\.$/);
  await shows('Wait until Deployment shop-ops/shop-operator is ready, and check again');
  await editor.screenshot('what-if-starting');

  await cluster.patch(operator, { spec: { replicas: 0 } });
  await shop.widget('new');
  await expect.poll(tree).toMatch(/Down \(likely\): shop\.test\/cleanup.*4 objects/);
  await editor.expand(/^Down /);
  await editor.expand(/^Widget.*shop\.test/);
  await editor.contextAction(/^new ?shop/, 'What If I Delete This?');
  await shows('Deployment shop-ops/shop-operator is scaled to 0 (likely)');
  await editor.setTheme('light');
  await editor.screenshot('finalizers-light');
});
