import { closeSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where the editor and the CLI keep history, journals and backups, so that each sees what the other did. */
export function lingerHome(): string {
  const { LINGER_HOME, LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (LINGER_HOME) return resolve(LINGER_HOME);
  if (process.platform === 'win32')
    return join(LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local'), 'linger');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'linger');
  return join(XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'linger');
}

/** A folder under the home that only the user can enter, created if it is missing. */
export function privateFolder(...names: string[]): string {
  const path = join(lingerHome(), ...names);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Makes the names of a folder's new files durable. */
export function syncFolder(path: string): void {
  try {
    const folder = openSync(path, 'r');
    try {
      fsyncSync(folder);
    } finally {
      closeSync(folder);
    }
  } catch {
    // Windows and some network file systems cannot sync a folder.
  }
}
