import { execFile, spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Output {
  code: number;
  stdout: string;
  stderr: string;
}

export interface Daemon {
  pid: number;
  /** Gives the exit code, or null if a signal ended it. */
  exited: Promise<number | null>;
  /** Throws, with the end of the log, if the program is no longer running. */
  assertRunning(): void;
  /** Ends the program and whatever it started. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const pids = new Set<number>();
const folders = new Set<string>();
let reaper: ChildProcess | undefined;

function tellReaper(): void {
  if (!reaper) {
    reaper = spawn(process.execPath, [join(import.meta.dirname, 'reaper.ts')], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    });
    reaper.unref();
    (reaper.stdin as Socket).unref();
  }
  if (reaper.stdin?.writable)
    reaper.stdin.write(`${JSON.stringify({ pids: [...pids], folders: [...folders] })}\n`);
}

/** For a process about to exit: ends all that it started and removes its scratch folders, and waits for that. */
export async function cleanUp(): Promise<void> {
  if (!reaper) return;
  reaper.ref();
  reaper.stdin?.end();
  await once(reaper, 'exit');
}

function killGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
    else process.kill(-pid, signal);
  } catch {
    // It has already ended.
  }
}

/** Starts a program in its own process group, which ends when this process does, however that happens. */
export function startDaemon(
  command: string,
  args: string[],
  options: { log: string; env?: NodeJS.ProcessEnv },
): Daemon {
  const log = openSync(options.log, 'a');
  const child = spawn(command, args, {
    detached: true,
    stdio: ['ignore', log, log],
    env: options.env,
    windowsHide: true,
  });
  closeSync(log);
  child.on('error', () => {});
  const { pid } = child;
  if (pid === undefined) throw new Error(`Could not start ${command}. \`npm test\` installs it.`);
  const end = adopt(pid);
  const exited = new Promise<number | null>((resolve) => {
    child.once('exit', (code) => {
      end();
      resolve(code);
    });
  });
  return {
    pid,
    exited,
    assertRunning() {
      if (!pids.has(pid))
        throw new Error(`${command} ended:\n${readFileSync(options.log, 'utf8').slice(-2000)}`);
    },
    async stop(signal = 'SIGKILL') {
      if (pids.has(pid)) killGroup(pid, signal);
      await exited;
    },
  };
}

/** Makes a process group that something else started end when this process does. Returns what ends it sooner. */
export function adopt(pid: number): () => void {
  pids.add(pid);
  tellReaper();
  return () => {
    killGroup(pid, 'SIGKILL');
    pids.delete(pid);
    tellReaper();
  };
}

/** A new private folder that is removed when this process ends, if not before. */
export function scratchFolder(name: string): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `linger-${name}-`)));
  folders.add(folder);
  tellReaper();
  return folder;
}

export function removeScratchFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  folders.delete(folder);
  tellReaper();
}

/** Runs a program to its end. A failing exit code is a result; failing to start is an error. */
export function run(
  command: string,
  args: string[],
  options: { env?: NodeJS.ProcessEnv; input?: string; cwd?: string } = {},
): Promise<Output> {
  return new Promise((resolve, reject) => {
    const { env, cwd } = options;
    const child = execFile(command, args, { env, cwd, maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (error && typeof error.code !== 'number') reject(error);
      else resolve({ code: Number(error?.code ?? 0), stdout, stderr });
    });
    child.stdin?.on('error', () => {}).end(options.input);
  });
}

/**
 * Ports that nothing listens on. They lie below the range that the kernel gives to outgoing connections,
 * so that another test's connection cannot take one before its server starts, or while that restarts.
 */
export async function freePorts(count: number): Promise<number[]> {
  const ports = new Set<number>();
  while (ports.size < count) {
    const port = randomInt(11_000, 32_000);
    const server = createServer().listen(port, '127.0.0.1');
    const isFree = await once(server, 'listening').then(
      () => true,
      (error) => (error.code === 'EADDRINUSE' ? false : Promise.reject(error)),
    );
    if (!isFree) continue;
    await once(server.close(), 'close');
    ports.add(port);
  }
  return [...ports];
}

/** Polls until `probe` gives something truthy, and returns that. An error from `probe` ends the wait. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs = 170_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value as NonNullable<Exclude<T, false>>;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}.`);
    await sleep(100);
  }
}
