import { findProgram, isProgram } from './programs.js';

const ON_MACOS = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';

/** The command of a desktop VS Code that can open a window of its own here, or undefined. */
export function findDesktop() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  // Under WSL and in a remote terminal, `code` only passes files to a window on another system.
  if (process.env.WSL_DISTRO_NAME) return undefined;
  return [...['code', 'code-insiders', 'codium'].map((name) => findProgram(name)), ON_MACOS].find(
    (path) => path && isProgram(path) && !path.includes('remote-cli'),
  );
}
