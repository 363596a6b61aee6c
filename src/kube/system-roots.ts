// kubectl trusts the system's store, where a company's own authority usually is. Reading it can take a minute on macOS,
// and crashes some versions of Electron, so it is read only when needed, once, and in a process of its own.
import { execFile } from 'node:child_process';
import tls from 'node:tls';
import { promisify } from 'node:util';
import { listAt } from '../model/json.ts';

/** Not for `node -p`, which exits before a pipe has taken a long output. */
const SCRIPT = "process.stdout.write(JSON.stringify(require('node:tls').getCACertificates('system')))";
const TIMEOUT_MS = 120_000;

let roots: string[] | undefined;
let loading: Promise<void> | undefined;

/** Undefined, which means Node's own authorities, until the system's have been loaded. */
export function trustedRoots(): string[] | undefined {
  return roots;
}

/** Adds the system's authorities to `trustedRoots`, or rejects if they cannot be read. */
export function loadSystemRoots(signal: AbortSignal): Promise<void> {
  return (loading ??= promisify(execFile)(process.execPath, ['-e', SCRIPT], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    maxBuffer: 64 << 20,
    timeout: TIMEOUT_MS,
    windowsHide: true,
    signal,
  })
    .then(({ stdout }) => {
      const system = listAt(JSON.parse(stdout)).filter((item) => typeof item === 'string');
      roots = [...tls.getCACertificates('default'), ...system];
    })
    .catch((error: unknown) => {
      // A crash would only happen again.
      if (signal.aborted) loading = undefined;
      throw error;
    }));
}
