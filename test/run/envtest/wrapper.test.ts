// A shell plays the test binary, and scripts play kube-apiserver and etcd.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BypassSearch } from '../../../src/capture/envtest/bypass.ts';
import { linger, spawnLinger } from '../../lab/cli.ts';
import { scratchFolder } from '../../lab/processes.ts';
import { definition, event, widget } from '../../store/audit/log.ts';
import { newRecording } from '../puppet.ts';

const ODD = ` it's "$odd" \`é\` *\\ --x=`;
const WRAPPER = '"$TEST_ASSET_KUBE_APISERVER"';
/** It prints what it was given, and logs $EVENTS. It must not spell the flag, or it would count as setting it. */
const SERVER = `#!/bin/sh
printf '%s\\n' "$0" "pid $$" "$@"
for arg; do case $arg in --audi?-log-path=?*[!-]) printf '%s' "$EVENTS" >>"\${arg#*=}";; esac; done
`;
const lines = (...events: object[]): string => events.map((each) => `${JSON.stringify(each)}\n`).join('');
const EVENTS = lines(definition(true), event('create', widget(2)));

function project() {
  const root = join(scratchFolder('suite'), ODD);
  const [cwd, tmp] = [join(root, 'internal/controller'), join(root, 'tmp')];
  for (const folder of [cwd, tmp]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(root, 'go.mod'), '');
  return {
    cwd,
    start: (script: string, env: NodeJS.ProcessEnv) =>
      spawnLinger(['run', '--', 'sh', '-c', script], { cwd, env: { EVENTS, ...env }, interactive: true }),
    assets(name: string, server = SERVER): string {
      const folder = join(root, name);
      mkdirSync(folder);
      writeFileSync(join(folder, 'kube-apiserver'), server, { mode: 0o700 });
      symlinkSync('/bin/sh', join(folder, 'etcd'));
      return folder;
    },
    run: (script: string, env: NodeJS.ProcessEnv = {}, flags: string[] = []) =>
      linger(['run', ...flags, '--', 'sh', '-c', script], { cwd, env: { TMPDIR: tmp, EVENTS, ...env } }),
  };
}

/** Starts a process that is named as etcd is, and lasts until the shell ends. */
const etcd = (folder: string, port: number): string =>
  `mkfifo up${port} hold${port}
  "${folder}/etcd" -- /dev/fd/3 --data-dir=/x/etcd --listen-client-urls=http://127.0.0.1:${port} --x 3<<END &
echo >up${port}; exec >&- 2>&-; read _ <hold${port}
END
  read _ <up${port}; exec ${port % 10}>hold${port}
  `;

describe.concurrent('the binary', () => {
  test("is the user's TEST_ASSET_KUBE_APISERVER before KUBEBUILDER_ASSETS", async () => {
    const { assets, run } = project();
    const own = join(assets('own'), 'kube-apiserver');
    const env = { TEST_ASSET_KUBE_APISERVER: own, KUBEBUILDER_ASSETS: assets('other') };
    const { stdout, stderr } = await run(`${WRAPPER} --help`, env);
    expect(stdout.split('\n')).toEqual([own, expect.stringMatching(/^pid/), '--help', '']);
    expect(stderr).toContain('Nothing was checked');
    expect(stderr).toContain('DownloadBinaryAssets');
  });

  test('is in a KUBEBUILDER_ASSETS that only the last command line sets, and keeps the process id', async () => {
    const { assets, run } = project();
    const BIN = assets('bin');
    const script = `KUBEBUILDER_ASSETS=$BIN ${WRAPPER} "--name=$BIN" & wait; echo "pid $!"`;
    const { stdout, stderr, code } = await run(script, { BIN });
    const [program, pid, ...args] = stdout.trimEnd().split('\n');
    expect([program, args.at(-1), code]).toEqual([join(BIN, 'kube-apiserver'), pid, 0]);
    expect(args).toContain(`--name=${BIN}`);
    expect(stderr).toContain('No warning in 2 writes to 2 objects of envtest in internal/controller.');
    const log = args.find((arg) => arg.startsWith('--audit-log-path='))?.replace(/.*?=/, '') ?? '';
    expect(log).toContain(ODD);
    expect(existsSync(dirname(dirname(log)))).toBe(false);
  });

  test('is on PATH if KUBEBUILDER_ASSETS is empty', async () => {
    const { assets, run } = project();
    const bin = assets('bin');
    const env = { KUBEBUILDER_ASSETS: '', PATH: `${bin}:${process.env.PATH}` };
    expect((await run(`${WRAPPER} --help`, env)).stdout).toContain(join(bin, 'kube-apiserver'));
  });

  test('is beside its own etcd, if only Go code names the folder', async () => {
    const { assets, run } = project();
    const env = { OLD: assets('old'), NEW: assets('new') };
    const start = (port: number): string => `${WRAPPER} --etcd-servers=http://127.0.0.1:${port}; `;
    const script = `${etcd('$OLD', 4004)}${etcd('../../new', 40045)}${start(4004)}${start(40045)}true`;
    const { stdout, stderr } = await run(script, env);
    expect(stdout.split('\n').filter((line) => line.endsWith('/kube-apiserver'))).toEqual([
      join(env.OLD, 'kube-apiserver'),
      '../../new/kube-apiserver',
    ]);
    expect(stderr).toContain('of envtest 2 in internal/controller.');
  });

  test.for([
    ['no etcd', '', {}, 'no variable names its kube-apiserver'],
    ['an etcd that is named apart', etcd('../../bin', 4004), { TEST_ASSET_ETCD: 'x' }, 'no variable names'],
    [
      'a wrong folder',
      '',
      { KUBEBUILDER_ASSETS: '../../nothing' },
      'nothing/kube-apiserver is not a program',
    ],
  ] as const)('is not guessed with %s', async ([, before, env, cause]) => {
    const { assets, run } = project();
    assets('bin');
    // envtest drops what this call prints.
    const { stdout, stderr, code } = await run(`${before}${WRAPPER} --help 2>/dev/null; echo $?`, env);
    expect([stdout, code]).toEqual(['1\n', 2]);
    expect(stderr).toMatch(new RegExp(`controller cannot start: .*${cause}.*Set KUBEBUILDER_ASSETS`));
  });
});

describe.concurrent('a server that bypasses the wrapper', () => {
  const SERVE = ['-c', 'read _', '--etcd-servers=x'];
  function downloaded(): string {
    const program = join(scratchFolder('downloaded'), 'kube-apiserver');
    symlinkSync('/bin/sh', program);
    return program;
  }

  test('makes the run incomplete, although another package is recorded', async () => {
    const { assets, start } = project();
    const env = { KUBEBUILDER_ASSETS: assets('bin'), OWN: downloaded() };
    const cli = start(`${WRAPPER}; "$OWN" '${SERVE.join("' '")}'; true`, env);
    await cli.waitForStderr('started without Linger');
    cli.child.stdin.end();
    const { code, stderr } = await cli.exited;
    expect(stderr).toMatch(/No warning in 2 writes[^]*were not checked.*DownloadBinaryAssets/);
    expect(code).toBe(2);
  });

  test.for([
    ['of this run', {}, SERVE, 1],
    ['that the wrapper started', { LINGER_WRAPPED: '1' }, SERVE, 0],
    ['of another run', { KUBECONFIG: '/other/kubeconfig' }, SERVE, 0],
    ['that only prints its flags', {}, [...SERVE.slice(0, 2), '--help'], 0],
  ] as const)('is told from others: one %s', async ([, env, args, expected], { onTestFinished }) => {
    const folder = scratchFolder('run');
    const child = spawn(downloaded(), args, { env: { KUBECONFIG: join(folder, 'kubeconfig'), ...env } });
    onTestFinished(() => void child.kill());
    await once(child, 'spawn');
    const search = new BypassSearch(folder);
    expect([(await search.find()).length, (await search.find(false)).length]).toEqual([expected, expected]);
  });
});

describe.concurrent('a suite with audit flags of its own', () => {
  test('keeps them and its log, of which Linger reads the new part', async () => {
    const { assets, run, cwd } = project();
    const earlier = lines(event('create', widget(1, { name: 'earlier', uid: 'earlier' })));
    writeFileSync(join(cwd, 'own.log'), earlier);
    const flags = ['--audit-policy-file=policy.yaml', '--audit-log-path=own.log'];
    const result = await run(`${WRAPPER} ${flags.join(' ')}`, { KUBEBUILDER_ASSETS: assets('bin') });
    expect(result.stdout.trimEnd().split('\n').slice(2)).toEqual(flags);
    expect(readFileSync(join(cwd, 'own.log'), 'utf8')).toBe(earlier + EVENTS);
    expect(result.stderr).toMatch(/No warning in 2 writes[^]*What the audit policy of the suite leaves out/);
    expect(result.code).toBe(0);
  });

  test.for([
    ['--audit-policy-file=p --audit-log-path=-', 'sets its own audit flags'],
    ['--audit-policy-file=p --audit-log-path=own.log --audit-log-format=legacy', 'sets its own audit flags'],
    ['--audit-policy-file=p --audit-webhook-config-file=w', 'sets its own audit flags'],
    ['--audit-policy-file=p --audit-log-path=never-', 'never wrote it'],
  ])('is not checked with %s, and the recording says so too', async ([flags, cause]) => {
    const { assets, run } = project();
    const file = newRecording();
    const result = await run(`${WRAPPER} ${flags}`, { KUBEBUILDER_ASSETS: assets('bin') }, ['--out', file]);
    expect(result.stdout.trimEnd().split('\n').slice(2)).toEqual(flags.split(' '));
    expect(result.stderr).toMatch(new RegExp(`were not checked. .*${cause}`));
    const history = await linger(['history', file]);
    expect(history.stdout).toContain(cause);
    expect([result.code, history.code]).toEqual([2, 2]);
  });

  test('is not checked if two running servers share the log', async () => {
    const { assets, start } = project();
    const KUBEBUILDER_ASSETS = assets('bin', `${SERVER}echo >"$UP"; exec >&- 2>&-; read _ <hold`);
    const server = `mkfifo $UP; UP=$UP ${WRAPPER} --audit-policy-file=p --audit-log-path=own.log & read _ <$UP`;
    const cli = start(`mkfifo hold; for UP in a b; do ${server}; done; exec 3>hold; cat`, {
      KUBEBUILDER_ASSETS,
    });
    await cli.waitForStderr(/Another API server writes to .*own.log too/);
    cli.child.stdin.end();
    expect((await cli.exited).code).toBe(2);
  });

  test('is not checked if a script adds them', async () => {
    const { assets, run } = project();
    const KUBEBUILDER_ASSETS = assets('bin', '#!/bin/sh\necho --audit-log-path=own.log "$@"');
    const { stdout, stderr, code } = await run(`${WRAPPER} --x`, { KUBEBUILDER_ASSETS });
    expect([stdout, code]).toEqual(['--audit-log-path=own.log --x\n', 2]);
    expect(stderr).toContain('kube-apiserver sets audit flags');
  });
});

test.concurrent.for([
  ['a fault is asked for', EVENTS, ['--fault', 'conflict'], 'No fault was injected'],
  ['the log is cut', EVENTS.slice(0, -20), [], 'line 2: the file is cut short'],
] as const)('the exit code is 2 if %s', async ([, events, flags, message]) => {
  const { assets, run } = project();
  const env = { KUBEBUILDER_ASSETS: assets('bin'), EVENTS: events };
  const { stderr, code } = await run(WRAPPER, env, [...flags]);
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});
