import { chmodSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kubeFolder } from '../../src/kube/home.ts';
import { useFiles } from './configs.ts';

const { folder, write } = useFiles();

// The states of HOME, of HOMEDRIVE with HOMEPATH, and of USERPROFILE.
test.each([
  ['config', 'config', 'config', 'home'],
  ['empty', 'config', 'config', 'drive'],
  ['unset', 'empty', 'config', 'profile'],
  ['empty', 'empty', 'empty', 'home'],
  ['unset', 'empty', 'empty', 'profile'],
  ['read-only', 'empty', 'missing', 'drive'],
  ['missing', 'read-only', 'read-only', 'profile'],
  ['missing', 'missing', 'missing', 'home'],
])('on Windows, %s, %s and %s lead to %s', (home, drive, profile, winner) => {
  const root = [home, drive, profile].join('_');
  const make = (name: string, state: string) => {
    const path = join(folder, root, name);
    if (state === 'config') write(join(root, name, '.kube', 'config'), '');
    if (state === 'empty' || state === 'read-only') mkdirSync(path, { recursive: true });
    if (state === 'read-only') chmodSync(path, 0o500);
    return state === 'unset' ? '' : path;
  };
  const env = {
    HOME: make('home', home),
    HOMEDRIVE: folder,
    HOMEPATH: make('drive', drive).slice(folder.length),
    USERPROFILE: make('profile', profile),
  };
  expect(kubeFolder('win32', env)).toBe(join(folder, root, winner, '.kube'));
  expect(kubeFolder('linux', env)).toBe(join(homedir(), '.kube'));
});
