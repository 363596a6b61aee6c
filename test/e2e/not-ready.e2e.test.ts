import { afterAll, beforeAll, expect, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { ensureOperator } from '../lab/operator/operator.ts';
import { CAST, notReady, openStage } from '../lab/operator/scenes.ts';

const cluster = useCluster({ controllerManager: true });
let stage;
let scene;
beforeAll(() => {
  stage = openStage(cluster, { pace: 0.1, repeat: false });
  scene = notReady(stage);
});
afterAll(() => stage?.close());
const editor = useEditor(() => ({
  kubeconfig: cluster.kubeconfig,
  settings: { 'linger.stuckAfterSeconds': 1 },
}));

const tree = async () => (await editor.rowTexts()).join('\n');
const shows = (text) => editor.webview().getByText(text).first().waitFor();

test('the view and the timeline say why an object is not ready', async () => {
  await scene;
  await editor.openView();
  await expect.poll(tree).toMatch(/Not ready \(1\).*\nedge ?Mesh.*\nCertificateMissing ?Ready=False/);
  await editor.row(/^edge ?Mesh/).hover();
  await editor
    .row(/^edge ?Mesh/)
    .getByRole('button', { name: 'Why Is This Not Ready?' })
    .waitFor();
  expect(
    await editor
      .row(/^edge ?Mesh/)
      .getByRole('button', { name: /Stuck/ })
      .count(),
  ).toBe(0);
  await editor.inlineAction(/^edge ?Mesh/, 'Why Is This Not Ready?');
  await shows(/Not ready for \d/);
  await shows('Condition Ready=False (CertificateMissing): "Secret "edge-ca" not found"');
  await editor.webview().getByRole('button', { name: 'Why is this not ready?' }).waitFor();
  await editor.screenshot('not-ready-dark');
});

test('objects whose operator is scaled to 0 share one row, until it runs again', async () => {
  const operator = await ensureOperator(stage);
  const scale = (replicas) =>
    cluster.patch(operator.deployment, { spec: { replicas } }, { subresource: 'scale' });

  await scale(0);
  await expect.poll(operator.isLeading).toBe(false);
  await cluster.create({
    ...CAST.mesh,
    metadata: { name: 'new', namespace: 'default' },
    spec: { rootCertificate: 'new-ca' },
  });
  await expect.poll(tree).toMatch(/Not ready \(2\).*\nScaled to 0 ?2 objects · ops\/sample-operator/);
  await shows('is scaled to 0');
  await editor.expand(/^Scaled to 0/);
  await editor.setTheme('light');
  await editor.screenshot('not-ready-light');

  await scale(1);
  await expect.poll(tree).toMatch(/Not ready \(2\).*\nCertificateMissing ?2 objects/);
});
