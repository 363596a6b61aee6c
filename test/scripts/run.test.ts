import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { noticesFor } from '../../scripts/notices.js';
import { root } from '../../scripts/setup/programs.js';
import { run, scratchFolder } from '../lab/processes.ts';

/** A checkout with its npm dependencies, on a machine whose PATH has only these shell scripts. */
function machine(programs = {}) {
  const folder = scratchFolder('setup');
  for (const file of ['scripts', 'package.json', 'package-lock.json']) {
    cpSync(join(root, file), join(folder, file), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  const log = join(folder, 'log');
  return {
    task: (...args) =>
      run(process.execPath, [join(folder, 'scripts/run.js'), ...args], { env: { PATH: bin, LOG: log } }),
    log: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []),
  };
}

test('with no conda, set-up names what is missing or too old', async () => {
  const { code, stderr } = await machine({ etcd: '', kubectl: 'echo Client Version: v1.32.4' }).task('start');
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /^\nInstall micromamba .* or put kube-apiserver, kube-controller-manager, kubectl .* on PATH\.\n$/,
  );
});

test('only what PATH lacks is installed, and only once', async () => {
  const conda = '/bin/mkdir -p "$4"; shift 7; echo "conda $*" >> "$LOG"';
  const { task, log } = machine({
    conda,
    etcd: '',
    kubectl: 'echo Client Version: v1.33.2',
    node: 'shift; echo "node $*" >> "$LOG"',
  });
  await task('sample', '--quick');
  await task('sample');
  expect(log()).toEqual([
    'conda kubernetes-server=1.34',
    'node scripts/build.js',
    'node test/lab/sample.ts --quick',
    'node scripts/build.js',
    'node test/lab/sample.ts',
  ]);
});

test('a failed install is tried again', async () => {
  const { task, log } = machine({ mamba: '/bin/mkdir -p "$4/bin"; echo tried >> "$LOG"; exit 1' });
  await task('sample');
  expect(await task('sample')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The install failed'),
  });
  expect(log()).toEqual(['tried', 'tried']);
});

test('a failing step fails the task', async () => {
  const { task } = machine({ node: 'case "$2" in *eslint* | *vitest*) exit 3;; esac' });
  expect(await task('test:unit')).toMatchObject({ code: 3 });
  expect(await task('lint')).toMatchObject({ code: 1, stderr: expect.stringContaining('Failed: ESLint.') });
});

test('a bundled package with no licence text stops the build', () => {
  const folder = join(scratchFolder('notices'), 'node_modules/@scope/bare');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{"name": "@scope/bare", "version": "1.0.0"}');
  const files = [`${folder}/lib/index.js`, 'src/extension.ts'];
  expect(() => noticesFor(files)).toThrow('@scope/bare is bundled but has no licence file');
  writeFileSync(join(folder, 'LICENSE.md'), 'Its terms');
  expect(noticesFor(files)).toContain('@scope/bare 1.0.0\n\nIts terms');
});
