import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { root } from '../../scripts/setup/programs.js';
import { WORKSPACE } from '../lab/operator/scenes.ts';
import { run, scratchFolder } from '../lab/processes.ts';

const scratch = scratchFolder('install');
// What an outer `npm test` says about its own package must not steer these installs.
const outer = /^(npm_(config_(local_|global_)?prefix|package_.*|command|lifecycle_.*)|INIT_CWD|LINGER_DIST)$/;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !outer.test(name)));

async function must(cwd, command, ...args) {
  const { code, stdout, stderr } = await run(command, args, { cwd, env });
  expect(code, stdout + stderr).toBe(0);
}

/** The sources with nothing built, as a fresh clone has them. */
function checkout(name) {
  const files = [
    'package.json',
    'package-lock.json',
    'tsconfig.json',
    '.npmrc',
    '.npmignore',
    '.gitignore',
    'LICENSE',
  ];
  for (const file of [...files, 'src', 'scripts', 'media']) {
    cpSync(join(root, file), join(scratch, name, file), { recursive: true });
  }
  return join(scratch, name);
}

/** Linting Go shows that the grammar came along too. */
async function expectWorkingCli(bin) {
  const options = { cwd: scratch, env: { ...env, PATH: bin + delimiter + env.PATH } };
  for (const [command, ...args] of [['linger'], ['kubectl', 'linger']]) {
    const { code, stdout, stderr } = await run(command, [...args, 'lint', WORKSPACE, '-o', 'json'], options);
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
    expect(JSON.parse(stdout).findings.map((finding) => finding.rule)).toEqual(
      expect.arrayContaining(['go-omitempty-default', 'go-finalizer-status-write', 'yaml-unknown-field']),
    );
  }
}

test('the tarball from `npm pack` installs offline, with its licences', async () => {
  const source = checkout('packed');
  symlinkSync(join(root, 'node_modules'), join(source, 'node_modules'), 'junction');
  await must(source, 'npm', 'pack');
  const tarball = join(
    source,
    readdirSync(source).find((file) => file.endsWith('.tgz')),
  );
  const prefix = join(scratch, 'global');
  await must(scratch, 'npm', 'install', '--global', '--offline', `--prefix=${prefix}`, tarball);

  await expectWorkingCli(join(prefix, 'bin'));
  const installed = join(prefix, 'lib/node_modules/kube-linger');
  expect(readdirSync(installed).sort()).toEqual(['LICENSE', 'dist', 'package.json']);
  const notices = readFileSync(join(installed, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const name of [
    '@kubernetes/client-node',
    'commander',
    'yaml',
    'preact',
    '@vscode/codicons',
    'tree-sitter-go',
  ]) {
    expect(notices).toContain(`\n${name} `);
  }
});

// npm's cache, filled by `npm ci`, serves the build's dependencies.
test('a git URL installs', { timeout: 600_000 }, async () => {
  const source = checkout('repository');
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await must(source, 'git', 'init', '--quiet');
  await must(source, 'git', 'add', '.');
  await must(source, 'git', ...author, 'commit', '--quiet', '--message=Sources');
  const prefix = join(scratch, 'from-git');
  await must(
    scratch,
    'npm',
    'install',
    '--global',
    '--prefer-offline',
    `--prefix=${prefix}`,
    `git+${pathToFileURL(source)}`,
  );

  await expectWorkingCli(join(prefix, 'bin'));
});
