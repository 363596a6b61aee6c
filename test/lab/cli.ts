import { spawn } from 'node:child_process';
import { join, resolve } from 'node:path';
import type { Json } from './http.ts';
import { waitFor, type Output } from './processes.ts';

export const dist = resolve(process.env.LINGER_DIST ?? join(import.meta.dirname, '../../dist'));
export const cliPath = join(dist, 'cli.js');

export interface LingerOptions {
  /** Becomes KUBECONFIG. */
  kubeconfig?: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
  /** Leaves stdin open, for the test to write to. */
  interactive?: boolean;
  cwd?: string;
}

export interface LingerResult extends Output {
  /** Set if a signal ended it; `code` is then -1. */
  signal: NodeJS.Signals | null;
  /** Stdout, parsed. Reading it throws, with all the output, if that is not JSON. */
  readonly json: Json;
}

const running = new Set<{ kill(signal: NodeJS.Signals): void }>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** Starts the built CLI, for commands that run until they are signalled. */
export function spawnLinger(args: string[], options: LingerOptions = {}) {
  const child = spawn(process.execPath, [cliPath, ...args], {
    cwd: options.cwd,
    env: { ...process.env, ...(options.kubeconfig && { KUBECONFIG: options.kubeconfig }), ...options.env },
  });
  running.add(child);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {});
  if (!options.interactive) child.stdin.end(options.input);

  const exited = new Promise<LingerResult>((done, fail) => {
    child.on('error', fail).on('close', (code, signal) => {
      running.delete(child);
      const get = (): Json => {
        try {
          return JSON.parse(output.stdout);
        } catch {
          throw new Error(
            `linger exited with ${code} and printed no JSON:\n${output.stdout}${output.stderr}`,
          );
        }
      };
      // Inherited, so that printing a failed comparison does not read it.
      done(
        Object.assign(Object.create(Object.defineProperty({}, 'json', { get })), {
          code: code ?? -1,
          signal,
          ...output,
        }),
      );
    });
  });

  return {
    child,
    /** What it has printed so far. */
    output,
    exited,
    /** The first line of stderr that matches. Fails if the CLI ends without one. */
    waitForStderr: (pattern: RegExp | string): Promise<string> =>
      waitFor(`${pattern} on stderr`, () => {
        const line = output.stderr
          .split('\n')
          .find((text) => (typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text)));
        if (!line && !running.has(child))
          throw new Error(`linger ended before ${pattern}:\n${output.stderr}`);
        return line;
      }),
    /** Signals it, and waits for it to end. */
    stop(signal: NodeJS.Signals = 'SIGINT'): Promise<LingerResult> {
      child.kill(signal);
      return exited;
    },
  };
}

/** Runs the built CLI to its end. */
export function linger(args: string[], options?: LingerOptions): Promise<LingerResult> {
  return spawnLinger(args, options).exited;
}
