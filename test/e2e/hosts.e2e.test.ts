// Logins, lists of kubeconfigs, the nodes of the Kubernetes extension, and an editor with an old Node.js.
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { config, useFiles } from '../kube/configs.ts';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { run } from '../lab/processes.ts';
import { askStandIn, enginePids, logOf, STAND_IN } from './helpers.ts';

const cluster = useCluster({ audit: false });
const { folder, write, plugin } = useFiles();
const kubeconfig = ['contexts', 'missing', 'clusters'].map((name) => join(folder, name)).join(delimiter);
const editor = useEditor({
  extensions: [STAND_IN],
  env: { KUBERC: 'off' },
  settings: { 'linger.kubeconfig': kubeconfig, 'linger.stuckAfterSeconds': 0 },
});
const ADDRESS = 'https://login.test/device?state=a%2Bb%26c';
const LINK = '[Quit](command:workbench.action.quit)';

beforeAll(async () => {
  const say = `To sign in, use a web browser to open the page ${ADDRESS} and enter the code F7KQ2MXPL to authenticate. ${LINK}`;
  const { user } = plugin([{ say, until: join(folder, 'logged-in'), token: cluster.token }]);
  write('clusters', config({ server: cluster.server, 'certificate-authority': cluster.caFile }, user));
  const context = { cluster: 'one', user: 'one', namespace: 'team' };
  write('contexts', { 'current-context': 'aks', contexts: [{ name: 'aks', context }] });

  const widget = await cluster.installCrd({ kind: 'Widget' });
  for (const namespace of ['another', 'team', 'yet-another']) {
    await cluster.namespace(namespace);
    await cluster.create({ ...widget, metadata: { name: 'checkout', namespace } });
  }
  const metadata = { name: 'held', namespace: 'another', finalizers: ['example.com/hold'] };
  await cluster.delete(await cluster.create({ ...widget, metadata }));
  const mesh = await cluster.installCrd({ kind: 'Mesh', plural: 'meshes', scope: 'Cluster' });
  await cluster.create({ ...mesh, metadata: { name: 'global' } });
});

describe('a device code', () => {
  const waiting = () => editor.statusBar.getByText('waiting for login');
  const prompt = () => editor.notification('enter the code F7KQ2MXPL');

  test('is shown as text, is copied, and its address opens unchanged', async () => {
    await editor.openView();
    const shown = await prompt();
    expect((await shown.innerText()).replace('\u200b', '')).toContain(LINK);
    expect(await shown.locator('.notification-list-item-message a').count()).toBe(0);
    await editor.screenshot('login-prompt');

    // The browser answers for this address itself.
    await editor.page.context().route('https://login.test/**', (route) => route.fulfill({ body: 'Log in' }));
    const opened = editor.page.context().waitForEvent('page');
    await shown.getByRole('button', { name: 'Copy Code and Open login.test' }).click();
    await editor.answerDialog(/^Open$/);
    const tab = await opened;
    await tab.waitForURL(/login\.test/);
    expect(tab.url()).toBe(ADDRESS);
    await tab.close();
    expect(await editor.clipboard()).toBe('F7KQ2MXPL');
  });

  test('comes back from the status bar, until the login has ended', async () => {
    await waiting().click();
    await prompt();
    write('logged-in', '');
    await editor.row(/^held ?Widget/).waitFor();
    await waiting().waitFor({ state: 'hidden' });
    await (await prompt()).getByRole('button', { name: 'Copy Code', exact: true }).click();
    await editor.notified('has already ended');
  });
});

test('a kubectl command that is copied works with the list of kubeconfigs', async () => {
  await editor.contextAction(/^held ?Widget/, 'Copy as kubectl Command');
  await editor.notified('Copied the command');
  const command = `${await editor.clipboard()} --dry-run=server --cache-dir=${join(folder, 'cache')}`;
  const { stdout, stderr } = await run('sh', ['-c', command], { env: { ...process.env, KUBERC: 'off' } });
  expect(stdout, stderr).toContain('held patched');
});

test('a tool of the assistant does not pick among namesakes', async () => {
  const input = { type: 'widget', name: 'checkout' };
  expect(await askStandIn(editor, { tool: 'linger_explain_object', input })).toContain(
    'more than one namespace: another, team, yet-another',
  );
});

describe('a node of the Kubernetes extension with no namespace', () => {
  async function open(name: string, abbreviation: string) {
    const node = { name, namespace: '', resourceKind: { abbreviation }, hostPath: kubeconfig };
    writeFileSync(join(editor.folder, 'node.json'), JSON.stringify(node));
    await editor.openView('Kubernetes');
    await editor.contextAction('their-checkout', 'Open Timeline');
  }
  const header = () => editor.webview().locator('header').first().innerText();

  test("is in the context's namespace, and never in another", async () => {
    await open('held', 'widgets.example.com');
    await editor.notified('has no widgets.example.com/held in the namespace team');
    await open('checkout', 'widgets.example.com');
    await expect.poll(header).toContain('team');
    await editor.screenshot('their-custom-resource');
    await editor.command('View: Close All Editors');
  });

  test('may be cluster-scoped', async () => {
    await open('global', 'meshes.example.com');
    await editor.webview().getByRole('heading', { name: 'global', level: 1 }).waitFor();
    await editor.command('View: Close All Editors');
  });
});

test('on too old a Node.js, the view and the hints say so once, and start nothing', async () => {
  await editor.openView('Kubernetes');
  await Promise.all([editor.page.waitForEvent('load'), editor.command('Developer: Reload Window')]);
  await editor.row('their-checkout').waitFor();
  await askStandIn(editor, { nodeVersion: '20.18.1' });
  const engines = enginePids(editor);
  for (const name of ['a.yaml', 'b.yaml']) {
    writeFileSync(join(editor.folder, name), 'kind: Widget\n');
    await editor.openFile(name);
  }
  const message = 'needs Node.js 22.19 or newer, and this editor has 20.18.1';
  await expect.poll(() => logOf(editor)).toContain(message);
  await editor.openView();
  await expect.poll(() => editor.sidebar.innerText()).toContain('could not read the cluster');
  await editor.notification(message);
  await editor.screenshot('old-node');
  expect(await editor.page.locator('.notifications-center .notification-list-item').count()).toBe(1);
  expect(enginePids(editor)).toEqual(engines);
});
