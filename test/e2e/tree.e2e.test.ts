import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { CAST, openStage, playAllScenes, replayPreloadFlip } from '../lab/operator/scenes.ts';
import { askStandIn, enginePids, logOf, STAND_IN } from './helpers.ts';

const cluster = useCluster({ controllerManager: true });
let stage;
let scenes;
beforeAll(() => {
  stage = openStage(cluster, { pace: 0.1, repeat: false });
  scenes = playAllScenes(stage);
});
afterAll(() => stage?.close());
const editor = useEditor(() => ({
  kubeconfig: cluster.kubeconfig,
  settings: { 'linger.stuckAfterSeconds': 1, 'files.simpleDialog.enable': true },
  extensions: [STAND_IN],
}));

const tree = async () => (await editor.rowTexts()).join('\n');
const tab = (name) => editor.page.locator('.tab.active').filter({ hasText: name });
/** A page takes the focus when it has loaded, which would close a context menu. */
async function timelineOpened(kind, name) {
  await tab(`${kind} ${name}`).waitFor();
  await editor.webview().getByRole('heading', { name, level: 1 }).waitFor();
}
const collapse = (text) => editor.row(text).locator('.monaco-tl-twistie').click();
/** The verdicts and names that the sidebar cuts off. A finalizer's own row repeats what is above it. */
const cutLabels = () =>
  editor.rows
    .filter({ hasNot: editor.page.locator('.codicon-lock') })
    .locator('.label-name')
    .evaluateAll((labels) =>
      labels
        .filter(
          (label) =>
            label.getBoundingClientRect().right >
            label.closest('.monaco-icon-label-container').getBoundingClientRect().right + 1,
        )
        .map((label) => label.textContent),
    );
const requests = () => readFileSync(cluster.auditLog, 'utf8').match(/"userAgent":"linger/g)?.length ?? 0;
async function hold(object) {
  await cluster.create(object);
  await cluster.delete(object);
}

test('an active extension starts no engine and contacts nothing until its view opens', async () => {
  await scenes;
  writeFileSync(
    join(editor.folder, 'a.yaml'),
    'apiVersion: example.com/v1\nkind: Widget\nmetadata: { name: a }\n',
  );
  await editor.openFile('a.yaml');
  await expect.poll(() => logOf(editor, 'remoteexthost.log')).toContain('kube-linger.kube-linger');
  await editor.command('Linger: Show Log');
  const panel = editor.page.locator('.part.panel');
  await panel.getByRole('tab', { name: /^Output/, selected: true }).waitFor();
  expect([enginePids(editor), requests()]).toEqual([[], 0]);
  await panel.getByRole('button', { name: /^Hide Panel/ }).click();
  await editor.openView();
  await expect.poll(requests).toBeGreaterThan(0);
});

test('the demo scenes show with their causes, a badge, the scope and a hover', async () => {
  await expect
    .poll(tree)
    .toMatch(/shop ?Namespace.*\n(.*\n)?checkout ?Widget · shop.*\nScaled to 0 ?ops\/widget-operator/);
  await expect.poll(async () => (await tree()).match(/^checkout ?Widget/gm)).toHaveLength(1);
  await expect.poll(tree).toMatch(/Terminating \(1\).*\nweb-0 ?Pod · default · grace period ends in \d+ min/);
  await expect.poll(tree).toMatch(/Warnings \(\d\)\n(.*\n)*Sent to \/status ?orders · Database/);
  await expect.poll(() => editor.statusBar.innerText()).toContain('4 stuck · lab · all namespaces');
  const badge = editor.page.locator('.activitybar [role=tab][aria-selected=true] .badge-content');
  await expect.poll(() => badge.innerText()).toBe('4');
  expect(await editor.sidebar.locator('.title-label').innerText()).toMatch(/lab · all namespaces/i);
  await editor.resize(1280, 800);
  await expect.poll(tree).toMatch(/Running but silent ?ops\/sample-operator[^]*\nCertificateMissing/);
  await editor.screenshot('tree-narrow');
  expect(await cutLabels()).toEqual([]);
  await editor.row(/^Scaled to 0/).hover();
  await editor.page.locator('.monaco-hover').filter({ hasText: 'Fixes' }).waitFor();
  await editor.screenshot('tree-dark');
  await editor.row(/^invoices ?Bucket/).hover();
  await editor.page
    .locator('.monaco-hover')
    .filter({ hasText: /Not checked: Admission/ })
    .waitFor();
  await editor.resize(1440, 900);
});

test('a click on a cause opens the timeline of the object that it names', async () => {
  await editor.row(/^Scaled to 0/).click();
  await timelineOpened('Deployment', 'widget-operator');
});

test('a cause leads to its rule in the manual, and an object to its report', async () => {
  await editor.contextAction(/^Scaled to 0/, 'Explain Rule');
  await tab('Rule controller-down').waitFor();
  const heading = editor.webview().getByRole('heading', { name: 'controller-down' });
  await expect
    .poll(() => heading.evaluate((element) => element.getBoundingClientRect().top))
    .toBeLessThan(50);
  await editor.screenshot('rule');
  await editor.contextAction(/^shop ?Namespace/, 'Copy Report');
  await expect.poll(editor.clipboard).toContain('scaled to 0');
});

test('why makes the dry run, and the tree gains the webhook', async () => {
  await editor.inlineAction(/^invoices ?Bucket/, /Why Is This Stuck/);
  await tab('Bucket invoices').waitFor();
  await expect.poll(tree).toMatch(/Webhook is down ?buckets\.policy\.example\.com/);
});

test('an overwrite is reported once, and can be muted for its kind', async () => {
  await replayPreloadFlip(stage);
  const notice = await editor.notification('preload');
  await replayPreloadFlip(stage);
  await expect.poll(tree).toMatch(/WebComponent/);
  expect(await notice.count()).toBe(1);
  await notice.getByRole('button', { name: 'Mute for WebComponent' }).click();
  await expect.poll(tree).not.toMatch(/WebComponent/);
  await editor.notified('Muted default-overwrite');
});

test('an object moves to Stuck on time, and selection and expansion survive', async () => {
  for (const text of [/^shop ?Namespace/, /^invoices ?Bucket/, /^nightly-report ?CronTab/])
    await collapse(text);
  const { spec } = await cluster.get(CAST.pod);
  const { nodeName, containers, terminationGracePeriodSeconds } = spec;
  const late = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'late', finalizers: ['example.com/hold'] },
  };
  const requested = Date.now();
  await hold({ ...late, spec: { nodeName, containers, terminationGracePeriodSeconds } });
  await editor.row(/^late ?Pod/).click();
  expect(await tree()).toMatch(/Terminating \(2\)(.*\n)+late ?Pod/);
  // A shorter grace period counts from the first request. This one ends soon, and no write marks its end.
  const grace = Math.ceil((Date.now() - requested) / 1000) + 1;
  await cluster.kubectl(['delete', 'pod', 'late', `--grace-period=${grace}`, '--wait=false']);
  await expect.poll(tree).toMatch(/late ?Pod(.*\n)+Terminating \(1\)/);
  await expect.poll(() => editor.row(/^late ?Pod/).getAttribute('aria-selected')).toBe('true');
  expect(await editor.row(/^shop ?Namespace/).getAttribute('aria-expanded')).toBe('false');
});

test('after kill -9 the engine comes back, and the tree stays as it was left', async () => {
  const [pid] = enginePids(editor);
  process.kill(pid, 'SIGKILL');
  await cluster.patch(CAST.cronTab, { metadata: { finalizers: null } });
  await expect.poll(tree).not.toMatch(/nightly-report ?CronTab/);
  await expect.poll(() => editor.sidebar.innerText()).not.toContain('Reconnecting');
  expect(enginePids(editor)).toHaveLength(2);
  expect(await editor.row(/^shop ?Namespace/).getAttribute('aria-expanded')).toBe('false');
  expect(await editor.row(/^late ?Pod/).getAttribute('aria-selected')).toBe('true');
});

test('the palette finds a deleted object', async () => {
  await editor.command('Linger: Open Timeline…');
  await editor.pick('deleted', 'crontab nightly');
  await timelineOpened('CronTab', 'nightly-report');
});

test("a deleted object's menu does not offer to check its deletion", async () => {
  await editor.resize(1440, 1800);
  await editor.expand(/^Recently deleted/);
  await editor.openContextMenu(/^nightly-report ?CronTab/, 'Open Timeline');
  const entries = (await editor.page.getByRole('menuitem').allInnerTexts()).join();
  await editor.page.keyboard.press('Escape');
  expect(entries).toContain('Copy Report');
  expect(entries).not.toContain('What If');
  await collapse(/^Recently deleted/);
  await editor.resize(1440, 900);
});

test('many objects behind one controller are one row, paged, with the bulk removal', async () => {
  const widget = (number) => ({
    ...CAST.widget,
    metadata: { name: `w${number}`, finalizers: ['example.com/cleanup'] },
  });
  await Promise.all(Array.from({ length: 55 }, (_, number) => hold(widget(number))));
  const shared = /^Scaled to 0 ?56 objects · ops\/widget-operator/;
  await editor.expand(shared);
  await editor.row(/^w\d+ ?Widget/).waitFor();
  await editor.screenshot('tree-shared');
  await editor.resize(1440, 1800);
  await editor.row(/^Show more/).click();
  await expect.poll(() => editor.rows.filter({ hasText: /^w\d+ ?Widget/ }).count()).toBe(55);
  await editor.resize(1440, 900);
  await collapse(shared);
  await editor.inlineAction(shared, /Many Objects/);
  await editor.quickInput.getByText('56 Selected').waitFor();
  await editor.input.press('Escape');
});

test('a read-only context offers no removal', async () => {
  editor.setSettings({ 'linger.readOnlyContexts': ['l*'] });
  await expect.poll(() => editor.sidebar.locator('.title-label').innerText()).toMatch(/read-only/i);
  await expect.poll(() => editor.statusBar.innerText()).toMatch(/lab · all namespaces ·\s+read-only/);
  const row = editor.row(/^invoices ?Bucket/);
  await row.hover();
  await expect
    .poll(() => row.locator('.action-label').evaluateAll((all) => all.map((one) => one.ariaLabel)))
    .toEqual(['Why Is This Stuck?']);
});

test('an exported namespace opens as a recording, and closing it returns to the cluster', async () => {
  await editor.contextAction(/^shop ?Namespace/, 'Export Recording');
  await editor.pick('Everything in namespace shop');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await expect.poll(() => existsSync(join(editor.folder, 'shop.linger'))).toBe(true);
  await editor.openFile('shop.linger');
  await expect.poll(() => editor.sidebar.locator('.title-label').innerText()).toMatch(/shop\.linger/i);
  await expect.poll(tree).toMatch(/Stuck \(2\).*\n(.*\n)*checkout ?Widget.*\nScaled to 0/);
  await editor.webview().getByRole('link', { name: 'Widget shop/checkout' }).waitFor();
  await editor.screenshot('recording');
  await editor.webview().getByRole('link', { name: 'Widget shop/checkout' }).click();
  await tab('Widget checkout').waitFor();
  await editor.sidebar.getByRole('button', { name: /Close Recording/ }).click();
  await expect.poll(tree).toContain('56 objects');
  await editor.command('View: Close All Editors');
});

test('a log that cannot be read is an error that says why', async () => {
  await editor.command('Linger: Show Pod Logs');
  await editor.pick('Pod default/web-0', 'web-0');
  const notice = await editor.notification(
    /log of Pod default\/web-0 comes from the kubelet on Node \S+, which may be down/,
  );
  expect(await notice.locator('.codicon-error').count()).toBe(1);
  await editor.clearNotifications();
});

test('the language-model tools answer scan, why and history', async () => {
  const input = { type: 'widget', name: 'checkout', namespace: 'shop' };
  expect(await askStandIn(editor, { tool: 'linger_scan_cluster', input: {} })).toContain('scaled to 0');
  expect(await askStandIn(editor, { tool: 'linger_explain_object', input })).toContain('controller-down');
  expect(await askStandIn(editor, { tool: 'linger_get_history', input })).toContain('example.com/cleanup');
});

test('clearing the history forgets what was deleted, and keeps what is stuck', async () => {
  await editor.command('Linger: Clear History');
  expect(await editor.answerDialog('Clear History')).toContain('the cluster is not changed');
  await editor.notified('Cleared the history of lab');
  await expect.poll(tree).toContain('56 objects');
  await editor.resize(1440, 1800);
  await editor.expand(/^Recently deleted/);
  await expect.poll(tree).toMatch(/Recently deleted.*\nNo/);
  await editor.resize(1440, 900);
});

test("a node of the Kubernetes extension opens its object's timeline, whatever the view's scope", async () => {
  await editor.command('Linger: Select Namespace');
  await editor.entries.filter({ hasText: 'kube-system' }).waitFor();
  await editor.pick('ops');
  await expect.poll(() => editor.sidebar.locator('.title-label').innerText()).toMatch(/lab · ops/i);
  await expect.poll(() => editor.statusBar.innerText()).toContain('lab · ops');
  await editor.openView('Kubernetes');
  await editor.contextAction('their-checkout', 'Open Timeline');
  await tab('Widget checkout').waitFor();
});
