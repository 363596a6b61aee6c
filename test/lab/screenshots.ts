// Makes the README's screenshots, in docs/images, from the demo's scenes in a real editor.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { startControlPlane } from './control-plane.ts';
import { openStage, playAllScenes, recordLocalRun, WORKSPACE } from './operator/scenes.ts';
import { cleanUp, scratchFolder } from './processes.ts';
import { startEditor } from './start-editor.ts';

const image = (name: string): string => join(import.meta.dirname, `../../docs/images/${name}.png`);

const plane = await startControlPlane({ controllerManager: true, audit: false, context: 'demo' });
const folder = join(scratchFolder('screenshots'), 'linger-demo');
cpSync(WORKSPACE, folder, { recursive: true });
const editor = await startEditor({
  kubeconfig: plane.kubeconfig,
  folder,
  settings: { 'linger.stuckAfterSeconds': 5 },
});
const stage = openStage(plane, { repeat: false });
const panel = () => editor.webview();

async function shoot(name: string): Promise<void> {
  await editor.command('Notifications: Clear All Notifications');
  await editor.page.mouse.move(200, 15);
  await editor.screenshot(image(name));
}

try {
  await editor.resize(1280, 800);
  await recordLocalRun(stage, folder);
  await editor.openFile('make-run.linger');
  await panel().getByRole('link', { name: 'default/banner' }).click();
  await panel().getByText('Not stored as it was sent').waitFor();
  await shoot('sent');
  await editor.command('View: Close All Editors');

  // Watching first, so that the timelines are seen rather than inferred.
  await editor.openView();
  await editor.statusBar.getByText(/stuck/i).waitFor();
  await playAllScenes(stage);
  await editor.row(/^Status loop/).waitFor();

  await editor.command('Linger: Open Timeline…');
  await editor.pick('shop/checkout', 'Widget checkout');
  await panel().getByText('is scaled to 0').first().waitFor();
  await panel()
    .getByText(/Stuck for/)
    .waitFor();
  await editor.row(/^Scaled to 0/).waitFor();
  await shoot('stuck');

  await editor.setTheme('light');
  await editor.command('Linger: Open Timeline…');
  await editor.pick('default/menu', 'WebComponent menu');
  await panel().getByRole('row').filter({ hasText: 'spec.preload false → true' }).first().click();
  await panel().getByRole('complementary').waitFor();
  await shoot('overwrite');
} catch (error) {
  await editor.screenshot('failed-screenshots');
  throw error;
} finally {
  await stage.close();
  await editor.stop();
  await plane.stop();
  await cleanUp();
}
