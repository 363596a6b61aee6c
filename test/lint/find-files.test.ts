// git is the oracle: the files that are found must be those that it would add.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findFiles } from '../../src/lint/find-files.ts';

const FOLDERS = ['', 'bin/', 'app/', 'app/bin/', 'app/deep/', 'app/deep/bin/', 'app/[x] y/'];
const FILES = FOLDERS.flatMap((folder) => ['a.yaml', 'B.yaml', '#c.yaml'].map((name) => folder + name));

function git(cwd, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', ['-c', 'core.ignoreCase=false', ...args], { cwd, env, encoding: 'utf8' });
}

function repositoryWith(ignoreFiles) {
  const root = mkdtempSync(join(tmpdir(), 'linger-ignore-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  git(root, 'init', '--quiet');
  for (const [name, text] of [...FILES.map((file) => [file, '']), ...Object.entries(ignoreFiles)]) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

async function found(folder) {
  const onError = (_path, error) => expect.unreachable(error.message);
  const paths = await findFiles(folder, { wanted: /\.yaml$/, gitignore: true, onError });
  return paths.map((path) => relative(folder, path));
}

test.for([
  { '.gitignore': 'bin\n' },
  { '.gitignore': '/bin/\napp/deep/*.yaml\n' },
  { '.gitignore': '\ufeffa.yaml  \r\n#c.yaml\r\nb.yaml\r\n' },
  { '.gitignore': '\\#c.yaml\n**/deep/**/a.*' },
  { '.gitignore': 'a.yaml', 'app/.gitignore': '!/a.yaml\n/bin' },
  { '.gitignore': 'bin/\nB.yaml', 'app/deep/.gitignore': '!bin/' },
  { '.gitignore': '\\[x] y/', 'app/.gitignore': '!*y/' },
  { '.gitignore': 'bin/\n!bin/a.yaml', 'app/bin/.gitignore': '!a.yaml' },
  { '.gitignore': '/*\n!/app\n[a-c].yaml\n[z-a]\n[' },
  { '.git/info/exclude': '[aB].yaml', '.gitignore': '!a.yaml' },
])('agrees with git on %j, from the root and from a folder', async (ignoreFiles) => {
  const root = repositoryWith(ignoreFiles);
  for (const folder of [root, join(root, 'app')]) {
    const listed = git(folder, 'ls-files', '-z', '--others', '--exclude-standard', '*.yaml');
    expect(await found(folder)).toEqual(listed.split('\0').slice(0, -1).sort());
  }
});

test('a repository inside another has only its own patterns', async () => {
  const root = repositoryWith({
    '.gitignore': 'a.yaml',
    'bin/.git': 'gitdir: ../x',
    'bin/.gitignore': 'B.*',
  });
  expect(await found(join(root, 'bin'))).toEqual(['#c.yaml', 'a.yaml']);
  expect((await found(root)).filter((file) => file.endsWith('a.yaml'))).toEqual(['bin/a.yaml']);
});

test.for(['bin', 'bin/*', '*'])(
  'a folder that %j ignores whole is read when it is named',
  async (pattern) => {
    const root = repositoryWith({ '.gitignore': pattern, 'bin/.gitignore': 'B.*' });
    expect(await found(join(root, 'bin'))).toEqual(['#c.yaml', 'a.yaml']);
  },
);
