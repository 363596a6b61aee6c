import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { CAST, forgottenFinalizer, openStage } from '../lab/operator/scenes.ts';

const cluster = useCluster({ controllerManager: true });
const FINALIZER = 'stable.example.com/archive-logs';
const JOURNALLED = /Removed finalizer/i;
let stage;

beforeAll(() => forgottenFinalizer((stage = openStage(cluster, { pace: 0.1, repeat: false }))));
afterAll(() => stage?.close());

const editor = useEditor(() => ({
  kubeconfig: cluster.kubeconfig,
  settings: { 'linger.stuckAfterSeconds': 1 },
}));
const row = (text) => editor.webview().getByRole('row').filter({ hasText: text }).first();

test('clicks lead from the tree to the timeline to a removal', async () => {
  await editor.openView();
  await editor.row('Stuck (1)').waitFor();
  await editor.row('nightly-report').click();
  await row('deletion requested').waitFor();

  await editor.webview().getByRole('button', { name: 'Remove finalizer…' }).first().click();
  await editor.dialog.waitFor();
  await editor.screenshot('journey-confirm');
  const said = await editor.answerDialog(/^Remove Finalizer/);
  for (const words of [FINALIZER, 'CronTab default/nightly-report', 'Context: lab', 'will then vanish'])
    expect(said).toContain(words);

  await expect.poll(() => cluster.find(CAST.cronTab)).toBeUndefined();
  await row(`− finalizer ${FINALIZER}`).waitFor();
  await row(JOURNALLED).waitFor();
  await editor.screenshot('journey-removed');
  const backups = readdirSync(join(editor.home, 'backups'), { recursive: true }).filter((name) =>
    name.endsWith('.json'),
  );
  expect(
    backups.map(
      (name) =>
        JSON.parse(readFileSync(join(editor.home, 'backups', name), 'utf8')).items[0].metadata.finalizers,
    ),
  ).toEqual([[FINALIZER]]);
});

test('the deleted object and its removal can still be opened after a restart', async () => {
  await editor.command('View: Close All Editors');
  await editor.restart();
  await editor.command('Linger: Open Timeline…');
  await editor.pick('default/nightly-report', 'CronTab nightly-report');
  await row(`− finalizer ${FINALIZER}`).waitFor();
  expect(await row(JOURNALLED).innerText()).toContain(FINALIZER);
});
