import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(import.meta.url), '../../..');

/** A failure whose message says what to do, and needs no stack trace. */
export class SetupError extends Error {}

export function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The path of a program on PATH, or undefined. */
export function findProgram(name, folders = (process.env.PATH ?? '').split(delimiter)) {
  const endings = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];
  return folders
    .filter(Boolean)
    .flatMap((folder) => endings.map((ending) => join(folder, name + ending)))
    .find(isProgram);
}

/** Runs a program in the project's folder, on this terminal. Returns whether it succeeded. */
export function succeeds(command, args, options = {}) {
  // Windows runs batch files only through a shell.
  const shell = /\.(cmd|bat)$/i.test(command);
  const [file, ...rest] = [command, ...args].map((word) => (shell ? `"${word}"` : word));
  return spawnSync(file, rest, { cwd: root, stdio: 'inherit', shell, ...options }).status === 0;
}

export function announce(text) {
  console.error(`\n==> ${text}`);
}
