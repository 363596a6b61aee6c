import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { LingerError, messageOf, problemOf } from '../model/errors.ts';
import { isWaitingForProgram } from '../model/run.ts';
import type { Settings } from '../model/settings.ts';
import type { Engine } from '../protocol/engine.ts';
import type { SourceSpec, SourceStatus } from '../protocol/sources.ts';
import { FileWatch } from './recordings/file-watch.ts';

const RELEASE_DELAY_MS = 10_000;
const RESTORE_WAIT_MS = 10_000;

const CONNECTING: SourceStatus = {
  state: 'connecting',
  name: '',
  namespace: '',
  readOnly: true,
  synced: false,
  skipped: [],
  notices: [],
};
const RUN_IS_LOST = "Linger's engine stopped, and the history of this run is lost. Start the run again.";

interface OpenSource {
  spec: SourceSpec;
  status: SourceStatus;
  holds: number;
  /** When the engine died. It is cleared once the restarted engine has listed everything again. */
  lostAt?: number;
  /** Only for a file. */
  watch?: FileWatch;
}

export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new LingerError(
    'refused',
    'Linger does not connect to a cluster from an untrusted workspace, because a kubeconfig can run programs. Trust this workspace, or open a recording.',
  );
}

/** The sources that are open in the engine. Each stays open while something retains it. */
export class SourcePool {
  private readonly entries = new Map<string, OpenSource>();
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly reloads = new vscode.EventEmitter<string>();
  /** A source's file was replaced, and has been read again. Nothing that was read from that source is valid. */
  readonly onDidReload = this.reloads.event;
  private readonly engine: Engine;
  readonly settings: () => Settings;

  constructor(engine: Engine, settings: () => Settings) {
    this.engine = engine;
    this.settings = settings;
  }

  get ids(): string[] {
    return [...this.entries.keys()];
  }

  status(source: string): SourceStatus | undefined {
    return this.entries.get(source)?.status;
  }

  spec(source: string): SourceSpec {
    return this.entry(source).spec;
  }

  /** The id of an open source that matches `spec`, or else of a new one that is still connecting. */
  acquire(spec: SourceSpec, reuse = true): string {
    if (spec.kind === 'run') throw new LingerError('not-found', RUN_IS_LOST);
    if (spec.kind === 'cluster') requireTrust();
    for (const [id, entry] of this.entries) {
      if (!reuse || !matches(entry, spec)) continue;
      void entry.watch?.check(true);
      return id;
    }
    const id = randomUUID();
    const name = spec.kind === 'file' ? basename(spec.path) : (spec.context ?? '');
    const watch = spec.kind === 'file' ? new FileWatch(spec.path, () => void this.reload(id)) : undefined;
    this.entries.set(id, { spec, status: { ...CONNECTING, name }, holds: 0, watch });
    void this.start(id, this.engine);
    return id;
  }

  /** Takes a source that a run has opened in the engine, or will open. */
  addRunSource(source: string, given: Partial<SourceStatus>): void {
    const status = { ...CONNECTING, ...given };
    if (!this.entries.has(source)) this.entries.set(source, { spec: { kind: 'run' }, status, holds: 0 });
    this.update(source, status);
  }

  async open(spec: SourceSpec): Promise<string> {
    const id = this.acquire(spec);
    const hold = this.retain(id);
    try {
      await this.ready(id);
    } catch (error) {
      hold.dispose();
      throw error;
    }
    this.releaseLater(hold);
    return id;
  }

  /** Releases a source after a delay, so that its next user has time to retain it. */
  releaseLater(hold: vscode.Disposable): void {
    setTimeout(() => void hold.dispose(), RELEASE_DELAY_MS).unref();
  }

  /** Waits until a cluster has answered or a file has been read. */
  ready(source: string, signal?: AbortSignal): Promise<void> {
    const isFile = this.spec(source).kind === 'file';
    return this.until(
      source,
      ({ state }) => (isFile ? state === 'recorded' : state !== 'connecting'),
      signal,
    );
  }

  /** Rejects when the source fails or closes first. */
  until(source: string, reached: (status: SourceStatus) => boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        const status = this.status(source);
        if (!status || signal?.aborted) reject(new LingerError('cancelled', 'Cancelled.'));
        else if (status.state === 'failed')
          reject(
            new LingerError(status.error?.problem ?? 'api', status.error?.message ?? 'Could not connect.'),
          );
        else if (isWaitingForProgram(status))
          reject(
            new LingerError(
              'not-found',
              'The program has not used a cluster yet. Wait for it, or use "Linger: Return to Cluster".',
            ),
          );
        else if (reached(status)) resolve();
        else return;
        listener.dispose();
        signal?.removeEventListener('abort', check);
      };
      const listener = this.onDidChange(check);
      signal?.addEventListener('abort', check);
      check();
    });
  }

  retain(source: string): vscode.Disposable {
    const entry = this.entries.get(source);
    if (entry) entry.holds++;
    return new vscode.Disposable(() => {
      if (entry && --entry.holds === 0) this.close(source);
    });
  }

  close(source: string): void {
    this.entries.get(source)?.watch?.dispose();
    if (!this.entries.delete(source)) return;
    // This fails only when the engine died or never opened it, and then it is closed too.
    this.engine.close({ source }).catch(() => undefined);
    this.changes.fire();
  }

  /** Takes a status from the engine. The first one that names the cluster pins the source to it. */
  update(source: string, status: SourceStatus): void {
    const entry = this.entries.get(source);
    if (!entry) return;
    if (status.synced || status.state === 'failed') entry.lostAt = undefined;
    entry.status = entry.lostAt === undefined ? status : { ...status, staleSince: entry.lostAt };
    if (entry.spec.kind === 'cluster' && entry.spec.clusterId === undefined && status.clusterId !== undefined)
      entry.spec = { ...entry.spec, context: status.name, clusterId: status.clusterId };
    this.changes.fire();
  }

  engineDied(reason: string): void {
    const message = `Linger's engine stopped (${reason}) and is starting again.`;
    for (const [id, entry] of this.entries) {
      const { status } = entry;
      if (entry.spec.kind === 'run') {
        this.update(id, {
          ...status,
          state: 'failed',
          error: { problem: 'not-found', message: RUN_IS_LOST },
        });
        continue;
      }
      if (status.state === 'failed' || status.state === 'connecting') continue;
      entry.lostAt = status.staleSince ?? Date.now() + (status.serverAheadMs ?? 0);
      this.update(id, {
        ...status,
        state: 'reconnecting',
        synced: false,
        error: { problem: 'unreachable', message },
      });
    }
  }

  engineFailed({ problem, message }: LingerError): void {
    for (const [id, { status }] of this.entries)
      this.update(id, { ...status, state: 'failed', error: { problem, message } });
  }

  /** Opens every source again under its old id, and waits a while for each to be ready. */
  async restore(engine: Engine): Promise<void> {
    // The engine was still trying a cluster that is down. Any other failure waits for the user.
    const alive = this.ids.filter((id) => {
      const { state, error } = this.entry(id).status;
      return state !== 'failed' || error?.problem === 'unreachable';
    });
    await Promise.all(alive.map((id) => this.start(id, engine)));
    const deadline = AbortSignal.timeout(RESTORE_WAIT_MS);
    await Promise.allSettled(alive.map(async (id) => this.ready(id, deadline)));
  }

  private async reload(source: string): Promise<void> {
    this.update(source, { ...CONNECTING, name: this.entry(source).status.name });
    await this.start(source, this.engine);
    if (!this.entries.has(source)) return;
    // Its status says why it could not be read.
    await this.ready(source).catch(() => undefined);
    this.reloads.fire(source);
  }

  private async start(source: string, engine: Engine): Promise<void> {
    const { spec, status: before } = this.entry(source);
    if (spec.kind === 'run') return;
    try {
      const status = await engine.open({ source, spec, settings: this.settings() });
      // A newer status event may have arrived before this reply.
      if (this.status(source) === before) this.update(source, status);
    } catch (error) {
      // That the engine cannot start says more than that it did not answer.
      if (this.status(source)?.error?.problem === 'refused') return;
      const failure = { problem: problemOf(error) ?? 'api', message: messageOf(error) };
      this.update(source, { ...before, state: 'failed', error: failure });
    }
  }

  private entry(source: string): OpenSource {
    const entry = this.entries.get(source);
    if (entry) return entry;
    throw new LingerError(
      'not-found',
      'That cluster or recording is no longer open. Open it again from the Linger view.',
    );
  }
}

function matches({ spec, status }: OpenSource, wanted: SourceSpec): boolean {
  if (status.state === 'failed') return false;
  if (spec.kind !== 'cluster' || wanted.kind !== 'cluster')
    return spec.kind === 'file' && wanted.kind === 'file' && spec.path === wanted.path;
  return (
    spec.kubeconfig === wanted.kubeconfig &&
    spec.context === wanted.context &&
    spec.namespace === wanted.namespace &&
    (wanted.clusterId === undefined || spec.clusterId === wanted.clusterId)
  );
}
