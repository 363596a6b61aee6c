import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { useCluster } from '../lab/cluster.ts';
import { useEditor } from '../lab/editor.ts';
import {
  CAST,
  forgottenFinalizer,
  heldNamespace,
  openStage,
  preloadFlip,
  replayPreloadFlip,
} from '../lab/operator/scenes.ts';
import { OPERATOR, startPuppet } from '../run/puppet.ts';
import { SHAPES } from '../store/audit/shapes.ts';
import { enginePids } from './helpers.ts';

const cluster = useCluster({ controllerManager: true });
const gizmo = {
  apiVersion: 'example.com/v1',
  kind: 'Gizmo',
  metadata: { name: 'probe', namespace: 'default' },
};
const FINALIZER = 'stable.example.com/archive-logs';
let stage;
let scenes;

beforeAll(async () => {
  stage = openStage(cluster, { pace: 0.1, repeat: false });
  // The scenes play while the editor starts.
  scenes = Promise.all([heldNamespace(stage), preloadFlip(stage), forgottenFinalizer(stage)]);
  await cluster.installCrd({ kind: 'Gizmo' });
  await cluster.create({ ...gizmo, spec: { size: 1 } }, { manager: 'kubectl-create' });
});
afterAll(() => stage?.close());

const editor = useEditor(() => ({
  kubeconfig: cluster.kubeconfig,
  settings: { 'linger.stuckAfterSeconds': 1 },
  // As in a remote window, the engine is not in the time zone of the page.
  env: { TZ: 'Pacific/Chatham' },
}));
beforeAll(() => scenes);
const page = () => editor.webview();
const row = (text) => page().getByRole('row').filter({ hasText: text });
const lineOf = async (text) => Number(await row(text).first().getAttribute('aria-rowindex'));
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
    .getByText(/Stuck for/)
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

test('clicks lead from the tree to the timeline to a removal', async () => {
  await editor.row('nightly-report').click();
  await heading('nightly-report');
  await button('Remove finalizer…').click();
  const said = await editor.answerDialog(/^Remove Finalizer/);
  for (const words of [FINALIZER, 'CronTab default/nightly-report', 'Context: lab', 'will then vanish'])
    expect(said).toContain(words);

  await expect.poll(() => cluster.find(CAST.cronTab)).toBeUndefined();
  await row(`− finalizer ${FINALIZER}`).waitFor();
  await row(/Removed finalizer/i).waitFor();
  expect(await lineOf(/Removed finalizer/i)).toBeGreaterThan(await lineOf(`− finalizer ${FINALIZER}`));
  await editor.screenshot('timeline-removed');
  const folder = join(editor.home, 'backups');
  const backups = readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')));
  expect(backups.map(({ items }) => items[0].metadata.finalizers)).toEqual([[FINALIZER]]);
  await editor.command('View: Close All Editors');
});

test('a default overwrite is on its row, in the object that had it', async () => {
  await open('WebComponent', 'menu');
  await replayPreloadFlip(stage);
  await button(/later object with this name/).click();
  await row('spec.preload false → true').click();
  await page().locator('.row.is-fix').getByText('pointer').waitFor();
  await detail().getByRole('button', { name: 'About the rule default-overwrite' }).waitFor();
  await editor.screenshot('timeline-overwrite');
  await detail()
    .locator('.added pre')
    .getByText(/^[\w.]+\/[\w-]+$/)
    .waitFor();

  await detail().getByRole('button', { name: 'Restore value…' }).click();
  await editor.answerDialog('Restore Value');
  await editor.notified('Restored spec.preload');
  expect(await lineOf('Restored spec.preload')).toBeGreaterThan(await lineOf('spec.preload true → false'));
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

test('a condition is drawn as bad by its type, and two distant edits of a text are two changes', async () => {
  const conditions = ['Blocked', 'Ready'].map((type) => ({ type, status: 'True' }));
  await cluster.patch(gizmo, { status: { conditions } }, { subresource: 'status' });
  expect(await button(/^Blocked: True/).getAttribute('class')).toMatch(/\bbad\b/);
  expect(await button(/^Ready: True/).getAttribute('class')).toMatch(/\bgood\b/);

  const lines = Array.from({ length: 40 }, (_, number) => `line ${number}`);
  await cluster.patch(gizmo, { spec: { script: lines.join('\n') } }, { manager: 'author' });
  const script = lines.with(2, 'first edit').with(35, 'second edit').join('\n');
  await cluster.patch(gizmo, { spec: { script } }, { manager: 'reviser' });
  await row('reviser').click();
  await detail().getByText('26 unchanged lines').waitFor();
  const texts = async (type) =>
    (await detail().locator(`.${type} pre`).allInnerTexts()).map((text) => text.trim());
  expect(await texts('removed')).toEqual(['line 2', 'line 35']);
  expect(await texts('added')).toEqual(['first edit', 'second edit']);
  await editor.screenshot('timeline-text-diff');
  await button('Close').click();
  await cluster.patch(gizmo, { spec: { script: null } });
  await page().getByRole('treegrid').press('End');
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

  await page().getByRole('textbox').fill('nowhere to be found');
  const message = await page().getByText('No row matches').boundingBox();
  const gap = await row('writes may be missing').first().boundingBox();
  expect(message.y + message.height).toBeLessThanOrEqual(gap.y);
  await editor.screenshot('timeline-no-match');
  await button('Clear the filters').press('Enter');
  await page().locator('.scroller:focus').waitFor();
});

describe('a long timeline', () => {
  const dial = { ...gizmo, metadata: { name: 'dial', namespace: 'default' } };
  const grid = () => page().getByRole('treegrid');
  const press = (key) => editor.page.keyboard.press(key);
  const rowTexts = () => page().getByRole('row').allInnerTexts();
  let turn = 0;
  const flap = () => {
    const conditions = [{ type: 'Ready', status: ++turn % 2 ? 'False' : 'True' }];
    return cluster.patch(dial, { status: { turn, conditions } }, { manager: 'loop', subresource: 'status' });
  };
  /** The numbers of the rows that are wholly on screen. */
  const linesInView = () =>
    grid().evaluate((list) => {
      const { top, bottom } = list.getBoundingClientRect();
      return [...list.querySelectorAll('[role=row]')]
        .filter((line) => {
          const box = line.getBoundingClientRect();
          return box.top >= top - 1 && box.bottom <= Math.min(bottom, innerHeight) + 1;
        })
        .map((line) => Number(line.ariaRowIndex));
    });

  beforeAll(async () => {
    await editor.command('View: Close All Editors');
    await editor.openView();
    await editor.resize(1280, 800);
    await cluster.create({ ...dial, metadata: { ...dial.metadata, finalizers: ['example.com/hold'] } });
    await open('Gizmo', 'dial');
    await row(/created|first seen/)
      .first()
      .waitFor();
    await page().getByText('metadata was read').waitFor({ state: 'hidden' });
    await cluster.patch(dial, { spec: { motto: `${'very '.repeat(30)}well hidden` } }, { manager: 'poet' });
    await cluster.delete(dial);
    while (turn < 200) await flap();
    await row(/(199|200) ×/).waitFor();
  });
  afterAll(() => editor.resize(1440, 900));

  test('draws a running loop up to the present, and the wait once it has stopped', async () => {
    const spaceAfterLastBar = () =>
      page()
        .locator('.track:has(.pulse)')
        .evaluate((track) => 1 - track.lastElementChild.offsetLeft / track.clientWidth);
    await expect.poll(() => flap().then(spaceAfterLastBar), { interval: 20 }).toBeLessThan(0.1);
    await editor.screenshot('timeline-running');
    await expect.poll(spaceAfterLastBar).toBeGreaterThan(0.2);
  });

  test('holds its lanes during a pause, also through a zoom', async () => {
    await button('Pause').click();
    const conditions = [{ type: 'Late', status: 'True' }];
    await cluster.patch(dial, { status: { conditions } }, { subresource: 'status' });
    await button('1 new row').waitFor();
    await button(/^Zoom In/).click();
    await page().locator('.tick.end').waitFor({ state: 'hidden' });
    await button('Show All').click();
    const end = await page().locator('.tick.end').innerText();
    expect([await page().locator('.chart').getByText('Late').count(), end]).toEqual([0, 'paused']);
    await button('Resume').click();
    await button(/^Late: True/).waitFor();
  });

  test('keeps the focus through a zoom', async () => {
    await button(/^life: live/)
      .first()
      .focus();
    const mark = await page().locator(':focus').elementHandle();
    await expect.poll(() => press('+').then(() => mark.evaluate((it) => it.isConnected))).toBe(false);
    await press('0');
    await page().locator('.tick.end').waitFor();

    await press('+');
    await page().locator('.tick.end').waitFor({ state: 'hidden' });
    await button('Show All').press('Enter');
    await page().locator('.tick.end').waitFor();
    await press('+');
    await page().locator('.tick.end').waitFor({ state: 'hidden' });
    await press('0');
  });

  test('finds the text of its rows, and the values in their diffs', async () => {
    const search = (text) => page().getByRole('textbox').fill(text);
    const time = await row('poet').locator('time').innerText();
    for (const [text, found] of [
      ['well hidden', /poet/],
      ['writer unknown', /deletion requested/],
      [time, /poet/],
      ['loop · status', /\d+ × in/],
    ]) {
      await search('nowhere to be found');
      await page().getByText('No row matches').waitFor();
      await search(text);
      await expect.poll(rowTexts).toContainEqual(expect.stringMatching(found));
    }
    await search('');
    await row('poet').waitFor();
  });

  test('stays on its rows when the panel is narrowed and widened', async () => {
    await row(/\d+ × in/).click();
    await page().locator('.nested').first().waitFor();
    await grid().evaluate((list) => (list.scrollTop = 120 * 24));
    const first = async () => (await linesInView())[0];
    await expect.poll(first).toBe(121);
    await editor.resize(800, 800);
    await page().locator('.narrow').waitFor();
    await expect.poll(first).toBe(121);
    await editor.resize(1280, 800);
    await page().locator('.narrow').waitFor({ state: 'hidden' });
    await expect.poll(first).toBe(121);
  });

  test('takes keys again after a diff is closed', async () => {
    await page().locator('[aria-rowindex="123"]').click();
    await press('Escape');
    await press('d');
    await editor.page.locator('.monaco-diff-editor .modified').getByText('kind').first().waitFor();
    await editor.page.locator('iframe.webview').waitFor({ state: 'hidden' });
    await editor.page
      .locator('.tab.active')
      .getByRole('button', { name: /^Close/ })
      .click();
    await page().locator('.scroller:focus .current').waitFor();
    await press('ArrowDown');
    await page().locator('.current[aria-rowindex="124"]').waitFor();
  });

  test('closes a fold from a row inside it', async () => {
    await grid().press('ArrowLeft');
    await page().locator('.current.is-fold[aria-expanded=false]').waitFor();
    expect(await linesInView()).toContain(await lineOf(/\d+ × in/));
  });

  test('leaves the list half of a low panel', async () => {
    await row(/\d+ × in/).click();
    await editor.resize(1366, 680);
    await editor.command('View: Toggle Terminal');
    await editor.page.locator('.part.panel .xterm').waitFor();
    await expect.poll(() => grid().evaluate(() => innerHeight)).toBeLessThan(400);
    await expect.poll(async () => (await linesInView()).length).toBeGreaterThanOrEqual(6);
    await editor.screenshot('timeline-low');
    expect(
      await page()
        .locator('body')
        .evaluate((body) => body.scrollHeight - innerHeight),
    ).toBe(0);
    const shown = () => Promise.all(['.causes', '.chart'].map((part) => page().locator(part).isVisible()));
    expect(await shown()).toEqual([true, false]);
    await button(/^Show the Lanes/).click();
    await expect.poll(shown).toEqual([false, true]);
    await editor.screenshot('timeline-low-lanes');
    await editor.command('View: Toggle Panel Visibility');
    await expect.poll(shown).toEqual([true, true]);
  });
});

test('a deleted object and its removal can still be opened after those restarts', async () => {
  await open('CronTab', 'nightly-report');
  await row(`− finalizer ${FINALIZER}`).waitFor();
  expect(await row(/Removed finalizer/i).innerText()).toContain(FINALIZER);
});

test('a write that was cut off shows with an unknown outcome, until its outcome comes', async () => {
  const { metadata } = await cluster.get(gizmo);
  const system = await cluster.get({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'kube-system' },
  });
  const object = { ...gizmo, ...gizmo.metadata, metadata: undefined, uid: metadata.uid };
  const append = (line) =>
    appendFileSync(
      join(editor.home, 'journal', `${system.metadata.uid}.jsonl`),
      `${JSON.stringify({ format: 1, time: Date.now() - 5000, context: 'lab', object, action: 'delete', ...line })}\n`,
    );
  await editor.command('View: Close All Editors');
  await editor.openView();
  await open('Gizmo', 'probe');
  append({ id: 'a', outcome: 'started', text: 'Started to delete Gizmo default/probe.' });
  await row('Outcome unknown. Started to delete').waitFor();
  await editor.screenshot('timeline-unknown-outcome');
  append({ id: 'b', intent: 'a', outcome: 'failed', text: 'Did not delete Gizmo default/probe.' });
  await row('Did not delete').waitFor();
  expect(await row('Outcome unknown').count()).toBe(0);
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

test('an EKS export opens, and a GKE export says what it lacks', async () => {
  const lines = readFileSync(cluster.auditLog, 'utf8').split('\n').slice(0, -1);
  const openFile = async (name, content) => {
    writeFileSync(join(editor.folder, name), content);
    await editor.command('View: Close All Editors');
    await editor.command('Linger: Open Recording');
    await editor.quickInput.locator('.monaco-list-row').filter({ hasText: name }).click();
  };
  await openFile(
    'eks.json',
    SHAPES['aws logs get-query-results'](lines.filter((line) => /gizmo/.test(line))),
  );
  await page().getByText('default/probe').first().waitFor();
  await openFile('gke.json', JSON.stringify([{ protoPayload: { serviceName: 'k8s.io' } }], null, 2));
  await page()
    .getByText(/Cloud Logging export.*linger record/)
    .waitFor();
  await editor.screenshot('recording-gke');
});

test('the recording of a run shows what was sent, the answers, log lines and injected faults', async () => {
  const spec = { type: 'object', properties: { size: { type: 'integer' } } };
  const type = await cluster.installCrd({ kind: 'Gadget', spec });
  const run = await startPuppet(cluster, ['-n', 'default', '--fault', 'conflict']);
  const gadget = await run.api.create({ ...type, metadata: { name: 'lamp' }, spec: { size: 1 } }, OPERATOR);
  const log = (level, msg) =>
    run.log(JSON.stringify({ level, msg, controllerKind: 'Gadget', namespace: 'default', name: 'lamp' }));
  const hold = () => run.api.patch(gadget, { metadata: { finalizers: ['example.com/cleanup'] } }, OPERATOR);
  await expect(hold()).rejects.toThrow('409');
  await run.api.put({ ...(await hold()), spec: { size: 2, colour: 'red' } }, OPERATOR);
  await hold();
  await expect(run.api.patch(gadget, { spec: { size: 'large' } }, OPERATOR)).rejects.toThrow('422');
  log('info', 'deleted <b>nothing</b> → yet');
  for (let turn = 0; turn < 3; turn++) log('error', 'the quota is used up');
  await run.end();

  await editor.command('View: Close All Editors');
  await editor.openPath(run.file);
  await page().getByRole('link', { name: 'default/lamp' }).click();
  const side = (name) =>
    detail()
      .locator('.beside section')
      .filter({ hasText: new RegExp(`^${name}`) });
  await detail().getByText('Warning from the server: unknown field "spec.colour"').waitFor();
  await side('Sent').getByText('colour: red').waitFor();
  expect(await side('Stored').innerText()).not.toContain('colour');
  expect(await detail().innerText()).toMatch(/^(?!.*includes the defaults).*update, answered 200/s);
  await editor.screenshot('timeline-run-sent');

  await row('changed nothing').click();
  await detail().getByText('patch, answered 200').waitFor();
  await side('Stored').getByText('size: 2').waitFor();
  await row('refused (422').click();
  await side('Answer').getByText('reason: Invalid').waitFor();
  await side('Sent').getByText('size: large').waitFor();
  await editor.screenshot('timeline-run-refused');

  await editor.setTheme('light');
  await button(/with an injected fault/).click();
  await detail().getByText('Linger itself refused this write by widget-operator').waitFor();
  await row('injected fault').getByText('linger', { exact: true }).waitFor();
  await row('deleted <b>nothing</b> → yet').waitFor();
  await editor.screenshot('timeline-run-fault');
  await button('problems').click();
  await row('injected fault').waitFor({ state: 'hidden' });
  await row('the quota is used up').filter({ hasText: '3 ×' }).waitFor();
  expect(await row('nothing').count()).toBe(0);
});
