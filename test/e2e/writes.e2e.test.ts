import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import { enginePids } from './helpers.ts';

const lab = useCluster();
const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
const PAGE = { ...WIDGET, kind: 'Page', metadata: { name: 'menu' } };
const POD = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'db-0' } };
const CLEANUP = 'example.com/cleanup';
const widget = (name) => ({ ...WIDGET, metadata: { name } });
const finalizersOf = async (name) => (await lab.find(widget(name)))?.metadata.finalizers;

async function createOverwritten(page) {
  await lab.kubectl(['apply', '-f', '-'], { input: JSON.stringify({ ...page, spec: { preload: false } }) });
  await lab.patch(
    page,
    { metadata: { finalizers: ['example.com/page'] }, spec: { preload: null } },
    { manager: 'manager' },
  );
}

beforeAll(async () => {
  await lab.installCrd({ kind: 'Widget' });
  const objects = {
    parent: ['orphan', 'example.com/other'],
    one: [CLEANUP],
    two: [CLEANUP],
    three: [CLEANUP],
    kept: [CLEANUP],
  };
  for (const [name, finalizers] of Object.entries(objects))
    await lab.delete(await lab.create({ ...WIDGET, metadata: { name, finalizers } }));
  await lab.create({ ...WIDGET, metadata: { name: 'alive', finalizers: [CLEANUP] } });
  const spec = { type: 'object', properties: { preload: { type: 'boolean', default: true } } };
  await lab.installCrd({ kind: 'Page', spec });
  await createOverwritten(PAGE);
  await lab.create({
    ...POD,
    spec: {
      nodeName: 'lost',
      terminationGracePeriodSeconds: 3600,
      containers: [{ name: 'db', image: 'db' }],
    },
  });
  const shop = await lab.namespace('shop');
  await lab.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'prices', namespace: 'shop' } });
  await lab.delete(shop);
});

const editor = useEditor(() => ({
  kubeconfig: lab.kubeconfig,
  settings: { 'linger.stuckAfterSeconds': 0 },
  slowLink: true,
}));
const notified = (text) => editor.notified(text);
const entries = () => editor.entries;
const openText = async () =>
  (await editor.page.locator('.editor-instance .view-lines').innerText()).replace(/\s+/g, ' ');

const entry = (name) => entries().filter({ hasText: `Widget default/${name}` });
const cancelRemoval = () => editor.answerDialog('Cancel');

const highlighted = () => editor.quickInput.locator('.monaco-list-row.focused');

async function openTimeline(label) {
  const [kind, name] = label.split(' default/');
  await editor.command('Linger: Open Timeline…');
  await editor.pick(label, `${kind} ${name}`);
  await editor.webview().getByRole('heading', { name: label }).waitFor();
}

/** Waits until a command's picker starts on a row with this text, closes it, and returns the row's whole text. */
async function startOf(command, text) {
  await editor.command(`Linger: ${command}`);
  const row = await highlighted().filter({ hasText: text }).innerText();
  await editor.input.press('Escape');
  return row;
}

/** Opens the object picker, and waits until it has the full list. */
async function openPicker() {
  await editor.command('Linger: Remove Finalizer…');
  await entry('two').waitFor();
  await editor.quickInput.locator('.monaco-progress-container.active').waitFor({ state: 'hidden' });
}

/** The engine answers no search until `act` is done. */
async function whileEngineIsStopped(act) {
  const pid = enginePids(editor).at(-1);
  process.kill(pid, 'SIGSTOP');
  await act().finally(() => process.kill(pid, 'SIGCONT'));
}

test('a click in the picker takes that row, also while a search is under way', async () => {
  await openPicker();
  await whileEngineIsStopped(async () => {
    await editor.input.fill('default/t');
    await entry('two').click();
  });
  expect(await cancelRemoval()).toContain('from Widget default/two?');
});

test('a click in the picker takes that row, also when the next list is on its way to the screen', async () => {
  await openPicker();
  await editor.whileHeld(
    ['$createOrUpdate', '"items"'],
    () => editor.input.fill('default/t'),
    () => entry('two').click(),
  );
  expect(await cancelRemoval()).toContain('from Widget default/two?');
});

test('Enter in the picker, before the results have come, takes the best match for the text', async () => {
  await openPicker();
  await whileEngineIsStopped(async () => {
    await editor.input.fill('three widget');
    await editor.input.press('Enter');
  });
  expect(await cancelRemoval()).toContain('from Widget default/three?');
});

test('a context action keeps its row while the rows above it are redrawn', async () => {
  await editor.openView();
  await editor.expand(/^parent ?Widget/);
  await editor.row(/^example.com\/other/).waitFor();
  const late = { ...WIDGET, metadata: { name: 'late', finalizers: ['example.com/late'] } };
  await editor.whileHeld(
    ['$refresh', 'Stuck ('],
    async () => lab.delete(await lab.create(late)),
    () => editor.contextAction(/^example.com\/other/, 'Remove Finalizer'),
  );
  expect(await cancelRemoval()).toContain('Remove finalizer example.com/other from Widget default/parent?');
});

test('a click on a row opens its timeline while that row is redrawn', async () => {
  await editor.row(/^late ?Widget/).waitFor();
  await editor.whileHeld(
    ['$refresh', '"label":"parent"'],
    // A collapsed row counts its age in seconds, so collapsing this one changes it.
    () =>
      editor
        .row(/^parent ?Widget/)
        .locator('.monaco-tl-twistie')
        .click(),
    () => editor.row(/^parent ?Widget/).click(),
  );
  await editor.page.locator('.tab.active').filter({ hasText: 'Widget parent' }).waitFor();
  await editor.command('View: Close All Editors');
});

test('a context action whose row has gone says so, and offers no other object', async () => {
  await editor.openContextMenu(/^late ?Widget/, 'Remove Finalizer');
  await lab.patch(widget('late'), { metadata: { finalizers: [] } });
  await editor.row(/^late ?Widget/).waitFor({ state: 'detached' });
  await editor.page.keyboard.press('Enter');
  await notified('That row has moved or is gone');
  expect(await editor.quickInput.isVisible()).toBe(false);
});

test('a finalizer that can destroy data is removed only once the name is typed', async () => {
  await editor.command('Linger: Remove Finalizer…');
  await editor.pick('Widget default/parent', 'parent');
  await entries().filter({ hasText: 'garbage collector' }).click();
  await editor.dialog.waitFor();
  await editor.screenshot('writes-confirm');
  const said = await editor.answerDialog(/^Remove Finalizer/);
  expect(said).toContain('Remove finalizer orphan from Widget default/parent?');
  expect(said).toContain(`Context: lab (${lab.server})`);
  expect(said).toContain('still held by example.com/other');
  expect(said).toContain('If forced (can destroy data)');

  const { input } = editor;
  await editor.quickInput.getByText('Type "parent" to continue').waitFor();
  await input.fill('yes');
  await input.press('Enter');
  await editor.quickInput.getByText('Type "parent" exactly').waitFor();
  await editor.screenshot('writes-typed-name');
  expect(await finalizersOf('parent')).toContain('orphan');
  await input.fill('parent');
  await input.press('Enter');
  await notified('still held by example.com/other');
  expect(await finalizersOf('parent')).toEqual(['example.com/other']);
});

test('a bulk removal spares live and unchecked objects, and reports on each', async () => {
  await editor.command('Linger: Strip Finalizer from Many Objects…');
  await entries().filter({ hasText: CLEANUP }).filter({ hasText: '4 terminating objects' }).click();
  await entries().filter({ hasText: 'default/kept' }).click();
  await editor.quickInput.getByText('3 Selected').waitFor();
  await editor.screenshot('writes-bulk-review');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await editor.dialog.waitFor();
  await editor.screenshot('writes-bulk-confirm');
  await lab.patch(widget('three'), { metadata: { finalizers: [] } });
  expect(await editor.answerDialog('Remove from 3 Objects')).toContain('3 of them will then be deleted');
  await notified('is removed from 3 of 3 objects');
  await expect
    .poll(async () => (await openText()).match(/\[[\w-]+\]/g)?.sort())
    .toEqual(['[deleted]', '[deleted]', '[not-needed]']);
  await editor.screenshot('writes-bulk-results');
  expect(await Promise.all(['one', 'two', 'kept', 'alive'].map(finalizersOf))).toEqual([
    undefined,
    undefined,
    [CLEANUP],
    [CLEANUP],
  ]);
});

test('a bulk removal names the claim that goes with an object, and has the name of that object typed', async () => {
  const database = await lab.create({
    ...WIDGET,
    metadata: { name: 'database', finalizers: ['example.com/storage'] },
  });
  await lab.create({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: {
      name: 'data',
      ownerReferences: [{ ...WIDGET, name: 'database', uid: database.metadata.uid }],
    },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  await lab.delete(database);
  await editor.openView();
  await editor.row(/^database ?Widget/).waitFor();

  await editor.command('Linger: Strip Finalizer from Many Objects…');
  await entries().filter({ hasText: 'example.com/storage' }).click();
  await entries().filter({ hasText: 'Also deletes 1 object: PersistentVolumeClaim data' }).click();
  await editor.quickInput.getByText('1 Selected').waitFor();
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await editor.dialog.waitFor();
  await editor.screenshot('writes-dependents');
  expect(await editor.answerDialog('Remove from 1 Object…')).toContain(
    'Data can be lost with: PersistentVolumeClaim default/data',
  );
  await editor.quickInput.getByText('Widget default/database in lab').waitFor();
  expect(await finalizersOf('database')).toEqual(['example.com/storage']);
  await editor.input.fill('database');
  await editor.input.press('Enter');
  await notified('is removed from 1 of 1 object');
});

test('a bulk removal leaves what is not overdue unchecked and marked, and says so if nothing is checked', async () => {
  const finalizers = ['example.com/drain'];
  await lab.delete(await lab.create({ ...WIDGET, metadata: { name: 'overdue', finalizers } }));
  const spec = {
    nodeName: 'n',
    terminationGracePeriodSeconds: 3600,
    containers: [{ name: 'c', image: 'i' }],
  };
  const pod = await lab.create({ ...POD, metadata: { name: 'draining', finalizers }, spec });
  await lab.delete(pod);
  await editor.openView();
  await editor.row(/^overdue ?Widget/).waitFor();
  await editor.row(/^Terminating/).waitFor();

  await editor.command('Linger: Strip Finalizer from Many Objects…');
  await entries().filter({ hasText: '2 terminating objects, 1 not overdue' }).click();
  await editor.quickInput.getByText('1 Selected').waitFor();
  expect(await entries().filter({ hasText: 'Pod default/draining' }).innerText()).toContain(
    'Not overdue: terminating for',
  );
  await editor.screenshot('writes-bulk-not-overdue');
  await entry('overdue').click();
  await editor.quickInput.getByText('0 Selected').waitFor();
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await editor.notification('No object was selected, so nothing was changed');
  await editor.screenshot('writes-bulk-nothing-checked');
  await notified('No object was selected');
  expect([await finalizersOf('overdue'), (await lab.get(pod)).metadata.finalizers]).toEqual([
    finalizers,
    finalizers,
  ]);
});

test('typing Remove Finalizer and Enter starts the single removal, also just after a bulk one', async () => {
  await editor.page.keyboard.press('F1');
  await editor.input.fill('>Remove Finalizer');
  await entries().filter({ hasText: 'Linger: Remove Finalizer…' }).waitFor();
  await editor.screenshot('writes-palette');
  await editor.input.press('Enter');
  await editor.quickInput.getByText('Remove Finalizer · lab').waitFor();
  await editor.input.press('Escape');
});

test('a picker starts on the object whose timeline is open', async () => {
  await openTimeline('Widget default/kept');
  await openTimeline('Widget default/alive');
  for (const command of ['Remove Finalizer…', 'Delete Object…', 'What If I Delete This?', 'Copy Report'])
    expect(await startOf(command, 'open timeline')).toContain('Widget default/alive');
  await startOf('Follow Kind…', 'Widget.example.com');
  await startOf('Finalize Namespace…', 'Widget default/alive of the open timeline cannot be picked');

  await editor.page.locator('.tab').filter({ hasText: 'Widget kept' }).click();
  await startOf('Strip Finalizer from Many Objects…', CLEANUP);
  await editor.command('Linger: Remove Finalizer…');
  await highlighted().filter({ hasText: 'open timeline' }).waitFor();
  await editor.screenshot('writes-picker-start');
  await editor.input.press('Enter');
  expect(await cancelRemoval()).toContain('from Widget default/kept?');
});

test('a double click asks once', async () => {
  const twice = (button) => button.evaluate((element) => [element.click(), element.click()]);
  await twice(editor.webview().getByRole('button', { name: 'Remove finalizer…' }));
  await cancelRemoval();
  // A queued confirmation would come before this one.
  await editor.command('Linger: Delete Object…');
  await editor.pick('Widget default/alive', 'alive');
  expect(await editor.answerDialog('Cancel')).toContain('Delete Widget default/alive?');

  await editor.webview().getByRole('button', { name: 'Remove finalizer…' }).click();
  expect(await cancelRemoval()).toContain('from Widget default/kept?');
  await editor.command('View: Close All Editors');
});

test('a refused write shows its whole reason and the fix, before or after the confirmation', async () => {
  const guarded = { ...WIDGET, metadata: { name: 'guarded', finalizers: ['example.com/guarded'] } };
  await lab.delete(await lab.create(guarded));
  const remove = async () => {
    await editor.command('Linger: Remove Finalizer…');
    await editor.pick('Widget default/guarded', 'guarded');
    await editor.dialog.waitFor();
  };
  await remove();
  const webhook = await lab.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'dead' },
    webhooks: [
      {
        name: 'dead.example.com',
        clientConfig: { service: { namespace: 'default', name: 'nobody' } },
        rules: [
          { apiGroups: ['example.com'], apiVersions: ['*'], resources: ['widgets'], operations: ['UPDATE'] },
        ],
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
  onTestFinished(() => lab.delete(webhook));
  let probes = 0;
  await expect
    .poll(() => lab.patch(guarded, { metadata: { labels: { probe: `${++probes}` } } }).catch(String))
    .toMatch(/dead\.example\.com/);
  const refusal =
    /Did not remove finalizer example.com.guarded from Widget default.guarded\.[^]*service "nobody" not found[^]*Cause: Webhook dead.example.com cannot be reached[^]*Fix: Get the webhook/;

  await editor.answerDialog('Remove Finalizer');
  await editor.dialog.getByRole('button', { name: 'Open Backup' }).waitFor();
  await editor.screenshot('writes-refused');
  expect(await editor.answerDialog('Copy Reason')).toMatch(refusal);
  await expect.poll(editor.clipboard).toContain('service "nobody" not found');

  await remove();
  expect(await editor.answerDialog('Show Fixes…')).toMatch(refusal);
  await entries().filter({ hasText: 'remove the webhook from its configuration' }).click();
  await expect
    .poll(editor.clipboard)
    .toMatch(/^kubectl edit validatingwebhookconfiguration\S+dead --context lab/);
  await notified('Copied the command');

  await editor.command('Linger: Strip Finalizer from Many Objects…');
  await entries().filter({ hasText: 'example.com/guarded' }).click();
  await expect.poll(openText).toMatch(/0 of 1 object.*Cause: Webhook dead.*kubectl edit.*\[failed\]/);
  await editor.screenshot('writes-bulk-refused');
  await (await editor.notification('0 of 1 object')).getByRole('button', { name: 'Show Fixes…' }).click();
  await entries().filter({ hasText: 'remove the webhook from its configuration' }).waitFor();
  await editor.input.press('Escape');
  await editor.command('View: Close All Editors');
});

test('a live object needs an override, and cancelling changes nothing', async () => {
  await editor.command('Linger: Remove Finalizer…');
  await editor.pick('Widget default/alive', 'alive');
  expect(await editor.answerDialog('Continue Anyway')).toContain('is not being deleted');
  await editor.dialog.filter({ hasText: 'Remove finalizer' }).waitFor();
  await editor.answerDialog('Cancel');
  expect(await finalizersOf('alive')).toEqual([CLEANUP]);
});

test('finalizing a Namespace shows what is stranded, and reaches the journal', async () => {
  await editor.command('Linger: Finalize Namespace…');
  await editor.pick('Namespace shop', 'shop');
  await editor.dialog.waitFor();
  await editor.screenshot('writes-finalize');
  expect(await editor.answerDialog('Finalize Namespace')).toContain(
    '1 object would stay in etcd with no namespace: ConfigMap prices.',
  );
  await notified('Finalized Namespace shop. The object is gone.');
  await editor.command('Linger: Open Journal');
  await expect.poll(openText).toMatch(/Finalized Namespace shop.*Removed finalizer/);
});

test('removing one of a Namespace’s spec.finalizers from its timeline leaves the others', async () => {
  const team = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team' } };
  await lab.delete(await lab.create({ ...team, spec: { finalizers: ['kubernetes', 'example.com/quota'] } }));
  await editor.openView();
  await editor.row(/^team ?Namespace/).click();
  await editor.webview().getByRole('button', { name: 'kubernetes', exact: true }).click();
  await editor.webview().getByRole('button', { name: 'Remove it…' }).click();
  const said = await editor.answerDialog(/^(Finalize Namespace|Remove Finalizer)/);
  await expect.poll(async () => (await lab.find(team))?.spec.finalizers).toEqual(['example.com/quota']);
  expect(said).toContain('Remove finalizer kubernetes from Namespace team?');

  await editor.contextAction(/^team ?Namespace/, 'Copy as kubectl');
  await expect.poll(editor.clipboard).toContain('/api/v1/namespaces/team/finalize');
});

test('the fixes for a stuck object lead to the same confirmation', async () => {
  await editor.command('Linger: Apply or Copy Fix');
  await editor.pick('Widget default/kept', 'kept');
  const removal = entries().filter({ has: editor.page.locator('.codicon-warning') });
  await removal.waitFor();
  await editor.screenshot('writes-fixes');
  await removal.click();
  await editor.dialog.waitFor();
  await editor.screenshot('writes-cause');
  expect(await editor.answerDialog('Cancel')).toMatch(/from Widget default\/kept\?[^]*Why it is stuck:/);
});

test('a deleted object is offered no write, and Enter does not take its namesake', async () => {
  await openTimeline('Page default/menu');
  const restore = editor.webview().getByRole('button', { name: 'Restore value…' });
  await editor.webview().getByText('first seen').click();
  await restore.waitFor();
  await lab.patch(PAGE, { metadata: { finalizers: [] } });
  await lab.delete(PAGE);
  await editor
    .webview()
    .getByText(/Deleted .* ago/)
    .waitFor();
  await expect.poll(() => restore.count()).toBe(0);
  await createOverwritten(PAGE);

  await editor.command('Linger: Delete Object…');
  await highlighted()
    .filter({ hasText: 'Page default/menu of the open timeline cannot be picked' })
    .waitFor();
  await editor.screenshot('writes-picker-deleted');
  await editor.input.press('Enter');
  await editor.input.fill('page default/menu');
  await expect
    .poll(() => entries().filter({ visible: true }).allInnerTexts())
    .toEqual([expect.not.stringContaining('deleted')]);
  await editor.input.press('Escape');
  await editor.command('View: Close All Editors');
});

test('an overwritten value is restored, and its deleted namesake is not listed', async () => {
  await openTimeline('Page default/menu');
  await editor.webview().getByText('reset to its default').first().waitFor();
  await editor.command('Linger: Restore Value…');
  await entries().filter({ hasText: 'Page default/menu' }).first().waitFor();
  await editor.screenshot('writes-restore');
  expect(await entries().count()).toBe(1);
  await entries().click();
  expect(await editor.answerDialog('Restore Value')).toContain('until its type uses a pointer');
  await notified('Restored spec.preload of Page default/menu to false');
  expect((await lab.get(PAGE)).spec).toEqual({ preload: false });
});

test('Restore Value starts on the value of the open timeline', async () => {
  for (const name of ['drinks', 'wines']) await createOverwritten({ ...PAGE, metadata: { name } });
  for (const name of ['wines', 'drinks', 'wines']) {
    await openTimeline(`Page default/${name}`);
    await editor.webview().getByText('reset to its default').first().waitFor();
    expect(await startOf('Restore Value…', 'Page default/')).toContain(`Page default/${name}`);
    await editor.command('View: Close All Editors');
  }
});

test('a Pod on a lost node is deleted, and then forced after a warning', async () => {
  await editor.command('Linger: Delete Object…');
  await editor.pick('Pod default/db-0', 'db-0');
  expect(await editor.answerDialog(/^Delete$/)).toContain('will not vanish yet');
  await notified('stays until its node confirms');
  await editor.command('Linger: Force-Delete Pod…');
  await editor.pick('Pod default/db-0', 'db-0');
  await editor.dialog.waitFor();
  await editor.screenshot('writes-force-delete');
  expect(await editor.answerDialog('Force-Delete Pod')).toContain('two writers');
  await notified('Force-deleted Pod default/db-0. The object is gone.');
  expect(await lab.find(POD)).toBeUndefined();
});

/** In the editor, since code-server does not watch this file. */
async function editUserSettings(edit) {
  const { keyboard } = editor.page;
  await editor.command('Preferences: Open User Settings (JSON)');
  await editor.page.locator('.editor-instance .view-line').filter({ hasText: 'workbench.tips' }).click();
  await edit(keyboard);
  await keyboard.press('Control+s');
  await editor.page.locator('.monaco-modal-editor-block .codicon-close:visible').first().click();
}

test('the guards in User settings apply at once, and neither Remote nor Workspace settings lift them', async () => {
  const guards = (list) => ({ 'linger.readOnlyContexts': list, 'linger.memoryOnlyContexts': list });
  const shown = () =>
    Promise.all(['read-only', 'kept in memory only'].map((text) => editor.webview().getByText(text).count()));
  await openTimeline('Widget default/kept');
  expect(await shown()).toEqual([0, 0]);
  await editUserSettings(async (keyboard) => {
    await keyboard.press('Control+Home');
    await keyboard.press('End');
    await keyboard.insertText(`${JSON.stringify(guards(['lab'])).slice(1, -1)},`);
  });
  await expect.poll(shown).toEqual([1, 1]);

  // Each file also has a bad value, whose warning shows that the file has been read.
  editor.setSettings({ ...guards(['other']), 'linger.mutedRules': 1 });
  await notified('linger.mutedRules must be');
  mkdirSync(join(editor.folder, '.vscode'));
  writeFileSync(
    join(editor.folder, '.vscode/settings.json'),
    JSON.stringify({ ...guards([]), 'linger.export.mask': 1 }),
  );
  await notified('linger.export.mask must be');
  await editor.command('Linger: Strip Finalizer from Many Objects…');
  await notified('This context is read-only');
  expect(await shown()).toEqual([1, 1]);

  await editUserSettings(async (keyboard) => {
    for (const key of ['Control+Home', 'ArrowRight', 'Shift+End', 'Delete']) await keyboard.press(key);
  });
  await expect.poll(shown).toEqual([0, 0]);
  writeFileSync(join(editor.folder, '.vscode/settings.json'), JSON.stringify(guards([])));
  editor.setSettings({ 'linger.mutedRules': undefined });
  await editor.command('View: Close All Editors');
});

test('a read-only context refuses, and offers the command instead', async () => {
  editor.setSettings({ 'linger.readOnlyContexts': ['lab'] });
  await editor.openView();
  await editor.page
    .getByText(/read-only/i)
    .first()
    .waitFor();
  await editor.command('Linger: Remove Finalizer…');
  await editor.pick('Widget default/kept', 'kept');
  const refusal = await editor.notification('is read-only');
  await refusal.getByRole('button', { name: 'Copy as kubectl Command' }).click();
  await expect
    .poll(editor.clipboard)
    .toMatch(/^kubectl --context=lab patch widgets\.v1\.example\.com\/kept .*"op":"test"/);
  expect(await finalizersOf('kept')).toEqual([CLEANUP]);
});
