import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { linger } from '../lab/cli.ts';
import { useCluster } from '../lab/cluster.ts';
import { kubeconfigText } from '../lab/control-plane.ts';
import { useEditor } from '../lab/editor.ts';
import { scratchFolder, waitFor } from '../lab/processes.ts';
import { definition, event, widget as logged } from '../store/audit/log.ts';
import { enginePids } from './helpers.ts';

const STUCK_AFTER_SECONDS = 8;
const folder = scratchFolder('operator');
const at = (name) => join(folder, name);
const node = {
  type: 'node',
  request: 'launch',
  program: 'operator.mjs',
  cwd: '${workspaceFolder}',
  linger: true,
};
const standIn = { type: 'cppdbg', request: 'launch', linger: true };
const configurations = [
  { name: 'Operator', ...node },
  { name: 'In a terminal', ...node, console: 'integratedTerminal', linger: { faults: ['conflict'] } },
  { name: 'Production', ...node, env: { KUBECONFIG: 'prod.json' } },
  { name: 'Restarts', ...standIn, misspelt: true },
  { name: 'Fails', ...standIn, fails: true },
];

const cluster = useCluster();
let type;
const editor = useEditor(async () => {
  type = await cluster.installCrd({
    kind: 'Widget',
    status: { type: 'object', properties: { phase: { type: 'string' } } },
  });
  mkdirSync(at('.vscode'));
  writeFileSync(at('.vscode/launch.json'), JSON.stringify({ version: '0.2.0', configurations }, null, 2));
  copyFileSync(join(import.meta.dirname, 'fixtures/operator.mjs'), at('operator.mjs'));
  const config = JSON.parse(kubeconfigText(cluster, 'admin'));
  const contexts = [{ ...config.contexts[0], name: 'prod' }];
  writeFileSync(at('prod.json'), JSON.stringify({ ...config, contexts, 'current-context': 'prod' }));
  return {
    folder,
    kubeconfig: cluster.kubeconfig,
    extensions: [join(import.meta.dirname, 'fixtures/stand-in-debugger')],
    settings: {
      'linger.stuckAfterSeconds': STUCK_AFTER_SECONDS,
      'linger.readOnlyContexts': ['prod'],
      'debug.openDebug': 'neverOpen',
      'terminal.integrated.gpuAcceleration': 'off',
    },
  };
});

const tree = async () => (await editor.rowTexts()).join('\n');
const view = () => editor.sidebar.innerText();
const statusBar = () => editor.statusBar.innerText();
const terminal = () => editor.page.locator('.terminal-wrapper.active .xterm-rows').innerText();
const shows = (text) => editor.webview().getByText(text).first().waitFor();
const widget = (name) => ({ ...type, metadata: { name, namespace: 'default' } });
const launches = () =>
  existsSync(at('launches.txt')) ? readFileSync(at('launches.txt'), 'utf8').trim().split('\n') : [];

/** A button of the debugger, once it is enabled. */
const press = (name) =>
  editor.page.locator(`.debug-toolbar [aria-label^="${name}"]:not(.disabled)`).first().click();

async function debug(name) {
  await editor.command('Debug: Select and Start Debugging');
  await editor.pick(name, `debug ${name}`);
}

/** The process and the kubeconfig of the operator that starts next. */
async function started() {
  const text = await waitFor(
    'the operator',
    () => existsSync(at('started.json')) && readFileSync(at('started.json'), 'utf8'),
  );
  rmSync(at('started.json'));
  return JSON.parse(text);
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function screenshots(name) {
  if (!process.env.LINGER_SCREENSHOTS) return;
  for (const theme of ['light', 'dark']) {
    await editor.setTheme(theme);
    await editor.screenshot(`run-${name}-${theme}`);
  }
}

let operator;

test('debugging activates Linger, and the view waits for the program and then shows what it sent', async () => {
  await editor.resize(1280, 800);
  // F5 has another meaning until the debuggers have loaded. This button does what it does then.
  await editor.command('View: Show Run and Debug');
  await editor.sidebar.locator('.start-debug-action-item .codicon-debug-start').click();
  operator = await started();
  await expect.poll(statusBar).toContain('Run Operator: waiting');
  await editor.openView();
  await expect.poll(view).toContain('Waiting for the program');
  await screenshots('waiting');

  await cluster.create(widget('a'));
  writeFileSync(at('start'), '');
  await expect.poll(statusBar).toContain('Run Operator: 0 stuck, 1 warning');
  await expect.poll(view).toMatch(/Running "Operator" on/);
  await expect.poll(tree).toMatch(/Warnings \(1\)/);
  await screenshots('live');
});

test('a restart continues the run', async () => {
  await press('Restart');
  expect((await started()).kubeconfig).toBe(operator.kubeconfig);
});

test('time at a breakpoint is not a stuck deletion', async () => {
  await cluster.delete(widget('a'));
  await expect.poll(statusBar).toContain('Run Operator: at a breakpoint');
  // The operator is stopped, so this one waits for its finalizer to be removed too.
  await cluster.create({ ...type, metadata: { name: 'b', finalizers: ['example.com/cleanup'] } });
  await cluster.delete(widget('b'));
  await press('Step Over');
  const age = async () => Number(/b ?Widget · default · at a breakpoint · (\d+) s/.exec(await tree())?.[1]);
  await expect.poll(age).toBeGreaterThan(STUCK_AFTER_SECONDS);
  expect(await statusBar()).toContain('at a breakpoint, 0 stuck');
  await editor.inlineAction(/^b ?Widget/, /Why Is This Stuck/);
  await shows(/Terminating for \d+ s \(now at a breakpoint\)/);
  await shows('Stopped at a breakpoint');
  await screenshots('breakpoint');
});

test('the end gives the verdict, and the history stays open and exports with its pauses', async () => {
  await press('Stop');
  await editor.notification(/The run of "Operator" has ended. 1 warning in \d writes .* still terminating/);
  await expect.poll(statusBar).toContain('Run Operator: ended, 0 stuck');
  await shows(/Terminating for \d+ s \(\d+ s of it at a breakpoint\)/);
  await shows('Delayed by a breakpoint');
  expect(existsSync(dirname(operator.kubeconfig))).toBe(false);
  await screenshots('ended');
  await editor.clearNotifications();

  await editor.row(/^a ?Widget/).click();
  await shows('Cleaning up Widget default/a');
  await editor.page.getByRole('button', { name: /^Hide Panel/ }).click();
  await editor.webview().getByRole('row').filter({ hasText: /phase/ }).first().click();
  await shows('Not stored as it was sent');
  await screenshots('sent');

  await editor.command('Linger: Export Recording');
  await editor.pick('Everything');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  const file = /to (\S+\.linger)/.exec(await (await editor.notification('Exported')).innerText())[1];
  await editor.clearNotifications();
  const limit = ['--stuck-after', `${STUCK_AFTER_SECONDS}s`];
  const why = await linger(['why', 'widget/b', '-n', 'default', '--from', file, ...limit]);
  expect(why.stdout).toMatch(/terminating for \d+ s \(\d+ s of it at a breakpoint\), not overdue/);
  expect((await linger(['history', file, ...limit])).stdout).toMatch(/terminating for \d+ s \(\d+ s of it/);

  await editor.command('Linger: Return to Cluster');
  await expect.poll(tree).toMatch(/Stuck \(\d\)/);
  await editor.command('View: Close All Editors');
});

test('a command runs in a terminal, beside a debugged program, and takes input and Ctrl-C', async () => {
  await editor.command('Linger: Run Operator');
  await editor.input.fill('node operator.mjs > /dev/stderr && echo never');
  await editor.input.press('Enter');
  const { kubeconfig } = await started();
  await expect.poll(() => cluster.list(type)).toEqual([]);
  await expect.poll(terminal).toContain('Cleaning up Widget default/b');
  await editor.page.locator('.terminal-wrapper.active').click();
  await editor.page.keyboard.type('hellp');
  for (const key of ['Backspace', 'o', 'Enter']) await editor.page.keyboard.press(key);
  await expect.poll(terminal).toContain('Read hello');
  await screenshots('command');
  await editor.page.keyboard.press('Control+d');

  await debug('Restarts');
  await expect.poll(statusBar).toContain('Run Restarts: waiting');
  await editor.command('Linger: Show Run');
  await editor.pick('node operator.mjs');
  await expect.poll(view).toContain('Running "node operator.mjs');

  await editor.command('Terminal: Focus Terminal');
  await editor.page.keyboard.press('Control+c');
  await expect.poll(terminal).toMatch(/The command ended with[^]*No\swarning\sin\s\d\swrite/);
  await editor.notified('No warning in');
  expect(existsSync(kubeconfig)).toBe(false);
});

test('a debugger with no restart request keeps its run, and a launch that fails leaves nothing', async () => {
  await press('Restart');
  await expect.poll(launches).toHaveLength(2);
  const [first, second] = launches();
  expect([second, existsSync(second)]).toEqual([first, true]);
  await press('Stop');
  await editor.notified('"Restarts" has ended. Nothing was checked');

  await debug('Fails');
  await editor.answerDialog('Cancel');
  await editor.notified('"Fails" has ended. Nothing was checked');
  expect(launches().map(existsSync)).toEqual([false, false, false]);
});

test('the view follows a suite to the API server that still runs, and closing the terminal ends the run', async () => {
  const deleted = { deletionTimestamp: new Date(Date.now() - 600_000).toISOString() };
  const events = [
    definition(true),
    event('delete', logged(2, { ...deleted, finalizers: ['foregroundDeletion'] })),
  ];
  writeFileSync(at('events'), events.map((each) => `${JSON.stringify(each)}\n`).join(''));
  for (const name of ['bin', 'first', 'second']) mkdirSync(at(name));
  const server = `#!/bin/sh
    for log; do :; done
    cat ../events >"\${log#*=}"; echo "$KUBECONFIG" >up; until [ -e stop ]; do sleep 0.1; done`;
  writeFileSync(at('bin/kube-apiserver'), server, { mode: 0o700 });
  const suite = `trap '' HUP; export KUBEBUILDER_ASSETS=../bin
    (cd first; "$TEST_ASSET_KUBE_APISERVER") & read _; cd second; "$TEST_ASSET_KUBE_APISERVER"`;
  writeFileSync(at('suite.sh'), suite);
  await editor.command('Linger: Run Operator');
  await editor.input.fill('. ./suite.sh');
  await editor.input.press('Enter');
  await expect.poll(view).toMatch(/Running .* on envtest in first/);
  await editor.command('Terminal: Focus Terminal');
  await editor.page.keyboard.press('Enter');
  const kubeconfig = await waitFor(
    'the second server',
    () => existsSync(at('second/up')) && readFileSync(at('second/up'), 'utf8').trim(),
  );
  writeFileSync(at('first/stop'), '');
  await expect.poll(view).toMatch(/Running .* on envtest in second/);
  await expect.poll(tree).toMatch(/None counted[^]*Terminating \(1\) ?not counted as stuck/);
  await editor.row(/^a ?Widget/).click();
  await shows(/Terminating for 10 min/);
  await screenshots('envtest');

  await editor.command('Terminal: Kill the Active Terminal Instance');
  await editor.notified('". ./suite.sh" has ended');
  expect(existsSync(kubeconfig)).toBe(false);
  await editor.command('View: Close All Editors');
});

test('a read-only context in the configuration’s own KUBECONFIG is refused', async () => {
  await debug('Production');
  await editor.notified('The context prod is read-only');
  expect(existsSync(at('started.json'))).toBe(false);
});

test('launch.json allows "linger"', async () => {
  await editor.openFile('.vscode/launch.json');
  await editor.command('View: Focus Problems');
  const problems = () => editor.page.locator('.markers-panel').innerText();
  await expect.poll(problems).toContain('misspelt');
  expect(await problems()).not.toContain('linger');
  await editor.command('View: Close All Editors');
});

test('faults are injected, a terminal’s log is said to be missing, and a dead engine leaves nothing', async () => {
  await debug('In a terminal');
  const { kubeconfig } = await started();
  await expect.poll(view).toContain('runs in a terminal');
  await cluster.create(widget('c'));
  await expect.poll(async () => (await cluster.get(widget('c'))).status).toBeDefined();
  await editor.command('Linger: Open Timeline');
  await editor.pick('default/c');
  await editor.webview().getByLabel('Injected fault').first().waitFor();

  process.kill(enginePids(editor).at(-1), 'SIGKILL');
  await editor.notified('can no longer reach the cluster');
  await expect.poll(statusBar).toContain('not recording');
  expect(existsSync(kubeconfig)).toBe(false);
});

test('closing the window stops the command and removes its kubeconfig', async () => {
  rmSync(at('start'));
  await editor.command('Linger: Run Operator');
  await expect.poll(() => editor.input.inputValue()).toBe('. ./suite.sh');
  await editor.input.fill('node operator.mjs');
  await editor.input.press('Enter');
  const { pid, kubeconfig } = await started();
  await editor.page.reload();
  await expect.poll(() => [isRunning(pid), existsSync(kubeconfig)]).toEqual([false, false]);
});
