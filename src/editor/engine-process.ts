import { fork, type ChildProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { homedir } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CancellationTokenSource,
  createMessageConnection,
  ErrorCodes,
  IPCMessageReader,
  IPCMessageWriter,
  ResponseError,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { Backoff } from '../async/backoff.ts';
import { LingerError, messageOf } from '../model/errors.ts';
import { parseJson, textAt } from '../model/json.ts';
import type { EventName, Failure, Packed } from '../protocol/engine-process.ts';
import type { Engine, EngineEvents } from '../protocol/engine.ts';
import { requireNode } from './require-node.ts';

/** An engine that lived this long was not in a crash loop. */
const HEALTHY_MS = 120_000;
/** After this many engines in a row have died before their first message, no other is started. */
const MAX_FAILED_STARTS = 3;
/** VS Code gives `deactivate` five seconds. A slower engine finishes on its own. */
const STOP_WAIT_MS = 4500;

export interface Supervisor {
  died(reason: string): void;
  /** Opens in a new engine what the dead one had open. Other calls wait until this is done. */
  restore(engine: Engine): Promise<void>;
  restarted(): void;
  /** No engine will be started again, and every call fails with this error. */
  gaveUp(error: LingerError): void;
}

/** The engine's child process: started by the first call, and again whenever it dies, unless it cannot start at all. */
export class EngineProcess {
  readonly engine = proxy(() => this.connection());
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly stopping = new AbortController();
  private readonly script: string;
  private readonly supervisor: Supervisor;
  private child: ChildProcess | undefined;
  private ready: Promise<MessageConnection> | undefined;
  private readonly backoff = new Backoff({ firstMs: 250, maxMs: 30_000 });
  private failedStarts = 0;
  private failure: LingerError | undefined;

  constructor(script: string, supervisor: Supervisor) {
    this.script = script;
    this.supervisor = supervisor;
  }

  on<Name extends EventName>(name: Name, listener: (event: EngineEvents[Name]) => void): { dispose(): void } {
    this.events.on(name, listener);
    return { dispose: () => this.events.off(name, listener) };
  }

  /** Resolves once the engine has saved what was pending. */
  async stop(): Promise<void> {
    this.stopping.abort();
    const { child } = this;
    if (!child?.connected) return;
    const exited = new Promise((resolve) => child.once('exit', resolve));
    child.disconnect();
    await Promise.race([exited, sleep(STOP_WAIT_MS, undefined, { ref: false })]);
  }

  private async connection(): Promise<MessageConnection> {
    if (this.stopping.signal.aborted) throw closing();
    if (this.failure) throw this.failure;
    requireNode();
    return (this.ready ??= Promise.resolve(this.start()));
  }

  private start(): MessageConnection {
    const started = Date.now();
    this.failedStarts++;
    const child = (this.child = fork(this.script, {
      // In the workspace, a file could take the place of a credential plugin with a relative name.
      cwd: homedir(),
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      execArgv: ['--no-warnings'],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    }));
    this.log('info', `Engine started as process ${child.pid ?? 'unknown'}.`);
    if (child.stderr) createInterface(child.stderr).on('line', (line) => this.log('error', line));
    const connection = createMessageConnection(new IPCMessageReader(child), new IPCMessageWriter(child));
    connection.onNotification((name, packed) => {
      this.events.emit(name, parseJson(textAt(packed, 'json') ?? '{}'));
    });
    connection.listen();
    child.once('message', () => (this.failedStarts = 0));

    const died = (reason: string): void => {
      if (this.child !== child) return;
      this.child = undefined;
      connection.dispose();
      if (this.stopping.signal.aborted) return;
      if (this.failedStarts >= MAX_FAILED_STARTS) return this.giveUp(reason);
      if (Date.now() - started > HEALTHY_MS) this.backoff.reset();
      const wait = this.backoff.next();
      this.log('error', `The engine stopped (${reason}). Starting it again in ${wait} ms.`);
      this.supervisor.died(reason);
      this.ready = this.restart(wait);
      this.ready.then(
        () => this.child && this.supervisor.restarted(),
        () => undefined,
      );
    };
    child.once('exit', (code, signal) => died(signal ?? `exit code ${code ?? 0}`));
    child.on('error', (error) => child.pid === undefined && died(error.message));
    return connection;
  }

  private async restart(wait: number): Promise<MessageConnection> {
    await sleep(wait, undefined, { signal: this.stopping.signal }).catch(() => Promise.reject(closing()));
    const connection = this.start();
    await this.supervisor
      .restore(proxy(() => Promise.resolve(connection)))
      .catch((error: unknown) => this.log('error', messageOf(error)));
    return connection;
  }

  private giveUp(reason: string): void {
    this.failure = new LingerError(
      'refused',
      `Linger's engine cannot start in this editor (${reason}). The log has what it printed. Update the editor or reinstall Linger, then reload the window.`,
    );
    this.log('error', this.failure.message);
    this.supervisor.gaveUp(this.failure);
  }

  private log(level: EngineEvents['log']['level'], message: string): void {
    this.events.emit('log', { level, message });
  }
}

function closing(): LingerError {
  return new LingerError('cancelled', 'Linger is shutting down.');
}

function proxy(connect: () => Promise<MessageConnection>): Engine {
  const call = async (name: string, params: unknown, signal?: AbortSignal): Promise<unknown> => {
    const connection = await connect();
    if (signal?.aborted) throw new LingerError('cancelled', 'Cancelled.');
    const cancellation = new CancellationTokenSource();
    const cancel = (): void => cancellation.cancel();
    signal?.addEventListener('abort', cancel);
    try {
      const packed: Packed = { json: JSON.stringify(params) };
      const { json } = await connection.sendRequest<Packed>(name, packed, cancellation.token);
      return json === undefined ? undefined : parseJson(json);
    } catch (error) {
      throw revive(error);
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  };
  return new Proxy({} as Engine, {
    // The proxy has no `then`, so that `await` does not treat it as a promise.
    get: (_target, name) =>
      typeof name === 'string' && name !== 'then' ? call.bind(undefined, name) : undefined,
  });
}

function revive(error: unknown): Error {
  if (!(error instanceof ResponseError) || error.code === ErrorCodes.PendingResponseRejected) {
    return new LingerError(
      'unreachable',
      "Linger's engine stopped before it answered, and is starting again. If this was a write, look at the object before you try again.",
      { cause: error },
    );
  }
  const { problem, stack } = (error.data ?? {}) as Failure;
  return problem
    ? new LingerError(problem, error.message)
    : Object.assign(new Error(error.message), { stack });
}
