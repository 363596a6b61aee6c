import { spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';

export interface PipedProcess {
  child: ChildProcess;
  outputs: [name: 'stdout' | 'stderr', stream: Readable][];
  /** Resolves once both outputs have closed, which may be long after the child's exit. */
  closed: Promise<unknown>;
}

/**
 * Starts a process whose output is read. Node's own pipes are sockets, and Linux cannot open a socket by name, so
 * `echo > /dev/stderr` and a logger that writes to `/dev/stdout` would fail. It gets named pipes in `folder` instead.
 */
export function spawnPiped(
  folder: string | undefined,
  start: (stdout: number | 'pipe', stderr: number | 'pipe') => ChildProcess,
): PipedProcess {
  const [out, err] = namedPipes(folder);
  const child = start(out?.input ?? 'pipe', err?.input ?? 'pipe');
  for (const pipe of [out, err]) if (pipe) closeSync(pipe.input);
  const outputs = (['stdout', 'stderr'] as const).flatMap((name): PipedProcess['outputs'] => {
    const stream = (name === 'stdout' ? out : err)?.output ?? child[name];
    return stream ? [[name, stream]] : [];
  });
  return { child, outputs, closed: Promise.allSettled(outputs.map(([, stream]) => once(stream, 'close'))) };
}

/** Empty if the pipes are not needed, or cannot be made. */
function namedPipes(folder: string | undefined): { input: number; output: Readable }[] {
  if (process.platform !== 'linux' || !folder) return [];
  const files = ['stdout', 'stderr'].map((name) => join(folder, name));
  if (spawnSync('mkfifo', files).status !== 0) return [];
  return files.map((file) => {
    const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    return { input: openSync(file, constants.O_WRONLY), output: new Socket({ fd, writable: false }) };
  });
}
