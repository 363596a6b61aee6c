import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { PassThrough, Writable } from 'node:stream';
import * as vscode from 'vscode';
import { spawnPiped } from '../../async/spawn-piped.ts';
import { printable } from '../../text/escape.ts';
import type { EditorRun, Runs } from './runs.ts';

/** After its shell has ended, an operator may still be stopping, and a daemon may keep the pipes for ever. */
const MAX_OUTPUT_WAIT_MS = 30_000;
const MAX_HANGUP_MS = 10_000;
/** The first Ctrl-C interrupts, the second makes controller-runtime exit at once, and the third kills. */
const MAX_INTERRUPTS = 2;

/** Runs a shell command in a terminal. Its output is piped, so that the run gets it too, and readline edits its input. */
export class CommandTerminal implements vscode.Pseudoterminal {
  private readonly writes = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.writes.event;
  private readonly keys = new PassThrough();
  private readonly runs: Runs;
  private readonly run: EditorRun;
  private readonly command: string;
  private readonly cwd: string;
  /** Undefined before it starts, and after it has ended. */
  private child: ChildProcess | undefined;

  constructor(runs: Runs, run: EditorRun, command: string, cwd: string) {
    this.runs = runs;
    this.run = run;
    this.command = command;
    this.cwd = cwd;
  }

  open(): void {
    const env: NodeJS.ProcessEnv = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
    for (const [name, value] of Object.entries(this.run.environment)) env[name] = value ?? undefined;
    // A process group of its own lets a signal reach the operator behind `make` and `go run`.
    const detached = process.platform !== 'win32';
    const { child, outputs, closed } = spawnPiped(this.run.folder, (stdout, stderr) =>
      spawn(this.command, { shell: true, cwd: this.cwd, env, detached, stdio: ['pipe', stdout, stderr] }),
    );
    this.child = child;
    this.say(`Running ${this.run.command}. Ctrl-C stops it.`);
    for (const [name, stream] of outputs)
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.write(text);
        stream.pause();
        void this.runs.output(this.run, name, text).then(() => stream.resume());
      });
    if (child.stdin) this.readInput(child.stdin);
    child.once('error', ({ message }) => void this.end(`Cannot start the command (${message}).`));
    child.once('exit', (code, signal) => {
      const end = (): void => void this.end(`The command ended with ${signal ?? `exit code ${code ?? 0}`}.`);
      void closed.then(end);
      setTimeout(end, MAX_OUTPUT_WAIT_MS).unref();
    });
  }

  handleInput(keys: string): void {
    if (this.child) this.keys.write(keys);
  }

  /** For a terminal or a window that is closed. */
  close(): void {
    if (!this.child) return void this.runs.finish(this.run);
    this.signal('SIGHUP');
    // Nothing else could stop a command that ignores the signal, or its proxy.
    setTimeout(() => this.signal('SIGKILL'), MAX_HANGUP_MS).unref();
  }

  private readInput(stdin: Writable): void {
    // The command may close its input, or end, at any time.
    stdin.on('error', () => undefined);
    const output = new Writable({
      write: (chunk: Buffer, _encoding, done) => {
        this.write(chunk.toString());
        done();
      },
    });
    let interrupts = 0;
    const lines = createInterface({ input: this.keys, output, terminal: true, prompt: '' });
    lines.on('line', (line) => stdin.write(`${line}\n`));
    // Ctrl-Z would otherwise suspend the extension host.
    lines.on('SIGTSTP', () => undefined);
    lines.on('close', () => {
      stdin.end();
      this.keys.resume();
    });
    // Ctrl-C must still work after Ctrl-D has closed readline.
    lines.on('SIGINT', () => undefined);
    this.keys.on('data', (chunk: Buffer) => {
      if (!chunk.includes('\x03')) return;
      this.write('^C\n');
      this.signal(++interrupts > MAX_INTERRUPTS ? 'SIGKILL' : 'SIGINT');
    });
  }

  private signal(signal: NodeJS.Signals): void {
    const pid = this.child?.pid;
    if (pid === undefined) return;
    try {
      if (process.platform === 'win32') execFile('taskkill', ['/pid', String(pid), '/t', '/f']);
      else process.kill(-pid, signal);
    } catch {
      // Every process of the group has ended.
    }
  }

  private async end(reason: string): Promise<void> {
    if (!this.child) return;
    this.signal('SIGHUP');
    this.child = undefined;
    this.say(reason);
    const verdict = await this.runs.finish(this.run);
    if (verdict) this.say(verdict.text);
  }

  private say(line: string): void {
    this.write(`\x1b[2mlinger:\x1b[0m ${printable(line)}\n`);
  }

  private write(text: string): void {
    this.writes.fire(text.replace(/\r?\n/g, '\r\n'));
  }
}
