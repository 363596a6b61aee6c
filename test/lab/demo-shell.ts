// What lets the README's commands run in the demo as they are written.
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { findProgram } from '../../scripts/setup/programs.js';
import { shellCommand } from '../../src/text/escape.ts';
import { cliPath } from './cli.ts';
import { LOCAL_OPERATOR } from './operator/scenes.ts';

/** Returns the environment for the editor's terminal, and a command that gives another terminal the same. */
export function createDemoShell(
  folder: string,
  kubeconfig: string,
): { env: Record<string, string>; enter: string } {
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  for (const [name, script] of Object.entries({ linger: cliPath, 'sample-operator': LOCAL_OPERATOR })) {
    const text = `#!/bin/sh\nexec ${shellCommand([process.execPath, script])} "$@"\n`;
    writeFileSync(join(bin, name), text, { mode: 0o755 });
  }
  const env = {
    KUBECONFIG: kubeconfig,
    LINGER_HOME: join(folder, 'history'),
    PATH: [bin, dirname(findProgram('kubectl')), process.env.PATH].join(delimiter),
  };
  const file = join(folder, 'env.sh');
  writeFileSync(file, shellCommand(['export', ...Object.entries(env).map((entry) => entry.join('='))]));
  return { env, enter: shellCommand(['.', file]) };
}
