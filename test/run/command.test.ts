// The command under `linger run` behaves as it does without it. None of these reaches a cluster.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { privateFolder } from '../../src/store/home.ts';
import { shellCommand } from '../../src/text/escape.ts';
import { cliPath, linger, spawnLinger } from '../lab/cli.ts';
import { kubeconfigText } from '../lab/control-plane.ts';
import { freePorts, startDaemon, waitFor } from '../lab/processes.ts';
import { newRecording } from './puppet.ts';

const sh = (script, options?, flags = []) => linger(['run', ...flags, '--', 'sh', '-c', script], options);

function fileWith(text) {
  const file = join(privateFolder('files'), crypto.randomUUID());
  writeFileSync(file, text);
  return file;
}

async function deadContext(name) {
  const [port] = await freePorts(1);
  return fileWith(
    kubeconfigText({ server: `https://127.0.0.1:${port}`, ca: '', token: 'users-own' }, 'me', name),
  );
}

test('stdin, stdout, stderr and the exit code pass through, and stdout has nothing else', async () => {
  const { code, stdout, stderr } = await sh('cat; printf "\\033[1mé"; echo problem >&2; exit 7', {
    input: 'typed\n',
  });
  expect([code, stdout]).toEqual([7, 'typed\n\x1b[1mé']);
  expect(stderr).toMatch(/^problem\n\nlinger: Nothing was checked/);
});

test('the command can open its output by name', async () => {
  const { code, stdout, stderr } = await sh('echo out > /dev/stdout && echo problem > /dev/stderr');
  expect([code, stdout, stderr]).toEqual([0, 'out\n', expect.stringMatching(/^problem\n/)]);
});

test.for(['stdout', 'stderr'])(
  'when the reader of %s leaves, the command is stopped, and its code is kept',
  async (stream) => {
    const script =
      'trap "exit 7" TERM; echo "$KUBECONFIG"; while :; do echo more; echo more >&2; sleep 0.05; done';
    const run = spawnLinger(['run', '--', 'sh', '-c', script]);
    const [kubeconfig] = await waitFor('the kubeconfig', () => /.*(?=\n)/.exec(run.output.stdout));
    run.child[stream].destroy();
    const { code, stderr } = await run.exited;
    expect([code, stderr.includes('Nothing was checked')]).toEqual([7, stream === 'stdout']);
    expect(existsSync(dirname(kubeconfig))).toBe(false);
  },
);

test('flags after the first word of the command are its own', async () => {
  const { code, stdout } = await linger([
    '-n=shop',
    'run',
    '-v',
    'printf',
    '%s,',
    '-v',
    '-n=x',
    '--out',
    '--',
    'a b',
  ]);
  expect([code, stdout]).toEqual([0, '-v,-n=x,--out,--,a b,']);
});

test("the kubeconfig is private, holds none of the user's credentials, and is removed", async () => {
  const script =
    'echo "$KUBECONFIG"; ls -ld "$KUBECONFIG" "$(dirname "$KUBECONFIG")"; cat "$KUBECONFIG"; env';
  const env = {
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    HTTPS_PROXY: 'http://127.0.0.1:1',
    NO_PROXY: 'a',
    no_proxy: 'a',
  };
  const { stdout } = await sh(script, { kubeconfig: await deadContext('dev'), env });
  expect(stdout).toMatch(/^drwx------[^]*^-rw-------[^]*^current-context: dev$/m);
  expect(stdout).toContain('\nNO_PROXY=a,127.0.0.1\n');
  expect(stdout).toContain(`\nKUBECACHEDIR=${dirname(stdout.split('\n')[0])}/`);
  expect(stdout).not.toMatch(/users-own|KUBERNETES_SERVICE_HOST/);
  expect(existsSync(dirname(stdout.split('\n')[0]))).toBe(false);
});

const COUNT_SIGNALS = `
  let seen = 0;
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => console.log(signal, ++seen));
  process.on('SIGHUP', () => { console.log('stopped'); process.exit(3); });
  console.log('ready', process.pid);
  setInterval(() => {}, 1000);`;

test('each signal reaches the program behind a wrapper, once', async () => {
  // Like make and go run, this shell passes no signal on.
  const wrapper = ['sh', '-c', 'trap : INT TERM HUP; "$0" -e "$1"; exit $?', process.execPath, COUNT_SIGNALS];
  const run = spawnLinger(['run', '--', ...wrapper]);
  for (const [awaited, signal] of [
    ['ready', 'SIGINT'],
    ['SIGINT', 'SIGTERM'],
    ['SIGTERM', 'SIGHUP'],
  ]) {
    await waitFor(awaited, () => run.output.stdout.includes(awaited));
    run.child.kill(signal);
  }
  expect(await run.exited).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/\nSIGINT 1\nSIGTERM 2\nstopped\n$/),
  });
});

test('Ctrl-C in a terminal reaches the command once, and the summary follows', async () => {
  const command = shellCommand([
    process.execPath,
    cliPath,
    'run',
    '--',
    process.execPath,
    '-e',
    COUNT_SIGNALS,
  ]);
  const [log, go] = [fileWith(''), join(privateFolder('files'), 'go')];
  const keys = `until [ -e "$1" ]; do sleep 0.05; done; printf '\\003'; exec sleep 600`;
  const terminal = startDaemon('sh', ['-c', `(${keys}) | script -qec "exec $0" /dev/null`, command, go], {
    log,
  });
  const seen = (pattern) => waitFor(String(pattern), () => pattern.exec(readFileSync(log, 'utf8')));
  try {
    const [, pid] = await seen(/ready (\d+)/);
    writeFileSync(go, '');
    await seen(/SIGINT 1/);
    const parent = /^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
    // Linger handles this after the SIGINT, so a second SIGINT would come before it.
    process.kill(Number(parent), 'SIGHUP');
    expect((await seen(/SIGINT[^]*Nothing was checked/))[0]).toMatch(/^SIGINT 1\s+stopped/);
  } finally {
    await terminal.stop();
  }
});

test('a command that a signal ends gives the code that a shell would', async () => {
  expect((await sh('kill -TERM $$')).code).toBe(143);
});

test('a daemon that keeps the output open does not keep Linger', async () => {
  const { code, stdout } = await sh('sleep 600 & echo $!');
  process.kill(Number(stdout));
  expect(code).toBe(0);
});

test.for([
  [
    'a read-only context',
    async () => ({ kubeconfig: await deadContext('prod-eu') }),
    [],
    'prod-eu is read-only',
  ],
  [
    'an unknown context',
    async () => ({ kubeconfig: await deadContext('dev') }),
    ['--context=x'],
    'no context "x"',
  ],
  ['a broken kubeconfig', () => ({ kubeconfig: fileWith('a: [') }), [], 'Cannot read the kubeconfig'],
  ['a missing kubeconfig that was named', () => ({}), ['--kubeconfig=/no/such'], 'There is no kubeconfig'],
  ['a recording that exists', () => ({}), ['--out', import.meta.filename], 'already exists'],
  ['an unknown fault', () => ({}), ['--fault=slow'], 'Give conflict or lost-reply'],
])('%s is refused before the command starts', async ([, options, flags, message]) => {
  const env = { LINGER_READ_ONLY_CONTEXTS: 'prod-*' };
  const result = await sh('echo started', { ...(await options()), env }, flags);
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('a command that does not exist is named, and leaves no recording', async () => {
  const file = newRecording();
  const result = await linger(['run', '--out', file, '--', 'no-such-operator']);
  expect(result).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Cannot start "no-such-operator"'),
  });
  expect(existsSync(file)).toBe(false);
});

test('an empty kubeconfig is enough for a command that needs no cluster', async () => {
  expect((await sh('true', { kubeconfig: fileWith('') })).code).toBe(0);
});

test('faults that were asked for, and never injected, are no success', async () => {
  const result = await sh('true', {}, ['--fault', 'conflict']);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('No fault was injected') });
});
