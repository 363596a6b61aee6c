import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { CAST, heldNamespace, openStage, preloadFlip, replayPreloadFlip } from '../lab/operator/scenes.ts';
import { enginePids } from './shell.ts';

const cluster = useCluster({ controllerManager: true });
const gizmo = {
  apiVersion: 'example.com/v1',
  kind: 'Gizmo',
  metadata: { name: 'probe', namespace: 'default' },
};
let stage;

beforeAll(async () => {
  stage = openStage(cluster, { pace: 0.2, repeat: false });
  await Promise.all([heldNamespace(stage), preloadFlip(stage), cluster.installCrd({ kind: 'Gizmo' })]);
  await cluster.create({ ...gizmo, spec: { size: 1 } }, { manager: 'kubectl-create' });
});
afterAll(() => stage?.close());

const editor = useEditor(() => ({
  kubeconfig: cluster.kubeconfig,
  settings: { 'linger.stuckAfterSeconds': 1 },
}));
beforeAll(() => editor.page.setDefaultTimeout(60_000));
const page = () => editor.webview();
const row = (text) => page().getByRole('row').filter({ hasText: text });
const button = (name) => page().getByRole('button', { name, exact: typeof name === 'string' });
const detail = () => page().getByRole('complementary');
const heading = (name) => page().getByRole('heading', { name, level: 1 }).waitFor();
const resize = (size) => cluster.patch(gizmo, { spec: { size } }, { manager: 'tuner' });

async function open(kind, name) {
  await editor.command('Linger: Open Timeline…');
  await editor.pick(name, `${kind} ${name}`);
  await heading(name);
}

test('an object that was stuck before has its past and its cause, in every theme', async () => {
  await editor.openView();
  await editor.row('shop').waitFor();
  await open('Widget', 'checkout');
  await page()
    .getByText(/Stuck · terminating for/)
    .waitFor();
  await row('deletion requested').filter({ hasText: 'inferred' }).waitFor();
  await page()
    .locator('.causes')
    .getByRole('button', { name: 'Deployment ops/widget-operator' })
    .first()
    .waitFor();
  await editor.screenshot('timeline-dark');

  await button(/^example.com\/cleanup: held \(inferred\)/).click();
  await detail().getByText('managedFields keeps only').waitFor();
  expect(await page().getByRole('row', { selected: true }).innerText()).toContain(
    '+ finalizer example.com/cleanup',
  );
  for (const theme of ['light', 'high-contrast', 'dark']) {
    await editor.setTheme(theme);
    await page().locator(`body.vscode-${theme}`).waitFor();
    if (theme !== 'dark') await editor.screenshot(`timeline-${theme}`);
  }
  await editor.resize(800, 900);
  await page().locator('.narrow').waitFor();
  await editor.screenshot('timeline-narrow');
  await editor.resize(1440, 900);
});

test('a namespace shows its content, and heals as its controller returns', async () => {
  await button('Timeline of the Namespace').click();
  await heading('everything in it');
  await page().getByRole('group', { name: 'Widget shop/checkout' }).waitFor();
  await page().locator('.causes').getByText('scaled to 0').first().waitFor();
  await editor.screenshot('timeline-namespace');
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'widget-operator', namespace: 'ops' };
  await cluster.patch(deployment, { spec: { replicas: 1 } }, { manager: 'kubectl', subresource: 'scale' });
  await row('− finalizer example.com/cleanup').waitFor();
  await page()
    .getByText(/Deleted .* ago/)
    .waitFor();
  expect(await page().locator('.causes').count()).toBe(0);
});

test('a default overwrite is on its row, in the life that had it', async () => {
  await open('WebComponent', 'menu');
  await replayPreloadFlip(stage);
  await button(/later namesake/).click();
  await row('spec.preload false → true').click();
  await page().locator('.row.is-fix').getByText('pointer').waitFor();
  await detail().getByRole('button', { name: 'About the rule default-overwrite' }).waitFor();
  await editor.screenshot('timeline-overwrite');
});

test('writes arrive live, wait during a pause, and stay text', async () => {
  await open('Gizmo', 'probe');
  await resize(2);
  await row('spec.size 1 → 2').filter({ hasText: 'tuner' }).waitFor();
  await button('Pause').click();
  const markup = '<img src=x onerror=alert(1)>';
  const conditions = [{ type: markup, status: '<b>x</b>' }];
  await cluster.patch(gizmo, { status: { conditions } }, { manager: '<i>m</i>', subresource: 'status' });
  await button('1 new row').waitFor();
  expect(await row(markup).count()).toBe(0);
  await button('Resume').click();
  await row(markup).filter({ hasText: '<i>m</i> · status' }).click();
  await detail().getByText(markup).waitFor();
  await page().locator('.chart').getByText(markup).waitFor();
  expect(await page().locator('img, b:text-is("x"), i').count()).toBe(0);
  await button('Close').click();
});

test('the keyboard expands a loop, opens a row and compares two revisions', async () => {
  for (let size = 3; size <= 300; size++)
    await cluster.patch(gizmo, { spec: { turn: size } }, { manager: 'loop' });
  await row('298 ×').waitFor();
  const grid = page().getByRole('treegrid');
  const lines = async () => Number(await grid.getAttribute('aria-rowcount'));
  expect(await lines()).toBeLessThan(15);
  await row('298 ×').click();
  await expect.poll(lines).toBeGreaterThan(298);
  expect(await page().getByRole('row').count()).toBeLessThan(100);
  for (const key of ['ArrowDown', 'Space', 'End']) await grid.press(key);
  await page().getByRole('row', { selected: true }).filter({ hasText: '299 → 300' }).waitFor();
  await grid.press('Enter');
  await detail().getByText('spec.turn').waitFor();
  await editor.screenshot('timeline-loop');
  await grid.press('d');
  await editor.page.locator('.monaco-diff-editor .modified').getByText('turn: 300').first().waitFor();
  await editor.page.locator('.monaco-diff-editor').getByText('turn: 3', { exact: true }).first().waitFor();
  await editor.command('View: Close Editor');
  await detail().getByText('spec.turn').waitFor();
});

test('the panel outlives its engine and the window, and shows the time away as a gap', async () => {
  await page().getByRole('textbox').fill('spec.size');
  await expect.poll(() => row('spec.turn').count()).toBe(0);
  process.kill(enginePids(editor).at(-1), 'SIGKILL');
  await row('writes may be missing').first().waitFor();
  await resize(3);
  await row('spec.size 2 → 3').waitFor();

  await Promise.all([editor.page.waitForEvent('load'), editor.command('Developer: Reload Window')]);
  await row('spec.size 2 → 3').waitFor();
  expect(await page().getByRole('textbox').inputValue()).toBe('spec.size');
  await editor.screenshot('timeline-gap');
});

test('an audit log is read-only, and shows who wrote and what was sent', async () => {
  const lost = { metadata: { finalizers: ['example.com/lost'] }, status: { conditions: [] } };
  await cluster.patch(CAST.webComponent, lost, { manager: 'mistaken', subresource: 'status' });
  await expect.poll(() => readFileSync(cluster.auditLog, 'utf8').includes('example.com/lost')).toBe(true);
  const lines = readFileSync(cluster.auditLog, 'utf8').split('\n');
  writeFileSync(
    join(editor.folder, 'audit.log'),
    lines.filter((line) => /webcomponents/.test(line)).join('\n'),
  );
  await editor.command('View: Close All Editors');
  await editor.command('Linger: Open Recording');
  await editor.quickInput.locator('.monaco-list-row').filter({ hasText: 'audit.log' }).click();
  await page().getByText('default/menu').first().waitFor();
  await open('WebComponent', 'menu');
  await row('spec.preload false → true').filter({ hasText: 'ops:sample-operator' }).waitFor();
  await row('admin · status').click();
  await detail().getByText('Not stored as it was sent').scrollIntoViewIfNeeded();
  await detail().locator('.worded').filter({ hasText: 'example.com/lost' }).waitFor();
  await page().getByText('read-only').waitFor();
  expect(await button(/^(Remove finalizer|Restore value)/).count()).toBe(0);
  await editor.screenshot('timeline-audit');
});
