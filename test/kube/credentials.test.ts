import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Credentials } from '../../src/kube/credentials.ts';
import { runExecPlugin } from '../../src/kube/exec-plugin.ts';
import { selectContext } from '../../src/kube/kubeconfig.ts';
import { config, useFiles } from './configs.ts';

const { write, plugin } = useFiles();
const { signal } = new AbortController();
const save = (user: object) => write('config', config({ server: 'https://127.0.0.1:1' }, user));
const select = (user: object) => selectContext(save(user), undefined);

beforeEach(() => void vi.stubEnv('KUBERC', 'off'));
afterEach(() => void vi.unstubAllEnvs());

function scene(user: object) {
  const path = save(user);
  const reload = () => selectContext(path, undefined);
  const time = { now: 0 };
  const credentials = new Credentials(reload(), reload, signal, { now: () => time.now });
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

test('a plugin that hangs is ended, with what it said', async () => {
  const selection = select(plugin(['hang']).user);
  const attempt = () => runExecPlugin(selection, signal, 1000).catch(({ message }) => message);
  await expect.poll(attempt, { timeout: 50_000 }).toMatch(/did not finish in 1 s.*Open the link to log in/);
});

test('a login that timed out is not started again', async () => {
  const { user, runs } = plugin(['hang']);
  const { tokenAt } = scene(user);
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const first = tokenAt(0);
  await expect.poll(runs, { timeout: 50_000 }).toHaveLength(1);
  const [expire, , reason] = timers.mock.calls.find(([, delay]) => delay === 120_000)!;
  timers.mockRestore();
  expire(reason);
  expect([await first, await tokenAt(86_400_000)]).toEqual(['unauthorized', 'unauthorized']);
  expect(runs()).toHaveLength(1);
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
