import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/**
 * kubectl's own folder. On Windows, Node looks only at USERPROFILE, whereas client-go first looks for a kubeconfig under
 * HOME, which Git Bash sets, and under the home drive, which is often a company's file share.
 */
export function kubeFolder(platform = process.platform, env = process.env): string {
  if (platform !== 'win32') return join(homedir(), '.kube');
  const drive = env.HOMEDRIVE && env.HOMEPATH && env.HOMEDRIVE + env.HOMEPATH;
  const withConfig = [env.HOME, drive, env.USERPROFILE].find(
    (home) => home && existsSync(join(home, '.kube', 'config')),
  );
  const homes = [env.HOME, env.USERPROFILE, drive].flatMap((home) => home || []);
  const existing = homes.filter((home) => existsSync(home));
  return join(withConfig ?? existing.find(isWritableFolder) ?? existing[0] ?? homes[0] ?? homedir(), '.kube');
}

function isWritableFolder(path: string): boolean {
  const stats = statSync(path);
  return stats.isDirectory() && (stats.mode & 0o200) !== 0;
}
