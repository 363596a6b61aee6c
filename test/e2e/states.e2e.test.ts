import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { COMMANDS } from '../../src/editor/ids.ts';
import { writeRecording } from '../capture/recordings.ts';
import { useCluster } from '../lab/cluster.ts';
import { kubeconfigText } from '../lab/control-plane.ts';
import { useEditor } from '../lab/editor.ts';
import { startFaultProxy } from '../lab/fault-proxy.ts';
import { freePorts, scratchFolder } from '../lab/processes.ts';
import { revision, widget } from '../model/objects.ts';
import { askStandIn, enginePids, STAND_IN } from './helpers.ts';

const cluster = useCluster();
const kubeconfig = join(scratchFolder('kubeconfig'), 'config');
const editor = useEditor({
  kubeconfig,
  untrusted: true,
  extensions: [STAND_IN],
  settings: { 'linger.stuckAfterSeconds': 0 },
});
const view = () => editor.sidebar.innerText();
const title = () => editor.sidebar.locator('.title-label').innerText();
const write = (endpoint) => writeFileSync(kubeconfig, kubeconfigText({ ...cluster, ...endpoint }, 'user'));

/** The contexts `admin`, `twin` and `limited`, all on the one cluster. */
function writeContexts(current) {
  const config = JSON.parse(kubeconfigText(cluster, 'admin'));
  config.users.push({ name: 'limited', user: { token: cluster.limitedToken } });
  config.contexts = Object.entries({ admin: 'admin', twin: 'admin', limited: 'limited' }).map(
    ([name, user]) => ({
      name,
      context: { cluster: 'lab', user },
    }),
  );
  writeFileSync(kubeconfig, JSON.stringify({ ...config, 'current-context': current }));
}

describe('in an untrusted workspace', () => {
  // A kubeconfig that works, so that only the lack of trust keeps Linger from the cluster.
  beforeAll(() => write({}));
  afterAll(() => rmSync(kubeconfig));

  test('there is no cluster, even for a command that is called directly', async () => {
    await editor.openView();
    await expect.poll(() => editor.sidebar.innerText()).toContain('untrusted workspace');
    await editor.screenshot('state-untrusted');
    await askStandIn(editor, { command: 'linger.connect' });
    await editor.notified('does not connect to a cluster');
    await askStandIn(editor, { command: 'linger.runOperator' });
    await editor.notified('does not connect to a cluster');
    expect(await askStandIn(editor, { tool: 'linger_scan_cluster', input: {} })).toMatch(/^failed/);
    expect(enginePids(editor)).toEqual([]);
  });

  test('every command of the manifest is registered', async () => {
    expect((await askStandIn(editor, {})).split('\n')).toEqual(expect.arrayContaining([...COMMANDS]));
  });

  test('the walkthrough opens the sample recording, with its tree', async () => {
    await editor.command('Welcome: Open Walkthrough');
    await editor.pick('Get Started with Linger');
    const button = editor.page.locator('.monaco-button').filter({ hasText: 'Open Sample Recording' });
    await button.waitFor();
    await editor.screenshot('walkthrough');
    await button.click();
    await editor.row(/^shop ?Namespace/).waitFor();
    const page = editor.webview();
    await page.getByRole('row', { name: /Feed default\/prices.*only the timestamp/ }).waitFor();
    await page.getByRole('link', { name: /^\d+ more objects/ }).waitFor();
    await editor.screenshot('sample');
    await page.getByRole('link', { name: 'Bucket default/invoices' }).click();
    await editor.webview().getByText('Webhook buckets.policy.example.com cannot be reached').waitFor();
    await editor.command('View: Close All Editors');
  });

  test('a file that is replaced shows its new content, in its page and in an open timeline', async () => {
    const path = join(editor.folder, 'replaced.linger');
    const replace = (size, metadata = {}) =>
      writeRecording(
        path,
        [0, size].map((each, n) => revision(widget(n + 1, { metadata, spec: { size: each } }))),
      );
    const shows = (text) => editor.webview().getByText(text).first().waitFor();
    writeFileSync(path, 'not a recording yet');
    await editor.openFile('replaced.linger');
    await shows('Cannot open');
    replace(1);
    await editor.webview().getByRole('link', { name: 'Widget shop/a' }).click();
    await shows('spec.size 0 → 1');

    replace(2);
    await shows('spec.size 0 → 2');
    replace(3, { uid: 'of-another-run' });
    await shows('spec.size 0 → 3');
    await editor.command('Linger: Open Timeline…');
    const first = editor.entries.filter({ hasText: 'open timeline' });
    expect(await first.innerText()).not.toContain('cannot be picked');
    await editor.input.press('Escape');
    replace(4, { uid: 'b', name: 'b' });
    await shows('The file was replaced. It no longer has Widget shop/a.');
    await editor.screenshot('replaced-recording');
    await editor.command('View: Close Editor');
    await editor.webview().getByRole('link', { name: 'Widget shop/b' }).waitFor();
    await editor.command('View: Close All Editors');
  });

  test('a recording that is cut short says so, and gives no all-clear', async () => {
    const whole = readFileSync(join(import.meta.dirname, '../operators/fixtures/kopf-correct.linger'));
    writeFileSync(join(editor.folder, 'cut.linger'), whole.subarray(0, 300));
    await editor.openFile('cut.linger');
    await editor.webview().getByText('This recording was cut short').waitFor();
    await expect.poll(() => editor.sidebar.innerText()).toMatch(/cut short[^]*The rest of the file/);
    await editor.screenshot('cut-recording');
    expect(await editor.sidebar.innerText()).not.toContain('Nothing is stuck');
    await editor.command('View: Close All Editors');
  });
});

describe('as the kubeconfig changes', () => {
  test('no kubeconfig, once the workspace is trusted', async () => {
    await editor.sidebar.getByRole('button', { name: 'Manage Workspace Trust' }).click();
    await editor.page
      .locator('.workspace-trust-editor .monaco-button')
      .filter({ hasText: /^Trust$/ })
      .click();
    await expect.poll(view).toContain('No kubeconfig was found');
    await editor.command('View: Close All Editors');
    await editor.screenshot('state-no-kubeconfig');
  });

  test('a broken one', async () => {
    writeFileSync(kubeconfig, 'clusters: [');
    await expect.poll(view).toContain('cannot be used');
  });

  test('unreachable, with the cause', async () => {
    const [port] = await freePorts(1);
    write({ server: `https://127.0.0.1:${port}` });
    await expect.poll(view).toContain('cannot be reached');
    await editor.notified(String(port));
    await editor.screenshot('state-unreachable');
  });

  test('unauthorised', async () => {
    write({ token: 'expired' });
    await expect.poll(view).toContain('did not accept your credentials');
  });

  test('nothing stuck, with the resources one click away', async () => {
    await cluster.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'a', finalizers: ['example.com/hold'] },
    });
    writeContexts('admin');
    await expect.poll(view).toContain('Nothing is stuck, nothing is terminating');
    await editor.screenshot('state-clear');
    await editor.sidebar.getByRole('button', { name: 'Browse Resources' }).click();
    for (const text of [/^Resources/, /^ConfigMap/, /^a ?default/]) await editor.expand(text);
    await editor.row(/^example.com\/hold/).waitFor();
    await editor.screenshot('state-browsing');
  });

  test('a followed kind has its data recorded, and a time range is exported', async () => {
    await editor.row('Only metadata is read').waitFor();
    await editor.command('Linger: Follow Kind…');
    await editor.pick('ConfigMap');
    await editor.notified('Following ConfigMap');
    // A write that comes before the full object is read would be part of its first state, and no change.
    await editor.row('Only metadata is read').waitFor({ state: 'detached' });
    await cluster.patch(
      { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' },
      { data: { colour: 'ultramarine' } },
    );
    const input = { type: 'configmap', name: 'a', namespace: 'default' };
    await expect
      .poll(() => askStandIn(editor, { tool: 'linger_get_history', input }))
      .toContain('ultramarine');
    await editor.command('Linger: Export Recording');
    await editor.pick('A time range');
    for (const prompt of ['From, in local time', 'To, in local time']) {
      await editor.quickInput.getByText(prompt).waitFor();
      await editor.input.press('Enter');
    }
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await editor.notified(/Exported [\d,]+ changes/);
    expect(gunzipSync(readFileSync(join(editor.folder, 'admin.linger'))).toString()).toContain('ultramarine');
  });

  test('a read that fails is no all-clear, and neither is a deletion that is not overdue', async () => {
    const proxy = await startFaultProxy(cluster);
    onTestFinished(() => proxy.stop());
    const lift = proxy.fail('/api/v1/secrets', { status: 500, times: Infinity });
    write({ server: proxy.server });
    await editor.row(/^Cannot tell/).waitFor();
    await expect.poll(view).toContain('This view is incomplete: secrets could not be read');
    expect(await askStandIn(editor, { tool: 'linger_scan_cluster', input: {} })).toContain(
      'Cannot tell whether',
    );
    await editor.screenshot('state-read-failed');
    lift();
    await editor.row(/^Nothing is stuck.*lab · all namespaces/).waitFor();
    await editor.screenshot('state-clear-row');

    const spec = { nodeName: 'a', containers: [{ name: 'main', image: 'registry.invalid/main' }] };
    const pod = await cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec });
    await cluster.delete(pod, { gracePeriodSeconds: 600 });
    await editor.row(/^None overdue yet/).waitFor();
    await editor.screenshot('state-not-overdue');
    await cluster.delete(pod, { gracePeriodSeconds: 0 });
  });

  test('a long chain of owners is one row, and its middle is left out', async () => {
    writeContexts('admin');
    const chain = [];
    for (let n = 0; n < 20; n++) {
      const ownerReferences = chain.slice(-1).map(({ metadata: { name, uid } }) => ({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        name,
        uid,
        blockOwnerDeletion: true,
      }));
      chain.push(
        await cluster.create({
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { name: `c${n}`, ownerReferences },
        }),
      );
    }
    for (const object of chain) await cluster.delete(object, { propagationPolicy: 'Foreground' });
    await editor.expand(/10 objects · /);
    await editor.expand(/^c0 ?ConfigMap/);
    await editor.row(/^c0 ?ConfigMap/).click();
    await editor.webview().getByText('17 more objects in the chain, left out').waitFor();
    await editor.row(/^c19 ?ConfigMap/).waitFor();
    await editor.row(/^No cause found/).waitFor();
    expect((await editor.rowTexts()).filter((text) => text.includes('left out'))).toHaveLength(1);
    await editor.screenshot('state-chain');
    await editor.command('View: Close All Editors');
    for (const object of chain) await cluster.patch(object, { metadata: { finalizers: null } });
  });

  test("the view follows kubectl's context until one is picked", async () => {
    writeContexts('twin');
    await expect.poll(title).toMatch(/twin/i);
    await editor.command('Linger: Select Context');
    await editor.pick('limited');
    await expect.poll(title).toMatch(/limited/i);
    writeContexts('admin');
    // The picker shows that the change has been read.
    await editor.command('Linger: Select Context');
    await editor.quickInput
      .locator('.monaco-list-row')
      .filter({ hasText: /Follow kubectl.*admin/ })
      .waitFor();
    await editor.input.press('Escape');
    await editor.quickInput.waitFor({ state: 'hidden' });
    expect(await title()).toMatch(/limited/i);
  });

  test('a user with few rights types a namespace, and is told what was skipped', async () => {
    await cluster.namespace('team');
    await cluster.kubectl([
      '-n',
      'team',
      'create',
      'role',
      'r',
      '--verb=get,list,watch',
      '--resource=configmaps',
    ]);
    await cluster.kubectl(['-n', 'team', 'create', 'rolebinding', 'r', '--role=r', '--user=limited']);
    await expect.poll(view).toContain('permission to list and watch');
    await editor.sidebar.locator('.monaco-button').filter({ hasText: 'Select Namespace' }).click();
    await editor.pick('Use "team"', 'team');
    await expect.poll(title).toMatch(/limited · team/i);
    await expect.poll(view).toContain('None in the readable kinds');
    await editor.expand(/^Skipped/);
    await editor.screenshot('state-skipped');
    expect(await view()).not.toContain('Nothing is stuck');
  });

  test('a lost server makes the view stale, and it recovers', async () => {
    await cluster.stopApiServer();
    await expect.poll(view).toContain('out of date');
    await editor.screenshot('state-stale');
    await cluster.startApiServer();
    await expect.poll(view).not.toContain('out of date');
  });

  test('history is cleared after a confirmation, and disconnecting is undone by a click', async () => {
    await editor.command('Linger: Clear History');
    expect(await editor.answerDialog('Clear History')).toContain('history of limited');
    await editor.notified('Cleared the history');
    await editor.command('Linger: Disconnect');
    await editor.sidebar.getByRole('button', { name: 'Connect', exact: true }).click();
    await expect.poll(title).toMatch(/limited · team/i);
  });

  test('a mistyped namespace is said not to exist', async () => {
    await editor.command('Linger: Select Context');
    await editor.pick('twin');
    await expect.poll(title).toMatch(/twin/i);
    await editor.command('Linger: Select Namespace');
    await editor.pick('Use "shpo"', 'shpo');
    await editor.row(/^No such namespace/).waitFor();
    await expect.poll(view).toContain('There is no namespace "shpo" in twin');
    await editor.screenshot('state-no-namespace');
  });

  test('a file that is no recording says so, and leaves the cluster on show', async () => {
    writeFileSync(join(editor.folder, 'broken.linger'), 'not a recording');
    await editor.openFile('broken.linger');
    await editor
      .webview()
      .getByRole('status')
      .filter({ hasText: /recording/ })
      .waitFor();
    await expect.poll(title).toMatch(/twin · shpo/i);
  });
});
