// A credential plugin's process: its terminal, its deadline, and what it says while it waits.
import { stripVTControlCharacters } from 'node:util';
import { spawn } from 'cross-spawn';
import { systemClock, Timer, type Clock } from '../async/clock.ts';
import { messageOf } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import { asksForBrowser } from '../model/login-prompt.ts';
import { printable } from '../text/escape.ts';

const TIMEOUT_MS = 120_000;
/** Longer than a device code lasts, which is 15 minutes at Microsoft Entra ID. */
const BROWSER_TIMEOUT_MS = 20 * 60_000;
const PROMPT_AFTER_MS = 1000;
/** A browser that the plugin started can hold its pipes open after the plugin has exited. */
const PIPE_WAIT_MS = 1000;
const MAX_OUTPUT = 1 << 20;
const MAX_SAID = 2000;

export interface PluginOptions {
  env: NodeJS.ProcessEnv;
  /** The plugin gets the terminal and no deadline, since a person may be typing. */
  interactive: boolean;
  signal: AbortSignal;
  /** Gets all that a plugin has said, whenever it has said more and is still running a moment later. */
  onWaiting(said: string): void;
  clock?: Clock;
}

export interface PluginOutcome {
  stdout: string;
  said: string;
  failure: string | undefined;
  timedOutAfterMs: number | undefined;
}

export function runPluginProcess(
  command: string,
  args: string[],
  options: PluginOptions,
): Promise<PluginOutcome> {
  const { env, interactive, signal, clock = systemClock } = options;
  // cross-spawn quotes for the .cmd files that gcloud and az are on Windows.
  const child = spawn(command, args, {
    env,
    stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
    windowsHide: !interactive,
  });
  return new Promise((done) => {
    let stdout = '';
    let stderr = '';
    let unshown = '';
    let limitMs = TIMEOUT_MS;
    const said = (): string => stripVTControlCharacters(stderr).trim();
    const end = (failure?: string, timedOutAfterMs?: number): void => {
      for (const timer of [deadline, prompter, pipes]) timer.cancel();
      signal.removeEventListener('abort', cancel);
      child.kill('SIGKILL');
      child.stdout?.destroy();
      child.stderr?.destroy();
      done({ stdout, said: said(), failure, timedOutAfterMs });
    };
    const cancel = (): void => end('cancelled');
    const exitFailure = (): string | undefined =>
      child.exitCode === 0 ? undefined : (child.signalCode ?? `exit code ${child.exitCode ?? 0}`);
    const deadline = new Timer(clock, () => end('timeout', limitMs));
    const pipes = new Timer(clock, () => end(exitFailure()));
    const prompter = new Timer(clock, () => {
      const news = stripVTControlCharacters(unshown).trim();
      unshown = '';
      if (!news || child.exitCode !== null) return;
      process.stderr.write(`${news.split(/\r?\n/).map(printable).join('\n')}\n`);
      if (limitMs === TIMEOUT_MS && asksForBrowser(said())) deadline.restart((limitMs = BROWSER_TIMEOUT_MS));
      options.onWaiting(said());
    });

    if (!interactive) deadline.start(limitMs);
    signal.addEventListener('abort', cancel);
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
      if (stdout.length > MAX_OUTPUT) end('too much output');
    });
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-MAX_SAID);
      unshown = (unshown + text).slice(-MAX_SAID);
      prompter.start(PROMPT_AFTER_MS);
    });
    child.on('error', (error) => end(textAt(error, 'code') ?? messageOf(error)));
    child.on('exit', () => {
      deadline.cancel();
      pipes.start(PIPE_WAIT_MS);
      child.on('close', () => end(exitFailure()));
    });
  });
}
