import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Credentials } from '../../src/kube/credentials.ts';
import { runExecPlugin, showLoginPromptsWith } from '../../src/kube/exec-plugin.ts';
import { selectContext } from '../../src/kube/kubeconfig.ts';
import { runPluginProcess } from '../../src/kube/plugin-process.ts';
import { skippableClock } from '../lab/clock.ts';
import { config, useFiles } from './configs.ts';

const { folder, write, plugin } = useFiles();
const patient = { timeout: 50_000 };
const { signal } = new AbortController();
const save = (user: object) => write('config', config({ server: 'https://127.0.0.1:1' }, user));
const select = (user: object) => selectContext(save(user), undefined);

beforeEach(() => void vi.stubEnv('KUBERC', 'off'));
afterEach(() => void vi.unstubAllEnvs());

/** Plays the editor. The same text also goes to stderr, for the log. */
function collectPrompts() {
  const prompts = [];
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  showLoginPromptsWith((prompt) => prompts.push(prompt));
  onTestFinished(() => {
    showLoginPromptsWith(undefined);
    stderr.mockRestore();
  });
  return prompts;
}

function scene(user: object) {
  const path = save(user);
  const reload = () => selectContext(path, undefined);
  const time = { now: 0 };
  const credentials = new Credentials(reload(), reload, signal, { ...skippableClock(), now: () => time.now });
  const tokenAt = (now: number) => {
    time.now = now;
    return credentials.get().then(
      ({ authorization }) => authorization?.slice(7),
      ({ problem }) => problem,
    );
  };
  return { credentials, tokenAt };
}

test('a plugin runs again when its token expires, and not before', async () => {
  const { tokenAt } = scene(
    plugin([{ token: 'a', expirationTimestamp: '1970-01-01T01:00:00Z' }, { token: 'b' }]).user,
  );
  expect([await tokenAt(0), await tokenAt(3_599_000), await tokenAt(3_600_000)]).toEqual(['a', 'a', 'b']);
});

test('a token that is expired on arrival is kept for a minute', async () => {
  const { tokenAt } = scene(
    plugin([{ token: 'a', expirationTimestamp: '1970-01-01T00:00:00Z' }, { token: 'b' }]).user,
  );
  expect([await tokenAt(5), await tokenAt(60_000), await tokenAt(61_000)]).toEqual(['a', 'a', 'b']);
});

test('a failing plugin is run ever more rarely', async () => {
  const { user, runs } = plugin(['fail']);
  const { tokenAt } = scene(user);
  const ranAt: number[] = [];
  for (let second = 0; second <= 300; second++) {
    expect(await tokenAt(second * 1000)).toBe('unauthorized');
    if (runs().length > ranAt.length) ranAt.push(second);
  }
  expect(ranAt).toEqual([0, 10, 20, 50, 140]);
});

test('an edit of the user ends the pause, unless it changes whom they act as', async () => {
  const { tokenAt } = scene(plugin(['fail']).user);
  expect(await tokenAt(0)).toBe('unauthorized');
  save({ token: 'a', as: 'admin' });
  expect(await tokenAt(1)).toBe('unauthorized');
  save({ token: 'b' });
  expect(await tokenAt(2)).toBe('b');
});

test('a token file is read again after a minute', async () => {
  const { tokenAt } = scene({ tokenFile: write('token', 'a') });
  expect(await tokenAt(0)).toBe('a');
  write('token', 'b');
  expect([await tokenAt(59_000), await tokenAt(60_000)]).toEqual(['a', 'b']);
});

test('a plugin that hangs is ended with what it said, and is not started again', async () => {
  const { user, runs } = plugin(['hang']);
  const prompts = collectPrompts();
  const clock = skippableClock();
  const selection = select(user);
  const credentials = new Credentials(selection, () => selection, signal, clock);
  const first = credentials.get();
  await expect.poll(() => prompts, patient).toHaveLength(1);
  clock.skip(120_000);
  await expect(first).rejects.toThrow(/did not finish in 2 min.*Open the link to log in/);
  clock.skip(86_400_000);
  await expect(credentials.get()).rejects.toThrow('did not finish');
  expect(runs()).toHaveLength(1);
});

test.each([
  [15, { authorization: 'Bearer a' }],
  [20, { message: expect.stringContaining('did not finish in 20 min') }],
])('a device code that is entered after %i minutes', async (minutes, outcome) => {
  const text = 'Open https://login.test/device and enter the code ABCD-1234';
  const until = `entered-${minutes}`;
  const { user } = plugin([{ say: `\x1b[1m${text}\x1b[0m`, until: join(folder, until), token: 'a' }]);
  const prompts = collectPrompts();
  const clock = skippableClock();
  const login = runExecPlugin(select(user), signal, clock).catch((error) => error);
  await expect.poll(() => prompts, patient).toHaveLength(1);
  clock.skip(minutes * 60_000);
  write(until, '');
  expect(await login).toMatchObject(outcome);
  const { id } = prompts[0];
  expect(prompts).toEqual([
    { id, context: 'one', text },
    { id, context: 'one' },
  ]);
});

test('a plugin that has the terminal has no deadline', async () => {
  const clock = skippableClock();
  const options = { env: {}, interactive: true, signal, clock, onWaiting: () => {} };
  const outcome = runPluginProcess(process.execPath, ['-p', '"typed"'], options);
  clock.skip(86_400_000);
  expect(await outcome).toMatchObject({ stdout: 'typed\n', failure: undefined });
});

test('in the editor, a plugin that wants a terminal may still answer from its cache', async () => {
  collectPrompts();
  const { user, runs } = plugin([{ token: 'a' }], { interactiveMode: 'Always' });
  expect(await runExecPlugin(select(user), signal)).toMatchObject({ authorization: 'Bearer a' });
  expect(runs()).toMatchObject([{ spec: { interactive: false } }]);
});

test('ELECTRON_RUN_AS_NODE reaches a plugin only from the kubeconfig', async () => {
  vi.stubEnv('ELECTRON_RUN_AS_NODE', '1');
  const { user } = plugin([{ tokenFrom: 'ELECTRON_RUN_AS_NODE' }]);
  expect(await runExecPlugin(select(user), signal)).toMatchObject({ authorization: 'Bearer unset' });
  user.exec.env.push({ name: 'ELECTRON_RUN_AS_NODE', value: 'own' });
  expect(await runExecPlugin(select(user), signal)).toMatchObject({ authorization: 'Bearer own' });
});

test('what a waiting plugin says is shown while it waits', async () => {
  const shown = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const stop = new AbortController();
  const login = runExecPlugin(select(plugin(['hang']).user), stop.signal);
  await expect.poll(() => shown.mock.calls, { timeout: 50_000 }).toEqual([['Open the link to log in\n']]);
  shown.mockRestore();
  stop.abort();
  await expect(login).rejects.toThrow('cancelled');
});

test('a plugin that kuberc forbids is not run', async () => {
  const { user, runs } = plugin([{ token: 'a' }]);
  const preference = { apiVersion: 'kubectl.config.k8s.io/v1beta1', kind: 'Preference' };
  vi.stubEnv('KUBERC', write('kuberc', { ...preference, credentialPluginPolicy: 'DenyAll' }));
  await expect(runExecPlugin(select(user), signal)).rejects.toThrow(/not allowed.*kuberc/);
  expect(runs()).toEqual([]);
  write('kuberc', {
    ...preference,
    credentialPluginPolicy: 'Allowlist',
    credentialPluginAllowlist: [{ command: process.execPath }],
  });
  expect(await runExecPlugin(select(user), signal)).toMatchObject({ authorization: 'Bearer a' });
});
