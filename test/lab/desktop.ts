import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { succeeds } from '../../scripts/setup/programs.js';
import { editorEnv, vsixPath, type Profile } from './code-server.ts';
import { adopt, waitFor } from './processes.ts';

/** Opens a separate instance of desktop VS Code with the extension installed, and returns what closes it. */
export async function openDesktop(
  command: string,
  profile: Profile,
  options: { workspace: string; env: NodeJS.ProcessEnv },
): Promise<() => void> {
  const flags = [...profile.flags, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  const code = (...args: string[]): boolean =>
    succeeds(command, [...flags, ...args], { env: editorEnv(options.env) });
  const advice = 'Try `npm start -- --browser`.';
  if (!code('--install-extension', vsixPath) || !code('--disable-workspace-trust', options.workspace)) {
    throw new Error(`${command} failed. Linger needs VS Code 1.105 or newer. ${advice}`);
  }
  // The command returns at once. The instance that it leaves running writes its process id here.
  const lock = join(profile.folder, 'code.lock');
  const readPid = (): number | false => existsSync(lock) && Number(readFileSync(lock, 'utf8'));
  const pid = await waitFor('VS Code', readPid, 60_000).catch(() => {
    throw new Error(`VS Code did not open. ${advice}`);
  });
  return adopt(pid);
}
