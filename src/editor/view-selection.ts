import * as vscode from 'vscode';
import { LingerError } from '../model/errors.ts';
import { textAt } from '../model/json.ts';
import type { Engine } from '../protocol/engine.ts';
import type { SourceSpec } from '../protocol/sources.ts';
import { requireTrust, type SourcePool } from './source-pool.ts';

const PICKED = 'context';
const SCOPE = 'namespace:';

/** Which source the view shows: the context and namespace that the user picked, or a file or a run that is shown in their place. */
export class ViewSelection {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  /** The user disconnected, so opening the view does not connect. */
  paused = false;
  private cluster: { id: string; hold: vscode.Disposable } | undefined;
  private other: { id: string; hold: vscode.Disposable } | undefined;
  private connecting: Promise<string> | undefined;
  private readonly pool: SourcePool;
  private readonly engine: Engine;
  private readonly memory: vscode.Memento;
  private readonly path: () => string;

  constructor(pool: SourcePool, engine: Engine, memory: vscode.Memento, path: () => string) {
    this.pool = pool;
    this.engine = engine;
    this.memory = memory;
    this.path = path;
  }

  get shown(): string | undefined {
    return (this.other ?? this.cluster)?.id;
  }

  get showsFile(): boolean {
    return this.other !== undefined && this.pool.spec(this.other.id).kind === 'file';
  }

  get showsRun(): boolean {
    return this.other !== undefined && !this.showsFile;
  }

  get kubeconfig(): string | undefined {
    return this.path() || undefined;
  }

  /** Undefined while the view follows the kubeconfig's current context. */
  get pickedContext(): string | undefined {
    return textAt([this.memory.get(PICKED)], 0);
  }

  /** The source that is shown. It connects first if there is none, or if that one has failed. */
  async current(): Promise<string> {
    const id = this.other?.id ?? (await this.liveCluster());
    await this.pool.ready(id);
    return id;
  }

  /** The cluster that the view shows, or would show if it showed no file or run. */
  async liveCluster(): Promise<string> {
    if (this.connecting) return this.connecting;
    const id = this.cluster?.id;
    return id !== undefined && this.pool.status(id)?.state !== 'failed' ? id : this.connect();
  }

  /** Resolves with a source that may still be connecting. With `fresh`, an open source is not reused. */
  connect(fresh = false): Promise<string> {
    const connecting: Promise<string> = this.wanted()
      .then((spec) => {
        if (this.connecting !== connecting)
          return this.paused
            ? Promise.reject(new LingerError('cancelled', 'Disconnected.'))
            : this.liveCluster();
        const previous = this.cluster;
        const id = this.pool.acquire(spec, !fresh);
        this.cluster = { id, hold: this.pool.retain(id) };
        previous?.hold.dispose();
        this.changes.fire();
        return id;
      })
      .finally(() => {
        if (this.connecting === connecting) this.connecting = undefined;
      });
    this.paused = false;
    return (this.connecting = connecting);
  }

  async pickContext(context: string | undefined): Promise<void> {
    await this.memory.update(PICKED, context);
    await this.connect();
    this.showCluster();
  }

  async pickNamespace(context: string, namespace: string): Promise<void> {
    await this.memory.update(SCOPE + context, namespace);
    await this.connect();
    this.showCluster();
  }

  /** Ends all contact with clusters, also for open timelines. */
  disconnect(): void {
    this.paused = true;
    this.cluster = this.connecting = undefined;
    for (const id of this.pool.ids) if (this.pool.spec(id).kind === 'cluster') this.pool.close(id);
    this.changes.fire();
  }

  /** Shows a file or a run in place of the cluster. */
  showInstead(id: string): void {
    const previous = this.other;
    this.other = { id, hold: this.pool.retain(id) };
    previous?.hold.dispose();
    this.changes.fire();
  }

  showCluster(): void {
    const { other } = this;
    this.other = undefined;
    other?.hold.dispose();
    this.changes.fire();
  }

  /** Connects again only if the kubeconfig now leads to another cluster, or if the source does not work. */
  async kubeconfigChanged(): Promise<void> {
    const { cluster } = this;
    if (!cluster) return;
    const known = await this.engine.contexts({ kubeconfig: this.kubeconfig }).catch(() => undefined);
    const status = this.pool.status(cluster.id);
    if (this.cluster !== cluster || !status) return;
    const name = this.pickedContext ?? known?.current;
    const server = known?.contexts.find((context) => context.name === name)?.server;
    const broken = status.state === 'failed' || status.state === 'reconnecting';
    const moved = name !== status.name || (status.server !== undefined && !sameUrl(server, status.server));
    // A tool that rewrites the file may leave it empty for a moment, which must not close a working source.
    if (status.state === 'failed' || (server !== undefined && (broken || moved))) await this.connect(true);
  }

  async pathChanged(): Promise<void> {
    if (this.cluster) await this.connect();
  }

  private async wanted(): Promise<SourceSpec> {
    requireTrust();
    const { kubeconfig } = this;
    // Opening reports an unreadable kubeconfig as the source's status.
    const known = await this.engine.contexts({ kubeconfig }).catch(() => undefined);
    const context = this.pickedContext ?? known?.current;
    const namespace = textAt([this.memory.get(SCOPE + (context ?? ''))], 0);
    return { kind: 'cluster', kubeconfig, context, namespace };
  }
}

function sameUrl(a: string | undefined, b: string): boolean {
  return a?.replace(/\/+$/, '') === b.replace(/\/+$/, '');
}
