// Time, CPU and memory of other processes. It reads /proc, so it needs Linux.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import { EngineProcess } from '../../src/editor/engine-process.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import type { SourceStatus } from '../../src/protocol/sources.ts';
import { dist } from '../lab/cli.ts';
import { removeScratchFolder, scratchFolder, waitFor } from '../lab/processes.ts';

export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** `VmHWM` is the peak so far. */
export function megabytes(pid: number, field: 'VmHWM' | 'VmRSS' = 'VmHWM'): number {
  return Math.round(
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) /
      1024,
  );
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export const seconds = (milliseconds: number): string => `${(milliseconds / 1000).toFixed(2)} s`;

export function report(what: string, figure: string): void {
  console.log(`| ${what} | ${figure} |`);
}

export function check(holds: boolean, what: string): void {
  if (!holds) throw new Error(`The benchmark is void: ${what}.`);
}

/** Starts a program, and collects what it prints. */
export function start(command: string, args: string[], kubeconfig: string) {
  const child = spawn(command, args, {
    env: { ...process.env, KUBECONFIG: kubeconfig },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const closed = once(child, 'close');
  return { pid: child.pid!, output, closed, stop: () => (child.kill('SIGINT'), closed) };
}

/** Runs a program to its end. */
export async function timed(command: string, args: string[], kubeconfig: string) {
  const began = performance.now();
  const { pid, output, closed } = start(command, args, kubeconfig);
  let peak = 0;
  const sampler = setInterval(() => {
    try {
      peak = Math.max(peak, megabytes(pid));
    } catch {
      // It has just ended.
    }
  }, 20);
  await closed;
  clearInterval(sampler);
  return { ms: performance.now() - began, peak, ...output };
}

/** The built engine in its own process, started as the editor starts it, with an empty history. */
export async function startEngine(kubeconfig: string, spec = {}) {
  const home = (process.env.LINGER_HOME = scratchFolder('bench'));
  const died = (reason: string) => check(false, `the engine died (${reason})`);
  const child = new EngineProcess(join(dist, 'engine.cjs'), {
    died,
    restore: async () => {},
    restarted() {},
  });
  const began = performance.now();
  const state = { pid: 0, status: {} as SourceStatus };
  child.on('log', ({ message }) => (state.pid ||= Number(/process (\d+)/.exec(message)?.[1] ?? 0)));
  child.on('status', ({ status }) => (state.status = status));
  state.status = await child.engine.open({
    source: 'bench',
    spec: { kind: 'cluster', kubeconfig, ...spec },
    settings: DEFAULT_SETTINGS,
  });
  return Object.assign(state, {
    child,
    began,
    historyFile: () => join(home, 'history', `${state.status.clusterId}.db`),
    /** Resolves with the time since the start. */
    async live(): Promise<number> {
      await waitFor('every watch', () => state.status.state === 'live', 900_000);
      return performance.now() - began;
    },
    async stop(): Promise<void> {
      await child.stop();
      removeScratchFolder(home);
    },
  });
}

/** Playwright's own wait soon looks only twice a second, which is too coarse to time anything. */
export async function shown(locator: Locator): Promise<void> {
  for (const deadline = Date.now() + 120_000; (await locator.count().catch(() => 0)) === 0; await sleep(25)) {
    check(Date.now() < deadline, `${locator} never showed`);
  }
}
