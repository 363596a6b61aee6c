import type { Clock } from '../async/clock.ts';
import { ClusterReplacedError, type Cluster } from '../kube/cluster.ts';
import type { WatchClient } from '../kube/reflector.ts';

/** Watches that are renewed within this time of the last check wait, and share the next one. */
const WATCH_CHECK_SPACING_MS = 250;

export interface IdentityCheckOptions {
  clock: Clock;
  signal: AbortSignal;
  onReplaced(error: ClusterReplacedError): void;
}

/**
 * Keeps the answers of another cluster out of this cluster's history. A proxy can switch to a rebuilt cluster
 * without any error, so an answer is used only after a check that started after the answer arrived.
 */
export class IdentityCheck implements WatchClient {
  private readonly cluster: Cluster;
  private readonly options: IdentityCheckOptions;
  private running: Promise<unknown> = Promise.resolve();
  /** The check that has not started yet, which all new callers share. */
  private next: Promise<void> | undefined;
  private lastStartedAt = -Infinity;

  constructor(cluster: Cluster, options: IdentityCheckOptions) {
    this.cluster = cluster;
    this.options = options;
  }

  /** Resolves if every answer that has arrived so far came from the cluster that was opened. */
  confirm(): Promise<void> {
    if (!this.cluster.hasUid) return Promise.resolve();
    this.next ??= this.running.then(() => {
      const check = this.check();
      this.next = undefined;
      this.running = check.catch(() => undefined);
      return check;
    });
    return this.next;
  }

  async *list(...request: Parameters<WatchClient['list']>): ReturnType<WatchClient['list']> {
    for await (const page of this.cluster.client.list(...request)) {
      await this.confirm();
      yield page;
    }
  }

  async watch(...request: Parameters<WatchClient['watch']>): ReturnType<WatchClient['watch']> {
    const { clock } = this.options;
    const events = await this.cluster.client.watch(...request);
    const pause = Math.min(WATCH_CHECK_SPACING_MS, this.lastStartedAt + WATCH_CHECK_SPACING_MS - clock.now());
    if (pause > 0) await clock.sleep(pause, request[1].signal);
    await this.confirm();
    return events;
  }

  private async check(): Promise<void> {
    this.lastStartedAt = this.options.clock.now();
    try {
      await this.cluster.assertSame(this.options.signal);
    } catch (error) {
      if (error instanceof ClusterReplacedError) this.options.onReplaced(error);
      throw error;
    }
  }
}
