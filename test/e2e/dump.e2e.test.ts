import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { stageOn } from '../explain/stage.ts';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { run } from '../lab/processes.ts';

const cluster = useCluster({ audit: false });
const editor = useEditor({ settings: { 'linger.stuckAfterSeconds': 0 } });
const tree = async () => (await editor.rowTexts()).join('\n');
const shows = (text) => editor.webview().getByText(text).first().waitFor();
const choose = (name) => editor.entries.filter({ hasText: name }).click();

beforeAll(async () => {
  const { operator, stuck } = await stageOn(cluster).scene('shop');
  await operator({ replicas: 0 });
  await stuck('checkout');
  const folder = join(editor.folder, 'gathered');
  mkdirSync(folder);
  for (const kinds of ['widgets', 'deployments,clusterroles,clusterrolebindings']) {
    const { stdout } = await cluster.kubectl(['get', kinds, '-A', '-o', 'yaml', '--show-managed-fields']);
    writeFileSync(join(folder, `${kinds}.yaml`), stdout);
    if (kinds === 'widgets') writeFileSync(join(editor.folder, 'widgets.yaml'), stdout);
  }
  await run('tar', ['czf', 'bundle.tar.gz', 'gathered'], { cwd: editor.folder });
});

test('a tarball opens with its causes, its time and the command for what it lacks', async () => {
  await editor.command('Linger: Open Cluster Dump');
  await editor.pick('A file or a tarball');
  await choose('bundle.tar.gz');
  await shows('This dump is read-only, and needs no cluster. It shows 1 stuck');
  await shows(/^for k in leases .*--show-managed-fields.*\.json$/);
  await expect.poll(tree).toMatch(/Stuck \(1\)[^]*checkout[^]*scaled to 0/i);
  await editor.sidebar.getByText(/This is a dump.*Ages are counted up to/).waitFor();
  await editor.screenshot('dump-tarball');
  await editor.webview().getByRole('link', { name: 'Widget shop/checkout' }).click();
  await shows('Deployment shop-ops/zebra is scaled to 0');
  await editor.screenshot('dump-timeline');
});

test('a folder opens, and leaves the view with its tab', async () => {
  await editor.command('View: Close All Editors');
  await editor.command('Linger: Open Cluster Dump');
  await editor.pick('A folder');
  await choose('gathered');
  await expect.poll(() => editor.input.inputValue()).toMatch(/gathered\/$/);
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await editor.webview().getByRole('heading', { name: 'gathered' }).waitFor();
  await expect.poll(tree).toMatch(/checkout[^]*scaled to 0/i);
  await editor.screenshot('dump-folder');
  await editor.command('View: Close All Editors');
  await expect.poll(tree).not.toContain('checkout');
});

test('Open Recording takes a dump too', async () => {
  await editor.command('Linger: Open Recording');
  await choose('widgets.yaml');
  await shows(/^for k in leases clusterrolebindings/);
  await expect.poll(tree).toMatch(/checkout[^]*(?<!Maybe: )Cannot tell why/);
});
