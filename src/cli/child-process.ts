import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'cross-spawn';
import { spawnPiped } from '../async/spawn-piped.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import type { RunEnvironment } from '../model/run.ts';
import { exitOnOutputError } from './output.ts';

type Stream = 'stdout' | 'stderr';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
/** A terminal sends these to every process in the foreground. */
const FROM_KEYBOARD: readonly string[] = ['SIGINT', 'SIGQUIT'];
/** `make` ends at a signal while its operator is still stopping, but a daemon that it left may keep the pipes for ever. */
const OUTPUT_QUIET_MS = 2000;
const MAX_OUTPUT_WAIT_MS = 30_000;

/** Runs a command with this process's stdin, output and signals. Resolves with its exit code, as a shell gives it. */
export async function runChild(
  [program = '', ...args]: string[],
  environment: RunEnvironment,
  privateFolder: string | undefined,
  onOutput: (stream: Stream, chunk: Buffer) => void,
): Promise<number> {
  const env = Object.fromEntries(
    Object.entries({ ...process.env, ...environment }).filter(
      (pair): pair is [string, string] => pair[1] !== null,
    ),
  );
  // Each signal must arrive once: a second SIGINT makes controller-runtime exit without stopping its controllers.
  // Away from a terminal, a process group of its own lets a signal reach the operator behind `make` and `go run`.
  const hasOwnGroup = process.platform !== 'win32' && !process.stdin.isTTY;
  const { child, outputs, closed } = spawnPiped(privateFolder, (stdout, stderr) =>
    spawn(program, args, { env, stdio: ['inherit', stdout, stderr], detached: hasOwnGroup }),
  );
  const forward = (signal: NodeJS.Signals): void => {
    if (!hasOwnGroup && !FROM_KEYBOARD.includes(signal)) child.kill(signal);
    try {
      if (hasOwnGroup && child.pid) process.kill(-child.pid, signal);
    } catch {
      // Every process of the group has ended.
    }
  };
  // The listeners stay, so that an impatient second Ctrl-C does not cut the recording short.
  for (const signal of SIGNALS) process.on(signal, forward);

  // An error that nothing catches ends Linger first.
  const terminate = (): void => forward('SIGTERM');
  process.once('exit', terminate);
  child.once('exit', () => process.off('exit', terminate));

  let printedAt = 0;
  let isUnread = false;
  process.stdout.off('error', exitOnOutputError);
  for (const [stream, from] of outputs) {
    from.pipe(process[stream], { end: false });
    from.on('data', (chunk: Buffer) => {
      printedAt = Date.now();
      onOutput(stream, chunk);
    });
    // When a reader such as `head` has gone, the command is stopped, and the run still gets its verdict.
    process[stream].on('error', () => {
      from.unpipe().resume();
      if (!isUnread) terminate();
      isUnread = true;
    });
  }

  const allRead = new AbortController();
  void closed.then(() => allRead.abort());
  const [code, signal] = (await once(child, 'exit').catch((error: unknown) => {
    throw new LingerError(
      'bad-input',
      `Cannot start "${program}" (${messageOf(error)}). Check its name and PATH.`,
    );
  })) as [number | null, NodeJS.Signals | null];

  const exitedAt = (printedAt = Date.now());
  const isBusy = (): boolean =>
    (!isUnread && (process.stdout.writableNeedDrain || process.stderr.writableNeedDrain)) ||
    Date.now() < Math.min(printedAt + OUTPUT_QUIET_MS, exitedAt + MAX_OUTPUT_WAIT_MS);
  while (!allRead.signal.aborted && isBusy()) await sleep(100, undefined, allRead).catch(() => undefined);
  for (const [, from] of outputs) from.destroy();
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}
