import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { announce, findProgram, root, SetupError, succeeds } from './programs.js';

function packagesIn(lockfile) {
  const path = join(root, lockfile);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

/** Runs `npm ci` unless node_modules already matches the lockfile. */
export function ensureDependencies() {
  // npm writes this file when an install has finished.
  const installed = packagesIn('node_modules/.package-lock.json');
  const isCurrent = Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
  if (isCurrent) return;
  announce('Installing npm dependencies');
  // An outer `npm install -g` or `npm pack --dry-run` hands its flags down through the environment.
  const here = ['--global=false', '--location=project', '--dry-run=false', `--prefix=${root}`];
  const args = ['ci', ...here, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (!succeeds(findProgram('npm') ?? 'npm', args, { stdio: ['ignore', 2, 2] })) {
    throw new SetupError('`npm ci` failed. Check the connection to the npm registry, and run this again.');
  }
}

/**
 * For `npm install -g GIT_URL`, npm runs an inner install in a temporary clone. That inherits `-g`, and so
 * replaces the folder that the package is about to be unpacked into with a link to the doomed clone.
 * This puts the folder back.
 */
export function undoLinkToTemporaryClone() {
  const {
    _PACOTE_NO_PREPARE_: isInner,
    npm_config_global_prefix: prefix,
    npm_package_name: name,
  } = process.env;
  if (!isInner || !prefix) return;
  const folder = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (!existsSync(folder) || !lstatSync(folder).isSymbolicLink() || realpathSync(folder) !== root) return;
  unlinkSync(folder);
  mkdirSync(folder);
}
